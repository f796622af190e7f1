package bmccheck

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/bmc/redfish"
)

// reportPage lays a check's report out. Its table keeps the lines until the end, which reports a failed write.
type reportPage struct{ table *tabwriter.Writer }

func newReportPage(out io.Writer) reportPage {
	return reportPage{tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)}
}

func (p reportPage) line(format string, args ...any) {
	_, _ = fmt.Fprintf(p.table, format+"\n", args...)
}

func (p reportPage) row(name, value string) {
	p.line("  %s\t%s", name, cmp.Or(strings.TrimSpace(value), "none"))
}

func (p reportPage) list(heading string, entries []string) {
	if len(entries) > 0 {
		p.line("\n%s", heading)
	}
	for _, entry := range entries {
		p.line("  - %s", inFlagTerms(entry))
	}
}

// write shows a try of a boot override, which has failed if nothing was read back.
func (p reportPage) write(report *driver.WriteReport) {
	p.line("\nWrite")
	p.row("Before", report.Before)
	if report.Shown != "" {
		p.row("Read back", fmt.Sprintf("%s, after %s", report.Shown, milliseconds(report.TookMs)))
	} else {
		p.row("Read back", "failed")
	}
	p.row("Afterwards", cmp.Or(report.After, "not known"))
}

func (p reportPage) end(usable, wrote bool) error {
	switch {
	case !usable:
	case !wrote:
		p.line("\nUsable, as far as reading shows. No write was tried.")
	default:
		p.line("\nUsable. It took a boot override, which was undone.")
	}
	return p.table.Flush()
}

func named(vendor, model string) string {
	return cmp.Or(strings.TrimSpace(vendor+" "+model), "not named")
}

func (f redfishFindings) print(out io.Writer) error {
	page, report := newReportPage(out), f.Report
	line, row, list := page.line, page.row, page.list

	line("BMC %s", report.Address)
	row("Product", named(report.Vendor, report.Product))
	row("Redfish", report.RedfishVersion)
	row("Login", report.Login)
	row("Role", cmp.Or(report.Role, "not shown"))
	if report.Certificate != "" {
		row("Certificate", report.Certificate)
	}
	row("Reply times", describeReplies(report.Replies))
	restart := "not offered"
	if report.Restartable {
		restart = "offered"
	}
	row("BMC restart", restart)
	row("Update methods", commaList(report.UpdateMethods))
	for _, system := range report.Systems {
		if system.Chosen {
			system.ID += " (chosen)"
		}
		line("\nSystem %s", system.ID)
		row("Model", named(system.Vendor, system.Model))
		row("Serial", system.Serial)
		row("Power", cmp.Or(string(system.OtherPower), string(system.PowerState)))
		row("Boot progress", cmp.Or(system.BootProgress, "not shown"))
		row("MACs", commaList(system.MACs))
		row("Reset types", commaList(system.ResetTypes))
		row("Boot override", system.BootOverride)
		row("Override now", system.CurrentOverride)
		row("Drives", fmt.Sprintf("%d, of which %d can be erased", system.Drives, system.ErasableDrives))
	}
	if report.Facts != nil {
		line("\nHardware")
		for _, fact := range checkedFacts(*report.Facts) {
			line("  %s\t%s", fact.name, fact.value)
		}
	}
	if len(report.Firmware) > 0 {
		line("\nFirmware")
	}
	for _, component := range report.Firmware {
		line("  %s\t%s\t%s", component.ID, component.Version, component.Name)
	}
	if f.Console != nil {
		page.console(*f.Console)
	}
	if write := report.Write; write != nil {
		page.write(write)
	}
	list("What will not work", report.Problems)
	list("Warnings", report.Warnings)
	if report.Facts != nil {
		list("What could not be read", report.Facts.Unread)
	}
	list("What this check cannot tell", report.Unknown)
	return page.end(report.Usable, report.Write != nil)
}

func describeReplies(replies redfish.ReplyReport) string {
	text := fmt.Sprintf("median %s, slowest %s, of %d replies under a timeout of %s",
		milliseconds(replies.MedianMs), milliseconds(replies.SlowestMs), replies.Count, milliseconds(replies.TimeoutMs))
	if replies.TimedOut > 0 {
		text += fmt.Sprintf("; %d more timed out", replies.TimedOut)
	}
	return text
}

func milliseconds(n int64) time.Duration { return time.Duration(n) * time.Millisecond }

func commaList[T ~string](values []T) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	return strings.Join(texts, ", ")
}

// inFlagTerms rewrites the client's advice, which speaks of a server's settings and fields.
func inFlagTerms(message string) string {
	// The next try is the operator's own.
	message, _, _ = strings.Cut(message, "; to keep the account")
	return strings.NewReplacer(
		"in bmc_ca_file", "with --ca-file", "set the BMC's tls to", "use --tls", "set its legacyCiphers",
		"use --legacy-ciphers",
		"as systemId", "as --system-id", "raise bmc_timeout", "raise --timeout, and the server's bmc_timeout,",
	).Replace(message)
}
