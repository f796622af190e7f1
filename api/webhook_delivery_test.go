package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/webhooks/webhooktest"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
	"example.com/reeve/persistence/backup"
	"example.com/reeve/persistence/eventlog"
	"example.com/reeve/persistence/pgtest"
	stored "example.com/reeve/persistence/webhooks"
)

func TestAWebhookGetsItsKindsInOrderAsAnOperatorSeesThem(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	s.storeImages("earlier")
	all, ready := s.hook("all"), s.hook("ready", "instance-ready")
	var requests atomic.Int32
	all.Answer(func(http.Header, *http.Request, *webhooktest.Request) int {
		return []int{http.StatusAccepted, http.StatusBadGateway}[requests.Add(1)%2]
	})
	host := s.rack(1, sim.Config{})[0].Name()
	instance := must(s.admin.CreateInstance(ctx, wire.NewInstance{
		Name: "web", InstanceFields: wire.InstanceFields{Completion: "none"},
	}))(t)
	must(s.admin.WaitForInstance(ctx, instance.ID))(t)
	must(s.admin.PauseSite(ctx))(t)
	var history wire.List[wire.Event]
	listed := s.send(adminToken, http.MethodGet, "/api/v1/hosts/"+host+"/events", "")
	check(t, json.Unmarshal([]byte(listed.body), &history))
	want := history.Items
	messages := all.caughtUp()
	got := each(messages, func(message webhooktest.Request) wire.Event { return message.Data })
	if len(want) < 5 || len(got) < len(want) || !reflect.DeepEqual(got[:len(want)], want) {
		t.Errorf("got\n%+v\nwant\n%+v", got, want)
	}
	for _, message := range messages {
		if message.Type != message.Data.Kind || !message.Timestamp.Equal(message.Data.Time) || message.Failure != nil ||
			message.Header.Get("Content-Type") != "application/json" {
			t.Errorf("got %s", message.Body)
		}
	}
	ready.expect(host)
}

func TestAFailureNamesTheHostTheCauseAndTheWaysOut(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	prompt, recovered, gone := s.hook("prompt", "failed"), s.hook("recovered", "failed"), s.hook("gone", "failed")
	recovered.Answer(busy)
	gone.Answer(busy)
	s.rack(1, sim.Config{})
	instance := must(s.admin.CreateInstance(ctx, idle("web")))(t)
	eventually(t, "the attempt", func() bool {
		return must(s.admin.Host(ctx, instance.Host))(t).State == "Assigned/WaitingForProvisioningComplete"
	})
	must(s.admin.ActOnHost(ctx, instance.Host, lifecycle.ActionAbort))(t)
	want := wire.WebhookFailure{
		Host: instance.Host, Cause: "ProvisioningFailed", Reason: "aborted", StillFailed: true,
		WaysOut: must(s.admin.ExplainHost(ctx, instance.Host))(t).WaysOut,
	}
	expect := func(h *hook) {
		t.Helper()
		h.Answer(taking)
		h.put("failed")
		if got := h.caughtUp(); len(got) != 1 || len(want.WaysOut) < 3 || !reflect.DeepEqual(got[0].Failure, &want) {
			t.Fatalf("%s has got %s, want %+v", h.name, each(got, func(r webhooktest.Request) []byte { return r.Body }), want)
		}
	}
	expect(prompt)
	recovered.awaitState(wire.WebhookFailing)
	gone.awaitState(wire.WebhookFailing)

	want.StillFailed = false
	must(s.admin.AcceptInstance(ctx, instance.ID))(t)
	expect(recovered)
	if got := s.send(adminToken, http.MethodDelete, "/api/v1/hosts/"+instance.Host+"?force=true", ""); got.status >= 300 {
		t.Fatalf("got %+v", got)
	}
	// A pause is no way out of a failure that has passed.
	must(s.admin.PauseSite(ctx))(t)
	expect(gone)
}

