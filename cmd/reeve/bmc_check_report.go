package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"example.com/reeve/bmc/redfish"
)

func printBMCReport(out io.Writer, report redfish.Report) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	// The table keeps its lines until Flush, which reports a failed write.
	line := func(format string, args ...any) { _, _ = fmt.Fprintf(table, format+"\n", args...) }
	row := func(name, value string) { line("  %s\t%s", name, cmp.Or(strings.TrimSpace(value), "none")) }

	line("BMC %s", report.Address)
	row("Product", cmp.Or(strings.TrimSpace(report.Vendor+" "+report.Product), "not named"))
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
		row("Model", cmp.Or(strings.TrimSpace(system.Vendor+" "+system.Model), "not named"))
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
	if write := report.Write; write != nil {
		line("\nWrite")
		row("Before", write.Before)
		if write.Taken {
			row("Read back", fmt.Sprintf("%s, after %s", write.Shown, milliseconds(write.TookMs)))
		} else {
			row("Read back", "failed")
		}
		row("Afterwards", cmp.Or(write.After, "not known"))
	}
	list := func(heading string, entries []string) {
		if len(entries) > 0 {
			line("\n%s", heading)
		}
		for _, entry := range entries {
			line("  - %s", inFlagTerms(entry))
		}
	}
	list("What will not work", report.Problems)
	list("Warnings", report.Warnings)
	if report.Facts != nil {
		list("What could not be read", report.Facts.Unread)
	}
	list("What this check cannot tell", report.Unknown)
	switch {
	case !report.Usable:
	case report.Write == nil:
		line("\nUsable, as far as reading shows. No write was tried.")
	default:
		line("\nUsable. It took a boot override, which was undone.")
	}
	return table.Flush()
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
