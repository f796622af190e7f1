package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strconv"

	"github.com/danielgtaylor/huma/v2"
	"github.com/prometheus/client_golang/prometheus"

	"example.com/reeve/api/auth"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence/eventlog"
)

const streamType = "text/event-stream"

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
			"Comment lines, `: position ID`, each with an `id` line, say where it can be resumed even when no event has " +
			"matched.",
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
		err = c.BecomeWatch()
	}
	if err != nil {
		return nil, err
	}
	token, err := s.watchers.watchToken(ctx, c)
	if err != nil {
		return nil, err
	}
	st := &stream{
		streamService: s, call: c, token: token, pace: c.PaceStream(), position: position, resumeFrom: clock.ResumeFrom,
		filter: eventlog.Filter{Host: in.Host, InstanceID: in.Instance, Tenant: c.TenantFilter(in.Tenant)},
	}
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