func TestAMachinesTextStaysTextInAMessage(t *testing.T) {
	t.Parallel()
	const text = "\"}, \"type\": \"x\", </script>\x1b[2J\u2028\\"
	s := newSite(t, Options{})
	h := s.hook("a")
	h.Answer(busy)
	s.storeImages("os")
	h.awaitState(wire.WebhookFailing)
	must(s.sql().Exec(t.Context(), `UPDATE events SET message = $1, log = $1`, text))(t)
	h.Answer(taking)
	h.put()
	if got := h.caughtUp()[0]; got.Data.Message != text || got.Data.Log != text || got.Type != "image-stored" ||
		bytes.ContainsAny(got.Body, "<\x1b\u2028") {
		t.Errorf("got %s", got.Body)
	}
}

func TestReceiversThatHangDelayNoOtherAndHoldNoConnection(t *testing.T) {
	t.Parallel()
	s, dead := newSite(t, Options{}), webhooktest.NewReceiver(t)
	dead.Answer(webhooktest.Hang)
	const hanging = stored.MaxWebhooks - 1
	for i := range hanging {
		must(s.admin.PutWebhook(t.Context(), fmt.Sprint("dead", i), wire.WebhookFields{URL: dead.URL}))(t)
	}
	live := s.hook("live")
	s.storeImages("a")
	eventually(t, "every request to hang", func() bool { return len(dead.Requests()) >= hanging })
	s.storeImages("b", "c")
	live.expect("a", "b", "c")
	// A request that had to end first would have timed out.
	if failed := s.count(`SELECT count(*) FROM webhooks WHERE failures > 0`); failed > 0 {
		t.Errorf("%d requests have ended", failed)
	}
}

func TestADeadReceiverShowsOnEveryNodeAndOutlastsTheLeader(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	const failing, lag = `reeve_webhook_failing_seconds{webhook="a"}`, `reeve_webhook_lag_seconds{webhook="a"}`
	h, second := s.hook("a"), s.startNode(t, "second")
	h.Answer(busy)
	s.storeImages("x", "y")
	shown := h.awaitState(wire.WebhookFailing)
	if shown.Pending != 2 || shown.LagSeconds == 0 || shown.Failures != 1 || !strings.Contains(shown.LastError, "429") ||
		shown.NextTry.Sub(*shown.LastErrorAt) != time.Hour {
		t.Errorf("got %+v", shown)
	}
	must(s.sql().Exec(ctx, `UPDATE webhooks SET failing_since = failing_since - interval '10 minutes'`))(t)
	for _, n := range []*node{s.node, second} {
		eventually(t, "the gauges", func() bool { return n.gauge(failing) >= 600 && n.gauge(lag) > 0 })
		if got := must(n.admin.Site(ctx))(t).Warnings; len(got) != 1 || !strings.Contains(got[0].Message, "webhook show a") {
			t.Errorf("the warnings are %+v", got)
		}
	}

	s.stop()
	s.node = second
	witness := s.hook("witness")
	s.storeImages("z")
	witness.expect("z")
	if requests := len(h.Requests()); requests != 1 || s.gauge(failing) < 600 {
		t.Errorf("under the new leader there have been %d requests, and the gauge is %f", requests, s.gauge(failing))
	}
	h.Answer(taking)
	if test := must(s.admin.TestWebhook(ctx, "a"))(t); !test.Delivered || test.Status != http.StatusOK {
		t.Errorf("got %+v", test)
	}
	h.expect(wire.WebhookTestType, "x", "y", "z")
	if requests := h.Requests(); requests[0].ID != requests[2].ID {
		t.Errorf("one event has had the ids %s and %s", requests[0].ID, requests[2].ID)
	}
	eventually(t, "the gauges to fall", func() bool { return s.gauge(failing) == 0 && s.gauge(lag) == 0 })
	check(t, s.admin.DeleteWebhook(ctx, "a"))
	eventually(t, "the series to go", func() bool { return s.gauge(failing) < 0 && s.gauge(lag) < 0 })
}

