package api

import (
	"net/http"
	"strings"
	"testing"

	"example.com/reeve/actors/cluster"
	"example.com/reeve/persistence/pgtest"
)

func TestFailingCommitsShowInTheSiteWhileTheNodeStaysReady(t *testing.T) {
	t.Parallel()
	server := pgtest.NewServer(t)
	s := newSiteOn(t, server.URL(t), Options{})
	conn := s.sql()
	must(conn.Exec(t.Context(), `
		CREATE FUNCTION broken() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE io_error; END';
		CREATE TRIGGER broken BEFORE INSERT ON hosts EXECUTE FUNCTION broken()`))(t)
	register := func() int {
		return s.send(adminToken, http.MethodPost, "/api/v1/hosts", `{"name": "h1", "macs": ["02:00:00:00:00:01"],
			"bmc": {"address": "`+s.bootURL+`", "username": "admin", "password": "hunter2"}}`).status
	}
	if status := register(); status != http.StatusServiceUnavailable {
		t.Fatalf("the registration got %d", status)
	}
	warnings := must(s.admin.Site(t.Context()))(t).Warnings
	if len(warnings) != 1 || warnings[0].Code != "commits-failing" || !strings.Contains(warnings[0].Message, "58030") {
		t.Errorf("got %v", warnings)
	}
	if status := s.send("", http.MethodGet, "/readyz", "").status; status != http.StatusOK {
		t.Errorf("/readyz gave %d", status)
	}

	must(conn.Exec(t.Context(), `DROP TRIGGER broken ON hosts`))(t)
	if status := register(); status != http.StatusCreated {
		t.Fatalf("the registration got %d", status)
	}
	if warnings := must(s.admin.Site(t.Context()))(t).Warnings; len(warnings) > 0 {
		t.Errorf("still %v", warnings)
	}

	server.Stop(t)
	if _, err := s.Server.options.Store.Renew(t.Context(), cluster.Node{}, cluster.Heartbeat{}); err == nil {
		t.Fatal("a lease was renewed without a database")
	}
	detail := s.send(adminToken, http.MethodGet, "/api/v1/site", "").problem().Detail
	if !strings.Contains(detail, "Warning commits-failing: this node cannot store") ||
		!strings.Contains(detail, "lease renewals") {
		t.Errorf("without a database, the site gives %q", detail)
	}
	server.Start(t)
}
