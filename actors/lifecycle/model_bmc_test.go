package lifecycle_test

import (
	"cmp"
	"time"

	. "example.com/reeve/actors/lifecycle"
)

const (
	bmcLatency = 100 * time.Millisecond
	switchTime = 3 * time.Second
	component  = "NIC"
	// A BMC that is restarted goes on answering for bmcStopTime, and is back after bmcRestartTime.
	bmcStopTime, bmcRestartTime = 2 * time.Second, 25 * time.Second
)

var (
	busy        = &Fault{Kind: Temporary, Message: "the BMC is busy"}
	silence     = &Fault{Kind: Temporary, Unanswered: true, Message: "the BMC did not answer"}
	badPassword = &Fault{Kind: Credentials, Message: "the BMC refuses the password"}
	refusal     = &Fault{Kind: Refused, Message: "the BMC refuses the command"}
	unsupported = &Fault{Kind: Unsupported, Message: "the BMC does not offer that"}
	unlicensed  = &Fault{Kind: Refused, Permanent: true, Message: "the BMC needs a licence for that"}
)

// writeFate is what becomes of one write.
type writeFate struct {
	fault *Fault
	// ignored writes are never carried out, whatever the reply says.
	ignored bool
	// Delays beside the BMC's latency.
	lands, replies time.Duration
	// task is what the task reads as, with which a power command is answered.
	task TaskState
}

// command is a line of the BMCs' own log.
type command struct {
	at     time.Duration
	holder Holder
	action Action
	target Target
}

// bmc is the machine's BMCs, and the ways in which they misbehave.
type bmc struct {
	// readFault fails every read; nextRead and nextWrite decide one call at a time.
	readFault *Fault
	// dpuFaults fails the reads of one DPU, and activityFault every look at a BMC's work.
	dpuFaults     [1 + MaxDPUs]*Fault
	lookTime      time.Duration
	activityFault *Fault
	// away is the BMCs that are restarting.
	away      [1 + MaxDPUs]bool
	nextRead  func() (*Fault, time.Duration)
	nextWrite func(*Write) writeFate

	serial                         string
	noBootOverride, noPowerControl bool
	// showsSwitching reads as neither On nor Off while a power command takes effect.
	showsSwitching, readsUnknown bool
	drivesUnerasable, noDrives   bool
	// continuous keeps a boot override for every boot.
	continuous  bool
	oemProgress string
	bootMode    BootMode
	// showsUpdating gives the component that status while it is written.
	showsUpdating bool
	// ofBMC lists the component as the BMC's own firmware.
	ofBMC bool

	taskTime time.Duration
	// taskEnd is what a finished task reads as; TaskDone unless it is set.
	taskEnd  TaskState
	taskKind taskKind
	// jobDelay is how far into a boot a scheduled task starts, unless boots skip them.
	jobDelay       time.Duration
	skipsScheduled bool
	tasks          [foreignSlot + 1]task
	// idleWork is listed by every BMC for good, and never does anything.
	idleWork    []TaskReport
	commandTask TaskState

	log []command
	// sending counts this process's calls, and travelling the writes that can still land.
	sending, travelling int
	uploading           bool
	sampledAt           time.Duration
	reads               int
}

func (w *world) startRead(read Read) {
	fault, late := w.readFault, time.Duration(0)
	if fault == nil && w.nextRead != nil {
		fault, late = w.nextRead()
	}
	if read.Activity {
		late += w.lookTime
	}
	w.reads++
	observed, sampledAt, process := w.sample(read, fault), w.clock, w.process
	w.after(bmcLatency+late, func() {
		if process == w.process {
			w.sampledAt = sampledAt
			_, _ = w.deliver(observed)
		}
	})
}

func (w *world) sample(read Read, fault *Fault) Observed {
	targets := 1
	if read.DPUs {
		targets += len(w.host.Spec.DPUs)
	}
	observed := Observed{Read: read, Sights: make([]Sight, targets), Tasks: make([]TaskReport, len(w.host.Tasks.List()))}
	for target := range observed.Sights {
		observed.Sights[target] = Sight{Fault: cmp.Or(fault, w.faultOf(Target(target)))}
		if observed.Sights[target].Fault == nil {
			observed.Sights[target] = w.sight(Target(target), read)
		}
	}
	if fault != nil {
		return observed
	}
	for i, asked := range w.host.Tasks.List() {
		if w.faultOf(asked.Target) == nil {
			observed.Tasks[i] = w.report(asked)
		}
	}
	if w.host.Flight.Task != "" {
		observed.Command = TaskReport{State: w.commandTask, Message: "the command's task says so"}
	}
	if read.Drives && !w.noDrives {
		observed.Drives = []Drive{{URI: "0", Name: "first", Erasable: true}, {URI: "1", Name: "second", Erasable: !w.drivesUnerasable}}
	}
	return observed
}

func (w *world) faultOf(target Target) *Fault {
	if w.away[target] {
		return busy
	}
	return w.dpuFaults[target]
}

