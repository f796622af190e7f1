package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/prometheus/client_golang/prometheus"

	"example.com/reeve/api/auth"
	"example.com/reeve/api/eventfeed"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence/eventlog"
)

const (
	streamType = "text/event-stream"
	// stallTimeout is how long a reader may take nothing before it is dropped. It can resume.
	stallTimeout = 5 * time.Second
)

var errRewound = errors.New("the database has lost changes that the reader may have been told of")

// streamService serves the event stream.
type streamService struct {
	*service
	watchers       *watchers
	droppedReaders prometheus.Counter
}

func (s *streamService) addRoutes(rt *router) {
	handleRaw(rt, route{
		id: "streamEvents", method: http.MethodGet, path: "/events",
		permission: auth.ReadEvents,
		summary:    "Follow events",
		description: "Server-sent events, in the order of their commits. Without a position, the stream starts now. " +
			"Comment lines, `: position ID`, say where it can be resumed even when no event has matched.",
		document: func(operation *huma.Operation) {
			operation.Responses["200"] = &huma.Response{Description: "The data of each message is one Event, as JSON.",
				Content: map[string]*huma.MediaType{streamType: {Schema: &huma.Schema{Type: huma.TypeString},
					Extensions: map[string]any{"x-data-schema": schemaOf[wire.Event](rt)}}}}
		},
	}, s.streamEvents)
}

type streamOptions struct {
	LastEventID string `header:"Last-Event-ID" doc:"Resumes after this event, or after a list's position."`
	After       string `query:"after" doc:"The same, for clients that cannot set the header. The header wins."`
	Host        string `query:"host" doc:"Only this host's events."`
	Instance    string `query:"instance" doc:"Only the events of the instance with this id, which may have ended."`
	Tenant      string `query:"tenant" doc:"Only the events of this tenant's instances."`
}

// stream is one reader's way through the events.
type stream struct {
	*streamService
	call   *call
	filter eventlog.Filter
	// position is the last event that has been sent or passed over.
	position int64
	// revocations is the count at which the token was last seen to be good.
	revocations int64
	// resumeFrom is the clock's from when the stream began.
	resumeFrom int64
}

func (s *streamService) streamEvents(ctx context.Context, c *call, in *streamOptions) (*huma.StreamResponse, error) {
	if err := checkFilters("host", in.Host, "instance", in.Instance, "tenant", in.Tenant); err != nil {
		return nil, err
	}
	if s.watchers.closing.Err() != nil {
		return nil, shuttingDown()
	}
	clock, err := s.store.Events.Clock(ctx)
	if err != nil {
		return nil, err
	}
	position, err := startOf(c, in, clock)
	if err == nil {
		err = s.watchers.begin(c)
	}
	if err != nil {
		return nil, err
	}
	st := &stream{streamService: s, call: c, position: position, revocations: -1, resumeFrom: clock.ResumeFrom,
		filter: eventlog.Filter{Host: in.Host, InstanceID: in.Instance, Tenant: c.TenantFilter(in.Tenant)}}
	return &huma.StreamResponse{Body: func(huma.Context) {
		// The reader learns the reason for any other end when it resumes.
		if errors.Is(st.run(), os.ErrDeadlineExceeded) {
			s.droppedReaders.Inc()
		}
	}}, nil
}

func startOf(c *call, in *streamOptions, clock eventlog.Clock) (int64, error) {
	asked := cmp.Or(in.LastEventID, in.After)
	if asked == "" {
		return clock.Last, nil
	}
	const relist = "; list again, and watch from the list's position"
	position, err := strconv.ParseInt(asked, 10, 64)
	switch {
	case err != nil || position < 0:
		field := "Last-Event-ID"
		if in.LastEventID == "" {
			field = "after"
		}
		return 0, problem.Invalid(field, "must be an event's id or a list's position")
	case position > clock.Last:
		return 0, problem.New(wire.CodeEventsExpired,
			fmt.Sprintf("there has been no event %d, so the position is another site's or from before a restore%s", position,
				relist))
	case position > 0 && position < clock.ResumeFrom:
		return 0, problem.New(wire.CodeEventsExpired,
			fmt.Sprintf("the database has lost changes, so what was told up to event %d may no longer hold%s", position, relist))
	case max(position, c.EventsAfter) < clock.PrunedTo:
		return 0, problem.New(wire.CodeEventsExpired,
			fmt.Sprintf("the events up to %d are past their retention, and gone%s", clock.PrunedTo, relist))
	}
	return max(position, c.EventsAfter), nil
}

