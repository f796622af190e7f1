package lifecycle

import "fmt"

// maxBMCWordBytes bounds a BMC's name for a state.
const maxBMCWordBytes = 80

// ShownProgress is what the host's BMC last said of the boot. It is zero while the host is Off.
type ShownProgress struct {
	Stage BootProgress `json:"stage,omitzero"`
	// Name is the BMC's own word.
	Name string `json:"name,omitzero"`
}

func progressOf(reading Reading) ShownProgress {
	if reading.Power == Off {
		return ShownProgress{}
	}
	return ShownProgress{Stage: reading.Progress, Name: Printable(reading.ProgressName, maxBMCWordBytes)}
}

// inFirmware says that the host has not come as far as a boot device.
func (p ShownProgress) inFirmware() bool { return p.Stage == ProgressSetup || p.Stage == ProgressPOST }

// describe continues a sentence that begins "the BMC". Tenants may read it, so it is empty for the
// stages whose name can be any text of the BMC's.
func (p ShownProgress) describe() string {
	switch p.Stage {
	case ProgressSetup:
		return fmt.Sprintf("shows the host in firmware setup (%s), where it waits for someone at its screen", p.Name)
	case ProgressPOST:
		return fmt.Sprintf("shows the host still in POST (%s)", p.Name)
	case ProgressRunning:
		return fmt.Sprintf("shows an OS running (%s)", p.Name)
	case ProgressBooting, ProgressUnreported:
	}
	return ""
}

// withProgress adds what the BMC says of the boot to a failure's message.
func (s *Status) withProgress(message string) string {
	if shown := s.BootProgress.describe(); shown != "" {
		return message + "; the BMC " + shown
	}
	return message
}

// progressDetail is for operators what withProgress has left out.
func (s *Status) progressDetail() string {
	if s.BootProgress.Name == "" || s.BootProgress.describe() != "" {
		return ""
	}
	return "the BMC shows the boot at " + s.BootProgress.Name
}
