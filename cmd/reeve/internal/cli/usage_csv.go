package cli

import (
	"encoding/csv"
	"regexp"
	"strconv"
	"strings"
	"time"

	"example.com/reeve/api/wire"
)

const formatCSV = "csv"

// csvColumn is one column of a file of items.
type csvColumn[Item any] struct {
	title string
	value func(Item) string
	// isName marks text that someone has chosen.
	isName bool
}

// usageRecordCSV has the titles and the order of the JSON's fields.
func usageRecordCSV() []csvColumn[wire.UsageRecord] {
	exact := func(moment *time.Time) string {
		if moment == nil {
			return ""
		}
		return moment.UTC().Format(time.RFC3339Nano)
	}
	return []csvColumn[wire.UsageRecord]{
		{title: "instanceId", value: func(r wire.UsageRecord) string { return r.InstanceID }},
		{title: "name", value: func(r wire.UsageRecord) string { return r.Name }, isName: true},
		{title: "tenant", value: func(r wire.UsageRecord) string { return r.Tenant }, isName: true},
		{title: "host", value: func(r wire.UsageRecord) string { return r.Host }, isName: true},
		{title: "startedAt", value: func(r wire.UsageRecord) string { return exact(&r.StartedAt) }},
		{title: "readyAt", value: func(r wire.UsageRecord) string { return exact(r.ReadyAt) }},
		{title: "endedAt", value: func(r wire.UsageRecord) string { return exact(r.EndedAt) }},
		{title: "seconds", value: func(r wire.UsageRecord) string { return number(r.Seconds) }},
		{title: "deletedAt", value: func(r wire.UsageRecord) string { return exact(r.DeletedAt) }},
		{title: "pool", value: func(r wire.UsageRecord) string { return r.Pool }, isName: true},
		{title: "tenantDeleted", value: func(r wire.UsageRecord) string { return strconv.FormatBool(r.TenantDeleted) }},
	}
}

func usageTotalCSV() []csvColumn[usageTotal] {
	return []csvColumn[usageTotal]{
		{title: "tenant", value: func(t usageTotal) string { return t.Tenant }, isName: true},
		{title: "tenantDeleted", value: func(t usageTotal) string { return strconv.FormatBool(t.TenantDeleted) }},
		{title: "instances", value: func(t usageTotal) string { return number(t.Instances) }},
		{title: "seconds", value: func(t usageTotal) string { return number(t.Seconds) }},
	}
}

// printCSV writes RFC 4180, with a header even if there are no items.
func printCSV[Item any](s *session, columns []csvColumn[Item], items []Item) {
	rows := make([][]string, len(items)+1)
	var misread []string
	for _, col := range columns {
		rows[0] = append(rows[0], col.title)
		example := ""
		for i, item := range items {
			cell := col.value(item)
			if col.isName && example == "" && numberOrDate.MatchString(cell) {
				example = cell
				misread = append(misread, col.title+" "+example)
			}
			rows[i+1] = append(rows[i+1], notAFormula(cell))
		}
	}
	writer := csv.NewWriter(s.out.w)
	writer.UseCRLF = true
	s.out.err = writer.WriteAll(rows)
	if misread != nil {
		s.log.say("A spreadsheet may take some names for numbers or dates (%s); import their columns as text.",
			strings.Join(misread, ", "))
	}
}

// numberOrDate matches names such as 007, 1e5, 3-4, dec1 and true. They are written as they are, since a mark that kept
// them text would make them other names to a program.
var numberOrDate = regexp.MustCompile(
	`(?i)^([\d.-]+(e-?\d+)?|true|false|\d[\d.-]*` + monthNames + `[\d.-]*|` + monthNames + `[.-]?\d[\d.-]*)$`)

const monthNames = `(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|` +
	`nov(ember)?|dec(ember)?)`

// notAFormula puts an apostrophe before a cell that a spreadsheet would evaluate. Tabs and line breaks become spaces,
// which some spreadsheets skip before they look.
func notAFormula(cell string) string {
	cell = plain(cell)
	if strings.IndexAny(cell, " =+-@＝＋－＠") == 0 {
		return "'" + cell
	}
	return cell
}
