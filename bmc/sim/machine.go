package sim

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

// Stage is what a machine is doing.
type Stage string

// The stages of a machine.
const (
	StageOff        Stage = "off"
	StagePOST       Stage = "post"
	StageSetup      Stage = "setup"
	StageIPXE       Stage = "ipxe"
	StageInstalling Stage = "installing"
	StageBooting    Stage = "booting"
	StageRunning    Stage = "running"
	StageHalted     Stage = "halted"
	// StageScheduledWork is the firmware doing a flash or an erase that waited for this boot.
	StageScheduledWork Stage = "scheduled-work"
)

// Status is a machine as somebody standing beside it would find it, whatever its BMC claims.
type Status struct {
	Power PowerState
	Stage Stage
	// Running names the OS in StageRunning.
	Running string
	// Boots counts cold and warm starts, and PhoneHomes the calls that were accepted.
	Boots, PhoneHomes int
}

// ConsoleLine is a line on a machine's screen.
type ConsoleLine struct {
	At   time.Time
	Text string
}

// Machine is a simulated server. Its methods are safe for concurrent use.
type Machine struct {
	config Config
	bmc    *BMC
	dpus   []*BMC
	alive  context.Context
	close  context.CancelFunc

	mu          *sync.Mutex // shared by the machines of a chassis
	status      Status
	lastPower   PowerState // the settled state before the current one
	settledAt   time.Time
	interrupt   context.CancelFunc // ends the boot or power change that is under way
	dropPending context.CancelFunc // withdraws the command that waits under PowerPending
	disk        disk
	console     []ConsoleLine
	serial      serialPort

	parts        map[part]PartState // nil until a part is set
	nicsReplaced byte
}

// New makes a machine.
func New(config Config) *Machine {
	m := &Machine{config: config.withDefaults(), mu: new(sync.Mutex), status: Status{Power: Off, Stage: StageOff}}
	m.alive, m.close = context.WithCancel(context.Background())
	m.disk.drives = make([]drive, m.config.Drives)
	if config.OS != "" {
		m.disk.takeOver(config.OS, &installation{name: config.OS, booted: true})
	}
	if config.On {
		m.status = Status{Power: On, Stage: StageHalted}
		if config.OS != "" {
			m.status.Stage, m.status.Running = StageRunning, config.OS
		}
	}
	m.bmc = newBMC(m, 0)
	for i := range m.config.DPUs {
		m.dpus = append(m.dpus, newBMC(m, i+1))
	}
	if config.Beside != nil {
		m.joinChassis(config.Beside.bmc.front())
	}
	m.Inject(config.Faults...)
	return m
}

// Close stops whatever the machine is doing, and frees the requests that hang in its BMCs.
func (m *Machine) Close() { m.close() }

// Name is a host name made from the machine's number.
func (m *Machine) Name() string { return fmt.Sprintf("sim-%d", m.config.Number) }

// BMC is the host's own BMC.
func (m *Machine) BMC() *BMC { return m.bmc }

// DPUs gives the BMC of each DPU.
func (m *Machine) DPUs() []*BMC { return slices.Clone(m.dpus) }

// Status tells what the machine is doing now.
func (m *Machine) Status() Status {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.status
}

// Console gives the last lines that the firmware, iPXE and the OS printed.
func (m *Machine) Console() []ConsoleLine {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.console)
}

const maxConsoleLines = 200

// print puts a line on the screen and on the serial port.
func (m *Machine) print(text string) {
	m.show(text)
	m.emitLine(text)
}

func (m *Machine) show(text string) {
	m.console = appendBounded(m.console, ConsoleLine{time.Now(), text}, maxConsoleLines)
	if m.config.Screen != nil {
		m.config.Screen(text)
	}
}

func appendBounded[T any](log []T, entry T, limit int) []T {
	if len(log) == limit {
		log = log[1:]
	}
	return append(log, entry)
}

// begin interrupts what the machine was doing, and runs activity without the lock.
func (m *Machine) begin(activity func(context.Context)) {
	if m.interrupt != nil {
		m.interrupt()
	}
	ctx, cancel := context.WithCancel(m.alive)
	m.interrupt = cancel
	go func() {
		defer cancel()
		activity(ctx)
	}()
}

// after takes the lock for step once wait has passed, whatever the machine is doing by then.
func (m *Machine) after(wait time.Duration, step func()) {
	go func() {
		sleep(m.alive, wait)
		m.do(m.alive, step)
	}()
}

// do takes the lock for one step of an activity, and reports false if that was interrupted.
func (m *Machine) do(ctx context.Context, step func()) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if ctx.Err() != nil {
		return false
	}
	step()
	return true
}

// enter moves an activity to its next stage.
func (m *Machine) enter(ctx context.Context, stage Stage, message string) bool {
	return m.do(ctx, func() {
		m.status.Stage = stage
		m.print(message)
	})
}

// has is [faultSet.has] for an activity.
func (m *Machine) has(fault Fault) bool { return m.bmc.Pending(fault) }

// strikes is [faultSet.strikes] for an activity.
func (m *Machine) strikes(ctx context.Context, fault Fault) (struck bool) {
	m.do(ctx, func() { struck = m.bmc.faults.strikes(fault) })
	return struck
}
