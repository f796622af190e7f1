package wire

import "time"

// Hardware is what a host holds. What is not known is null, or an empty text; it is never zero.
type Hardware struct {
	CPUs      *int   `json:"cpus" doc:"The sockets that hold a processor." example:"2"`
	Cores     *int   `json:"cores" doc:"The physical cores of all processors." example:"96"`
	CPUModel  string `json:"cpuModel" example:"Intel(R) Xeon(R) Platinum 8468"`
	Arch      string `json:"arch" example:"amd64"`
	MemoryGiB *int   `json:"memoryGiB" doc:"Installed system memory, without that of GPUs." example:"2048"`
	GPUs      *int   `json:"gpus" example:"8"`
	GPUModel  string `json:"gpuModel" doc:"The model of most of the GPUs." example:"H100 80GB HBM3"`
	DiskGiB   *int   `json:"diskGiB" doc:"The size of all disks together." example:"7153"`
	Health    string `json:"health" doc:"The BMC's last word: OK, Warning or Critical." example:"OK"`

	GPUDevices []GPU       `json:"gpuDevices"`
	Disks      []Disk      `json:"disks"`
	NICs       []NIC       `json:"nics"`
	Firmware   []Component `json:"firmware"`

	Sources map[string]FactSource `json:"sources" doc:"Where each known part came from, by its field's name."`
	Unread  []string              `json:"unread" nullable:"false" doc:"Why the last readings lack parts."`
	Reading bool                  `json:"reading" doc:"The BMC is being asked, so these may be about to change."`
}

// FactSource is where a part of a host's facts came from, and when.
type FactSource struct {
	Source string    `json:"source" enum:"bmc,agent"`
	At     time.Time `json:"at"`
}

// GPU is one GPU or other accelerator.
type GPU struct {
	ID        string `json:"id" doc:"The BMC's name for it, or its PCI address." example:"GPU_SXM_1"`
	Vendor    string `json:"vendor,omitempty" example:"NVIDIA"`
	Model     string `json:"model,omitempty" example:"H100 80GB HBM3"`
	Serial    string `json:"serial,omitempty"`
	MemoryMiB int64  `json:"memoryMiB,omitempty" example:"81920"`
}

// Disk is one fixed disk.
type Disk struct {
	Name   string `json:"name" doc:"The BMC's name for the drive, or the kernel's for the disk." example:"nvme0n1"`
	Model  string `json:"model,omitempty"`
	Serial string `json:"serial,omitempty"`
	WWN    string `json:"wwn,omitempty"`
	Bytes  int64  `json:"bytes,omitempty" example:"3840755982336"`
	Media  string `json:"media,omitempty" enum:"hdd,ssd"`
}

// NIC is one network port.
type NIC struct {
	Name      string      `json:"name" example:"eth0"`
	MAC       string      `json:"mac,omitempty" example:"02:00:00:00:00:01"`
	Model     string      `json:"model,omitempty"`
	SpeedMbps int         `json:"speedMbps,omitempty" example:"25000"`
	Switch    *SwitchPort `json:"switch,omitempty" doc:"What the agent has heard by LLDP."`
}

// SwitchPort is the other end of a NIC's cable.
type SwitchPort struct {
	Name            string `json:"name,omitempty" example:"leaf-1"`
	ChassisID       string `json:"chassisId,omitempty" example:"02:00:00:00:01:00"`
	Port            string `json:"port,omitempty" example:"Ethernet12"`
	PortDescription string `json:"portDescription,omitempty"`
	VLAN            int    `json:"vlan,omitempty" doc:"The port's untagged VLAN." example:"100"`
}

// Component is one piece of firmware.
type Component struct {
	ID      string `json:"id" example:"BIOS"`
	Name    string `json:"name,omitempty"`
	Version string `json:"version" example:"2.1"`
}
