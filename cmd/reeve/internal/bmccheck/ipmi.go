package bmccheck

import (
	"cmp"
	"context"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"example.com/reeve/actors/spec"
	"example.com/reeve/bmc/ipmi"
)

// ipmiFindings is the report of an IPMI check.
type ipmiFindings struct{ ipmi.Report }

func (c *checker) checkIPMI(ctx context.Context, cmd *cobra.Command, endpoint spec.Endpoint) (findings, error) {
	client, err := ipmi.New(c.options)
	if err != nil {
		return nil, err
	}
	// An interrupted check logs out too.
	defer client.Close(context.WithoutCancel(ctx))
	report, err := client.Check(ctx, endpoint, ipmi.CheckOptions{Write: c.write, OnWrite: announceWrite(cmd)})
	if err != nil {
		return nil, err
	}
	return ipmiFindings{report}, nil
}

func (f ipmiFindings) overrideLeft() string {
	if f.Write == nil {
		return ""
	}
	return f.Write.Left
}

func (f ipmiFindings) failure() error {
	if f.Usable {
		return nil
	}
	return unmanageable(f.Problems[0])
}

func (f ipmiFindings) print(out io.Writer) error {
	page, system := newReportPage(out), f.Systems[0]
	page.line("BMC %s", f.Address)
	page.row("IPMI", "2.0")
	page.row("Cipher suite", strconv.Itoa(f.CipherSuite))
	page.row("Firmware", cmp.Or(f.FirmwareVersion, "not shown"))
	page.line("\nSystem")
	page.row("Model", named(system.Vendor, system.Model))
	page.row("Serial", system.Serial)
	page.row("UUID", system.UUID)
	page.row("Power", string(system.PowerState))
	page.row("Boot override", system.BootOverride)
	page.row("Override now", system.CurrentOverride)
	page.console(f.Console)
	if write := f.Write; write != nil {
		page.write(write)
	}
	page.list("What will not work", f.Problems)
	page.list("What Reeve does not do over IPMI", f.Refused)
	page.list("Warnings", f.Warnings)
	page.list("What this check cannot tell", f.Unknown)
	return page.end(f.Usable, f.Write != nil)
}

func (p reportPage) console(console ipmi.ConsoleReport) {
	p.line("\nSerial console %s", console.Address)
	state := string(console.State)
	if console.State == ipmi.ConsoleInUse {
		state = "in use, and left to its user; Reeve would take it over"
	}
	p.row("State", state)
	if console.Serial != "" {
		p.row("Serial", console.Serial)
	}
}
