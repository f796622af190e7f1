package api

import (
	"context"
	"math"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"example.com/reeve/actors"
	"example.com/reeve/actors/spec"
	"example.com/reeve/api/auth"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
	"example.com/reeve/persistence/eventlog"
)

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
	return s.history(ctx, c, filter, in.HistoryPaging)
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
	return s.history(ctx, c, eventlog.Filter{InstanceID: in.ID}, in.HistoryPaging)
}

// history ends at the list's position, so that the stream goes on from there with no repeat.
func (s *historyService) history(
	ctx context.Context, c *call, filter eventlog.Filter, in HistoryPaging,
) (*huma.StreamResponse, error) {
	return writePage(ctx, s.service, c, in.Paging, listing[wire.Event]{
		name: in.Order, key: func(event *wire.Event) string { return strconv.FormatInt(event.ID, 10) },
		read: func(page persistence.Page, position int64) (shown []wire.Event, next string, err error) {
			span := eventlog.Range{Until: position, Limit: page.Limit + 1, NewestFirst: in.Order == "newest"}
			switch last, err := strconv.ParseInt(page.After, 10, 64); {
			case page.After == "":
			case err != nil:
				return nil, "", badCursor()
			case span.NewestFirst:
				span.Until = last - 1
			default:
				span.After = last
			}
			events, err := s.store.Events.List(ctx, filter, span)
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
