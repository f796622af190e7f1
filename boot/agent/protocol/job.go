package protocol

import (
	"bytes"
	"time"
)

// Version rises with every change that an agent or a server of the last version would misread.
const Version = 1

// The kernel parameters that the agent reads.
const (
	// URLParameter is the URL, ending in a slash, below which the agent finds JobPath and ReportPath.
	URLParameter = "reeve.url"
	// InterfaceParameter is the interface that booted, as PXELINUX writes it: 01-aa-bb-cc-dd-ee-ff.
	InterfaceParameter = "BOOTIF"
	// PortsParameter, with the value "boot", keeps the agent from switching on other ports to hear their switches.
	PortsParameter = "reeve.ports"
)

// The paths below the agent's URL.
const (
	JobPath    = "job"
	ReportPath = "report"
)

// Limits on what the agent sends.
const (
	MaxBodyBytes = 256 << 10
	// MaxBodyValues is counted in commas, and is above what the longest list of erasures has.
	MaxBodyValues = 32 * MaxDisks
	MaxDisks      = 256
	MaxLogBytes   = 16 << 10
)

// WithinLimits says whether the boot listener reads a body. Each value may take a few hundred bytes once it is read.
func WithinLimits(body []byte) bool {
	return len(body) <= MaxBodyBytes && bytes.Count(body, []byte(",")) <= MaxBodyValues
}

// Arch is a processor architecture, by Debian's and Go's name.
type Arch string

// The architectures that the agent runs on.
const (
	AMD64 Arch = "amd64"
	ARM64 Arch = "arm64"
)

// Firmware is how a machine has booted.
type Firmware string

// The boot modes.
const (
	BIOS Firmware = "bios"
	UEFI Firmware = "uefi"
)

// Hello asks for the job.
type Hello struct {
	Version int `json:"version"`
	// Run is random, and new at each boot. It is in every report, so that a late one from an earlier boot is known.
	Run      string   `json:"run"`
	Arch     Arch     `json:"arch"`
	Firmware Firmware `json:"firmware"`
	// MACs are those of all interfaces, as aa:bb:cc:dd:ee:ff.
	MACs  []string `json:"macs"`
	Disks []Disk   `json:"disks"`
	// Facts is left out if it is not at hand, or would take the request over a limit. Its disks are unknown, since
	// more may come.
	Facts *Facts `json:"facts,omitzero"`
}

// Job has one of Image, Erase and Inspect. An agent that knows none of what it has fails it, and touches no disk.
type Job struct {
	Version int `json:"version"`
	// Time is Reeve's. A machine's own clock may be too wrong to check a certificate by.
	Time time.Time `json:"time"`
	// MACs are the host's. A machine that has none of them touches no disk.
	MACs []string `json:"macs"`
	// HeartbeatMillis is the longest time between two reports.
	HeartbeatMillis int `json:"heartbeatMillis"`

	Image   *ImageJob   `json:"image,omitzero"`
	Erase   *EraseJob   `json:"erase,omitzero"`
	Inspect *InspectJob `json:"inspect,omitzero"`
}

// ImageJob is to write an image to one disk.
type ImageJob struct {
	// URL may hold a password or a signature, so neither its user nor its query is ever printed or reported.
	URL string `json:"url"`
	// Checksum is that of the file as it is served: "sha256:" or "sha512:", and lower-case hex.
	Checksum string `json:"checksum"`
	// Arch is empty if the image's owner has not said.
	Arch     Arch          `json:"arch,omitzero"`
	RootDisk RootDiskHints `json:"rootDisk,omitzero"`
	// LastDisk is where this host's last image went.
	LastDisk *Disk `json:"lastDisk,omitzero"`
	// LastImageErased lets another disk be chosen if LastDisk has gone or is too small. Otherwise that fails the job,
	// since the other disks may hold the data that a reinstall is meant to keep.
	LastImageErased bool `json:"lastImageErased,omitzero"`
	// Expected is the disks that an agent has shown before. While one may still come, the facts have no disks.
	Expected []Disk `json:"expected,omitzero"`
	// SeedURL ends in a slash. Below it are meta-data, user-data, vendor-data and network-config, of which the last
	// two may be empty.
	SeedURL string `json:"seedUrl"`
}

// RootDiskHints must all hold for the root disk. Texts are compared without regard to case or to space around them.
type RootDiskHints struct {
	Serial string `json:"serial,omitzero"`
	// WWN is compared without a prefix such as "0x", "naa." or "eui.".
	WWN string `json:"wwn,omitzero"`
	// Model is a part of the disk's model.
	Model      string `json:"model,omitzero"`
	MinGiB     int    `json:"minGiB,omitzero"`
	Rotational *bool  `json:"rotational,omitzero"`
}

// EraseJob is to erase every disk.
type EraseJob struct {
	// Expected is the disks that an agent has shown before. The agent waits a while for any that it does not see yet.
	Expected []Disk `json:"expected"`
}

// InspectJob is to report the machine's facts. It writes to no disk, and needs none.
type InspectJob struct {
	// ListenMillis is the longest wait for the switches to announce themselves by LLDP.
	ListenMillis int `json:"listenMillis"`
	// Expected is as in an [EraseJob].
	Expected []Disk `json:"expected,omitzero"`
}

// Disk is a disk that a tenant could write to. One that has several paths is listed once.
type Disk struct {
	// Name is the kernel's, such as nvme0n1. It may change at each boot.
	Name string `json:"name"`
	// Path is where the disk is attached, without any number that changes between boots. It tells a disk that has
	// neither a serial nor a WWN.
	Path string `json:"path"`
	// Serial is shared by the namespaces of one NVMe drive, which differ in their WWN.
	Serial string `json:"serial,omitzero"`
	// WWN is lower-case hex, with no prefix.
	WWN        string `json:"wwn,omitzero"`
	Model      string `json:"model,omitzero"`
	Bytes      int64  `json:"bytes"`
	SectorSize int    `json:"sectorSize"`
	Rotational bool   `json:"rotational,omitzero"`
	// Removable is a USB stick or a memory card, which becomes the root disk only when its serial or WWN is the hint.
	Removable bool `json:"removable,omitzero"`
}
