//go:build e2e

package monitoring

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/reeve/api/client"
	"example.com/reeve/api/webhooks/webhooktest"
	"example.com/reeve/api/wire"
	"example.com/reeve/e2e/rig"
)

// relay stands between Prometheus and the demo, which chooses its own port. So Prometheus can be
// scraping before the demo starts, and misses none of it.
type relay struct {
	metricsURL atomic.Pointer[string]
	scraped    atomic.Bool
}

func (r *relay) listen(t *testing.T, alter func(string) string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		r.scraped.Store(true)
		if address := r.metricsURL.Load(); address != nil {
			if metrics, err := fetch(*address); err == nil {
				w.Header().Set("Content-Type", "text/plain; version=0.0.4")
				_, _ = io.WriteString(w, alter(metrics))
				return
			}
		}
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// targets are the demo, and a copy of it that has no lease, as a node has whose hosts have been taken over.
func (r *relay) targets(t *testing.T) []string {
	return []string{
		r.listen(t, func(metrics string) string { return metrics }),
		r.listen(t, strings.NewReplacer("\nreeve_lease_valid 1\n", "\nreeve_lease_valid 0\n").Replace),
	}
}

// startDemo gives a function that returns when the stories are over. The demo goes on running.
func (r *relay) startDemo(t *testing.T) (awaitStories func(*testing.T)) {
	binary, err := rig.Binary()
	must(t, err)
	output, input, err := os.Pipe()
	must(t, err)
	t.Cleanup(func() { _ = output.Close() })
	demo := exec.Command(binary, "demo")
	demo.Stdout = input
	background(t, demo)
	must(t, input.Close())
	receiver := webhooktest.NewReceiver(t)
	return func(t *testing.T) { r.followDemo(t, output, receiver.URL) }
}

func (r *relay) followDemo(t *testing.T, output io.Reader, receiverURL string) {
	metricsURL := regexp.MustCompile(`http://127\.0\.0\.1:\d+/metrics`)
	console := regexp.MustCompile(`(http://127\.0\.0\.1:\d+)/console/#token=(\S+)`)
	var api client.Options
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if address := metricsURL.FindString(lines.Text()); address != "" {
			r.metricsURL.Store(&address)
		}
		if found := console.FindStringSubmatch(lines.Text()); found != nil {
			api.Server, api.Token = found[1], found[2]
		}
		if strings.Contains(lines.Text(), "Ctrl-C") {
			addWebhookAndBaseline(t, api, receiverURL)
			return
		}
	}
	t.Fatal("the demo ended early")
}

// addWebhookAndBaseline gives the demo the series that only a site with those has.
func addWebhookAndBaseline(t *testing.T, options client.Options, receiverURL string) {
	api, err := client.New(options)
	must(t, err)
	defer api.Close()
	_, err = api.PutWebhook(t.Context(), "pager", wire.WebhookFields{URL: receiverURL})
	must(t, err)
	_, err = api.PutBaseline(t.Context(), "bios", wire.BaselineFields{Paused: new(true), Reprovision: wire.Reprovision{
		Kind: "host", ImageURI: "http://127.0.0.1:1/bios", Versions: map[string]string{"BIOS": "2"}}}, false)
	must(t, err)
	rig.Eventually(t, "their series", func() bool {
		metrics, _ := fetch(options.Server + "/metrics")
		return strings.Contains(metrics, `webhook="pager"`) && strings.Contains(metrics, `baseline="bios"`)
	})
}
