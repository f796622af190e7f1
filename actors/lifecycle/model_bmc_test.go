package lifecycle_test

import (
	"cmp"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

const (
	bmcLatency = 100 * time.Millisecond
	switchTime = 3 * time.Second
	component  = "NIC"
	// A BMC that is restarted goes on answering for bmcStopTime, and is back after bmcRestartTime.
	bmcStopTime, bmcRestartTime = 2 * time.Second, 25 * time.Second
)

var (
	busy        = &driver.BMCError{Kind: driver.Temporary, Message: "the BMC is busy"}
	silence     = &driver.BMCError{Kind: driver.Temporary, Unanswered: true, Message: "the BMC did not answer"}
	badPassword = &driver.BMCError{Kind: driver.Credentials, Message: "the BMC refuses the password"}
	refusal     = &driver.BMCError{Kind: driver.Refused, Message: "the BMC refuses the command"}
	unsupported = &driver.BMCError{Kind: driver.Unsupported, Message: "the BMC does not offer that"}
	unlicensed  = &driver.BMCError{Kind: driver.Refused, Permanent: true, Message: "the BMC needs a licence for that"}

	overrideGone = &driver.BMCError{Kind: driver.Refused, MayBeUsedUp: true, Message: "the BMC shows no override"}
)

// writeFate is what becomes of one write.
type writeFate struct {
	fault *driver.BMCError
	// ignored writes are never carried out, whatever the reply says.
	ignored bool
	// Delays beside the BMC's latency.
	lands, replies time.Duration
	// task is what the task reads as, with which a power command is answered.
	task driver.TaskState
}

// loggedCommand is a line of the BMCs' own log.
type loggedCommand struct {
	at     time.Duration
	holder Holder
	action driver.Command
	target spec.Target
}

// bmc is the machine's BMCs, and the ways in which they misbehave.
type bmc struct {
	// readFault fails every read; nextRead and nextWrite decide one call at a time.
	readFault *driver.BMCError
	// bmcFaults fails the reads of one BMC alone, and activityFault every look at a BMC's work.
	bmcFaults     [1 + spec.MaxDPUs]*driver.BMCError
	lookTime      time.Duration
	activityFault *driver.BMCError
	// away is the BMCs that are restarting.
	away      [1 + spec.MaxDPUs]bool
	nextRead  func() (*driver.BMCError, time.Duration)
	nextWrite func(*Write) writeFate

	ipmiBMC

	serial                         string
	noBootOverride, noPowerControl bool
	// showsSwitching reads as neither On nor Off while a power command takes effect.
	showsSwitching, readsUnknown bool
	drivesUnerasable, noDrives   bool
	// The second drive is listed only after POST if it is late, and never while it is hidden.
	lateDrive, hiddenDrive bool
	// driveSerials is how the serials of both drives begin.
	driveSerials string
	// showsProgress gives the machine's true stage as BootProgress.
	showsProgress bool
	// showsMACs is what the BMC lists as the host's, and with macsAfterPOST only then.
	showsMACs     []spec.MAC
	macsAfterPOST bool
	// identifiedInLaterPOST says that the machine had been through POST, and had restarted itself as it was identified.
	// A later reading does not undo that, since its commit may be lost.
	identifiedInLaterPOST bool
	// duplicateOf is another host that has claimed this machine.
	duplicateOf string
	// certificate is one that the host's BMC has come to present.
	certificate string
	// postFlashEnds is when a flash in POST is over.
	postFlashEnds time.Duration
	// continuous keeps a boot override for every boot.
	continuous  bool
	oemProgress string
	bootMode    driver.BootMode
	// showsUpdating gives the component that status while it is written.
	showsUpdating bool
	// ofBMC lists the component as the BMC's own firmware.
	ofBMC bool

	taskTime time.Duration
	// taskEnd is what a finished task reads as; TaskDone unless it is set.
	taskEnd  driver.TaskState
	taskKind taskKind
	// jobDelay is how far into a boot a scheduled task starts, unless boots skip them.
	jobDelay       time.Duration
	skipsScheduled bool
	tasks          [foreignSlot + 1]task
	// idleWork is listed by every BMC for good, and never does anything.
	idleWork    []driver.TaskReport
	commandTask driver.TaskState

	log []loggedCommand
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
			w.addStoreAnswers(&observed)
			_, _ = w.deliver(observed)
		}
	})
}

