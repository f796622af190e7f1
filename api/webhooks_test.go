package api

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/api/client"
	"example.com/reeve/api/webhooks/webhooktest"
	"example.com/reeve/api/wire"
	stored "example.com/reeve/persistence/webhooks"
)

func TestAWebhooksSecretIsShownOnceAndSurvivesARetry(t *testing.T) {
	t.Parallel()
	s, ctx, receiver := newSite(t, Options{}), t.Context(), webhooktest.NewReceiver(t)
	fields, keyed := wire.WebhookFields{URL: receiver.URL}, client.WithIdempotencyKey(ctx, "once")
	secrets := together(4, func(int) string { return must(s.admin.PutWebhook(keyed, "a", fields))(t).Secret })
	if !strings.HasPrefix(secrets[0], "whsec_") || len(slices.Compact(secrets)) != 1 {
		t.Fatalf("retries give the secrets %v", secrets)
	}
	// As it is pasted, or read from a file.
	fields.URL = " " + fields.URL + " \r\n"
	replaced, read := must(s.admin.PutWebhook(ctx, "a", fields))(t), must(s.admin.Webhook(ctx, "a"))(t)
	if replaced.Secret != "" || read.Secret != "" || read.URL != receiver.URL || read.URLHasSecret ||
		read.State != wire.WebhookActive || read.Kinds == nil {
		t.Errorf("got %+v and %+v", replaced, read)
	}
	s.storeImages("os")
	(&hook{Receiver: receiver, site: s, name: "a", secret: secrets[0]}).expect("os")
}

func TestBadWebhooksAreRefused(t *testing.T) {
	t.Parallel()
	s, ctx, url := newSite(t, Options{}), t.Context(), webhooktest.NewReceiver(t).URL
	put := func(name string, kinds ...string) (wire.Webhook, error) {
		return s.admin.PutWebhook(ctx, name, wire.WebhookFields{URL: url, Kinds: kinds})
	}
	if got := refused(put("a", "host-failed"))(t, wire.CodeInvalid); !strings.Contains(got.Detail, "nearest is failed") {
		t.Errorf("got %+v", got)
	}
	refused(put("a b"))(t, wire.CodeInvalid)
	refused(s.admin.PutWebhook(ctx, "a", wire.WebhookFields{URL: "not-a-url"}))(t, wire.CodeInvalid)
	for _, name := range []string{"a", "\x00"} {
		refused(s.admin.Webhook(ctx, name))(t, wire.CodeNotFound)
		refused(s.admin.TestWebhook(ctx, name))(t, wire.CodeNotFound)
		refused(s.admin.RotateWebhookSecret(ctx, name, wire.WebhookRotation{}))(t, wire.CodeNotFound)
		refused(0, s.admin.DeleteWebhook(ctx, name))(t, wire.CodeNotFound)
	}
	codes := together(stored.MaxWebhooks+4, func(i int) wire.Code {
		_, err := put(fmt.Sprint("w", i))
		return client.CodeOf(err)
	})
	all := must(s.admin.Webhooks(ctx))(t).Items
	if slices.Sort(codes); len(all) != stored.MaxWebhooks || codes[stored.MaxWebhooks] != wire.CodeOverQuota {
		t.Errorf("there are %d webhooks, and the answers were %v", len(all), codes)
	}
	must(put(all[0].Name, "instance-ready"))(t)
	for _, overlap := range []string{"-1s", "721h", "a day"} {
		refused(s.admin.RotateWebhookSecret(ctx, all[0].Name, wire.WebhookRotation{Overlap: overlap}))(t, wire.CodeInvalid)
	}
}

func TestNoWebhookIsAddedBesideANodeOfTheFirstRelease(t *testing.T) {
	t.Parallel()
	s := newSite(t, Options{})
	s.stop()
	must(s.sql().Exec(t.Context(), `UPDATE site SET format = 1;
		INSERT INTO nodes (name, process, url, started_at, renewed_at, expires_at)
		VALUES ('old', 'old', '', now(), now(), now() + interval '1 hour')`))(t)
	s.node = s.startNode(t, "first")
	got := s.send(adminToken, http.MethodPut, "/api/v1/webhooks/a", `{"url": "`+webhooktest.NewReceiver(t).URL+`"}`)
	if got.status != http.StatusServiceUnavailable || !strings.Contains(got.body, "older release") {
		t.Errorf("got %+v", got)
	}
}

