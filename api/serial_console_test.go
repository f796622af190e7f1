package api

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

var unforced, forced = client.AttachOptions{}, client.AttachOptions{Force: true}

func TestAHostsConsoleIsReachedThroughAnyNode(t *testing.T) {
	t.Parallel()
	for name, config := range map[string]sim.Config{"IPMI": {}, "Redfish with SOL": {SOL: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, Options{})
			m, typed := s.consoleHost(config), ""
			for _, n := range []*node{s.node, s.startNode(t, "second")} {
				v := view(n.admin.AttachHostConsole(t.Context(), m.Name(), unforced))(t).connected()
				const bytes = "\x1b[31m\x00\xff\x03\r\n"
				m.WriteSerial([]byte(bytes))
				v.sees(bytes)
				keys := bytes + strings.Repeat("0123456789", 500)
				v.types(keys)
				typed += keys
				expectTyped(t, m, typed)
				n.awaitMetrics("reeve_api_terminals 1")
				v.Close()
				const labels = `method="GET",route="/api/v1/hosts/:name/console"}`
				n.awaitMetrics("reeve_api_terminals 0", "reeve_api_watches 0",
					`reeve_api_http_requests_total{code="101",`+labels+" 1")
				if strings.Contains(n.send("", http.MethodGet, "/metrics", "").body, "seconds_count{"+labels) {
					t.Error("a session's length is counted as a request's")
				}
			}
			eventually(t, "the serial session to be closed", func() bool { return !m.SOLActive() })
		})
	}
}

func TestOneTerminalHasTheKeyboard(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	m, tenant := s.consoleHost(sim.Config{}), s.as(s.newTenant("blue"))
	id := s.rentRecorded(tenant, m).ID
	first := view(tenant.AttachInstanceConsole(ctx, id, unforced))(t).connected()
	second := view(tenant.AttachInstanceConsole(ctx, id, unforced))(t).isTold("only watches")
	second.types("watching ")
	second.isTold("dropped")
	first.types("first ")
	third := view(tenant.AttachInstanceConsole(ctx, id, forced))(t).connected()
	first.isTold("has taken the keyboard").types("too late ")
	third.types("third ")
	m.WriteSerial([]byte("for all"))
	for _, v := range []*viewer{first, second, third} {
		v.sees("for all")
	}
	third.Close()
	first.isTold("has the keyboard now").types("first again")
	expectTyped(t, m, "first third first again")

	events := must(tenant.InstanceEvents(ctx, id, 0))(t).Items
	events = slices.DeleteFunc(events, func(e wire.Event) bool { return e.Kind != "console-attached" })
	if len(events) != 3 || events[0].By != "tenant:blue" {
		t.Errorf("the events of attaching are %+v", events)
	}
}

func TestARefusalToAttachIsAProblemAndNoEvent(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	m, owner := s.consoleHost(sim.Config{}), s.newTenant("owner")
	id := must(s.as(owner).CreateInstance(ctx, idle("web")))(t).ID
	reader := s.as(must(s.admin.CreateOperatorToken(ctx, wire.NewOperatorToken{Name: "reader", ReadOnly: true}))(t).Token)
	bare := s.rack(1, sim.Config{})[0].Name()

	refused(reader.AttachHostConsole(ctx, m.Name(), unforced))(t, wire.CodeForbidden)
	refused(reader.AttachInstanceConsole(ctx, id, unforced))(t, wire.CodeForbidden)
	refused(s.as(owner).AttachHostConsole(ctx, m.Name(), unforced))(t, wire.CodeForbidden)
	refused(s.as(s.newTenant("stranger")).AttachInstanceConsole(ctx, id, forced))(t, wire.CodeNotFound)
	refused(s.as("").AttachInstanceConsole(ctx, id, unforced))(t, wire.CodeUnauthenticated)
	refused(s.admin.AttachHostConsole(ctx, "a/b\x00", unforced))(t, wire.CodeNotFound)
	for _, refusal := range []wire.Problem{
		refused(s.admin.AttachHostConsole(ctx, bare, unforced))(t, wire.CodeWrongState),
		refused(reader.HostConsoleLog(ctx, bare))(t, wire.CodeWrongState),
	} {
		if !strings.Contains(refusal.Detail, "no serial console") {
			t.Errorf("a host without a console: %s", refusal.Detail)
		}
	}
	handshake := func(more ...string) []string {
		return append([]string{"Connection", "Upgrade", "Upgrade", "websocket", "Sec-WebSocket-Version", "13",
			"Sec-WebSocket-Key", strings.Repeat("A", 22) + "=="}, more...)
	}
	for name, c := range map[string]struct {
		query   string
		headers []string
		want    wire.Code
	}{
		"no upgrade":       {"", nil, wire.CodeMalformed},
		"an old version":   {"", handshake("Sec-WebSocket-Version", "8"), wire.CodeMalformed},
		"a long key":       {"", handshake("Sec-WebSocket-Key", strings.Repeat("x", 4000)), wire.CodeMalformed},
		"a foreign origin": {"", handshake("Origin", "https://other.example"), wire.CodeForbidden},
		"no origin":        {"", handshake("Origin", "null"), wire.CodeForbidden},
		"a mistyped flag":  {"?forse=true", handshake(), wire.CodeInvalid},
	} {
		got := s.send(owner, http.MethodGet, wire.BasePath+"/instances/"+id+"/console"+c.query, "", c.headers...)
		if got.problem().Code != c.want || len(got.body) > 1024 {
			t.Errorf("%s: got %d %s, want %s", name, got.status, got.body, c.want)
		}
	}
	s.awaitMetrics("reeve_api_terminals 0", "reeve_api_watches 0")
	if n := s.attachments(); n != 0 {
		t.Errorf("refusals made %d events", n)
	}
}

