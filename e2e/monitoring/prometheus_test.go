//go:build e2e

package monitoring

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"example.com/reeve/e2e/rig"
	"example.com/reeve/persistence/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const root = "../.."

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

// unpackPrometheus runs once, or parallel tests would download into one folder.
var unpackPrometheus = sync.OnceValues(exec.Command(root + "/scripts/prometheus.sh").CombinedOutput)

// tool is Debian's prometheus or promtool.
func tool(t *testing.T, name string) string {
	t.Helper()
	if out, err := unpackPrometheus(); err != nil {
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

// together runs subtests at once, however few cores there are. They mostly wait.
func together(t *testing.T, tests map[string]func(*testing.T)) {
	var running sync.WaitGroup
	for name, test := range tests {
		running.Go(func() { t.Run(name, test) })
	}
	running.Wait()
}

// prometheus is a server that has watched some sites from began to ended.
type prometheus struct {
	url          string
	targets      int
	began, ended time.Time
	// matched holds the selectors that have been checked.
	matched map[string]bool
}

// startPrometheus uses the committed configuration, with a short interval, and its job once for each site.
func startPrometheus(t *testing.T, targetsByJob map[string][]string) *prometheus {
	rules, err := filepath.Abs(root + "/deploy/prometheus/alerts.yaml")
	must(t, err)
	config := strings.NewReplacer("15s", "1s", "alerts.yaml", rules).
		Replace(read(t, root+"/deploy/prometheus/prometheus.yaml"))
	const jobStart, committedTarget = "  - job_name: reeve", `"127.0.0.1:8470"`
	config, job, _ := strings.Cut(config, jobStart)
	if !strings.Contains(job, committedTarget) {
		t.Fatal("the configuration's target is not the one that this test replaces")
	}
	address, err := rig.FreeAddress()
	must(t, err)
	p := &prometheus{url: "http://" + address, matched: map[string]bool{}}
	for name, targets := range targetsByJob {
		p.targets += len(targets)
		config += "  - job_name: " + name + strings.Replace(job, committedTarget, `"`+strings.Join(targets, `", "`)+`"`, 1)
	}
	folder := t.TempDir()
	must(t, os.WriteFile(folder+"/prometheus.yaml", []byte(config), 0o600))
	background(t, exec.Command(tool(t, "prometheus"), "--config.file", folder+"/prometheus.yaml",
		"--storage.tsdb.path", folder+"/data", "--web.listen-address", address))
	return p
}

// await waits until a query gives something. Each selector's braces are filled with the job.
func (p *prometheus) await(t *testing.T, job, format string, args ...any) {
	t.Helper()
	query := strings.ReplaceAll(fmt.Sprintf(format, args...), "{", `{job="`+job+`", `)
	rig.Eventually(t, query, func() bool { return len(p.instant(t, query, time.Now())) > 0 })
}

// settledAfter gives an instant at which all targets show all that happened before since, and
// whose answers can no longer change: a scrape is stored under the time at which it began, so one
// that is still under way may yet fail and make the series stale in the past.
func (p *prometheus) settledAfter(t *testing.T, since time.Time) (instant time.Time) {
	scraped := func(after, at time.Time) bool {
		query := fmt.Sprintf("count(timestamp(reeve_lease_valid) * 1000 > %d) == %d", after.UnixMilli()+1, p.targets)
		return len(p.instant(t, query, at)) > 0
	}
	rig.Eventually(t, "a good scrape of all targets", func() bool {
		instant = time.Now()
		rig.Eventually(t, "the next scrape", func() bool { return scraped(instant, time.Now()) })
		return scraped(since, instant)
	})
	return instant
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
