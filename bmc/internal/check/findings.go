// Package check has what every driver's report for `reeve bmc check` has in common.
package check

import (
	"fmt"
	"slices"

	"example.com/reeve/actors/driver"
)

// Findings is the verdict of a check. All its text is safe to print.
type Findings struct {
	// Write is nil unless a boot override was tried.
	Write *driver.WriteReport `json:"write,omitzero"`
	// Usable says that nothing was found that keeps a host registered like this from being managed.
	Usable bool `json:"usable"`
	// Problems says what will not work. Those that make the BMC unusable come first.
	Problems []string `json:"problems"`
	// Warnings says what works, but may surprise.
	Warnings []string `json:"warnings"`
	// Unknown says what this check could not tell.
	Unknown []string `json:"unknown"`

	blocking int
}

// NoWriteTried is what a check cannot tell unless it is told to write.
const NoWriteTried = "whether the BMC takes any write, since none was tried; " +
	"reeve bmc check --write tries a boot override"

// NewFindings gives those of a usable BMC, with lists that are empty and not null in JSON.
func NewFindings() Findings {
	return Findings{Usable: true, Problems: []string{}, Warnings: []string{}, Unknown: []string{}}
}

// Block adds a problem that fails the check, behind the earlier ones that do.
func (f *Findings) Block(format string, args ...any) {
	f.Problems = slices.Insert(f.Problems, f.blocking, fmt.Sprintf(format, args...))
	f.blocking++
	f.Usable = false
}

// Problem adds one that leaves the BMC usable.
func (f *Findings) Problem(format string, args ...any) {
	f.Problems = append(f.Problems, fmt.Sprintf(format, args...))
}

// Warn adds a warning.
func (f *Findings) Warn(format string, args ...any) {
	f.Warnings = append(f.Warnings, fmt.Sprintf(format, args...))
}

// CannotTell adds something that is unknown.
func (f *Findings) CannotTell(format string, args ...any) {
	f.Unknown = append(f.Unknown, fmt.Sprintf(format, args...))
}