func TestATokensEndClosesItsTerminals(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	m, token := s.consoleHost(sim.Config{}), s.newTenant("blue")
	id := s.rentRecorded(s.as(token), m).ID
	// The tokens end through another node, and nothing else watches events on this one.
	other := s.startNode(t, "second").admin
	operator := must(other.CreateOperatorToken(ctx, wire.NewOperatorToken{Name: "night"}))(t).Token
	for _, c := range []struct {
		token *string
		end   func()
	}{
		{&token, func() { token = must(other.RotateTenantToken(ctx, "blue"))(t).Token }},
		{&token, func() { must(other.RevokeTenantToken(ctx, "blue"))(t) }},
		{&operator, func() { operator = must(other.RotateOperatorToken(ctx, "night"))(t).Token }},
		{&operator, func() { check(t, other.RevokeOperatorToken(ctx, "night")) }},
	} {
		v := view(s.as(*c.token).AttachInstanceConsole(ctx, id, unforced))(t).connected()
		c.end()
		v.endsWith(wire.CodeUnauthenticated, "revoked or replaced")
	}
	s.awaitMetrics("reeve_api_terminals 0")
}

func TestANodeThatStopsClosesItsTerminals(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	m := s.consoleHost(sim.Config{})
	v := view(s.admin.AttachHostConsole(ctx, m.Name(), unforced))(t).connected()
	s.Close()
	v.endsWith(wire.CodeUnavailable, "shutting down")
	impatient := must(client.New(client.Options{Server: s.url, Token: adminToken, RetryFor: -1}))(t)
	defer impatient.Close()
	refused(impatient.AttachHostConsole(ctx, m.Name(), unforced))(t, wire.CodeUnavailable)
}

func TestATerminalFollowsItsHostToAnotherNode(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	m := s.consoleHost(sim.Config{})
	v := view(s.startNode(t, "second").admin.AttachHostConsole(t.Context(), m.Name(), unforced))(t).connected()
	v.types("before ")
	s.stop()
	eventually(t, "output through the second node", func() bool {
		m.WriteSerial([]byte("after"))
		return strings.Contains(v.printed.String(), "after")
	})
	v.types("after")
	expectTyped(t, m, "before after")
}

func TestALockEndsOnlyTheInstancesTerminals(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	m, tenant := s.consoleHost(sim.Config{}), s.as(s.newTenant("blue"))
	id := s.rentRecorded(tenant, m).ID
	tenants := view(tenant.AttachInstanceConsole(ctx, id, unforced))(t).connected()
	operators := view(s.admin.AttachHostConsole(ctx, m.Name(), unforced))(t).connected()
	must(s.admin.LockHost(ctx, m.Name(), wire.NewLock{Reason: "a repair"}))(t)
	refusal := refused(tenant.AttachInstanceConsole(ctx, id, forced))(t, wire.CodeWrongState)
	m.WriteSerial([]byte("under the lock"))
	operators.sees("under the lock")
	tenants.endsWith(wire.CodeWrongState, refusal.Detail)
	if strings.Contains(tenants.printed.String(), "under the lock") {
		t.Errorf("the tenant saw %q", tenants.printed.String())
	}
	operators.types("repair")
	expectTyped(t, m, "repair")
}

