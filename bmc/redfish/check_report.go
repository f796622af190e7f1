package redfish

import (
	"fmt"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
	"example.com/reeve/bmc/internal/check"
)

// Report is what a check finds on a BMC. All its text is safe to print.
type Report struct {
	Address        string `json:"address"`
	Vendor         string `json:"vendor"`
	Product        string `json:"product"`
	RedfishVersion string `json:"redfishVersion"`
	// Login is session, basic or none.
	Login string `json:"login"`
	// Certificate is the pin that trust-on-first-use would store; other modes have none.
	Certificate   string            `json:"certificate,omitzero"`
	Systems       []SystemReport    `json:"systems"`
	UpdateMethods []UpdateMethod    `json:"updateMethods"`
	Firmware      []ComponentReport `json:"firmware"`
	// Facts is what the chosen system holds, but for the firmware; nil if none was chosen.
	Facts *driver.Facts `json:"facts,omitzero"`
	// Role is that of the user's account; empty if the BMC does not show it.
	Role string `json:"role"`
	// Restartable says that the BMC offers a restart of itself.
	Restartable bool        `json:"restartable"`
	Replies     ReplyReport `json:"replies"`
	check.Findings

	denials []string
}

// SystemReport is one system behind a BMC.
type SystemReport struct {
	ID string `json:"id"`
	// Chosen marks the system that a host registered like this would get.
	Chosen     bool              `json:"chosen"`
	Vendor     string            `json:"vendor"`
	Model      string            `json:"model"`
	Serial     string            `json:"serial"`
	PowerState driver.PowerState `json:"powerState"`
	// OtherPower is the BMC's word for a PowerState of Unknown, and BootProgress for the stage of the boot.
	OtherPower   driver.OtherPower `json:"otherPower,omitzero"`
	BootProgress string            `json:"bootProgress"`
	MACs         []spec.MAC        `json:"macs"`
	ResetTypes   []string          `json:"resetTypes"`
	// BootOverride is what a network boot would be set with, such as Pxe/Once; empty if nothing.
	BootOverride string `json:"bootOverride"`
	// CurrentOverride is what the BMC shows now, such as None/Disabled in UEFI mode.
	CurrentOverride string `json:"currentOverride"`
	Drives          int    `json:"drives"`
	ErasableDrives  int    `json:"erasableDrives"`
}

// ComponentReport is a piece of running firmware, under the id by which an update names it.
type ComponentReport struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Version string `json:"version"`
}

func printable(text string) string { return spec.Printable(text, maxQuoteBytes) }

// deny adds a sign that writes will be refused. It fails the check unless a write is then taken.
func (r *Report) deny(format string, args ...any) {
	r.denials = append(r.denials, fmt.Sprintf(format, args...))
}

// conclude weighs what reading suggests against what a write has shown.
func (r *Report) conclude() {
	taken := r.Write != nil && r.Write.Taken
	for _, denial := range r.denials {
		if taken {
			r.Warn("%s; yet it took a boot override", denial)
		} else {
			r.Block("%s", denial)
		}
	}
	if r.Write == nil {
		r.CannotTell(check.NoWriteTried)
	}
	r.CannotTell("whether it carries out power commands, updates and erases, " +
		"and whether the host boots as an override says")
}
