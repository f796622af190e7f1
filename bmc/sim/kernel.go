package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// signalTries is how often a call named on the kernel's command line is tried.
const signalTries = 600

// commandLine is all that a simulated kernel knows.
type commandLine struct {
	mode                        Mode
	os                          *installation
	installed, failed, progress string
	agentURL, bootInterface     string
	rebootsOnPanic              bool
}

// parseCommandLine also takes the spellings of other installers, such as inst.phone_home=URL.
func parseCommandLine(text string) commandLine {
	line := commandLine{os: &installation{name: "linux"}}
	for word := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(word, "=")
		switch key {
		case "reeve.url":
			line.agentURL = value
		case "panic":
			line.rebootsOnPanic = value != "0"
		case "BOOTIF":
			line.bootInterface = value
		}
		key = strings.ReplaceAll(key[strings.LastIndexByte(key, '.')+1:], "_", "-")
		switch strings.TrimSuffix(key, "-url") {
		case "mode":
			line.mode = Mode(value)
		case "os":
			line.os.name = cmp.Or(value, line.os.name)
		case "installed":
			line.installed = value
		case "failed":
			line.failed = value
		case "progress":
			line.progress = value
		case "phone-home":
			line.os.phoneHome = value
		case "ds":
			_, line.os.seedURL, _ = strings.Cut(value, ";s=")
		}
	}
	return line
}

func (m *Machine) runKernel(ctx context.Context, line commandLine) {
	switch {
	case line.mode == Panic || m.strikes(ctx, KernelPanics):
		m.panicKernel(ctx, line.rebootsOnPanic)
	case m.strikes(ctx, KernelPanicsAndReboots):
		m.panicKernel(ctx, true)
	case line.agentURL != "":
		m.runAgent(ctx, line)
	case line.mode == Live:
		m.runOS(ctx, line.os)
	case line.mode == Wipe:
		m.wipe(ctx, line)
	default:
		m.install(ctx, line)
	}
}

func (m *Machine) install(ctx context.Context, line commandLine) {
	m.enter(ctx, StageInstalling, "installing "+line.os.name)
	// The old system is gone as soon as the installer has partitioned the disk.
	m.do(ctx, func() { m.disk.takeOver(line.os.name, nil) })
	m.reportProgress(ctx, line, "partitioning", 10)
	if m.strikes(ctx, InstallerHangs) || !m.unpack(ctx) {
		return
	}
	m.reportProgress(ctx, line, "configuring", 90)
	if m.strikes(ctx, InstallerCrashes) {
		m.do(ctx, func() {
			m.disk.takeOver(line.os.name, &installation{halfWritten: true})
			m.show("installer: kernel panic")
			m.emitPanic(crashLine)
			m.restart()
		})
		return
	}
	if m.strikes(ctx, InstallerFails) {
		m.fail(ctx, line, "installer: cannot unpack the root file system")
		return
	}
	m.do(ctx, func() {
		line.os.broken = m.bmc.faults.strikes(DiskDoesNotBoot)
		m.disk.takeOver(line.os.name, line.os)
		m.disk.installs++
		m.print("installed " + line.os.name)
	})
	m.call(ctx, line.installed, "", signalTries)
	m.do(ctx, func() {
		if m.bmc.faults.strikes(PowersOffAfterInstall) {
			m.powerOff(CauseOS)
		} else {
			m.restart()
		}
	})
}

func (m *Machine) wipe(ctx context.Context, line commandLine) {
	m.enter(ctx, StageInstalling, "wiping every drive")
	if m.strikes(ctx, InstallerHangs) || !sleep(ctx, m.config.Timing.Install) {
		return
	}
	if m.strikes(ctx, EraseFails) {
		m.fail(ctx, line, "wiper: input/output error")
		return
	}
	m.do(ctx, func() {
		for _, drive := range m.present(DrivePart) {
			m.disk.erase(drive)
		}
	})
	m.runOS(ctx, line.os)
}

// fail posts the end of the log and reboots.
func (m *Machine) fail(ctx context.Context, line commandLine, log string) {
	m.enter(ctx, StageInstalling, log)
	m.call(ctx, line.failed, log, signalTries)
	m.do(ctx, m.restart)
}

// runOS starts an OS. Like cloud-init, it calls home on its first boot only.
func (m *Machine) runOS(ctx context.Context, os *installation) {
	m.enter(ctx, StageBooting, "booting "+os.name)
	sleep(ctx, m.config.Timing.OSBoot)
	var first bool
	m.do(ctx, func() {
		m.status.Stage, m.status.Running = StageRunning, os.name
		first = !os.booted
	})
	var homes []phoneHome
	values := url.Values{"hostname": {m.Name()}}
	switch {
	case !first:
	case os.phoneHome != "":
		homes = []phoneHome{{url: os.phoneHome, tries: signalTries, post: []string{"instance_id", "hostname"}}}
	case os.seed != nil || os.seedURL != "":
		homes, values = m.runCloudInit(ctx, os)
	}
	if len(homes) > 0 && m.strikes(ctx, NeverPhonesHome) {
		homes = nil
	}
	for _, home := range homes {
		if m.call(ctx, home.url, home.form(values), home.tries) {
			// Counted even if the power has gone since: the call was made.
			m.do(m.alive, func() {
				m.status.PhoneHomes++
				m.print("phoned home")
			})
		}
	}
	m.do(ctx, func() { os.booted = true })
}

// reportProgress tries once, since an installer does not wait for it.
func (m *Machine) reportProgress(ctx context.Context, line commandLine, phase string, percent int) {
	if line.progress != "" {
		m.call(ctx, fmt.Sprintf("%s?phase=%s&percent=%d", line.progress, phase, percent), "", 1)
	}
}

func (m *Machine) call(ctx context.Context, address, form string, tries int) bool {
	if address == "" {
		return false
	}
	_, err := m.requestWithRetries(ctx, http.MethodPost, address, form, tries)
	return err == nil
}

// requestWithRetries repeats a request, three script seconds apart, until it is accepted or refused for good.
func (m *Machine) requestWithRetries(ctx context.Context, method, address, form string, tries int) ([]byte, error) {
	for try := 1; ; try++ {
		body, err := m.request(ctx, method, address, form)
		status, answered := errors.AsType[statusError](err)
		if err == nil || answered && status.refuses() || try >= tries || !sleep(ctx, 3*m.config.Timing.ScriptSecond) {
			return body, err
		}
	}
}
