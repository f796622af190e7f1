//go:build e2e

package compat

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"example.com/reeve/e2e/rig"
)

// scrape is a node's metrics, by name.
type scrape map[string]*dto.MetricFamily

func scrapeNode(t *testing.T, n *rig.Node) scrape {
	t.Helper()
	return parseScrape(t, fetch(t, n.APIURL+"/metrics"))
}

func parseScrape(t *testing.T, text string) scrape {
	t.Helper()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	must(t, err)
	return families
}

// shapes gives each metric's type, label names and buckets. A metric with labels shows only once it has a series.
func (s scrape) shapes() features {
	shapes := features{}
	for name, family := range s {
		for _, series := range family.GetMetric() {
			var labels []string
			for _, label := range series.GetLabel() {
				labels = append(labels, label.GetName())
			}
			slices.Sort(labels)
			shapes[fmt.Sprintf("%s %s with the labels %s", family.GetType(), name, labels)] = true
			for _, bucket := range series.GetHistogram().GetBucket() {
				shapes[fmt.Sprintf("%s with the bucket %g", name, bucket.GetUpperBound())] = true
			}
		}
	}
	return shapes
}

// series gives the label values of Reeve's metrics, on which alerts select. It leaves out the API's requests, whose
// labels depend on what the node was asked while it started.
func (s scrape) series() features {
	all := features{}
	for name, family := range s {
		if !strings.HasPrefix(name, "reeve_") || strings.HasPrefix(name, "reeve_api_http_") {
			continue
		}
		for _, series := range family.GetMetric() {
			labels := model.LabelSet{}
			for _, label := range series.GetLabel() {
				labels[model.LabelName(label.GetName())] = model.LabelValue(label.GetValue())
			}
			all[name+labels.String()] = true
		}
	}
	return all
}

func (s scrape) names() features {
	names := features{}
	for name := range s {
		names[name] = true
	}
	return names
}

// labelValues lists the series of a metric that has one label.
func (s scrape) labelValues(name string) []string {
	var values []string
	for _, series := range s[name].GetMetric() {
		values = append(values, series.GetLabel()[0].GetValue())
	}
	return values
}

var metricRow = regexp.MustCompile("(?m)^\\| `(reeve_\\w+)`")

func (r release) documentedMetrics(t *testing.T) features {
	t.Helper()
	page, err := exec.CommandContext(t.Context(), "git", "show", r.commit+":docs/monitoring.md").Output()
	must(t, err)
	names := features{}
	for _, row := range metricRow.FindAllSubmatch(page, -1) {
		names[string(row[1])] = true
	}
	if len(names) == 0 {
		t.Fatal("the release's docs/monitoring.md has no table of metrics")
	}
	return names
}

const sampleScrape = `# TYPE reeve_hosts gauge
reeve_hosts{state="Ready"} 3
# TYPE reeve_commit_batch_size histogram
reeve_commit_batch_size_bucket{le="8"} 1
reeve_commit_batch_size_bucket{le="+Inf"} 1
reeve_commit_batch_size_sum 1
reeve_commit_batch_size_count 1
`

func TestTheMetricsComparisonFindsEachKindOfBreak(t *testing.T) {
	checkComparison(t, sampleScrape, []edit{
		{"reeve_hosts", "reeve_machines", "GAUGE reeve_hosts"},
		{"gauge", "counter", "GAUGE reeve_hosts"},
		{"state=", "phase=", "reeve_hosts with the labels [state]"},
		{"state=", `pool="a",state=`, "reeve_hosts with the labels [state]"},
		{"Ready", "Free", `reeve_hosts{state="Ready"}`},
		{`le="8"`, `le="10"`, "with the bucket 8"},

		{"} 3\n", "} 4\nreeve_hosts{state=\"Inspecting\"} 1\n", ""},
	}, func(before, after string) []string {
		was, now := parseScrape(t, before), parseScrape(t, after)
		return append(was.shapes().missingFrom(now.shapes()), was.series().missingFrom(now.series())...)
	})
}
