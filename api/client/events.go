package client

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/reeve/api/wire"
)

// HostEvents gives a host's history, oldest first: its last events, or with zero all of them.
func (c *Client) HostEvents(ctx context.Context, name string, last int) (wire.List[wire.Event], error) {
	return c.history(ctx, at("/hosts", name, "/events"), last)
}

// InstanceEvents gives an instance's history, oldest first: its last events, or with zero all of them.
func (c *Client) InstanceEvents(ctx context.Context, id string, last int) (wire.List[wire.Event], error) {
	return c.history(ctx, at("/instances", id, "/events"), last)
}

func (c *Client) history(ctx context.Context, path string, last int) (wire.List[wire.Event], error) {
	events, err := list[wire.Event](ctx, c, path, parameters(map[string]string{"order": "newest"}, nil), last)
	slices.Reverse(events.Items)
	events.Next = ""
	return events, err
}

// Watch picks the events of a stream.
type Watch struct {
	// After is a list's position or an event's id. Without one, the stream starts now.
	After                    *int64
	Host, InstanceID, Tenant string
}

// Events follows the event stream, and resumes it after a break with no gap and no repeat. It ends
// only with an error: the context's, a refusal, or a server that stays away.
func (c *Client) Events(ctx context.Context, watch Watch) iter.Seq2[wire.Event, error] {
	return func(yield func(wire.Event, error) bool) {
		s := stream{yield: yield, retry: retrier{client: c, repeatable: true}, request: request{
			method: http.MethodGet, path: "/events", header: http.Header{"Accept": {"text/event-stream"}},
			query: parameters(map[string]string{"host": watch.Host, "instance": watch.InstanceID, "tenant": watch.Tenant}, nil)}}
		if watch.After != nil {
			s.resumeAfter(strconv.FormatInt(*watch.After, 10))
		}
		for {
			err := s.follow(ctx, c)
			if err == nil {
				return
			}
			if err := s.retry.after(ctx, err); err != nil {
				yield(wire.Event{}, err)
				return
			}
		}
	}
}

type stream struct {
	request request
	retry   retrier
	yield   func(wire.Event, error) bool
}

func (s *stream) resumeAfter(position string) { s.request.header.Set("Last-Event-ID", position) }

// follow reads one connection. It gives nil only when the caller has had enough.
func (s *stream) follow(ctx context.Context, c *Client) error {
	const silenceLimit, maxLine = 4 * wire.StreamHeartbeat, 1 << 20
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	silence := time.AfterFunc(silenceLimit, cancel)
	defer silence.Stop()
	response, err := c.open(ctx, &s.request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(nil, maxLine)
	// A line counts once the next has begun, since a break may have cut it short.
	for previous := ""; lines.Scan(); previous = lines.Text() {
		silence.Stop()
		if position, ok := strings.CutPrefix(previous, wire.PositionComment); ok {
			s.resumeAfter(position)
			s.retry = retrier{client: c, repeatable: true, reached: true}
		}
		if data, ok := strings.CutPrefix(previous, "data: "); ok {
			var event wire.Event
			if err := json.Unmarshal([]byte(data), &event); err != nil {
				return fmt.Errorf("reading an event: %w", err)
			}
			s.resumeAfter(strconv.FormatInt(event.ID, 10))
			if !s.yield(event, nil) {
				return nil
			}
		}
		silence.Reset(silenceLimit)
	}
	return &UnreachableError{c.server, cmp.Or(lines.Err(), io.ErrUnexpectedEOF)}
}
