package lifecycle

import (
	"cmp"
	"fmt"

	"example.com/reeve/actors/driver"
)

// RootDiskState is how far an attempt's image is on its disk. It is empty while Reeve knows nothing of that.
type RootDiskState string

// The states of a root disk.
const (
	// RootDiskOverwritten does not boot: its old OS is gone, and the image is not whole.
	RootDiskOverwritten RootDiskState = "overwritten"
	// RootDiskWritten has the whole image, and the agent has been allowed to make it boot.
	RootDiskWritten RootDiskState = "written"
	// RootDiskInstalled has been made to boot, by the agent's own report.
	RootDiskInstalled RootDiskState = "installed"
)

const (
	firstBIOSDrive = 0x80
	lastBIOSDrive  = 0xff
	maxWarnings    = 4
)

// imageOfAttempt is what the armed attempt installs.
func (s *InstanceSpec) imageOfAttempt() *Image { return cmp.Or(s.ArmedImage, s.Image) }

func (t *turn) beginWriting(root Disk) {
	t.Instance.Attempt.Agent.RootDisk = RootDiskOverwritten
	t.Instance.BIOSDrive, t.Instance.HostKeys = 0, nil
	t.rememberRootDisk(root)
	t.emitForTenant(Event{Kind: EventProgress, Message: fmt.Sprintf("the agent is writing image %s to %s",
		t.Instance.Spec.imageOfAttempt().Name, root.describe())})
}

// doubtHalfWrittenDisk is for when somebody may have put an OS there without Reeve's knowing: a tenant in a rescue,
// or the agent after the backup that the database has been restored from.
func (i *Instance) doubtHalfWrittenDisk() {
	if i.Attempt.Agent.RootDisk == RootDiskOverwritten {
		i.Attempt.Agent.RootDisk = ""
	}
}

// imageInstalled keeps the agent's warnings as the attempt's error, to be shown if the OS never comes up.
func (t *turn) imageInstalled(m AgentReport) {
	attempt := &t.Instance.Attempt
	attempt.Agent.RootDisk, attempt.Progress.Percent = RootDiskInstalled, 100
	var warnings []string
	for _, warning := range m.Warnings[:min(len(m.Warnings), maxWarnings)] {
		warnings = append(warnings, machineText(warning, attempt.Token))
	}
	if m.BIOSDrive > firstBIOSDrive && m.BIOSDrive <= lastBIOSDrive {
		t.Instance.BIOSDrive = uint8(m.BIOSDrive)
		warnings = append(warnings, "the BIOS boots another disk first, so this OS starts only in a network boot that "+
			"Reeve answers; to be free of that, have the root disk put first in the BIOS")
	}
	for _, warning := range warnings {
		t.emitForTenant(Event{Kind: EventProblem, Message: warning})
	}
	attempt.LastError = joinProblems(warnings)
	t.markInstalled()
}

// deviceOfInstalledOS is the override that starts it.
func (i *Instance) deviceOfInstalledOS() driver.Command {
	if i.BIOSDrive != 0 {
		return driver.BootNetwork
	}
	return driver.BootDisk
}