func (w *world) sight(target Target, read Read) Sight {
	sight := Sight{Reading: Reading{Power: w.power, Serial: "S" + w.serial, BootMode: w.bootMode}}
	switch {
	case target != HostTarget && w.dpusPaused:
		sight.Reading = Reading{Power: PowerUnknown, OtherPower: PowerPaused}
	case target != HostTarget && w.dpusUp():
		sight.Reading = Reading{Power: On, Progress: ProgressRunning}
	case target != HostTarget:
		sight.Reading = Reading{Power: w.power, Progress: ProgressBooting}
	case w.readsUnknown, w.showsSwitching && w.switching != "":
		sight.Power = PowerUnknown
	case w.hangsInShutdown && w.power == On:
		sight.Power, sight.OtherPower = PowerUnknown, PoweringOff
	case w.inSetup:
		sight.Progress, sight.ProgressName = ProgressSetup, "SetupEntered"
	case w.oemProgress != "":
		sight.Progress, sight.ProgressName = ProgressBooting, w.oemProgress
	case w.inPOST:
		sight.Progress, sight.ProgressName = ProgressPOST, "MemoryInitializationStarted"
	}
	if w.host.Hardware.Of(target).URI == "" || read.Refreshes(target) {
		sight.System = &System{ID: "1", URI: "/redfish/v1/Systems/1", Serial: sight.Serial,
			NoBootOverride: w.noBootOverride, NoPowerControl: w.noPowerControl}
	}
	if read.Firmware {
		sight.Inventory = Inventory{Versions: map[string]string{component: w.running[target]}, Known: []string{component}, OfBMC: w.ofBMC,
			Updating: w.showsUpdating && w.tasks[target].state == TaskRunning}
	}
	if read.AllFirmware {
		sight.Components = []Component{{ID: "CPLD", Version: "7"}, {ID: component, Version: w.running[target]}, {ID: "Staged", Version: w.ready[target]}}
	}
	if sight.ActivityFault = w.activityFault; read.Activity && w.activityFault == nil {
		sight.Activity = w.activity(target)
	}
	return sight
}

func (w *world) startWrite(write *Write) {
	var fate writeFate
	if w.nextWrite != nil {
		fate = w.nextWrite(write)
	}
	result, process := Written{ID: write.ID, Fault: fate.fault, Continuous: w.continuous}, w.process
	switch {
	case fate.ignored, fate.fault != nil && !fate.fault.Unanswered:
	case fate.fault == nil && fate.lands >= w.BMCTimeout:
		// Only a call of many requests takes this long, and it ends with its process.
		w.uploading = true
		w.after(bmcLatency/2+fate.lands, func() {
			if process == w.process {
				w.uploading, result.Task = false, w.carryOut(write)
			}
		})
	default:
		w.travelling++
		w.after(bmcLatency/2+fate.lands, func() {
			w.travelling--
			result.Task = w.carryOut(write)
		})
	}
	w.sending++
	w.after(bmcLatency+fate.replies, func() {
		if process != w.process {
			return
		}
		if w.commandTask = fate.task; fate.task != "" {
			result.Task = "command"
		}
		if fate.fault != nil {
			result.Task = ""
		}
		w.sending--
		w.uncommitted = append(w.uncommitted, result)
		w.storeResults()
	})
}

func (w *world) carryOut(write *Write) (task string) {
	w.log = append(w.log, command{w.clock, write.Holder(), write.Action, write.Target})
	switch write.Action {
	case PowerOn:
		w.switchTo(On)
	case ForceOff:
		w.switchTo(Off)
	case GracefulOff:
		if w.power == On && !w.ignoresGrace {
			w.plan(2*switchTime, func() { w.setPower(Off) })
		}
	case WarmRestart:
		w.rebootItself()
	case BootNetwork, BootDisk:
		w.nextBoot = write.Action
	case StartUpdate:
		return w.startFlash(write.Target, write.Update.ImageURI[len(imageBase):])
	case EraseDrive:
		kind := plainTask
		if w.taskKind == scheduledTask {
			kind = scheduledTask
		}
		return w.startTask(write.Target, kind, func() { w.dataOn[write.Drive[0]-'0'], w.diskBoots = "", false })
	case RestartBMC:
		w.restartBMC(write.Target)
	}
	return ""
}

func (w *world) switchTo(power PowerState) {
	if w.power != power {
		w.switching = power
		w.plan(switchTime, func() { w.setPower(power) })
	}
}

func (w *world) restartBMC(target Target) {
	w.after(bmcStopTime, func() { w.away[target] = true })
	w.after(bmcRestartTime, func() {
		w.away[target] = false
		w.running[target], w.readyForBMC[target] = cmp.Or(w.readyForBMC[target], w.running[target]), ""
	})
}

const imageBase = "http://images.example/"

func update(kind UpdateKind, version string) *Update {
	return &Update{Kind: kind, ImageURI: imageBase + version, Versions: map[string]string{component: version}}
}

func baselineUpdate(kind UpdateKind, version string) *Update {
	u := update(kind, version)
	u.Rollout = Rollout{Baseline: "base", Revision: 1}
	return u
}
