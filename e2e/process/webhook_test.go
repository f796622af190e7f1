//go:build e2e

package process

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"example.com/reeve/api/webhooks/webhooktest"
	"example.com/reeve/api/wire"
	"example.com/reeve/e2e/rig"
	"example.com/reeve/persistence/pgtest"
)

func storeImage(t *testing.T, n *rig.Node, name string) {
	t.Helper()
	rig.Eventually(t, "an image is stored", func() bool {
		_, err := n.CLI(t.Context(), "image", "add", name, "--url", "http://images.example/os",
			"--checksum", "sha256:"+strings.Repeat("0", 64))
		return err == nil
	})
}

func TestAWebhookIsToldThatTheDatabaseHasGoneBackInTime(t *testing.T) {
	t.Parallel()
	database, receiver := pgtest.NewServer(t), webhooktest.NewReceiver(t)
	n := rig.Run(t, rig.Options{DatabaseURL: database.URL(t)})
	receiver.Require(strings.TrimSpace(cli(t, n, "webhook", "add", "a", "--url", receiver.URL, "--kind", "image-stored")))
	failOver := database.Snapshot(t)
	storeImage(t, n, "lost")
	rig.Eventually(t, "the first message", func() bool { return len(receiver.Messages()) == 1 })
	must(t, n.Stop(t.Context()))
	failOver()
	must(t, n.Start(t.Context()))
	storeImage(t, n, "new")
	rig.Eventually(t, "the other messages", func() bool { return len(receiver.Messages()) == 3 })
	var got []string
	for _, message := range receiver.Messages() {
		got = append(got, message.Data.Subject+string(message.Gap.Reason))
	}
	if !slices.Equal(got, []string{"image:lost", string(wire.GapHistoryLost), "image:new"}) {
		t.Errorf("got %v", got)
	}
	if out := cli(t, n, "webhook", "show", "a"); !strings.Contains(out, "the receiver was told at") {
		t.Errorf("got\n%s", out)
	}
}

func TestTheWebhookCommands(t *testing.T) {
	t.Parallel()
	n, receiver := rig.Run(t, rig.Options{DatabaseURL: pgtest.URL(t)}), webhooktest.NewReceiver(t)
	says := func(out string, parts ...string) {
		t.Helper()
		t.Log(out)
		for _, part := range parts {
			if !strings.Contains(out, part) || strings.Contains(out, "hush") {
				t.Errorf("want %q, and none of the URL's path, in:\n%s", part, out)
			}
		}
	}
	add := n.Command(t.Context(), "webhook", "add", "pager", "--url", "-")
	add.Stdin = strings.NewReader(receiver.URL + "/hush\n")
	secret, err := add.Output()
	must(t, err)
	receiver.Require(strings.TrimSpace(string(secret)))
	says(cli(t, n, "webhook", "test", "pager"), "answered 204")

	receiver.Answer(webhooktest.Status(http.StatusFound))
	storeImage(t, n, "os")
	rig.Eventually(t, "a failure", func() bool { return strings.Contains(cli(t, n, "webhook", "list"), "failing") })
	says(cli(t, n, "webhook", "list"), "pager", receiver.URL, "302 Found")
	says(cli(t, n, "webhook", "show", "pager"), "failing", "Lag:", "Next try:", "no redirect is followed")
	if _, err := n.CLI(t.Context(), "webhook", "test", "pager"); rig.ExitCode(err) != 7 {
		t.Errorf("a failed test gives %v", err)
	}

	receiver.Answer(webhooktest.Status(http.StatusOK))
	if out := cli(t, n, "webhook", "add", "pager", "--url", receiver.URL); out != "" {
		t.Errorf("a replacement prints %q where the secret would be", out)
	}
	// The receiver may have the event sooner: a change of the webhook voids a try that is under way.
	rig.Eventually(t, "the event", func() bool {
		return strings.Contains(cli(t, n, "webhook", "list"), "active") && len(receiver.Messages()) == 2
	})
	rotated := strings.TrimSpace(cli(t, n, "webhook", "rotate", "pager", "--overlap", "1h"))
	cli(t, n, "webhook", "test", "pager")
	must(t, receiver.Messages()[2].Verify(rotated))
	says(cli(t, n, "webhook", "show", "pager"), "active", "signs too until")
	says(cli(t, n, "webhook", "delete", "pager"), "is deleted")
	if _, err := n.CLI(t.Context(), "webhook", "show", "pager"); rig.ExitCode(err) != 3 {
		t.Errorf("a deleted webhook gives %v", err)
	}
}
