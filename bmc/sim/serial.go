package sim

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// How much a serial port keeps, in bytes. Older ones are dropped.
const (
	maxUnread  = 1 << 20
	maxBacklog = 4 << 10
	maxTyped   = 64 << 10
	maxLine    = 4 << 10
)

// serialPort is a machine's first serial port, which its BMC offers as Serial over LAN.
type serialPort struct {
	reader *serialReader // nil unless SOL is active
	unread []byte
	typed  []byte
	line   []byte // typed since the last Enter
	// floodLines numbers the lines of [SerialFlood].
	floodLines  int
	kernelStart time.Time
}

// WriteSerial prints raw bytes on the serial port. As on a real one, they are lost unless SOL is active.
func (m *Machine) WriteSerial(output []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.emit(string(output))
}

// Typed gives the last 64 KiB that were typed into the serial port.
func (m *Machine) Typed() []byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.serial.typed)
}

// SOLActive reports whether a session is reading the serial port.
func (m *Machine) SOLActive() bool {
	m.bmc.sweepIPMI()
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.serial.heard()
}

func (p *serialPort) heard() bool { return p.reader != nil && !p.reader.ended }

func (m *Machine) emit(output string) {
	if !m.serial.heard() && !m.bmc.faults.has(SOLBacklog) {
		return
	}
	m.serial.unread = append(m.serial.unread, output...)
	m.trimSerial()
	m.wakeSOL()
}

func (m *Machine) emitLine(text string) { m.emit(text + "\r\n") }

func (m *Machine) wakeSOL() {
	if m.serial.heard() {
		m.serial.reader.l.ticker.wake()
	}
}

func (m *Machine) trimSerial() {
	switch {
	case m.serial.heard():
		m.serial.unread = lastBytes(m.serial.unread, maxUnread)
	case m.bmc.faults.has(SOLBacklog):
		m.serial.unread = lastBytes(m.serial.unread, maxBacklog)
	default:
		m.serial.unread = nil
	}
}

func lastBytes(data []byte, limit int) []byte { return data[max(0, len(data)-limit):] }

func (m *Machine) readSerial(buffer []byte) int {
	port := &m.serial
	for len(port.unread) < len(buffer) && m.status.Power == On && m.bmc.faults.strikes(SerialFlood) {
		port.floodLines++
		port.unread = fmt.Appendf(port.unread,
			"pcieport 0000:00:03.0: AER: Corrected error received, number %d\r\n", port.floodLines)
	}
	n := copy(buffer, port.unread)
	if port.unread = port.unread[n:]; len(port.unread) == 0 {
		port.unread = nil
	}
	return n
}

// typeKeys has a shell behind the port while the machine is running or halted. At other times nothing listens.
func (m *Machine) typeKeys(keys []byte) {
	port := &m.serial
	port.typed = lastBytes(append(port.typed, keys...), maxTyped)
	if m.status.Stage != StageRunning && m.status.Stage != StageHalted {
		return
	}
	for _, key := range keys {
		switch {
		case key == '\r' || key == '\n':
			m.emit("\r\n" + m.answerLine(string(port.line)) + m.Name() + "# ")
			port.line = nil
		case key == '\b' || key == 0x7f:
			if len(port.line) > 0 {
				port.line = port.line[:len(port.line)-1]
				m.emit("\b \b")
			}
		case key >= ' ' && len(port.line) < maxLine:
			port.line = append(port.line, key)
			m.emit(string([]byte{key}))
		}
	}
}

func (m *Machine) answerLine(line string) string {
	switch command, arguments, _ := strings.Cut(strings.TrimSpace(line), " "); command {
	case "":
		return ""
	case "echo":
		return arguments + "\r\n"
	case "hostname":
		return m.Name() + "\r\n"
	default:
		return "sh: " + command + ": not found\r\n"
	}
}
