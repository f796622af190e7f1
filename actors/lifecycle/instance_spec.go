package lifecycle

import (
	"fmt"
	"time"

	"example.com/reeve/actors/spec"
)

// Limits on what a tenant sends.
const (
	MaxScriptBytes          = 256 << 10
	MaxUserDataBytes        = 256 << 10
	MaxNetworkConfigBytes   = 64 << 10
	MaxProvisioningDeadline = 7 * 24 * time.Hour
)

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
	// Requires is what the host's hardware met when it was allocated. It is kept only to be shown.
	Requires []string `json:"requires,omitzero"`

	// Image takes the place of Script.
	Image    *Image        `json:"image,omitzero"`
	SSHKeys  []SSHKey      `json:"sshKeys,omitzero"`
	RootDisk RootDiskHints `json:"rootDisk,omitzero"`
	// ArmedImage is what the running attempt still installs, after Image has been changed for the next.
	ArmedImage *Image `json:"armedImage,omitzero"`
	// RescueScript is the tenant's own, for as long as a rescue runs.
	RescueScript Script `json:"rescueScript,omitzero"`
}

// Check gives the spec with its script normalised. What depends on the host is checked at allocation.
func (s InstanceSpec) Check() (*InstanceSpec, *spec.RequestError) {
	if s.Script != "" {
		var err *spec.RequestError
		if s.Script, err = ParseScript("ipxeScript", string(s.Script)); err != nil {
			return nil, err
		}
	}
	if err := s.checkImage(); err != nil {
		return nil, err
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
	switch {
	case s.Image != nil:
		next.Completion = CompletionPhoneHome
	case s.AlwaysPXE || registered.UnmanagedNetwork:
		next.Completion = CompletionNone
	default:
		next.Completion = CompletionQuiet
	}
	return &next
}

// installs says whether an attempt has anything to serve.
func (s *InstanceSpec) installs() bool { return s.Script != "" || s.Image != nil }

func (s *InstanceSpec) withoutArmedImage() *InstanceSpec {
	if s.ArmedImage == nil {
		return s
	}
	next := *s
	next.ArmedImage = nil
	return &next
}

// checkInstanceStorable refuses what a node of 0.1.0 would drop.
func (t *turn) checkInstanceStorable(s *InstanceSpec) *spec.RequestError {
	if s.Image == nil && len(s.SSHKeys) == 0 {
		return nil
	}
	return t.env.requireFormat(FormatConditions)
}

// CheckArmable says whether an attempt with this spec could ever succeed.
func (s *InstanceSpec) CheckArmable(settings *Settings) *spec.RequestError {
	switch {
	case !s.installs() && s.Completion != CompletionNone:
		return spec.Invalid("ipxeScript", "is required unless there is an image, or completion is none")
	case s.Completion == CompletionQuiet && s.Deadline != 0 && s.Deadline <= settings.QuietWindow:
		return spec.Invalid("provisioningDeadline",
			fmt.Sprintf("must be longer than the quiet window of %s", settings.QuietWindow))
	}
	return nil
}
