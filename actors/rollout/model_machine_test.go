package rollout_test

import (
	"cmp"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// image is a BIOS, named by what it does to a machine. The name is also its version.
type image string

const (
	factoryImage image = "factory"
	goodImage    image = "good"
	betterImage  image = "better"
	// corruptImage fails in the BMC, and fatalImage leaves the machine in its firmware setup.
	corruptImage image = "corrupt"
	fatalImage   image = "fatal"
)

func (i image) update() lifecycle.Update {
	return lifecycle.Update{
		Kind: lifecycle.UpdateHost, ImageURI: "http://images.example/" + string(i),
		Versions: map[string]string{"BIOS": string(i)},
	}
}

func imageOf(update *lifecycle.Update) image { return image(update.Versions["BIOS"]) }

const (
	flashTime = 2 * time.Minute
	postTime  = time.Minute
)

// machine is the truth about one host's hardware.
type machine struct {
	name, rack string
	power      driver.PowerState
	// staged begins to run at the next start.
	running, staged image
	flashEnds       time.Time
	flashFails      bool
	// postEnds is zero once the machine is through its POST.
	postEnds time.Time
	// flaky fails the next flash, whatever the image.
	flaky bool
}

// finishPOST says whether the machine has just come through its firmware.
func (m *machine) finishPOST(now time.Time) bool {
	if m.power != driver.On || m.postEnds.IsZero() || now.Before(m.postEnds) {
		return false
	}
	m.postEnds = time.Time{}
	return m.running != fatalImage
}

func (m *machine) obey(write *lifecycle.Write, now time.Time) lifecycle.Written {
	written := lifecycle.Written{ID: write.ID}
	switch write.Command {
	case driver.PowerOn, driver.WarmRestart:
		m.power, m.postEnds = driver.On, now.Add(postTime)
		m.running, m.staged = cmp.Or(m.staged, m.running), ""
	case driver.GracefulOff, driver.ForceOff:
		m.power = driver.Off
	case driver.StartUpdate:
		sent := imageOf(write.Update)
		m.flashEnds, m.flashFails, m.flaky = now.Add(flashTime), m.flaky || sent == corruptImage, false
		if written.Task = "/redfish/v1/TaskService/Tasks/1"; !m.flashFails {
			m.staged = sent
		}
	default:
	}
	return written
}

func (m *machine) inventory() driver.Inventory {
	return driver.Inventory{Versions: map[string]string{"BIOS": string(m.running)}, Known: []string{"BIOS"}}
}

func (m *machine) show(host *lifecycle.Host, read lifecycle.Read, now time.Time) lifecycle.Observed {
	reading := lifecycle.BMCReading{Reading: driver.Reading{Power: m.power}, Inventory: m.inventory()}
	switch {
	case m.power == driver.Off:
	case !m.postEnds.IsZero():
		reading.Progress = driver.ProgressPOST
	case m.running == fatalImage:
		reading.Progress = driver.ProgressSetup
	default:
		reading.Progress = driver.ProgressRunning
	}
	if host.Access(spec.HostTarget).SystemURI == "" || read.Refreshes(spec.HostTarget) {
		reading.System = &driver.System{
			ID: "1", URI: "/redfish/v1/Systems/1", Serial: m.name, Can: driver.CanSwitchPower | driver.CanOverrideBoot,
		}
	}
	observed := lifecycle.Observed{Read: read, BMCs: []lifecycle.BMCReading{reading}}
	task := driver.TaskReport{State: driver.TaskDone}
	if now.Before(m.flashEnds) {
		task.State = driver.TaskRunning
	} else if m.flashFails {
		task.State = driver.TaskFailed
	}
	for range host.Tasks.List() {
		observed.Tasks = append(observed.Tasks, task)
	}
	return observed
}