func (st *stream) run() error {
	defer st.watchers.feed.Watch()()
	ctx, cancel := context.WithCancel(st.call.request.Context())
	defer cancel()
	defer context.AfterFunc(st.watchers.closing, cancel)()
	// The end of the response is written after this, however long ago the last line was.
	defer st.call.writeWithin(stallTimeout)

	st.call.response.Header().Set("Content-Type", streamType)
	st.call.response.Header().Set("X-Accel-Buffering", "no")
	heartbeat := time.NewTicker(wire.StreamHeartbeat)
	defer heartbeat.Stop()
	err := st.sendPosition()
	for err == nil {
		view := st.watchers.feed.Latest()
		if err = st.catchUp(ctx, view); err != nil {
			break
		}
		select {
		case <-view.Outdated():
		case <-heartbeat.C:
			err = st.sendPosition()
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

// catchUp sends the events up to the view's head.
func (st *stream) catchUp(ctx context.Context, view *eventfeed.View) error {
	if view.ResumeFrom > st.resumeFrom {
		return errRewound
	}
	for st.position < view.Head || st.revocations != view.Revocations {
		events, reached, err := st.next(ctx, view)
		if err == nil {
			err = st.send(ctx, events)
		}
		if err != nil {
			return err
		}
		st.position = max(st.position, reached)
	}
	return nil
}

// next gives the next events, and the position that sending them reaches.
func (st *stream) next(ctx context.Context, view *eventfeed.View) (events []eventlog.Event, reached int64, err error) {
	events, recent := view.After(st.position)
	if recent && st.revocations == view.Revocations {
		return events, view.Head, nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if err := st.watchers.tokens.Recheck(ctx, &st.call.Caller); err != nil {
		return nil, 0, err
	}
	if st.revocations = view.Revocations; recent {
		return events, view.Head, nil
	}
	events, err = st.store.Events.List(ctx, st.filter, eventlog.Range{
		After: st.position, Until: view.Head, Limit: eventfeed.BatchSize,
	})
	if err != nil {
		return nil, 0, err
	}
	// The clock is read second, so that it shows any pruning that could have cut into the events.
	switch clock, err := st.store.Events.Clock(ctx); {
	case err != nil:
		return nil, 0, err
	case clock.ResumeFrom > st.resumeFrom:
		return nil, 0, errRewound
	case clock.PrunedTo > st.position:
		return nil, 0, errors.New("the reader has fallen behind the events' retention")
	case len(events) == eventfeed.BatchSize:
		return events, events[len(events)-1].ID, nil
	}
	return events, view.Head, nil
}

func (st *stream) send(ctx context.Context, events []eventlog.Event) error {
	sent := false
	for i := range events {
		if !st.filter.Picks(&events[i]) {
			continue
		}
		var data strings.Builder
		if err := cmp.Or(ctx.Err(), writeJSON(&data, showEvent(&st.call.Caller, &events[i]))); err != nil {
			return err
		}
		if err := st.write("id: %d\ndata: %s\n", events[i].ID, data.String()); err != nil {
			return err
		}
		sent = true
	}
	if !sent {
		return nil
	}
	return st.flush()
}

func (st *stream) sendPosition() error {
	if err := st.write("%s%d\n\n", wire.PositionComment, st.position); err != nil {
		return err
	}
	return st.flush()
}

func (st *stream) write(format string, args ...any) error {
	st.call.writeWithin(stallTimeout)
	_, err := fmt.Fprintf(st.call.response, format, args...)
	return err
}

func (st *stream) flush() error {
	// gin's own Flush would swallow the error.
	response := st.call.response
	if wrapper, ok := response.(interface{ Unwrap() http.ResponseWriter }); ok {
		response = wrapper.Unwrap()
	}
	controller := http.NewResponseController(response)
	if err := controller.Flush(); err != nil {
		return err
	}
	// Over HTTP/2 a deadline ends the stream even while nothing is being written.
	return controller.SetWriteDeadline(time.Time{})
}