func TestARotatedSecretOverlapsWithTheOld(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	h := s.hook("a")
	verifying := func(secrets ...string) []bool {
		must(s.admin.TestWebhook(ctx, "a"))(t)
		requests := h.Requests()
		return each(secrets, func(secret string) bool { return requests[len(requests)-1].Verify(secret) == nil })
	}
	second := must(s.admin.RotateWebhookSecret(ctx, "a", wire.WebhookRotation{}))(t)
	h.put()
	if got := verifying(h.secret, second.Secret); !got[0] || !got[1] || second.PreviousSecretUntil == nil {
		t.Errorf("during the overlap: %v, %+v", got, second)
	}
	must(s.sql().Exec(ctx, `UPDATE webhooks SET previous_secret_until = previous_secret_until - interval '24 hours'`))(t)
	if got := verifying(h.secret, second.Secret); got[0] || !got[1] || h.read().PreviousSecretUntil != nil {
		t.Errorf("after the overlap: %v", got)
	}
	third := must(s.admin.RotateWebhookSecret(ctx, "a", wire.WebhookRotation{Overlap: "0s"}))(t)
	if got := verifying(second.Secret, third.Secret); got[0] || !got[1] {
		t.Errorf("without an overlap: %v", got)
	}
}

func TestWebhooksAreAuditedAndShowNoSecret(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	h := s.hook("pager")
	h.Answer(webhooktest.Status(http.StatusGone))
	s.storeImages("os")
	h.awaitState(wire.WebhookDisabled)
	eventually(t, "its log line", func() bool { return strings.Contains(s.log.String(), "a webhook is disabled") })
	test := must(s.admin.TestWebhook(ctx, "pager"))(t)
	if test.Delivered || test.Status != http.StatusGone || !strings.Contains(test.Error, "410 Gone") {
		t.Errorf("got %+v", test)
	}
	h.put("failed")
	rotated := must(s.admin.RotateWebhookSecret(ctx, "pager", wire.WebhookRotation{}))(t)

	conn := s.sql()
	var database strings.Builder
	rows, _ := conn.Query(ctx, `SELECT tablename FROM pg_tables WHERE schemaname = 'public'`)
	for _, table := range must(pgx.CollectRows(rows, pgx.RowTo[string]))(t) {
		must(conn.PgConn().CopyTo(ctx, &database, `COPY `+table+` TO STDOUT`))(t)
	}
	eventually(t, "a series", func() bool { return s.gauge(`reeve_webhook_lag_seconds{webhook="pager"}`) >= 0 })
	for place, text := range map[string]string{
		"a reply": s.readEverything(adminToken, wire.Instance{Tenant: "pager"}) + string(must(json.Marshal(test))(t)),
		"the log": s.log.String(), "the metrics": s.send("", http.MethodGet, "/metrics", "").body,
		"the database": database.String(),
	} {
		if !strings.Contains(text, "pager") {
			t.Errorf("%s has nothing of the webhook, so the search proves nothing", place)
		}
		for _, secret := range []string{"hush", h.secret, rotated.Secret} {
			if strings.Contains(text, secret) || strings.Contains(text, hex.EncodeToString([]byte(secret))) {
				t.Errorf("%s holds the secret %s", place, secret)
			}
		}
	}

	check(t, s.admin.DeleteWebhook(ctx, "pager"))
	rows, _ = conn.Query(ctx, `
		SELECT concat_ws(' ', action, (SELECT string_agg(c->>'field', ',') FROM json_array_elements(changes) c))
		FROM audit WHERE subject = 'webhook:pager' ORDER BY id`)
	want := []string{
		"putWebhook secret,url", "testWebhook", "putWebhook disabled,kinds",
		"rotateWebhookSecret previousSecretUntil,secret", "deleteWebhook kinds,previousSecretUntil,secret,url",
	}
	if got := must(pgx.CollectRows(rows, pgx.RowTo[string]))(t); !slices.Equal(got, want) {
		t.Errorf("the trail has %q", got)
	}
}

func TestADamagedWebhookSaysSoAndCanBeDeleted(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	damaged, sound := s.hook("damaged"), s.hook("sound")
	must(s.sql().Exec(ctx, `UPDATE webhooks SET sealed = 'rubbish' WHERE name = 'damaged'`))(t)
	s.storeImages("os")
	sound.expect("os")
	if shown := damaged.awaitState(wire.WebhookFailing); !strings.Contains(shown.LastError, "damaged; delete it") {
		t.Errorf("got %+v", shown)
	}
	refused(s.admin.TestWebhook(ctx, "damaged"))(t, wire.CodeWrongState)
	check(t, s.admin.DeleteWebhook(ctx, "damaged"))
}
