package api

import (
	"encoding/json"
	"net/http"
	"slices"
	"testing"

	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

func TestRecentEventsArePickedByKindWithinTheirBound(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	machines := s.rack(3, sim.Config{})
	registered := func(query string) (hosts []string, next string) {
		var page wire.List[wire.Event]
		answer := s.send(adminToken, http.MethodGet, "/api/v1/recent-events?kind=host-registered&kind=failed"+query, "")
		check(t, json.Unmarshal([]byte(answer.body), &page))
		return each(page.Items, func(event wire.Event) string { return event.Host }), page.Next
	}
	newest, next := registered("&limit=2")
	oldest, _ := registered("&cursor=" + next)
	want := []string{machines[2].Name(), machines[1].Name(), machines[0].Name()}
	if got := slices.Concat(newest, oldest); len(newest) != 2 || !slices.Equal(got, want) {
		t.Errorf("the pages have %v and %v, want %v", newest, oldest, want)
	}

	must(s.sql().Exec(t.Context(), `UPDATE event_clock SET last_id = last_id + $1`, recentEvents))(t)
	if hosts, _ := registered(""); len(hosts) > 0 {
		t.Errorf("the search went past its bound, to %v", hosts)
	}
	answer := s.send(adminToken, http.MethodGet, "/api/v1/recent-events?kind=host-failed", "")
	if answer.problem().Code != wire.CodeInvalid {
		t.Errorf("an unknown kind got %+v", answer)
	}
}
