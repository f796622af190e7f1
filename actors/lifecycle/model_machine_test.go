package lifecycle_test

import (
	"errors"
	"net/netip"
	"slices"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

const (
	tenantScript   Script = "#!ipxe\nchain install\n"
	wipeScript     Script = "#!ipxe\nchain wipe\n"
	rescueScript   Script = "#!ipxe\nchain rescue\n"
	overrideScript        = "#!ipxe\nshell\n"

	postTime    = 12 * time.Second
	installTime = 25 * time.Second
	// askInterval is how often the entry script tries a Reeve that does not answer.
	askInterval = 10 * time.Second
	forbidden   = "0x410c613b"
	machineMAC  = "02:00:00:00:00:01"
	// badFirmware is a version with which the machine stops in its setup.
	badFirmware = "bad"
)

var (
	machineAddress  = netip.MustParseAddr("198.51.100.7")
	strangerAddress = netip.MustParseAddr("203.0.113.9")
)

// installer is what a served script does to the machine.
type installer int

const (
	installs installer = iota
	installsSilently
	installsAndPowersOff
	installsUnbootable
	runsLive
	hangs
	failsToDownload
	// failsLate reports a failure only after a quiet window. As a wipe, it then phones home all the same.
	failsLate
	installerKinds
)

// machine is a server as it really is. Reeve learns of it only through messages.
type machine struct {
	power driver.PowerState
	// switching is a power command that the BMC has taken and that has yet to show.
	switching driver.PowerState
	// life counts boots and power changes; whatever an earlier life had planned is dropped.
	life         int
	onAt, offAt  time.Duration
	nextBoot     driver.Command
	networkFirst bool
	osRunning    bool
	ignoresGrace bool
	// shutdownTime is how long the OS takes to stop.
	shutdownTime time.Duration
	inSetup      bool
	inPOST       bool
	// postDone says that the firmware has found all hardware, and stuck that it has then stopped in its setup.
	postDone, stuck bool
	// bootedAt is when the firmware last went on to a boot device, and osAt when the OS started.
	bootedAt, osAt time.Duration
	// bootRetries is how many more times the firmware starts again when nothing boots.
	bootRetries int
	// stagedForPOST is firmware that the next POST writes, with nothing to show for it.
	stagedForPOST string
	// hangsInShutdown reads PoweringOff until the power is cut.
	hangsInShutdown bool
	dpusPaused      bool
	dpus            int
	dpusKeepPower   bool
	dpuBootTime     time.Duration
	bootsByItself   bool
	nextAgent       func() agentFate
	nextInstaller   func() installer
	// hangsUp, when set, decides whether the machine gives up on a request while its serve is committed.
	hangsUp   func() bool
	diskBoots bool
	diskToken spec.Secret
	dataOn    [2]string
	// Firmware that is ready runs after a loss of power, and readyForBMC after a restart of its BMC.
	running, ready, readyForBMC [1 + spec.MaxDPUs]string
	// coldCyclesNeeded is how many more losses of power written firmware will sit out.
	coldCyclesNeeded int
}

func newMachine() machine {
	m := machine{
		power: driver.Off, shutdownTime: 2 * switchTime, dpuBootTime: 20 * time.Second,
		nextInstaller: func() installer { return installs },
		nextAgent:     func() agentFate { return agentWorks },
	}
	for i := range m.running {
		m.running[i] = "1"
	}
	return m
}

// plan is after, for something that a reset or a loss of power cuts short.
func (w *world) plan(delay time.Duration, do func()) {
	life := w.life
	w.after(delay, func() {
		if w.life == life {
			do()
		}
	})
}

func (w *world) setPower(power driver.PowerState) {
	w.switching = ""
	if power == w.power {
		return
	}
	w.power = power
	if power == driver.Off {
		w.life++
		w.offAt, w.osRunning, w.hangsInShutdown, w.postDone, w.stuck = w.clock, false, false, false, false
		w.referee.machineReset()
		return
	}
	w.onAt = w.clock
	if w.clock-w.offAt >= w.PowerDownWait {
		w.activateFirmware()
	}
	w.reset()
}

func (w *world) activateFirmware() {
	if w.coldCyclesNeeded > 0 {
		w.coldCyclesNeeded--
		return
	}
	for target, version := range w.ready {
		if version != "" {
			w.running[target], w.ready[target] = version, ""
		}
	}
}

func (w *world) pressButton() {
	w.note("power button")
	switch {
	case w.switching != "":
	case w.power == driver.On:
		w.setPower(driver.Off)
	default:
		w.restartUnseen = true
		w.resetWithoutBMC()
		w.setPower(driver.On)
	}
}

func (w *world) dpusUp() bool {
	return w.dpus == 0 || w.dpusKeepPower || w.power == driver.On && w.clock-w.onAt >= w.dpuBootTime
}

// reset starts a boot. A machine that does not boot by itself leaves its requests to the test.
func (w *world) reset() {
	w.life++
	w.osRunning, w.postDone, w.stuck = false, false, false
	w.referee.machineReset()
	device := w.nextBoot
	if !w.continuous {
		w.nextBoot = ""
	}
	w.bootScheduledTasks()
	w.plan(w.flashInPOST()+postTime, func() {
		if w.postDone, w.stuck = true, w.running[spec.HostTarget] == badFirmware; w.stuck {
			return
		}
		w.bootedAt = w.clock
		switch network := device == driver.BootNetwork || device == "" && w.networkFirst || !w.diskBoots; {
		case !w.bootsByItself:
		case network && w.dpusUp():
			w.runEntryScript(w.clock, false)
		default:
			w.bootDisk()
		}
	})
}

func (w *world) bootDisk() {
	if !w.diskBoots {
		if w.bootRetries > 0 {
			w.bootRetries--
			w.plan(time.Second, w.rebootItself)
		}
		return
	}
	w.osRunning, w.osAt = true, w.clock
	if token := w.diskToken; token != "" {
		w.diskToken = ""
		w.plan(time.Second, func() { w.insist(Signal{What: SignalPhoneHome, Token: token}, func() {}) })
	}
}

// ask is one boot request from the machine.
func (w *world) ask() (BootAnswer, error) {
	w.referee.machineAsked(w)
	if w.serves() && !slices.Contains(w.stored.Spec.MACs, machineMAC) {
		w.referee.machineTurnedAway()
		return AnswerUnknownMachine(machineMAC), nil
	}
	answer, err := w.deliver(BootRequest{Source: machineAddress})
	if answer.Kind != RunScript {
		return answer, err
	}
	if w.hangsUp != nil && w.hangsUp() {
		_, _ = w.deliver(Undelivered{})
		return BootAnswer{}, errUnavailable
	}
	w.referee.scriptArrived(w, answer)
	return answer, nil
}

func (w *world) runEntryScript(unansweredSince time.Duration, served bool) {
	answer, err := w.ask()
	switch {
	case err != nil && (served || w.clock-unansweredSince < EntryRetryTime):
		w.plan(askInterval, func() { w.runEntryScript(unansweredSince, served) })
	case err != nil, answer.Kind == GoToDisk:
		w.bootDisk()
	case answer.Kind == AskAgain:
		w.plan(answer.Delay, func() { w.runEntryScript(w.clock, served) })
	case answer.Agent:
		w.runAgent(answer.Token)
	case answer.Kind == RunScript:
		w.runScript(answer)
	}
}

func (w *world) runScript(answer BootAnswer) {
	signal := func(what SignalKind, then func()) { w.insist(Signal{What: what, Token: answer.Token}, then) }
	kind := w.nextInstaller()
	switch {
	case kind == hangs:
	case kind == failsToDownload:
		w.plan(time.Second, func() {
			w.insist(Signal{What: SignalFailed, Token: answer.Token, Errno: forbidden}, func() {
				w.plan(w.RetryDelay, func() { w.runEntryScript(w.clock, true) })
			})
		})
	case answer.Script == rescueScript:
		w.osRunning, w.osAt = true, w.clock
		w.plan(installTime, func() { signal(SignalInstalled, func() { signal(SignalPhoneHome, func() {}) }) })
	case kind == failsLate && answer.Script == wipeScript:
		w.plan(installTime, func() { signal(SignalFailed, func() { signal(SignalPhoneHome, func() {}) }) })
	case kind == failsLate:
		w.diskBoots = false
		w.plan(2*w.QuietWindow, func() { signal(SignalFailed, w.rebootItself) })
	case answer.Script == wipeScript:
		w.plan(installTime, func() {
			w.dataOn, w.diskBoots = [2]string{}, false
			signal(SignalPhoneHome, func() {})
		})
	case kind == runsLive:
		w.osRunning, w.osAt = true, w.clock
		w.plan(installTime, func() { signal(SignalPhoneHome, func() {}) })
	default:
		w.plan(installTime/2, func() { _, _ = w.deliver(ScriptProgress{Token: answer.Token, Phase: "copying", Percent: 50}) })
		w.plan(installTime, func() {
			w.diskBoots, w.diskToken = kind != installsUnbootable, answer.Token
			switch kind {
			case installsSilently:
				w.rebootItself()
			case installsAndPowersOff:
				signal(SignalInstalled, func() { w.plan(time.Second, func() { w.setPower(driver.Off) }) })
			default:
				signal(SignalInstalled, w.rebootItself)
			}
		})
	}
}

func (w *world) rebootItself() {
	if w.power == driver.On && w.switching == "" {
		w.restartUnseen = true
		w.resetWithoutBMC()
		w.reset()
	}
}

// insist repeats a signal until Reeve has stored or refused it.
func (w *world) insist(signal Signal, then func()) {
	signal.Source = machineAddress
	if _, err := w.deliver(signal); errors.Is(err, errUnavailable) {
		w.plan(askInterval, func() { w.insist(signal, then) })
		return
	}
	then()
}
