package sim

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
)

// signalTries is how often a call named on the kernel's command line is tried.
const signalTries = 600

// commandLine is all that a simulated kernel knows.
type commandLine struct {
	mode              Mode
	os                installation
	installed, failed string
}

// parseCommandLine also takes the spellings of other installers, such as inst.phone_home=URL.
func parseCommandLine(text string) commandLine {
	line := commandLine{os: installation{name: "linux"}}
	for word := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(word, "=")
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
		case "phone-home":
			line.os.phoneHome = value
		case "ds":
			_, line.os.seed, _ = strings.Cut(value, ";s=")
		}
	}
	return line
}

func (m *Machine) runKernel(ctx context.Context, line commandLine) {
	switch line.mode {
	case Live:
		m.runOS(ctx, line.os)
	case Wipe:
		m.wipe(ctx, line)
	default:
		m.install(ctx, line)
	}
}

func (m *Machine) install(ctx context.Context, line commandLine) {
	m.enter(ctx, StageInstalling, "installing "+line.os.name)
	// The old system is gone as soon as the installer has partitioned the disk.
	m.do(ctx, func() { m.disk.write(installation{}) })
	if m.strikes(ctx, InstallerHangs) || !sleep(ctx, m.config.Timing.Install) {
		return
	}
	if m.strikes(ctx, InstallerCrashes) {
		m.do(ctx, func() {
			m.disk.write(installation{halfWritten: true})
			m.print("installer: kernel panic")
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
		m.disk.write(line.os)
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
		for drive := range m.disk.written {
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

// runOS reports whether the OS got to the end of its start-up.
func (m *Machine) runOS(ctx context.Context, os installation) bool {
	m.enter(ctx, StageBooting, "booting "+os.name)
	sleep(ctx, m.config.Timing.OSBoot)
	m.do(ctx, func() { m.status.Stage, m.status.Running = StageRunning, os.name })
	var homes []phoneHome
	switch {
	case os.phoneHome != "":
		homes = []phoneHome{{url: os.phoneHome, tries: signalTries}}
	case os.seed != "":
		homes = m.readSeed(ctx, os.seed)
	}
	if len(homes) > 0 && m.strikes(ctx, NeverPhonesHome) {
		homes = nil
	}
	for _, home := range homes {
		form := url.Values{"hostname": {m.Name()}, "instance_id": {cmp.Or(home.instanceID, "N/A")}}
		if m.call(ctx, home.url, form.Encode(), home.tries) {
			// Counted even if the power has gone since: the call was made.
			m.do(m.alive, func() {
				m.status.PhoneHomes++
				m.print("phoned home")
			})
		}
	}
	return ctx.Err() == nil
}

func (m *Machine) call(ctx context.Context, address, form string, tries int) bool {
	if address == "" {
		return false
	}
	_, err := m.persist(ctx, http.MethodPost, address, form, tries)
	return err == nil
}

// persist repeats a request, three script seconds apart, until it is accepted or refused for good.
func (m *Machine) persist(ctx context.Context, method, address, form string, tries int) ([]byte, error) {
	for try := 1; ; try++ {
		body, err := m.request(ctx, method, address, form)
		status, answered := errors.AsType[statusError](err)
		refused := answered && status < http.StatusInternalServerError && status != http.StatusTooManyRequests
		if err == nil || refused || try >= tries || !sleep(ctx, 3*m.config.Timing.ScriptSecond) {
			return body, err
		}
	}
}
