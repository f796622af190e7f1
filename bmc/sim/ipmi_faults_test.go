package sim

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"
)

// once has ipmitool give up after one unanswered datagram.
const once = "-R 1 -N 1 "

func TestIPMIRefusals(t *testing.T) {
	for _, tt := range []struct {
		fault          Fault
		refused, words string
		works          string
	}{
		{OnlySuite3, "-C 17 mc info", "invalid authentication algorithm", "-C 3 mc info"},
		{OnlySuite17, "-C 3 mc info", "invalid authentication algorithm", "-C 17 mc info"},
		{OnlySuite0, "-C 3 mc info", "invalid authentication algorithm", "-C 0 mc info"},
		{GoodLoginRefused, "mc info", "unauthorized name", "mc info"},
		{NoFRU, "raw 0x0a 0x10 0", "not found", "mc guid"},
		{NoResetAction, "power on", "Invalid command", "chassis bootdev pxe"},
		{NoBootOverride, "raw 0 9 5 0 0", "Invalid command", "power on"},
		{BootFlagsAlwaysExpire, "raw 0 8 3 8", "0x80", "raw 0 8 5 0x80 4 0 0 0"},
		{AlreadyInState, "power off", "present state", "power on"},
		{SOLDisabled, "sol activate", "SOL payload disabled", "sol set enabled true 1"},
		{SOLAlreadyActive, "sol activate", "already active", "sol deactivate"},
	} {
		t.Run(string(tt.fault), func(t *testing.T) {
			m := newTool(t, faulty(tt.fault))
			m.refused("-v "+tt.refused, tt.words)
			m.run(tt.works)
			if tt.refused == "sol activate" {
				m.attach()
			}
		})
	}
}

func TestIPMISharesTheAccount(t *testing.T) {
	m := newTool(t, faulty(Lockout))
	m.BMC().SetPassword(newPassword)
	m.run("-P " + newPassword + " mc info")
	for range lockoutThreshold {
		m.refused("mc info")
	}
	m.refused("-P " + newPassword + " mc info")
	if counts := m.BMC().Counts(); !m.BMC().Locked() || counts.Logins != 1 || counts.FailedLogins != 6 {
		t.Errorf("locked: %v, with %+v", m.BMC().Locked(), counts)
	}
}

func TestIPMIHasFewSessions(t *testing.T) {
	for fault, places := range map[Fault]int{SessionExhaustion: 1, FewSessions: fewSessions} {
		t.Run(string(fault), func(t *testing.T) {
			m := newTool(t, Config{Faults: []Fault{fault, SOLDropsSilently}})
			for range places {
				m.attach()
				m.PressPowerButton() // The session stays, and the next can have the port.
				m.await("SOL to end", func() bool { return !m.SOLActive() })
			}
			m.refused("-v mc info", "insufficient resources")
			m.BMC().EndSessions()
			m.run("mc info")
		})
	}
}

func (m *tool) awaitSessions(open int) {
	m.t.Helper()
	m.await(fmt.Sprint(open, " sessions"), func() bool { return m.BMC().Counts().OpenSessions == open })
}

func TestAnIdleSessionLosesTheSerialPort(t *testing.T) {
	m := newTool(t, Config{Timing: Timing{IPMISessionIdle: 4 * time.Second}})
	// ipmitool speaks only every 15 s.
	m.attach()
	m.awaitSessions(0)
	if m.SOLActive() {
		t.Error("SOL outlived its session")
	}
}

func TestALostIPMIReplyHidesAWriteThatLanded(t *testing.T) {
	m := newTool(t, faulty(LostReply))
	m.refused(once + "power on")
	m.awaitStage(StageHalted)
	m.Inject(Unreachable)
	m.refused(once + "power off")
	if writes := m.BMC().Writes(); len(writes) != 1 || writes[0].ResetType != resetOn {
		t.Errorf("the BMC got %+v", writes)
	}
}

func TestAResetOfTheBMCEndsSOL(t *testing.T) {
	m := newTool(t, Config{On: true, OS: "linux"})
	m.attach()
	m.run("mc reset cold")
	m.await("SOL to end", func() bool { return !m.SOLActive() })
	term := m.attach()
	m.WriteSerial([]byte("back"))
	term.await("back")
	if status := m.Status(); status.Stage != StageRunning || status.Boots != 0 {
		t.Errorf("the host was disturbed: %+v", status)
	}
}

func TestSOLDropsWithThePower(t *testing.T) {
	for fault, notices := range map[Fault]int64{SOLDrops: 1, SOLDropsSilently: 0} {
		t.Run(string(fault), func(t *testing.T) {
			m := newTool(t, faulty(fault))
			m.attach()
			m.PressPowerButton()
			m.awaitStage(StageHalted)
			// ipmitool ignores the notice. Nothing else was printed before the power came on.
			if active, sent := m.SOLActive(), m.socket.solSent.Load(); active || sent != notices {
				t.Errorf("active: %v, after %d SOL packets", active, sent)
			}
			m.awaitSessions(1)
			term := m.attach()
			m.WriteSerial([]byte("back"))
			term.await("back")
		})
	}
}

func TestSOLBacklogComesAtTheNextActivation(t *testing.T) {
	m := newTool(t, faulty(SOLBacklog))
	m.WriteSerial([]byte("too old" + strings.Repeat(".", maxBacklog) + "the last tenant's"))
	term := m.attach()
	if term.await("the last tenant's"); strings.Contains(term.text(), "too old") {
		t.Error("the backlog has no bound")
	}
}

func TestSerialFlood(t *testing.T) {
	m := newTool(t, Config{On: true})
	term := m.attach()
	m.Inject(SerialFlood)
	term.await("number 1000\r\n")
}

func TestSOLThroughLostDatagrams(t *testing.T) {
	m := newTool(t, Config{On: true})
	term := m.attach()
	m.InjectTimes(DatagramsLost, 3)
	for n := 0; m.BMC().Pending(DatagramsLost); n++ {
		line := fmt.Sprintf("line %d\r\n", n)
		m.WriteSerial([]byte(line))
		term.await(line)
	}
	_, _ = io.WriteString(term.keys, "echo still here\r")
	term.await("\r\nstill here\r\n")
}