// addStoreAnswers gives a reading what the actor looks up after the BMCs have answered.
func (w *world) addStoreAnswers(observed *Observed) {
	if observed.Baseline {
		observed.Standing = w.standing
	}
	own := &observed.BMCs[spec.HostTarget]
	for _, key := range LeftDataKeys(w.stored.Spec.MACs, w.stored.LearnsMACs, observed.BMCs) {
		if owner, left := w.leftData[key]; left {
			own.LeftData = append(own.LeftData, LeftData{Key: key, Owner: owner})
		}
	}
	if own.System != nil && !w.stored.Hardware.Of(spec.HostTarget).SharedIDAccepted {
		own.SameAs = w.duplicateOf
	}
}

func (w *world) sample(read Read, bmcErr *driver.BMCError) Observed {
	targets := 1
	if read.DPUs {
		targets += len(w.host.Spec.DPUs)
	}
	observed := Observed{
		Read: read, BMCs: make([]BMCReading, targets), Tasks: make([]driver.TaskReport, len(w.host.Tasks.List())),
	}
	for target := range observed.BMCs {
		observed.BMCs[target] = BMCReading{Err: cmp.Or(bmcErr, w.faultOf(spec.Target(target)))}
		if observed.BMCs[target].Err == nil {
			observed.BMCs[target] = w.reading(spec.Target(target), read)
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
		observed.CommandTask = driver.TaskReport{State: w.commandTask, Message: "the command's task says so"}
	}
	if read.Drives || read.DrivesIfListed {
		promise(3, !w.ipmi, "an IPMI BMC was asked for its drives")
		observed.Drives = w.listedDrives()
	}
	return observed
}

func (w *world) listedDrives() []driver.Drive {
	drives := []driver.Drive{
		{URI: "0", Name: "first", Serial: w.driveSerials + "D0", Erasable: true},
		{URI: "1", Name: "second", Serial: w.driveSerials + "D1", Erasable: !w.drivesUnerasable},
	}
	switch {
	case w.noDrives:
		return nil
	case w.hiddenDrive, w.lateDrive && !w.postDone:
		return drives[:1]
	}
	return drives
}

// trueProgress is the stage of a machine that is On.
func (w *world) trueProgress() (driver.BootProgress, string) {
	switch {
	case w.stuck:
		return driver.ProgressSetup, "SetupEntered"
	case w.osRunning:
		return driver.ProgressRunning, "OSRunning"
	case w.postDone:
		return driver.ProgressHardwareReady, "SystemHardwareInitializationComplete"
	}
	return driver.ProgressPOST, "MemoryInitializationStarted"
}

func (w *world) faultOf(target spec.Target) *driver.BMCError {
	if w.away[target] {
		return busy
	}
	if pin := w.certificate; target == spec.HostTarget && pin != "" && w.host.Hardware.Of(target).Pin != pin {
		return &driver.BMCError{Kind: driver.Refused, NewPin: pin, Message: "the certificate has changed"}
	}
	return w.bmcFaults[target]
}

func (w *world) reading(target spec.Target, read Read) BMCReading {
	bmc := BMCReading{Reading: driver.Reading{Power: w.power, Serial: "S" + w.serial, BootMode: w.bootMode}}
	bmc.Health = w.health
	switch {
	case target != spec.HostTarget && w.dpusPaused:
		bmc.Reading = driver.Reading{Power: driver.PowerUnknown, OtherPower: driver.PowerPaused}
	case target != spec.HostTarget && w.dpusUp():
		bmc.Reading = driver.Reading{Power: driver.On, Progress: driver.ProgressRunning}
	case target != spec.HostTarget:
		bmc.Reading = driver.Reading{Power: w.power, Progress: driver.ProgressBooting}
	case w.readsUnknown, w.showsSwitching && w.switching != "":
		bmc.Power = driver.PowerUnknown
	case w.hangsInShutdown && w.power == driver.On:
		bmc.Power, bmc.OtherPower = driver.PowerUnknown, driver.PoweringOff
	case w.inSetup:
		bmc.Progress, bmc.ProgressName = driver.ProgressSetup, "SetupEntered"
	case w.oemProgress != "":
		bmc.Progress, bmc.ProgressName = driver.ProgressBooting, w.oemProgress
	case w.inPOST:
		bmc.Progress, bmc.ProgressName = driver.ProgressPOST, "MemoryInitializationStarted"
	case w.showsProgress && w.power == driver.On:
		bmc.Progress, bmc.ProgressName = w.trueProgress()
	}
	if w.host.Hardware.Of(target).URI == "" || read.Refreshes(target) {
		bmc.System = &driver.System{ID: "1", URI: "/redfish/v1/Systems/1", Serial: bmc.Serial}
		if target == spec.HostTarget {
			bmc.System.Pin = w.certificate
			w.identifiedInLaterPOST = w.identifiedInLaterPOST || !w.postDone && w.bootedAt > w.onAt
		}
		if target == spec.HostTarget && (w.postDone || !w.macsAfterPOST) {
			bmc.System.MACs = w.showsMACs
		}
		if !w.noPowerControl {
			bmc.System.Can |= driver.CanSwitchPower
		}
		if !w.noBootOverride {
			bmc.System.Can |= driver.CanOverrideBoot
		}
	}
	if w.ipmi && target == spec.HostTarget {
		bmc.Reading = driver.Reading{Power: w.power}
		return bmc
	}
	if read.Firmware {
		bmc.Inventory = driver.Inventory{
			Versions: map[string]string{component: w.running[target]}, Known: []string{component}, OfBMC: w.ofBMC,
			Updating: w.showsUpdating && w.tasks[target].state == driver.TaskRunning,
		}
	}
	if read.AllFirmware {
		bmc.Components = []driver.Component{
			{ID: "CPLD", Version: "7"}, {ID: component, Version: w.running[target]}, {ID: "Staged", Version: w.ready[target]},
		}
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
	if w.ipmi {
		fate.task = ""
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
		// Redfish reads an override back, by when a boot may have used it up.
		if write.Command.SetsBootDevice() && fate.fault == nil && !fate.ignored && !w.ipmi && w.nextBoot == "" {
			result.Err = overrideGone
		}
		w.sending--
		w.uncommitted = append(w.uncommitted, result)
		w.storeResults()
	})
}

func (w *world) carryOut(write *Write) (task string) {
	w.log = append(w.log, loggedCommand{w.clock, write.Holder(), write.Command, write.Target})
	if w.ipmi && write.Target == spec.HostTarget {
		w.carryOutOverIPMI(write.Command)
	}
	switch write.Command {
	case driver.PowerOn:
		w.switchTo(driver.On)
	case driver.ForceOff:
		w.switchTo(driver.Off)
	case driver.GracefulOff:
		if w.power == driver.On && !w.ignoresGrace {
			askedAt := w.clock
			w.plan(w.shutdownTime, func() {
				w.referee.shutdownLands(w, askedAt)
				w.setPower(driver.Off)
			})
		}
	case driver.WarmRestart:
		// The BMC's own reset follows the boot flags.
		if w.power == driver.On && w.switching == "" {
			w.restartUnseen = true
			w.reset()
		}
	case driver.BootNetwork, driver.BootDisk:
		w.nextBoot = write.Command
	case driver.StartUpdate:
		w.referee.halfFlashed = true
		return w.startFlash(write.Target, write.Update.ImageURI[len(imageBase):])
	case driver.EraseDrive:
		return w.startErase(write.Drive[0] - '0')
	case driver.RestartBMC:
		w.restartBMC(write.Target)
	}
	return ""
}

// startErase reports success for a drive that offers no erase, too, and leaves its data.
func (w *world) startErase(drive byte) (task string) {
	kind := plainTask
	if w.taskKind == scheduledTask {
		kind = scheduledTask
	}
	task = w.startTask(spec.HostTarget, kind, func() {
		if drive == 0 || !w.drivesUnerasable {
			w.dataOn[drive], w.diskBoots = "", false
		}
	})
	w.tasks[spec.HostTarget].erase = true
	return task
}

func (w *world) switchTo(power driver.PowerState) {
	if w.power != power {
		w.switching = power
		w.plan(switchTime, func() { w.setPower(power) })
	}
}

func (w *world) restartBMC(target spec.Target) {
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