func TestAWebhookThatIsHeldUpWithoutAFailedTryShowsItsLag(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	h := s.hook("a")
	// No sender can read this event.
	must(s.sql().Exec(ctx, `
		WITH clock AS (UPDATE event_clock SET last_id = last_id + 1 RETURNING last_id)
		INSERT INTO events SELECT last_id, now() - interval '20 minutes', 'h', 'failed', '', '', '', '', '', '', '', '', '',
			'', '' FROM clock;
		UPDATE events SET data = '[]'`))(t)
	eventually(t, "the gauge", func() bool { return s.gauge(`reeve_webhook_lag_seconds{webhook="a"}`) >= 1200 })
	if got := must(s.admin.Site(ctx))(t).Warnings; len(got) != 1 || got[0].Code != "webhook-behind" {
		t.Errorf("the warnings are %+v", got)
	}
	if requests := h.Requests(); len(requests) > 0 {
		t.Errorf("got %s", requests[0].Body)
	}
}

func TestGoneDisablesAWebhookAndLosesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	h, witness := s.hook("a"), s.hook("witness")
	h.Answer(webhooktest.Status(http.StatusGone))
	s.storeImages("x")
	h.awaitState(wire.WebhookDisabled)
	s.storeImages("y")
	witness.expect("x", "y")
	warnings := must(s.admin.Site(t.Context()))(t).Warnings
	if shown := h.read(); len(h.Requests()) != 1 || shown.NextTry != nil || len(warnings) != 1 {
		t.Errorf("after %d requests: %+v", len(h.Requests()), shown)
	}
	h.Answer(taking)
	h.put()
	h.expect("x", "y")
}

func TestChangesInMidDelivery(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	moved, narrowed, deleted := s.hook("moved"), s.hook("narrowed"), s.hook("deleted")
	var cutOff atomic.Int32
	for _, h := range []*hook{moved, narrowed, deleted} {
		h.Answer(func(header http.Header, r *http.Request, request *webhooktest.Request) int {
			defer cutOff.Add(1)
			return webhooktest.Hang(header, r, request)
		})
	}
	must(s.admin.PauseSite(ctx))(t)
	s.storeImages("x", "y")
	for _, h := range []*hook{moved, narrowed, deleted} {
		h.awaitRequests(1)
	}
	moved.Receiver = webhooktest.NewReceiver(t)
	moved.put()
	narrowed.put("failed")
	check(t, s.admin.DeleteWebhook(ctx, "deleted"))
	again := s.hook("deleted")
	s.storeImages("z")
	moved.expect("x", "y", "z")
	narrowed.expect()
	again.expect("z")
	eventually(t, "the requests to be cut off", func() bool { return cutOff.Load() == 3 })
	if len(deleted.Requests()) != 1 || again.secret == deleted.secret || moved.read().LastError != "" {
		t.Errorf("the deleted webhook has had %d requests, and the moved one is %+v", len(deleted.Requests()), moved.read())
	}
}

func TestMoreKindsBringNothingFromBeforeTheMessageUnderWay(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	h := s.hook("a", "image-deleted")
	h.Answer(webhooktest.Hang)
	s.storeImages("x", "y")
	check(t, s.admin.Images("").Delete(t.Context(), "y"))
	h.awaitRequests(1)
	s.storeImages("z")
	h.Answer(taking)
	h.put("image-deleted", "image-stored")
	h.expect("y", "z")
}

func TestOnlyAWebhookThatHasMissedAnEventIsToldOfAGap(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	behind, idle := s.hook("behind", "image-stored"), s.hook("idle", "image-deleted")
	behind.Answer(busy)
	s.storeImages("x", "y")
	after := behind.awaitState(wire.WebhookFailing).Position
	s.addProgressEvents(10)
	must(s.sql().Exec(ctx, `UPDATE events SET at = at - interval '2 hours'`))(t)
	s.storeImages("z")
	check(t, s.Server.options.Store.Events.Prune(ctx, time.Hour))
	// The next leader knows nothing of what the idle webhook has been spared.
	s.restart()
	want := wire.WebhookGap{Reason: wire.GapRetention, After: after, Until: after + 2}
	shown := behind.read()
	if want.Message = shown.Gap.Message; *shown.Gap != want || shown.GapToldAt != nil {
		t.Errorf("got %+v", shown.Gap)
	}
	behind.Answer(taking)
	behind.put("image-stored")
	behind.expect(wire.WebhookGapType, "z")
	if got, shown := behind.Messages()[0].Gap, behind.read(); got != want || *shown.Gap != want || shown.GapToldAt == nil {
		t.Errorf("got %+v and %+v", got, shown)
	}
	check(t, s.admin.Images("").Delete(ctx, "x"))
	if idle.expect("x"); idle.read().Gap != nil {
		t.Errorf("got %+v", idle.read().Gap)
	}
}