func TestTheNextTenantSeesNothingOfTheLast(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	m := s.consoleHost(sim.Config{Faults: []sim.Fault{sim.SOLBacklog}})
	blue, green := s.as(s.newTenant("blue")), s.as(s.newTenant("green"))
	last := s.rentRecorded(blue, m).ID
	blues := view(blue.AttachInstanceConsole(ctx, last, unforced))(t).connected()
	m.WriteSerial([]byte("blue's secret\r\n"))
	blues.sees("blue's secret")
	must(blue.DeleteInstance(ctx, last))(t)
	blues.endsWith(wire.CodeWrongState, "instance")
	s.awaitFreeHost(m.Name())
	m.WriteSerial([]byte("blue's secret, which the BMC keeps\r\n"))
	must(s.admin.ActOnHost(ctx, m.Name(), "mark-clean"))(t)

	next := s.rentRecorded(green, m).ID
	greens := view(green.AttachInstanceConsole(ctx, next, unforced))(t).connected()
	m.WriteSerial([]byte("green's own\r\n"))
	greens.sees("green's own")
	eventually(t, "the host's log to have both", func() bool {
		log := must(s.admin.HostConsoleLog(ctx, m.Name()))(t)
		return strings.Contains(log, "blue's secret") && strings.Contains(log, "green's own")
	})
	if seen := greens.printed.String() + must(green.InstanceConsoleLog(ctx, next))(t); strings.Contains(seen, "blue") {
		t.Errorf("the next tenant saw %q", seen)
	}
	for _, id := range []string{last, next} {
		refused(blue.InstanceConsoleLog(ctx, id))(t, wire.CodeNotFound)
		refused(blue.AttachInstanceConsole(ctx, id, unforced))(t, wire.CodeNotFound)
	}
}

func TestAConsoleLogIsPlainText(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	m, tenant := s.consoleHost(sim.Config{}), s.newTenant("blue")
	if log := must(s.admin.HostConsoleLog(ctx, m.Name()))(t); log != "" {
		t.Errorf("a new host's log is %q", log)
	}
	id := s.rentRecorded(s.as(tenant), m).ID
	bootToken := string(must(s.Server.options.Store.Host(ctx, m.Name()))(t).Host.Instance.Attempt.Token)
	m.WriteSerial([]byte("<script>\x1b]0;title\a\x1b[2J\u009b1m\u202e\x00\xff\xc0 url=" + bootToken + " the end\r\n"))
	reader := must(s.admin.CreateOperatorToken(ctx, wire.NewOperatorToken{Name: "reader", ReadOnly: true}))(t).Token
	for path, token := range map[string]string{"/hosts/" + m.Name(): reader, "/instances/" + id: tenant} {
		var got reply
		eventually(t, "the line to be recorded", func() bool {
			got = s.send(token, http.MethodGet, wire.BasePath+path+"/console-log", "", "Accept", "text/html")
			return strings.Contains(got.body, "the end\n")
		})
		if got.header.Get("Content-Type") != "text/plain; charset=utf-8" ||
			got.header.Get("X-Content-Type-Options") != "nosniff" {
			t.Errorf("%s has the headers %v", path, got.header)
		}
		if !utf8.ValidString(got.body) || strings.Contains(got.body, bootToken) ||
			strings.ContainsFunc(got.body, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
			t.Errorf("%s gives %q", path, got.body)
		}
	}
}

func TestTerminalsKeepToTheirLimitsAndHoldNoPermit(t *testing.T) {
	t.Parallel()
	// That gives six shared places, of which a tenant may have as many as it has permits to run, and two for operators.
	s, ctx := newSite(t, Options{MaxConnections: 750}), t.Context()
	m, token := s.consoleHost(sim.Config{}), s.newTenant("blue")
	tenant := must(client.New(client.Options{Server: s.url, Token: token, RetryFor: -1}))(t)
	defer tenant.Close()
	id := s.rentRecorded(s.as(token), m).ID
	for range 3 {
		view(tenant.AttachInstanceConsole(ctx, id, unforced))(t).connected()
	}
	must(tenant.Instance(ctx, id))(t)
	refusal := refused(tenant.AttachInstanceConsole(ctx, id, unforced))(t, wire.CodeUnavailable)
	if !strings.Contains(refusal.Detail, "of 8 attached terminals") || s.attachments() != 3 {
		t.Errorf("%d events, and the refusal %q", s.attachments(), refusal.Detail)
	}
	s.router.gate.limits.Terminals.Overdraw("other tenants", 3)
	view(s.admin.AttachHostConsole(ctx, m.Name(), unforced))(t).connected()
}
