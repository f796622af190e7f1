package api

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/gin-gonic/gin"

	"example.com/reeve/api/auth"
	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
	"example.com/reeve/persistence/pgtest"
)

func TestRateIsLimitedForEachToken(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{RateLimit: 1})
	busy, calm := s.newTenant("busy"), s.newTenant("calm")
	whoAmI := func(token string) reply { return s.send(token, http.MethodGet, "/api/v1/whoami", "") }
	served, got := 0, whoAmI(busy)
	for ; got.status == http.StatusOK && served < 1000; served++ {
		got = whoAmI(busy)
	}
	if served < auth.BurstSeconds || got.problem().Code != wire.CodeRateLimited || got.header.Get("Retry-After") == "" {
		t.Errorf("after %d requests: %d %s", served, got.status, got.body)
	}
	for _, token := range append(slices.Repeat([]string{adminToken}, 3*auth.BurstSeconds), calm) {
		if got := whoAmI(token); got.status != http.StatusOK {
			t.Fatalf("another token got %d %s", got.status, got.body)
		}
	}
	must(s.as(busy).WhoAmI(t.Context()))(t)
}

func TestDatabaseOutageIs503AndStreamsOutlastIt(t *testing.T) {
	t.Parallel()
	database := pgtest.NewServer(t)
	s, ctx := newSiteOn(t, database.URL(t), Options{}), t.Context()
	machine, tenant := s.rack(1, sim.Config{})[0], s.newTenant("a")
	position := must(s.admin.Hosts(ctx, client.HostFilter{}))(t).Position
	next := follow(t, s.admin, client.Watch{After: new(position - 1)})
	next()

	database.Stop(t)
	for _, token := range []string{adminToken, tenant} {
		got := s.send(token, http.MethodPost, "/api/v1/instances", `{"name": "a", "completion": "none"}`)
		if got.problem().Code != wire.CodeUnavailable || token == tenant && strings.Contains(got.body, "database") {
			t.Errorf("got %d %s", got.status, got.body)
		}
	}
	database.Start(t)
	must(s.admin.UpdateHost(ctx, machine.Name(), label(1)))(t)
	if event := next(); event.ID != position+1 {
		t.Errorf("after the outage the stream got %+v", event)
	}
}

func TestPanicIsAnsweredAndLoggedWithoutTheToken(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	router, answer := gin.New(), httptest.NewRecorder()
	router.GET("/", s.recoverPanics, func(*gin.Context) { panic("a fault") })
	request := httptest.NewRequest(http.MethodGet, "/", nil)
	request.Header.Set("Authorization", "Bearer "+adminToken)
	router.ServeHTTP(answer, request)
	if log := s.log.String(); answer.Code != 500 || !strings.Contains(log, "a fault") ||
		strings.Contains(log, adminToken) {
		t.Errorf("got %d, and the log:\n%s", answer.Code, log)
	}
}
