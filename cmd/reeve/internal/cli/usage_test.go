package cli

import (
	"encoding/csv"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/reeve/api/wire"
)

var usageStart = time.Date(2026, 12, 1, 8, 0, 0, 250_000_000, time.UTC)

// serveUsage gives one record a page.
func serveUsage(t *testing.T, records ...wire.UsageRecord) {
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		read := r.URL.Query().Get("cursor")
		page := wire.Usage{AsOf: usageStart.AddDate(0, 1, 0)}
		if page.Items = records[len(read):]; len(page.Items) > 1 {
			page.Items, page.Next = page.Items[:1], read+"x"
		}
		answer(w, http.StatusOK, page)
	})
}

func TestUsageIsPrintedOverAllPagesWithTotals(t *testing.T) {
	ready, ended := usageStart.Add(time.Minute), usageStart.Add(time.Hour)
	serveUsage(t,
		wire.UsageRecord{InstanceID: "1", Name: "old", Tenant: "blue", TenantDeleted: true, Host: "h1", Pool: "gpu",
			StartedAt: usageStart, ReadyAt: &ready, DeletedAt: &ended, EndedAt: &ended, Seconds: 3600},
		wire.UsageRecord{InstanceID: "2", Name: "a", Tenant: "blue", Host: "h2", StartedAt: usageStart, Seconds: 900},
		wire.UsageRecord{InstanceID: "3", Name: "b", Tenant: "blue", Host: "h3", StartedAt: usageStart, Seconds: 4500})
	const totals = "" +
		"TENANT          INSTANCES   SECONDS   HOURS\n" +
		"blue            2           5400      1.50\n" +
		"blue(deleted)   1           3600      1.00\n"
	if got, _ := reeve("", "usage"); !strings.HasSuffix(got, "4500      1.25\n\n"+totals) || !strings.Contains(got, "h1") {
		t.Errorf("the table is\n%s", got)
	}
	if got, _ := reeve("", "usage --totals"); !strings.HasSuffix(got, totals) || strings.Contains(got, "h1") {
		t.Errorf("the totals are\n%s", got)
	}
	for line, want := range map[string]string{
		"usage -o csv": "instanceId,name,tenant,host,startedAt,readyAt,endedAt,seconds,deletedAt,pool,tenantDeleted\r\n" +
			"1,old,blue,h1,2026-12-01T08:00:00.25Z,2026-12-01T08:01:00.25Z,2026-12-01T09:00:00.25Z,3600," +
			"2026-12-01T09:00:00.25Z,gpu,true\r\n" +
			"2,a,blue,h2,2026-12-01T08:00:00.25Z,,,900,,,false\r\n" +
			"3,b,blue,h3,2026-12-01T08:00:00.25Z,,,4500,,,false\r\n",
		"usage -o csv --totals": "tenant,tenantDeleted,instances,seconds\r\nblue,false,2,5400\r\nblue,true,1,3600\r\n",
	} {
		if got, code := reeve("", line); got != want || code != 0 {
			t.Errorf("%s ends with %d, and prints %q", line, code, got)
		}
	}
	for line, items := range map[string]int{"usage -o json": 3, "usage -o json --totals": 0} {
		var report usageReport
		got, _ := reeve("", line)
		if err := json.Unmarshal([]byte(got), &report); err != nil || len(report.Items) != items || report.AsOf.IsZero() ||
			!slices.Equal(report.Totals, []usageTotal{{"blue", false, 2, 5400}, {"blue", true, 1, 3600}}) {
			t.Errorf("%s prints %s (%v)", line, got, err)
		}
	}
}

func TestUsagePrintsNothingUnlessItHasEveryPage(t *testing.T) {
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("cursor") {
			answer(w, http.StatusUnauthorized, wire.Problem{Status: http.StatusUnauthorized, Code: wire.CodeUnauthenticated})
			return
		}
		answer(w, http.StatusOK, wire.List[wire.UsageRecord]{Items: []wire.UsageRecord{{Name: "web-1"}}, Next: "more"})
	})
	if got, code := reeve("", "usage -o csv"); code != exitDenied || strings.Contains(got, "web-1") {
		t.Errorf("it ends with %d, and prints %q", code, got)
	}
}

func TestUsageSendsItsFiltersOrRefusesThem(t *testing.T) {
	asked := make(chan string, 10)
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		asked <- r.URL.RawQuery
		answer(w, http.StatusOK, wire.Usage{})
	})
	for _, flags := range []string{"--from 1/2/2026", "--from 2026-12 --to 2026-12", "--from now --to 1h", "--to="} {
		if got, code := reeve("", "usage "+flags); code != exitUsage || len(asked) > 0 {
			t.Fatalf("%s ends with %d, and prints %q", flags, code, got)
		}
	}
	got, code := reeve("", "usage --tenant blue --from 2026-12Z --to 2026-12-02T01:00:00.5+01:00")
	if code != 0 || !strings.HasPrefix(got, "There is no usage from ") {
		t.Fatalf("it ends with %d, and prints %q", code, got)
	}
	if query := <-asked; query != "from=2026-12-01T00%3A00%3A00Z&limit=5000&tenant=blue&to=2026-12-02T00%3A00%3A00.5Z" {
		t.Errorf("it asks for %s", query)
	}
}

func TestACellThatStartsLikeAFormulaStaysText(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "+1+1": "'+1+1", "-1+1": "'-1+1", "@SUM(A1)": "'@SUM(A1)", "＝1+1": "'＝1+1",
		"\t=1+1": "' =1+1", "\r=1+1": "' =1+1", " =1+1": "' =1+1",
		`a",=1+1`: `a",=1+1`, "a\n=1+1": "a =1+1", "a\x1b[2J": "a�[2J", "web-1": "web-1",
	} {
		serveUsage(t, wire.UsageRecord{InstanceID: text, Name: text, Tenant: text, Host: text, Pool: text})
		for line, columns := range map[string][]int{"usage -o csv": {0, 1, 2, 3, 9}, "usage -o csv --totals": {0}} {
			got, _ := reeve("", line)
			rows, err := csv.NewReader(strings.NewReader(got)).ReadAll()
			if err != nil || len(rows) != 2 || slices.ContainsFunc(columns, func(i int) bool { return rows[1][i] != want }) {
				t.Errorf("%s writes %q as %q (%v)", line, text, rows, err)
			}
		}
	}
}

func TestANameThatASpreadsheetWouldChangeIsKeptAndPointedOut(t *testing.T) {
	for name, pointedOut := range map[string]bool{
		"007": true, "1e5": true, "3-4": true, "1.10": true, "dec1": true, "March-2": true, "1-jan": true, "TRUE": true,
		"web-1": false, "marvin-1": false, "may": false, "e5": false,
	} {
		serveUsage(t, wire.UsageRecord{Name: name})
		got, _ := reeve("", "usage -o csv")
		if !strings.Contains(got, ","+name+",") || strings.Contains(got, "(name "+name+")") != pointedOut {
			t.Errorf("%s gives %q", name, got)
		}
	}
}
