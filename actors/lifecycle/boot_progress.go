package lifecycle

import (
	"fmt"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// maxBMCWordBytes bounds a BMC's name for a state.
const maxBMCWordBytes = 80

// ShownProgress is what the host's BMC last said of the boot. It is zero while the host is Off.
type ShownProgress struct {
	Stage driver.BootProgress `json:"stage,omitzero"`
	// Name is the BMC's own word.
	Name string `json:"name,omitzero"`
}

func progressOf(reading driver.Reading) ShownProgress {
	if reading.Power == driver.Off {
		return ShownProgress{}
	}
	return ShownProgress{Stage: reading.Progress, Name: spec.Printable(reading.ProgressName, maxBMCWordBytes)}
}

func (t *turn) noteProgress(reading driver.Reading) {
	progress := progressOf(reading)
	if progress.Stage != t.BootProgress.Stage || t.Live.Streak == 1 {
		t.Live.ProgressSince = t.now
	}
	t.BootProgress = progress
}

// progressHasLasted says that this turn's reading is On, and that its stage has been shown for a time. Just after
// a power-on, a BMC may still show the stage of the boot before.
func (t *turn) progressHasLasted(length time.Duration) bool {
	return t.seen != nil && t.seen.power() == driver.On && t.now.Sub(t.Live.ProgressSince) >= length
}

// inFirmware says that the host has not come as far as a boot device.
func (p ShownProgress) inFirmware() bool {
	return p.Stage == driver.ProgressSetup || p.Stage == driver.ProgressPOST
}

// describe continues a sentence that begins "the BMC". Tenants may read it, so it is empty for the
// stages whose name can be any text of the BMC's.
func (p ShownProgress) describe() string {
	switch p.Stage {
	case driver.ProgressSetup:
		return fmt.Sprintf("shows the host in firmware setup (%s), where it waits for someone at its screen", p.Name)
	case driver.ProgressPOST:
		return fmt.Sprintf("shows the host still in POST (%s)", p.Name)
	case driver.ProgressRunning:
		return fmt.Sprintf("shows an OS running (%s)", p.Name)
	case driver.ProgressUnreported, driver.ProgressNone, driver.ProgressBooting, driver.ProgressHardwareReady,
		driver.ProgressOSStarting:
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
