package cli

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"example.com/reeve/api/wire"
)

func TestAuditPrintsOldestFirstAndKeepsTextAsText(t *testing.T) {
	var asked url.Values
	change := func(field, before, after string) wire.AuditChange {
		return wire.AuditChange{Field: field, Before: []byte(before), After: []byte(after)}
	}
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		asked = r.URL.Query()
		page := wire.List[wire.AuditEntry]{Items: []wire.AuditEntry{
			{Action: "updateHost", Subject: "host:a", By: "operator:night", Address: "192.0.2.1", Omitted: 2,
				Changes: []wire.AuditChange{
					change("bmc.password", `"[secret]"`, `"[secret]"`), change("labels.a\x1b[2J", `"x"`, `null`),
				}},
			{Action: "addHost", Subject: "host:a", Changes: []wire.AuditChange{change("pool", `null`, `"h100"`)}},
		}}
		if asked.Get("limit") == "2" {
			page.Next = "more"
		}
		answer(w, http.StatusOK, page)
	})
	printed, code := reeve("", "audit --subject host:a --last 2")
	rest := printed
	for _, want := range []string{
		"addHost host:a", "\n    pool: \"h100\"\n", "updateHost host:a  by operator:night from 192.0.2.1\n",
		`bmc.password: "[secret]" (changed)`, `: "x" -> null`, "and 2 more fields", "There are older entries",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is not in its place in:\n%s", want, printed)
		}
	}
	if code != 0 || strings.Contains(printed, "\x1b") || asked.Get("subject") != "host:a" {
		t.Errorf("asked for %v, and ended with %d after:\n%q", asked, code, printed)
	}
	if reeve("", "audit --from 2027-01-01T00:00:00Z"); asked.Get("limit") == number(defaultHistory) {
		t.Errorf("a period is cut short: %v", asked)
	}
}