func TestAWebhookPassesLongRunsOfOtherKinds(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	rare, never, all := s.hook("rare", "image-stored"), s.hook("never", "failed"), s.hook("all")
	all.Answer(busy)
	s.addProgressEvents(2*eventlog.ScannedAtOnce + 1)
	// So ids leap after a loss of commits.
	must(s.sql().Exec(t.Context(), `UPDATE event_clock SET last_id = last_id + 1000000000`))(t)
	s.storeImages("x")
	rare.awaitRequests(1)
	rare.expect("x")
	if shown := all.awaitState(wire.WebhookFailing); shown.Pending != eventlog.ScannedAtOnce || !shown.MorePending {
		t.Errorf("got %+v", shown)
	}
	last := s.addProgressEvents(5)
	never.await("to store its position", func(w wire.Webhook) bool { return w.Position == last })
	never.expect()
}

func TestAfterARestoreAWebhookIsToldAndNoIDIsUsedAgain(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	h := s.hook("a")
	h.Answer(busy)
	s.storeImages("kept")
	h.awaitState(wire.WebhookFailing)
	var file bytes.Buffer
	must(backup.Write(ctx, s.database, "test", &file))(t)
	h.Answer(taking)
	h.put()
	s.storeImages("lost")
	h.expect("kept", "lost")
	s.stop()

	database := pgtest.URL(t)
	must(must(backup.Open(bytes.NewReader(file.Bytes()), secretKey))(t).Restore(ctx, database))(t)
	h.site = newSiteOn(t, database, Options{})
	h.site.storeImages("new")
	if shown := h.put(); shown.State != wire.WebhookPaused || shown.Gap.Reason != wire.GapHistoryLost {
		t.Errorf("got %+v", shown)
	}
	eventually(t, "the leader to see that", func() bool {
		return h.site.gauge(`reeve_webhook_lag_seconds{webhook="a"}`) > 0
	})
	if requests := len(h.Requests()); requests != 3 {
		t.Errorf("a copy that is still paused has sent something: there are %d requests", requests)
	}
	must(h.site.admin.ResumeSite(ctx))(t)
	h.expect("kept", "lost", wire.WebhookGapType, "new")
	if got := h.Messages(); got[1].Data.ID != got[3].Data.ID || got[2].Gap.Reason != wire.GapHistoryLost ||
		got[2].Gap.After != got[0].Data.ID-1 {
		t.Errorf("got %s, %s and %s", got[1].Body, got[2].Body, got[3].Body)
	}
}

func TestAFormerLeaderCanNeitherSendNorStore(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]string{
		"another node leads":     `UPDATE shards SET epoch = epoch + 1 WHERE id = 0`,
		"another has gone on":    `UPDATE webhooks SET position = position + 5`,
		"it has been changed":    `UPDATE webhooks SET revision = 'later'`,
		"the history is another": `UPDATE site SET timeline = timeline + 1`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, ctx := newSite(t, Options{}), t.Context()
			s.hook("a")
			s.Close()
			store := s.Server.options.Store.Webhooks
			claim := store.Claim(int64(s.count(`SELECT epoch FROM shards WHERE id = 0`)), must(store.Get(ctx, "a"))(t).Progress)
			must(claim.Endpoint(ctx))(t)
			check(t, claim.Advance(ctx, stored.Advance{Position: claim.Position + 1}))
			must(s.sql().Exec(ctx, change))(t)
			_, err := claim.Endpoint(ctx)
			errs := []error{err, claim.Advance(ctx, stored.Advance{Position: claim.Position + 1}),
				claim.Fail(ctx, stored.Failure{Cause: "late"})}
			if slices.ContainsFunc(errs, func(err error) bool { return !errors.Is(err, stored.ErrOutdated) }) {
				t.Errorf("got %v", errs)
			}
		})
	}
}
