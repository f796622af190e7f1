package protocol

// Facts is what the machine holds.
//
// A part that cannot be read whole is unknown, never zero or short: a number is then 0, a text empty and a list nil.
// A list that is empty and not nil says that the machine has none.
type Facts struct {
	// CPUs counts the sockets that hold a processor, and Cores their physical cores.
	CPUs     int    `json:"cpus,omitzero"`
	Cores    int    `json:"cores,omitzero"`
	CPUModel string `json:"cpuModel,omitzero"`
	Arch     Arch   `json:"arch,omitzero"`
	// MemoryMiB is the installed system memory, without that of GPUs.
	MemoryMiB int64       `json:"memoryMiB,omitzero"`
	GPUs      []GPU       `json:"gpus,omitzero"`
	Disks     []DiskFacts `json:"disks,omitzero"`
	NICs      []NIC       `json:"nics,omitzero"`
	Firmware  []Component `json:"firmware,omitzero"`
	// Unread says in a sentence each why parts are unknown.
	Unread []string `json:"unread,omitzero"`
}

// MaxParts bounds each list of [Facts]. A longer one is unknown.
const MaxParts = 512

// GPU is one GPU or other accelerator.
type GPU struct {
	// ID is its PCI address.
	ID     string `json:"id"`
	Vendor string `json:"vendor,omitzero"`
	Model  string `json:"model,omitzero"`
}

// DiskFacts is one fixed drive, however many disks it shows.
type DiskFacts struct {
	// Name is the kernel's.
	Name   string `json:"name"`
	Model  string `json:"model,omitzero"`
	Serial string `json:"serial,omitzero"`
	WWN    string `json:"wwn,omitzero"`
	Bytes  int64  `json:"bytes,omitzero"`
	Media  Media  `json:"media,omitzero"`
}

// Media is what a disk stores on; empty if that is not known.
type Media string

// The media.
const (
	HDD Media = "hdd"
	SSD Media = "ssd"
)

// NIC is one physical network port.
type NIC struct {
	Name string `json:"name"`
	// MAC is empty for a port that shows no Ethernet address.
	MAC       string     `json:"mac,omitzero"`
	Model     string     `json:"model,omitzero"`
	SpeedMbps int        `json:"speedMbps,omitzero"`
	Switch    SwitchPort `json:"switch,omitzero"`
}

// SwitchPort is the other end of a NIC's cable, as the switch has announced it by LLDP.
type SwitchPort struct {
	Name            string `json:"name,omitzero"`
	ChassisID       string `json:"chassisId,omitzero"`
	Port            string `json:"port,omitzero"`
	PortDescription string `json:"portDescription,omitzero"`
	VLAN            int    `json:"vlan,omitzero"`
}

// Component is one piece of firmware.
type Component struct {
	// ID is such as BIOS, or the kernel's name for a disk or a NIC.
	ID      string `json:"id"`
	Name    string `json:"name,omitzero"`
	Version string `json:"version"`
}
