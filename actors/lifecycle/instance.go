package lifecycle

import (
	"fmt"
	"net/netip"
	"strings"
	"time"
	"unicode/utf8"

	"example.com/reeve/actors/spec"
)

// Limits on what a tenant sends.
const (
	MaxScriptBytes          = 256 << 10
	MaxUserDataBytes        = 256 << 10
	MaxNetworkConfigBytes   = 64 << 10
	MaxProvisioningDeadline = 7 * 24 * time.Hour
)

// Instance is a host as its tenant sees it.
type Instance struct {
	ID        string        `json:"-"`
	Tenant    string        `json:"-"`
	Name      string        `json:"-"`
	CreatedAt time.Time     `json:"-"`
	Spec      *InstanceSpec `json:"-"`

	Attempt Attempt `json:"attempt"`
	// Evidence is why the current attempt counts as done; empty until it does.
	Evidence        Evidence   `json:"evidence,omitzero"`
	LastSeenAddress netip.Addr `json:"lastSeenAddress,omitzero"`
	// Problem is why the last reboot did not happen.
	Problem  string `json:"problem,omitzero"`
	Deleting bool   `json:"deleting,omitzero"`
	// NeverAsked marks an instance that failed before any boot request came for it.
	NeverAsked bool `json:"neverAsked,omitzero"`
}

// InstanceSpec is what a tenant has asked for. It is stored encrypted.
type InstanceSpec struct {
	Labels        spec.Labels `json:"labels,omitempty"`
	Script        Script      `json:"script,omitzero"`
	UserData      spec.Secret `json:"userData,omitzero"`
	NetworkConfig spec.Secret `json:"networkConfig,omitzero"`
	Completion    Completion  `json:"completion,omitzero"`
	AlwaysPXE     bool        `json:"alwaysPxe,omitzero"`
	// Deadline replaces the site's provisioning deadline unless it is zero.
	Deadline time.Duration `json:"deadline,omitzero"`
}

// Completion is the evidence that a tenant has chosen.
type Completion string

// The completion modes.
const (
	CompletionPhoneHome Completion = "phone-home"
	CompletionQuiet     Completion = "quiet"
	CompletionNone      Completion = "none"
)

// Evidence is what made an instance Ready.
type Evidence string

// The kinds of evidence.
const (
	EvidencePhoneHome Evidence = "phone-home"
	EvidenceQuiet     Evidence = "quiet-window"
	EvidenceNone      Evidence = "none"
	EvidenceManual    Evidence = "manual"
	EvidenceAdopted   Evidence = "adopted"
)

// InstanceStatus is a host's state in a tenant's terms.
type InstanceStatus string

// The statuses. Only the last event of an instance has StatusEnded.
const (
	StatusProvisioning InstanceStatus = "Provisioning"
	StatusReady        InstanceStatus = "Ready"
	StatusRebooting    InstanceStatus = "Rebooting"
	StatusUpdating     InstanceStatus = "Updating"
	StatusTerminating  InstanceStatus = "Terminating"
	StatusFailed       InstanceStatus = "Failed"
	StatusEnded        InstanceStatus = "Ended"
)

// InstanceStatus derives the status of the host's instance. No state can show Ready without evidence.
func (h *Host) InstanceStatus() InstanceStatus {
	switch status := h.State.InstanceStatus(); {
	case h.Instance.Deleting:
		return StatusTerminating
	case status == StatusReady && h.Instance.Evidence == "":
		return StatusProvisioning
	default:
		return status
	}
}

func (h *Host) alwaysPXE() bool { return h.HasInstance() && h.Instance.Spec.AlwaysPXE }

func (t *turn) seenAt(source netip.Addr) {
	if t.HasInstance() && source.IsValid() {
		t.Instance.LastSeenAddress = source.Unmap()
	}
}

// Script is an iPXE script that starts with its #!ipxe line.
type Script string

// ParseScript strips what editors put before the first line, which hangs BIOS iPXE for good.
func ParseScript(field, text string) (Script, *spec.RequestError) {
	if len(text) > MaxScriptBytes {
		return "", spec.TooLarge(field, len(text), MaxScriptBytes)
	}
	text = strings.TrimLeft(text, "\ufeff \t\r\n")
	first, _, _ := strings.Cut(text, "\n")
	words := strings.Fields(first)
	switch {
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return "", spec.Invalid(field, "is not UTF-8 text; save the script as UTF-8")
	case len(words) == 0 || words[0] != "#!ipxe" && words[0] != "#!gpxe":
		return "", spec.Invalid(field, "must start with the line #!ipxe, or iPXE cannot run it")
	case strings.Contains(strings.TrimRight(first, "\r"), "\r"):
		return "", spec.Invalid(field, "ends its lines with CR alone; save the script with LF or CRLF")
	}
	return Script(text), nil
}

// Check gives the spec with its script normalised. What depends on the host is checked at allocation.
func (s InstanceSpec) Check() (*InstanceSpec, *spec.RequestError) {
	if s.Script != "" {
		var err *spec.RequestError
		if s.Script, err = ParseScript("ipxeScript", string(s.Script)); err != nil {
			return nil, err
		}
	}
	switch {
	case len(s.UserData) > MaxUserDataBytes:
		return nil, spec.TooLarge("userData", len(s.UserData), MaxUserDataBytes)
	case len(s.NetworkConfig) > MaxNetworkConfigBytes:
		return nil, spec.TooLarge("networkConfig", len(s.NetworkConfig), MaxNetworkConfigBytes)
	case s.Completion != "" && s.Completion != CompletionPhoneHome && s.Completion != CompletionQuiet &&
		s.Completion != CompletionNone:
		return nil, spec.Invalid("completion", spec.Quoted(string(s.Completion))+" is none of phone-home, quiet and none")
	case s.AlwaysPXE && s.Completion == CompletionQuiet:
		return nil, spec.Invalid("completion",
			"cannot be quiet with alwaysBootWithCustomIpxe, where every boot asks for the script; choose phone-home or none")
	case s.AlwaysPXE && s.Script == "":
		return nil, spec.Invalid("ipxeScript", "is required with alwaysBootWithCustomIpxe")
	case s.Deadline < 0 || s.Deadline > MaxProvisioningDeadline:
		return nil, spec.Invalid("provisioningDeadline",
			fmt.Sprintf("must be above zero and at most %s", MaxProvisioningDeadline))
	}
	return &s, s.Labels.Check("labels")
}

// withDefaults settles the completion mode, which depends on the host.
func (s *InstanceSpec) withDefaults(registered *spec.Host) *InstanceSpec {
	if s.Completion != "" {
		return s
	}
	next := *s
	next.Completion = CompletionQuiet
	if s.AlwaysPXE || registered.UnmanagedNetwork {
		next.Completion = CompletionNone
	}
	return &next
}

// CheckArmable says whether an attempt with this spec could ever succeed.
func (s *InstanceSpec) CheckArmable(settings *Settings) *spec.RequestError {
	switch {
	case s.Script == "" && s.Completion != CompletionNone:
		return spec.Invalid("ipxeScript", "is required unless completion is none")
	case s.Completion == CompletionQuiet && s.Deadline != 0 && s.Deadline <= settings.QuietWindow:
		return spec.Invalid("provisioningDeadline",
			fmt.Sprintf("must be longer than the quiet window of %s", settings.QuietWindow))
	}
	return nil
}
