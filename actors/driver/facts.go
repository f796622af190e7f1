package driver

import (
	"encoding/json"

	"example.com/reeve/actors/spec"
)

// Facts is what a machine holds, as its BMC or the agent shows it. Its JSON form is a stored format.
// The agent sends a similar type of its own protocol, which has a version of its own, and package boot translates.
//
// A part that cannot be read whole is unknown, never zero or short: a number is then 0, a text empty and a list nil.
// A list that is empty and not nil says that the machine has none.
type Facts struct {
	// CPUs counts the sockets that hold a processor, and Cores their physical cores.
	CPUs     int    `json:"cpus,omitzero"`
	Cores    int    `json:"cores,omitzero"`
	CPUModel string `json:"cpuModel,omitzero"`
	// Arch is by Debian's name, such as amd64 or arm64.
	Arch string `json:"arch,omitzero"`
	// MemoryMiB is the installed system memory, without that of GPUs.
	MemoryMiB int64 `json:"memoryMiB,omitzero"`
	// MemoryFromSummary marks a BMC's own total, which may be rounded or in other units than the sum of the modules.
	MemoryFromSummary bool        `json:"memoryFromSummary,omitzero"`
	GPUs              []GPU       `json:"gpus,omitzero"`
	Disks             []DiskFacts `json:"disks,omitzero"`
	NICs              []NIC       `json:"nics,omitzero"`
	Firmware          []Component `json:"firmware,omitzero"`
	// Unread says in a sentence each why parts are unknown.
	Unread []string `json:"unread,omitzero"`

	// WorthRetrying says that a request has failed which may well succeed later.
	WorthRetrying bool `json:"-"`
	// NoDriveListed says that Disks is unknown only because a BMC that lists none may be unable to see them.
	NoDriveListed bool `json:"-"`
}

// MaxParts bounds each list of [Facts]. A longer one is unknown.
const MaxParts = 512

// GPU is one GPU or other accelerator. A BMC's own video controller is none.
type GPU struct {
	// ID is where it sits: the BMC's id of the resource, or a PCI address.
	ID        string `json:"id"`
	Vendor    string `json:"vendor,omitzero"`
	Model     string `json:"model,omitzero"`
	Serial    string `json:"serial,omitzero"`
	MemoryMiB int64  `json:"memoryMiB,omitzero"`
}

// DiskFacts is one fixed disk. USB sticks, memory cards and virtual media are none.
type DiskFacts struct {
	// Name is the BMC's name for the drive, or the kernel's for the disk.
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

// NIC is one network port of the machine. The link between a host and its BMC is none.
type NIC struct {
	Name string `json:"name"`
	// MAC is empty for a port that shows no Ethernet address.
	MAC       spec.MAC `json:"mac,omitzero"`
	Model     string   `json:"model,omitzero"`
	SpeedMbps int      `json:"speedMbps,omitzero"`
	// Switch is known only to the agent.
	Switch SwitchPort `json:"switch,omitzero"`
}

// SwitchPort is the other end of a NIC's cable, as the switch has announced it by LLDP.
type SwitchPort struct {
	Name            string `json:"name,omitzero"`
	ChassisID       string `json:"chassisId,omitzero"`
	Port            string `json:"port,omitzero"`
	PortDescription string `json:"portDescription,omitzero"`
	VLAN            int    `json:"vlan,omitzero"`
}

// Health is a BMC's word on a system and its parts; empty when it has none.
type Health string

// The words, best first.
const (
	HealthOK       Health = "OK"
	HealthWarning  Health = "Warning"
	HealthCritical Health = "Critical"
)

// GobEncode keeps empty lists apart from unknown ones between nodes, which gob's own form does not.
func (f Facts) GobEncode() ([]byte, error) { return json.Marshal(f) }

// GobDecode reads what GobEncode has written.
func (f *Facts) GobDecode(data []byte) error { return json.Unmarshal(data, f) }
