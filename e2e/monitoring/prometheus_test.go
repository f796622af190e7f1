//go:build e2e

package monitoring

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"example.com/reeve/api/client"
	"example.com/reeve/api/webhooks/webhooktest"
	"example.com/reeve/api/wire"
	"example.com/reeve/e2e/rig"
)

const (
	root     = "../.."
	patience = 2 * time.Minute
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// tool is Debian's prometheus or promtool.
func tool(t *testing.T, name string) string {
	t.Helper()
	if out, err := exec.Command(root + "/scripts/prometheus.sh").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return root + "/.cache/prometheus/" + name
}

func promtool(t *testing.T, input string, args ...string) {
	t.Helper()
	cmd := exec.Command(tool(t, "promtool"), args...)
	cmd.Stdin = strings.NewReader(input)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("promtool %s: %v\n%s", strings.Join(args, " "), err, out)
	}
}

// background runs a program until the test ends.
func background(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	var complaints strings.Builder
	cmd.Stderr, cmd.SysProcAttr = &complaints, &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // It may have ended already.
		if err := cmd.Wait(); t.Failed() {
			t.Logf("%s ended with %v:\n%s", cmd.Path, err, complaints.String())
		}
	})
}

func fetch(address string) (string, error) {
	response, err := http.Get(address)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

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

// prometheus is a server that has watched the demo from began to ended.
type prometheus struct {
	url, metricsURL string
	began, ended    time.Time
}

// watchDemo uses the committed configuration, with a short interval. Beside the demo it scrapes a
// copy that has no lease, as a node does whose hosts have been taken over.
func watchDemo(t *testing.T) *prometheus {
	var relay relay
	node := relay.listen(t, func(metrics string) string { return metrics })
	cutOff := relay.listen(t, strings.NewReplacer("\nreeve_lease_valid 1\n", "\nreeve_lease_valid 0\n").Replace)
	rules, err := filepath.Abs(root + "/deploy/prometheus/alerts.yaml")
	must(t, err)
	config := strings.NewReplacer("15s", "1s", "alerts.yaml", rules, `"127.0.0.1:8470"`,
		fmt.Sprintf("%q, %q", node, cutOff)).
		Replace(read(t, root+"/deploy/prometheus/prometheus.yaml"))
	if !strings.Contains(config, node) {
		t.Fatal("the configuration's target is not the one that this test replaces")
	}
	folder := t.TempDir()
	must(t, os.WriteFile(folder+"/prometheus.yaml", []byte(config), 0o600))
	address, err := rig.FreeAddress()
	must(t, err)
	background(t, exec.Command(tool(t, "prometheus"), "--config.file", folder+"/prometheus.yaml",
		"--storage.tsdb.path", folder+"/data", "--web.listen-address", address))
	await(t, "the first scrape", relay.scraped.Load)

	p := &prometheus{url: "http://" + address, began: time.Now()}
	playDemo(t, func(metricsURL string) { relay.metricsURL.Store(&metricsURL) })
	p.metricsURL = *relay.metricsURL.Load()
	p.ended = p.settledAfter(t, time.Now())
	return p
}

// settledAfter gives an instant at which both targets show all that happened before since, and
// whose answers can no longer change: a scrape is stored under the time at which it began, so one
// that is still under way may yet fail and make the series stale in the past.
func (p *prometheus) settledAfter(t *testing.T, since time.Time) (instant time.Time) {
	scraped := func(after, at time.Time) bool {
		return len(p.instant(t, fmt.Sprintf("count(timestamp(reeve_lease_valid) * 1000 > %d) == 2", after.UnixMilli()+1),
			at)) > 0
	}
	await(t, "a good scrape of both targets", func() bool {
		instant = time.Now()
		await(t, "the next scrape", func() bool { return scraped(instant, time.Now()) })
		return scraped(since, instant)
	})
	return instant
}

// playDemo returns when the stories are over. The demo goes on running.
func playDemo(t *testing.T, announced func(metricsURL string)) {
	binary, err := rig.Binary()
	must(t, err)
	output, input, err := os.Pipe()
	must(t, err)
	t.Cleanup(func() { _ = output.Close() })
	demo := exec.Command(binary, "demo")
	demo.Stdout = input
	background(t, demo)
	must(t, input.Close())
	metricsURL := regexp.MustCompile(`http://127\.0\.0\.1:\d+/metrics`)
	console := regexp.MustCompile(`(http://127\.0\.0\.1:\d+)/console/#token=(\S+)`)
	var api client.Options
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if address := metricsURL.FindString(lines.Text()); address != "" {
			announced(address)
		}
		if found := console.FindStringSubmatch(lines.Text()); found != nil {
			api.Server, api.Token = found[1], found[2]
		}
		if strings.Contains(lines.Text(), "Ctrl-C") {
			addWebhookAndBaseline(t, api)
			return
		}
	}
	t.Fatal("the demo ended early")
}

// addWebhookAndBaseline gives the demo the series that only a site with those has.
func addWebhookAndBaseline(t *testing.T, options client.Options) {
	api, err := client.New(options)
	must(t, err)
	defer api.Close()
	_, err = api.PutWebhook(t.Context(), "pager", wire.WebhookFields{URL: webhooktest.NewReceiver(t).URL})
	must(t, err)
	_, err = api.PutBaseline(t.Context(), "bios", wire.BaselineFields{Paused: new(true), Reprovision: wire.Reprovision{
		Kind: "host", ImageURI: "http://127.0.0.1:1/bios", Versions: map[string]string{"BIOS": "2"}}}, false)
	must(t, err)
	await(t, "their series", func() bool {
		metrics, _ := fetch(options.Server + "/metrics")
		return strings.Contains(metrics, `webhook="pager"`) && strings.Contains(metrics, `baseline="bios"`)
	})
}

// series is one result of a query. Each sample is a time and a value, and the value is a string.
type series struct {
	Metric map[string]string
	Value  [2]json.Number
	Values [][2]json.Number
}

func (p *prometheus) ask(t *testing.T, route string, parameters url.Values) []series {
	t.Helper()
	body, err := fetch(p.url + "/api/v1/" + route + "?" + parameters.Encode())
	must(t, err)
	var answer struct {
		Status string
		Data   struct{ Result []series }
	}
	// NaN and Inf are no JSON numbers, so they fail here too.
	if err := json.Unmarshal([]byte(body), &answer); err != nil || answer.Status != "success" {
		t.Errorf("%s\ngave %.300s (%v)", parameters.Get("query"), body, err)
	}
	return answer.Data.Result
}

func (p *prometheus) instant(t *testing.T, query string, at time.Time) []series {
	t.Helper()
	return p.ask(t, "query", url.Values{"query": {query}, "time": {at.Format(time.RFC3339Nano)}})
}

// throughout counts its steps back from the end, so that the last one sees the last scrape.
func (p *prometheus) throughout(t *testing.T, query string) []series {
	t.Helper()
	const step = 500 * time.Millisecond
	start := p.ended.Add(-p.ended.Sub(p.began).Truncate(step))
	return p.ask(t, "query_range", url.Values{"query": {query}, "step": {step.String()},
		"start": {start.Format(time.RFC3339Nano)}, "end": {p.ended.Format(time.RFC3339Nano)}})
}
