package lifecycle_test

import (
	"strconv"
	"time"

	. "example.com/reeve/actors/lifecycle"
)

const (
	bmcLatency = 100 * time.Millisecond
	switchTime = 3 * time.Second
	component  = "NIC"
)

var (
	busy        = &Fault{Kind: Temporary, Message: "the BMC is busy"}
	silence     = &Fault{Kind: Temporary, Unanswered: true, Message: "the BMC did not answer"}
	badPassword = &Fault{Kind: Credentials, Message: "the BMC refuses the password"}
	refusal     = &Fault{Kind: Refused, Message: "the BMC refuses the command"}
	unsupported = &Fault{Kind: Unsupported, Message: "the BMC does not offer that"}
)

// writeFate is what becomes of one write.
type writeFate struct {
	fault *Fault
	// ignored writes are never carried out, whatever the reply says.
	ignored bool
	// Delays beside the BMC's latency.
	lands, replies time.Duration
}

// command is a line of the BMCs' own log.
type command struct {
	at     time.Duration
	holder Holder
	action Action
	target Target
}

type task struct {
	uri   string
	state TaskState
}

// bmc is the machine's BMCs, and the ways in which they misbehave.
type bmc struct {
	// readFault fails every read; nextRead and nextWrite decide one call at a time.
	readFault *Fault
	nextRead  func() (*Fault, time.Duration)
	nextWrite func(*Write) writeFate

	serial                         string
	noBootOverride, noPowerControl bool
	// showsSwitching reads as neither On nor Off while a power command takes effect.
	showsSwitching, readsUnknown bool
	drivesUnerasable, noDrives   bool

	taskTime time.Duration
	// taskEnd is what a finished task reads as; TaskDone unless it is set.
	taskEnd TaskState
	tasks   [1 + MaxDPUs]task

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
		observed.Sights[target] = Sight{Fault: fault}
		if fault == nil {
			observed.Sights[target] = w.sight(Target(target), read.Query)
		}
	}
	if fault != nil {
		return observed
	}
	for i, asked := range w.host.Tasks.List() {
		observed.Tasks[i].State = TaskMissing
		if known := w.tasks[asked.Target]; known.uri != "" && known.uri == asked.URI || asked.URI == "" && known.state == TaskRunning {
			observed.Tasks[i] = TaskReport{State: known.state, URI: known.uri, Message: "the task says so"}
		}
	}
	if read.Drives && !w.noDrives {
		observed.Drives = []Drive{{URI: "0", Name: "first", Erasable: true}, {URI: "1", Name: "second", Erasable: !w.drivesUnerasable}}
	}
	return observed
}

func (w *world) sight(target Target, query Query) Sight {
	sight := Sight{Reading: Reading{Power: w.power, Serial: "S" + w.serial}}
	switch {
	case target != HostTarget && w.dpusUp():
		sight.Reading = Reading{Power: On, Progress: ProgressRunning}
	case target != HostTarget:
		sight.Reading = Reading{Power: w.power, Progress: ProgressBooting}
	case w.readsUnknown, w.showsSwitching && w.switching != "":
		sight.Power = PowerUnknown
	case w.inSetup:
		sight.Progress = ProgressSetup
	}
	if w.host.Hardware.Of(target).URI == "" {
		sight.System = &System{ID: "1", URI: "/redfish/v1/Systems/1", Serial: sight.Serial,
			NoBootOverride: w.noBootOverride, NoPowerControl: w.noPowerControl}
	}
	if query.Firmware {
		sight.Inventory = Inventory{Versions: map[string]string{component: w.running[target]}, Known: []string{component}}
	}
	return sight
}

func (w *world) startWrite(write *Write) {
	var fate writeFate
	if w.nextWrite != nil {
		fate = w.nextWrite(write)
	}
	result, process := Written{ID: write.ID, Fault: fate.fault}, w.process
	switch {
	case fate.ignored, fate.fault != nil && !fate.fault.Unanswered:
	case fate.fault == nil && fate.lands >= w.BMCTimeout:
		// Only an upload takes this long, and it ends with its process.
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
		return w.startTask(write.Target, func() { w.ready[write.Target] = write.Update.ImageURI[len(imageBase):] })
	case EraseDrive:
		return w.startTask(write.Target, func() { w.dataOn[write.Drive[0]-'0'], w.diskBoots = "", false })
	}
	return ""
}

func (w *world) switchTo(power PowerState) {
	if w.power != power {
		w.switching = power
		w.plan(switchTime, func() { w.setPower(power) })
	}
}

func (w *world) startTask(target Target, succeed func()) string {
	uri, end := strconv.Itoa(len(w.log)), w.taskEnd
	if end == "" {
		end = TaskDone
	}
	w.tasks[target] = task{uri, TaskRunning}
	w.after(max(w.taskTime, 15*time.Second), func() {
		if w.tasks[target].state = end; end != TaskFailed {
			succeed()
		}
	})
	return uri
}

func (w *world) taskRunning() bool {
	for _, task := range w.tasks[:1+w.dpus] {
		if task.state == TaskRunning {
			return true
		}
	}
	return false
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
