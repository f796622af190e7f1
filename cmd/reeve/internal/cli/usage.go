package cli

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
)

func usageCommand() *cobra.Command {
	var onlyTotals bool
	cmd := command("usage", "List which tenant had which host, and for how long", func(s *session, _ []string) error {
		period, err := s.period()
		if err != nil {
			return err
		}
		// Nothing is printed before the last page has come, so a failure leaves no bill that looks whole.
		usage, err := s.api.Usage(s.ctx, client.UsageFilter{Period: period, Tenant: s.tenant()})
		if err != nil {
			return err
		}
		s.printUsage(usageReport{Usage: usage, Totals: totalsByTenant(usage.Items)}, period, onlyTotals)
		return nil
	})
	cmd.Long = "List the instances that existed within a period, with the part of their time that is within it, " +
		"and the totals by tenant. With -o csv, they are written for a spreadsheet.\n\n" +
		"Without --from and --to, the period is all time. A tenant sees only its own."
	cmd.Example = "  reeve usage --from 2026-12 --to 2027-01\n  reeve usage --from 7d --tenant acme --totals\n" +
		"  TZ=UTC reeve usage --from 2026-12 --to 2027-01 -o csv > december.csv"
	cmd.Flags().BoolVar(&onlyTotals, "totals", false, "Print only the totals by tenant.")
	addPeriodFlags(cmd)
	addTenantFlag(cmd)
	return alsoPrints(cmd, formatCSV)
}

// usageReport is the command's JSON.
type usageReport struct {
	wire.Usage
	Totals []usageTotal `json:"totals"`
}

// usageTotals is its JSON with --totals.
type usageTotals struct {
	AsOf   time.Time    `json:"asOf"`
	Totals []usageTotal `json:"totals"`
}

type usageTotal struct {
	Tenant        string `json:"tenant"`
	TenantDeleted bool   `json:"tenantDeleted"`
	Instances     int    `json:"instances"`
	Seconds       int64  `json:"seconds"`
}

// tenantLabel keeps a deleted tenant apart from one that has its name now.
func tenantLabel(name string, deleted bool) string { return name + when(deleted, "(deleted)") }

func totalsByTenant(records []wire.UsageRecord) []usageTotal {
	byLabel := map[string]usageTotal{}
	for _, r := range records {
		label := tenantLabel(r.Tenant, r.TenantDeleted)
		sum := byLabel[label]
		byLabel[label] = usageTotal{r.Tenant, r.TenantDeleted, sum.Instances + 1, sum.Seconds + r.Seconds}
	}
	totals := []usageTotal{}
	for _, label := range slices.Sorted(maps.Keys(byLabel)) {
		totals = append(totals, byLabel[label])
	}
	return totals
}

func (s *session) printUsage(report usageReport, period client.Period, onlyTotals bool) {
	switch {
	case s.format == formatCSV && onlyTotals:
		printCSV(s, usageTotalCSV(), report.Totals)
	case s.format == formatCSV:
		printCSV(s, usageRecordCSV(), report.Items)
	case s.format == formatJSON && onlyTotals:
		printJSON(s.out, usageTotals{AsOf: report.AsOf, Totals: report.Totals}, "  ")
	case s.format == formatJSON:
		printJSON(s.out, report, "  ")
	case len(report.Items) == 0:
		s.log.say("There is no usage %s.", periodInWords(period, report.AsOf))
	default:
		s.log.say("Usage %s.", periodInWords(period, report.AsOf))
		if !onlyTotals {
			printTable(s.out, usageRecordColumns(), report.Items)
			s.out.say("")
		}
		printTable(s.out, usageTotalColumns(), report.Totals)
	}
}

func periodInWords(period client.Period, asOf time.Time) string {
	const layout = time.DateTime + " MST"
	end := period.To.Local().Format(layout)
	if period.To.IsZero() || period.To.After(asOf) {
		end = "now, " + asOf.Local().Format(layout)
	}
	return when(!period.From.IsZero(), "from "+period.From.Local().Format(layout)+" ") + "until " + end
}

func hours(seconds int64) string {
	return strconv.FormatFloat(float64(seconds)/time.Hour.Seconds(), 'f', 2, 64)
}

func usageRecordColumns() []column[wire.UsageRecord] {
	local := func(moment *time.Time) string {
		if moment == nil {
			return ""
		}
		return moment.Local().Format(time.DateTime)
	}
	return []column[wire.UsageRecord]{
		{title: "TENANT", value: func(r wire.UsageRecord) string { return tenantLabel(r.Tenant, r.TenantDeleted) }},
		{title: "NAME", value: func(r wire.UsageRecord) string { return r.Name }},
		{title: "ID", value: func(r wire.UsageRecord) string { return r.InstanceID }, wide: true},
		{title: "HOST", value: func(r wire.UsageRecord) string { return r.Host }},
		{title: "POOL", value: func(r wire.UsageRecord) string { return r.Pool }, wide: true},
		{title: "STARTED", value: func(r wire.UsageRecord) string { return local(&r.StartedAt) }},
		{title: "READY", value: func(r wire.UsageRecord) string { return local(r.ReadyAt) }, wide: true},
		{title: "DELETED", value: func(r wire.UsageRecord) string { return local(r.DeletedAt) }, wide: true},
		{title: "ENDED", value: func(r wire.UsageRecord) string { return local(r.EndedAt) }},
		{title: "SECONDS", value: func(r wire.UsageRecord) string { return number(r.Seconds) }},
		{title: "HOURS", value: func(r wire.UsageRecord) string { return hours(r.Seconds) }},
	}
}

func usageTotalColumns() []column[usageTotal] {
	return []column[usageTotal]{
		{title: "TENANT", value: func(t usageTotal) string { return tenantLabel(t.Tenant, t.TenantDeleted) }},
		{title: "INSTANCES", value: func(t usageTotal) string { return number(t.Instances) }},
		{title: "SECONDS", value: func(t usageTotal) string { return number(t.Seconds) }},
		{title: "HOURS", value: func(t usageTotal) string { return hours(t.Seconds) }},
	}
}
