package api

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/api/auth"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/webhooks"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
	"example.com/reeve/persistence/eventlog"
)

// recentEvents bounds a search by kind, which has no index.
const recentEvents = 100_000

// historyService lists past events.
type historyService struct{ *service }

func (s *historyService) addRoutes(rt *router) {
	handleList[wire.Event](rt, route{
		id: "listHostEvents", method: http.MethodGet, path: "/hosts/{name}/events",
		permission: auth.ReadHosts, heavy: always,
		summary:     "List a host's events",
		description: "They outlast the host, until their retention ends.",
	}, s.hostEvents)
	handleList[wire.Event](rt, route{
		id: "listInstanceEvents", method: http.MethodGet, path: "/instances/{id}/events",
		permission: auth.ReadInstances, heavy: always,
		summary:     "List an instance's events",
		description: "Once the instance has ended, only the event stream has them.",
	}, s.instanceEvents)
	handleList[wire.Event](rt, route{
		id: "listRecentEvents", method: http.MethodGet, path: "/recent-events",
		permission: auth.ReadHosts, heavy: always,
		summary:     "List the site's latest events, the newest first",
		description: fmt.Sprintf("It looks through the last %d events. The event stream has the older ones.", recentEvents),
	}, s.recentEvents)
}

// HistoryPaging picks a page of events.
type HistoryPaging struct {
	Order string `query:"order" enum:"oldest,newest" default:"oldest" doc:"Which come first."`
	Paging
}

type hostHistory struct {
	Name string `path:"name"`
	HistoryPaging
}

func (s *historyService) hostEvents(ctx context.Context, c *call, in *hostHistory) (*huma.StreamResponse, error) {
	if spec.CheckHostName(in.Name) != nil {
		return nil, actors.NoSuchHost(in.Name)
	}
	filter := eventlog.Filter{Host: in.Name}
	events, err := s.store.Events.List(ctx, filter, eventlog.Range{Until: math.MaxInt64, Limit: 1})
	if err == nil && len(events) == 0 {
		_, err = s.store.Host(ctx, in.Name)
	}
	if err != nil {
		return nil, err
	}
	return s.history(ctx, c, historySearch{filter: filter}, in.HistoryPaging)
}

type instanceHistory struct {
	ID string `path:"id"`
	HistoryPaging
}

func (s *historyService) instanceEvents(
	ctx context.Context, c *call, in *instanceHistory,
) (*huma.StreamResponse, error) {
	if _, err := s.store.Instance(ctx, in.ID, c.OwnTenant()); err != nil {
		return nil, err
	}
	return s.history(ctx, c, historySearch{filter: eventlog.Filter{InstanceID: in.ID}}, in.HistoryPaging)
}

type recentHistory struct {
	Kinds []string `query:"kind,explode" nullable:"false" doc:"Only events of this kind. Repeat it for more kinds." example:"failed"`
	Paging
}

func (s *historyService) recentEvents(ctx context.Context, c *call, in *recentHistory) (*huma.StreamResponse, error) {
	kinds, refusal := webhooks.ParseKinds(in.Kinds)
	if refusal != nil {
		return nil, problem.Invalid("kind", refusal.Message)
	}
	search := historySearch{kinds: kinds, amongLast: recentEvents}
	return s.history(ctx, c, search, HistoryPaging{Order: "newest", Paging: in.Paging})
}

// historySearch picks events. An empty field picks all.
type historySearch struct {
	filter    eventlog.Filter
	kinds     []lifecycle.EventKind
	amongLast int64
}

// history ends at the list's position, so that the stream goes on from there with no repeat.
func (s *historyService) history(
	ctx context.Context, c *call, search historySearch, in HistoryPaging,
) (*huma.StreamResponse, error) {
	return writePage(ctx, s.service, c, in.Paging, listing[wire.Event]{
		name: in.Order, key: func(event *wire.Event) string { return strconv.FormatInt(event.ID, 10) },
		read: func(page persistence.Page, position int64) (shown []wire.Event, next string, err error) {
			span := eventlog.Range{
				Until: position, Limit: page.Limit + 1, NewestFirst: in.Order == "newest", Kinds: search.kinds,
			}
			if search.amongLast > 0 {
				span.After = position - search.amongLast
			}
			switch last, err := strconv.ParseInt(page.After, 10, 64); {
			case page.After == "":
			case err != nil:
				return nil, "", badCursor()
			case span.NewestFirst:
				span.Until = last - 1
			default:
				span.After = last
			}
			events, err := s.store.Events.List(ctx, search.filter, span)
			if len(events) > page.Limit {
				events, next = events[:page.Limit], strconv.FormatInt(events[page.Limit-1].ID, 10)
			}
			for i := range events {
				shown = append(shown, showEvent(&c.Caller, &events[i]))
			}
			return shown, next, err
		}})
}

func showEvent(to *auth.Caller, e *eventlog.Event) wire.Event {
	shown := wire.Event{
		ID: e.ID, Time: e.Time.UTC(), Kind: string(e.Kind), Subject: string(e.Subject),
		Message: e.Message, Log: e.Log, By: e.By,
		Host: e.Host, State: string(e.State), Holder: string(e.Holder), Evidence: string(e.Evidence),
		InstanceID: e.InstanceID, Tenant: e.Tenant, Status: wire.Status(e.Status),
	}
	if e.State.Known() {
		shown.Workflow = string(e.State.Workflow())
	}
	if data := e.Data; data != nil {
		shown.Data = wire.EventData{
			PreviousState: string(data.PreviousState), Cause: string(data.Cause), Reason: string(data.Reason),
		}
		if shown.Console = data.Console.Text; to.Tenant {
			shown.Console = data.Console.Of(e.InstanceID)
		}
	}
	switch {
	case !to.Tenant:
		shown.Detail, shown.Action = e.Detail, string(e.Action)
	case e.By != to.Label() && !strings.HasPrefix(e.By, to.Label()+"/"):
		// A tenant learns that an operator asked, but not which.
		shown.By, _, _ = strings.Cut(e.By, ":")
	}
	return shown
}
