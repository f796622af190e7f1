package prometheus

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// sections gives the text under each second-level heading, by the heading's anchor.
func sections(page string) map[string]string {
	byAnchor := map[string]string{}
	for _, section := range strings.Split(page, "\n## ")[1:] {
		heading, text, _ := strings.Cut(section, "\n")
		plain := regexp.MustCompile(`[^a-z0-9 _-]`).ReplaceAllString(strings.ToLower(heading), "")
		byAnchor[strings.ReplaceAll(plain, " ", "-")] = text
	}
	return byAnchor
}

func TestEveryAlertHasACommandASectionAndUnitTests(t *testing.T) {
	var file struct {
		Groups []struct {
			Rules []struct {
				Alert       string
				Annotations map[string]string
			}
		}
	}
	if err := yaml.Unmarshal([]byte(read(t, "alerts.yaml")), &file); err != nil || len(file.Groups) == 0 {
		t.Fatalf("alerts.yaml has no groups: %v", err)
	}
	unitTests, list := read(t, "alerts_test.yaml"), read(t, "../../docs/monitoring.md")
	for _, group := range file.Groups {
		for _, rule := range group.Rules {
			page, anchor, _ := strings.Cut(rule.Annotations["runbook_url"], "#")
			if !strings.Contains(sections(read(t, "../../"+page))[anchor], "`"+rule.Alert+"`") {
				t.Errorf("%s links to %s#%s, and no such section names it", rule.Alert, page, anchor)
			}
			link := strings.TrimPrefix(strings.TrimPrefix(page, "docs/"), "monitoring.md") + "#" + anchor
			if !strings.Contains(list, "[`"+rule.Alert+"`]("+link+")") {
				t.Errorf("docs/monitoring.md does not list %s with its link", rule.Alert)
			}
			if !regexp.MustCompile(`alertname: ` + rule.Alert + `\s+exp_alerts:`).MatchString(unitTests) {
				t.Errorf("no unit test makes %s fire", rule.Alert)
			}
			if !strings.Contains(unitTests, "alertname: "+rule.Alert+"}") {
				t.Errorf("no unit test has %s stay silent", rule.Alert)
			}
			if !regexp.MustCompile("[Rr]un `").MatchString(rule.Annotations["summary"]) {
				t.Errorf("the summary of %s does not say what to run", rule.Alert)
			}
		}
	}
}
