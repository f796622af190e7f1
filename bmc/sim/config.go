package sim

import (
	"cmp"
	"net/http"
	"time"
)

// Defaults and limits of a [Config].
const (
	DefaultUsername = "admin"
	DefaultPassword = "simulated-password"
	// OtherPassword is that of a DPU's BMC under [DPUOtherPassword].
	OtherPassword = "another-simulated-password"
	MaxDPUs       = 8
)

// UpdateMethod is a way of giving firmware to a BMC.
type UpdateMethod string

// The update methods of Redfish.
const (
	SimpleUpdate  UpdateMethod = "simple"
	MultipartPush UpdateMethod = "multipart"
	HTTPPush      UpdateMethod = "push"
)

// Config describes a machine. The zero value is a BIOS machine that is off, has an empty disk and
// tries it before the network.
type Config struct {
	// Number, below 1<<24, makes the name, MACs, serial and UUID unique.
	Number int
	// EntryURL is the script that DHCP names. Without one, a network boot finds nothing.
	EntryURL string

	UEFI bool
	// ARM64 implies UEFI.
	ARM64        bool
	NetworkFirst bool
	// RetriesBoot has the firmware start again when nothing boots, instead of halting.
	RetriesBoot bool
	// On starts the machine running its OS, or halted if it has none.
	On bool
	// OS names what is on the disk at the start.
	OS     string
	Drives int // 2 unless set
	DPUs   int // at most MaxDPUs
	// DriveBytes are the sizes of the first drives. Any other has 960 GB.
	DriveBytes []int64

	MemoryGiB  int        // DefaultMemoryGiB unless set
	GPUs       int        // at most MaxGPUs
	GPUModel   string     // DefaultGPUModel unless set
	GPUListing GPUListing // GPUsAsProcessors unless set
	// Serial takes the place of the serial number that is made from Number.
	Serial string
	// IPMI has a [Network] offer the host's BMC in IPMI alone, and SOL in IPMI beside Redfish, for its serial port.
	IPMI, SOL bool
	// InstallerLines is how many lines of its own an installer prints on the serial port.
	InstallerLines int
	// Pool is for [Network.WriteInventory] alone.
	Pool string

	// Beside puts the machine in the chassis of another, as a further system behind that one's BMC.
	// The login, the request log and firmware updates are then the other's.
	Beside *Machine

	Username, Password string
	// OnlyUpdateMethod, if set, is the one method that the BMCs offer.
	OnlyUpdateMethod UpdateMethod
	// LogReads adds GET requests to each BMC's log.
	LogReads bool

	Timing Timing
	Faults []Fault
	// Screen is given each console line as it is printed. It must not call the machine.
	Screen func(line string)
	// Client makes the machine's own requests. The default dials nothing but loopback.
	Client *http.Client
}

// Timing says how long things take. A zero field has the default given beside it.
type Timing struct {
	PowerChange  time.Duration // 50ms: PoweringOn and PoweringOff
	POST         time.Duration // 100ms
	ScriptSecond time.Duration // 100ms: one second of an iPXE script, or between an OS's retries
	Install      time.Duration // 200ms: also an image's write, a wipe and an erase
	OSBoot       time.Duration // 100ms
	Shutdown     time.Duration // 100ms
	DPUBoot      time.Duration // 50ms: longer than POST leaves a cold boot without network
	Update       time.Duration // 300ms
	LongWrite    time.Duration // 3s: what a flash or erase takes on top, if it is scheduled, in a job or without a task
	Drain        time.Duration // 50ms: the time off that makes a power cycle cold
	Glitch       time.Duration // 500ms: how long a passing fault lasts, and the restart of a BMC
	LateWrite    time.Duration // 2s: the delay of the faults LateWrite and PasswordLate
	SlowReply    time.Duration // 11s: each reply under SlowReplies
	PowerLag     time.Duration // 1s: the delay of PowerLags, and the shortest of PowerPending
	SessionIdle  time.Duration // 20m
	Lockout      time.Duration // 5m

	IPMISessionIdle time.Duration // 1m
	BootFlags       time.Duration // 1m: how long an override set through IPMI waits for a power command
}

func (t Timing) withDefaults() Timing {
	const ms = time.Millisecond
	return Timing{
		PowerChange:  cmp.Or(t.PowerChange, 50*ms),
		POST:         cmp.Or(t.POST, 100*ms),
		ScriptSecond: cmp.Or(t.ScriptSecond, 100*ms),
		Install:      cmp.Or(t.Install, 200*ms),
		OSBoot:       cmp.Or(t.OSBoot, 100*ms),
		Shutdown:     cmp.Or(t.Shutdown, 100*ms),
		DPUBoot:      cmp.Or(t.DPUBoot, 50*ms),
		Update:       cmp.Or(t.Update, 300*ms),
		LongWrite:    cmp.Or(t.LongWrite, 3*time.Second),
		Drain:        cmp.Or(t.Drain, 50*ms),
		Glitch:       cmp.Or(t.Glitch, 500*ms),
		LateWrite:    cmp.Or(t.LateWrite, 2*time.Second),
		SlowReply:    cmp.Or(t.SlowReply, 11*time.Second),
		PowerLag:     cmp.Or(t.PowerLag, time.Second),
		SessionIdle:  cmp.Or(t.SessionIdle, 20*time.Minute),
		Lockout:      cmp.Or(t.Lockout, 5*time.Minute),

		IPMISessionIdle: cmp.Or(t.IPMISessionIdle, time.Minute),
		BootFlags:       cmp.Or(t.BootFlags, time.Minute),
	}
}

func (c Config) withDefaults() Config {
	c.Drives = cmp.Or(c.Drives, 2)
	c.UEFI = c.UEFI || c.ARM64
	c.DPUs = min(c.DPUs, MaxDPUs)
	c.MemoryGiB = cmp.Or(c.MemoryGiB, DefaultMemoryGiB)
	c.GPUs = min(c.GPUs, MaxGPUs)
	c.GPUModel = cmp.Or(c.GPUModel, DefaultGPUModel)
	c.GPUListing = cmp.Or(c.GPUListing, GPUsAsProcessors)
	c.Username = cmp.Or(c.Username, DefaultUsername)
	c.Password = cmp.Or(c.Password, DefaultPassword)
	c.Timing = c.Timing.withDefaults()
	c.Client = cmp.Or(c.Client, loopbackClient)
	return c
}
