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
	busy        = &BMCError{Kind: Temporary, Message: "the BMC is busy"}
	silence     = &BMCError{Kind: Temporary, Unanswered: true, Message: "the BMC did not answer"}
	badPassword = &BMCError{Kind: Credentials, Message: "the BMC refuses the password"}
	refusal     = &BMCError{Kind: Refused, Message: "the BMC refuses the command"}
	unsupported = &BMCError{Kind: Unsupported, Message: "the BMC does not offer that"}
	unlicensed  = &BMCError{Kind: Refused, Permanent: true, Message: "the BMC needs a licence for that"}
)

// writeFate is what becomes of one write.
type writeFate struct {
	fault *BMCError
	// ignored writes are never carried out, whatever the reply says.
	ignored bool
	// Delays beside the BMC's latency.
	lands, replies time.Duration
	// task is what the task reads as, with which a power command is answered.
	task TaskState
}

// candidateWayOut is a line of the BMCs' own log.
type candidateWayOut struct {
	at     time.Duration
	holder Holder
	action Command
	target Target
}

// bmc is the machine's BMCs, and the ways in which they misbehave.
type bmc struct {
	// readFault fails every read; nextRead and nextWrite decide one call at a time.
	readFault *BMCError
	// dpuFaults fails the reads of one DPU, and activityFault every look at a BMC's work.
	dpuFaults     [1 + MaxDPUs]*BMCError
	lookTime      time.Duration
	activityFault *BMCError
	// away is the BMCs that are restarting.
	away      [1 + MaxDPUs]bool
	nextRead  func() (*BMCError, time.Duration)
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

	log []candidateWayOut
	// sending counts this process's calls, and travelling the writes that can still land.
	sending, travelling int
	uploading           bool
	sampledAt           time.Duration
	reads               int
}

func (w *world) startRead(read Read) {
	bmcErr, late := w.readFault, time.Duration(0)
	if bmcErr == nil && w.nextRead != nil {
		bmcErr, late = w.nextRead()
	}
	if read.Activity {
		late += w.lookTime
	}
	w.reads++
	observed, sampledAt, process := w.sample(read, bmcErr), w.clock, w.process
	w.after(bmcLatency+late, func() {
		if process == w.process {
			w.sampledAt = sampledAt
			_, _ = w.deliver(observed)
		}
	})
}

func (w *world) sample(read Read, bmcErr *BMCError) Observed {
	targets := 1
	if read.DPUs {
		targets += len(w.host.Spec.DPUs)
	}
	observed := Observed{Read: read, BMCs: make([]BMCReading, targets), Tasks: make([]TaskReport, len(w.host.Tasks.List()))}
	for target := range observed.BMCs {
		observed.BMCs[target] = BMCReading{Err: cmp.Or(bmcErr, w.faultOf(Target(target)))}
		if observed.BMCs[target].Err == nil {
			observed.BMCs[target] = w.sight(Target(target), read)
		}
	}
	if bmcErr != nil {
		return observed
	}
	for i, asked := range w.host.Tasks.List() {
		if w.faultOf(asked.Target) == nil {
			observed.Tasks[i] = w.report(asked)
		}
	}
	if w.host.PendingWrite.Task != "" {
		observed.CommandTask = TaskReport{State: w.commandTask, Message: "the command's task says so"}
	}
	if read.Drives && !w.noDrives {
		observed.Drives = []Drive{{URI: "0", Name: "first", Erasable: true}, {URI: "1", Name: "second", Erasable: !w.drivesUnerasable}}
	}
	return observed
}

func (w *world) faultOf(target Target) *BMCError {
	if w.away[target] {
		return busy
	}
	return w.dpuFaults[target]
}

func (w *world) sight(target Target, read Read) BMCReading {
	bmc := BMCReading{Reading: Reading{Power: w.power, Serial: "S" + w.serial, BootMode: w.bootMode}}
	switch {
	case target != HostTarget && w.dpusPaused:
		bmc.Reading = Reading{Power: PowerUnknown, OtherPower: PowerPaused}
	case target != HostTarget && w.dpusUp():
		bmc.Reading = Reading{Power: On, Progress: ProgressRunning}
	case target != HostTarget:
		bmc.Reading = Reading{Power: w.power, Progress: ProgressBooting}
	case w.readsUnknown, w.showsSwitching && w.switching != "":
		bmc.Power = PowerUnknown
	case w.hangsInShutdown && w.power == On:
		bmc.Power, bmc.OtherPower = PowerUnknown, PoweringOff
	case w.inSetup:
		bmc.Progress, bmc.ProgressName = ProgressSetup, "SetupEntered"
	case w.oemProgress != "":
		bmc.Progress, bmc.ProgressName = ProgressBooting, w.oemProgress
	case w.inPOST:
		bmc.Progress, bmc.ProgressName = ProgressPOST, "MemoryInitializationStarted"
	}
	if w.host.Hardware.Of(target).URI == "" || read.Refreshes(target) {
		bmc.System = &System{ID: "1", URI: "/redfish/v1/Systems/1", Serial: bmc.Serial,
			NoBootOverride: w.noBootOverride, NoPowerControl: w.noPowerControl}
	}
	if read.Firmware {
		bmc.Inventory = Inventory{Versions: map[string]string{component: w.running[target]}, Known: []string{component}, OfBMC: w.ofBMC,
			Updating: w.showsUpdating && w.tasks[target].state == TaskRunning}
	}
	if read.AllFirmware {
		bmc.Components = []Component{{ID: "CPLD", Version: "7"}, {ID: component, Version: w.running[target]}, {ID: "Staged", Version: w.ready[target]}}
	}
	if bmc.ActivityErr = w.activityFault; read.Activity && w.activityFault == nil {
		bmc.Activity = w.activity(target)
	}
	return bmc
}

func (w *world) startWrite(write *Write) {
	var fate writeFate
	if w.nextWrite != nil {
		fate = w.nextWrite(write)
	}
	result, process := Written{ID: write.ID, Err: fate.fault, Continuous: w.continuous}, w.process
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
	w.log = append(w.log, candidateWayOut{w.clock, write.Holder(), write.Command, write.Target})
	switch write.Command {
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
		w.nextBoot = write.Command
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
