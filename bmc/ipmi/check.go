package ipmi

import (
	"context"

	"github.com/bougou/go-ipmi/pkg/command/app"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
	"example.com/reeve/bmc/internal/check"
)

// Report is what a check finds on a BMC. Where a Redfish report has the same thing, its JSON has the same name.
type Report struct {
	Address     string `json:"address"`
	CipherSuite int    `json:"cipherSuite"`
	// FirmwareVersion is the BMC's own.
	FirmwareVersion string `json:"firmwareVersion"`
	// Systems has the one system of an IPMI address.
	Systems []SystemReport `json:"systems"`
	Console ConsoleReport  `json:"console"`
	check.Findings
	// Refused says what Reeve does on no host over IPMI.
	Refused []string `json:"refused"`
}

// SystemReport is the machine behind a BMC. All its text is safe to print.
type SystemReport struct {
	ID         string            `json:"id"`
	Chosen     bool              `json:"chosen"`
	Vendor     string            `json:"vendor"`
	Model      string            `json:"model"`
	Serial     string            `json:"serial"`
	UUID       string            `json:"uuid"`
	PowerState driver.PowerState `json:"powerState"`
	// BootOverride is what a network boot would be set with; empty if nothing. CurrentOverride is what is set now.
	BootOverride    string `json:"bootOverride"`
	CurrentOverride string `json:"currentOverride"`
}

const flagsNotShown = "not shown"

// CheckOptions says how far a check goes.
type CheckOptions struct {
	// Write tries a boot override, and puts back what was there.
	Write bool
	// OnWrite hears what the override is, just before it is changed. From then on the end of the context stops nothing.
	OnWrite func(before string)
}

// Check reads what Reeve would use of a BMC, and changes nothing unless it is told to write. It fails only if the
// system cannot be identified, or its context ends before any write.
func (c *Client) Check(ctx context.Context, endpoint spec.Endpoint, options CheckOptions) (Report, error) {
	access := driver.Access{Endpoint: endpoint}
	system, err := c.Identify(ctx, access)
	if err != nil {
		return Report{}, err
	}
	report, err := call(ctx, c, access, func(v *conversation) (Report, *failure) { return v.readReport(system) })
	if err != nil {
		return Report{}, err
	}
	report.Console = c.probeConsole(ctx, access)
	if ctx.Err() != nil {
		return Report{}, ended(ctx).asError()
	}
	switch {
	case !options.Write:
		report.CannotTell(check.NoWriteTried)
	case report.Systems[0].CurrentOverride == flagsNotShown:
		report.Warn("no write was tried, since the boot flags could not be put back")
	case system.Can.Has(driver.CanOverrideBoot):
		c.checkWrite(context.WithoutCancel(ctx), access, &report, options.OnWrite)
	default:
		report.Warn("no write was tried, since the BMC has no boot flags")
	}
	if report.Console.Problem != "" {
		report.Problem("the serial console: %s", report.Console.Problem)
	}
	report.CannotTell("whether it carries out power commands and restarts itself, " +
		"and whether the host boots as an override says")
	return report, nil
}

func (v *conversation) readReport(found driver.System) (Report, *failure) {
	report := Report{
		Address: v.access.Address, Findings: check.NewFindings(),
		Refused: []string{
			"updates of the host's firmware; a baseline passes the host over",
			"erases by the BMC; release_erase must not be redfish",
			"changes of the BMC's password",
			"MACs and hardware facts from the BMC; give the MACs, and the agent finds the rest",
		},
	}
	system := SystemReport{
		ID: found.ID, Chosen: true, UUID: found.UUID, PowerState: driver.PowerUnknown,
		Vendor: printable(found.Vendor), Model: printable(found.Model), Serial: printable(found.Serial),
	}
	if f := v.becomeAdministrator(); f != nil {
		return Report{}, f
	}
	var device app.GetDeviceIDResponse
	if f := v.read(&app.GetDeviceIDRequest{}, &device); f == nil {
		report.FirmwareVersion = device.FirmwareVersionStr()
	} else if !f.answered() {
		return Report{}, f
	}
	report.CipherSuite = v.session.suiteID()
	var f *failure
	if system.PowerState, f = v.power(); f != nil {
		report.Block("the host's power cannot be read: %s", f.Message)
	}
	if !found.Can.Has(driver.CanOverrideBoot) {
		report.Problem("the BMC offers no boot override, so the host's own boot order must put the network first")
	} else if f := v.readBootFlags(&report, &system); f != nil {
		report.Block("the boot flags cannot be read: %s", f.Message)
	}
	if system.Serial == "" {
		report.Warn("the BMC shows no serial, so Reeve could not tell if this address came to be another machine's")
	}
	report.Systems = []SystemReport{system}
	return report, nil
}

func (v *conversation) readBootFlags(report *Report, system *SystemReport) *failure {
	now, f := v.bootFlags()
	switch {
	case f == nil:
		system.CurrentOverride = describeFlags(now)
	case f.declined():
		system.CurrentOverride = flagsNotShown
		report.Warn("the BMC does not show its boot flags, so Reeve cannot tell whether it "+
			"has kept an override: %s", f.Message)
	default:
		return f
	}
	network, f := v.chooseBootFlags(bootDevices[driver.BootNetwork], "", now)
	if f != nil {
		return f
	}
	system.BootOverride = describeFlags(network)
	if v.access.BootMode == "" {
		report.CannotTell("whether the host boots by UEFI or BIOS; Reeve would ask for %s now, "+
			"so register the host with --bmc-boot-mode", modeOf(network))
	}
	return nil
}

func (s *session) suiteID() int {
	if s.keys.integrity == suite17.integrity {
		return suite17.id
	}
	return suite3.id
}

func printable(text string) string { return spec.Printable(text, spec.MaxLabelValueLength) }
