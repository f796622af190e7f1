package protocol

import "fmt"

// Phase is how far a job has come.
type Phase string

// The phases. An image goes through Preparing, Downloading if it must be held in memory, Writing, Finishing and
// Installed. An erase goes through Preparing, Erasing and Erased, and an inspection through Preparing, Inspecting and
// Inspected. Each may end in Failed.
const (
	Preparing   Phase = "preparing"
	Downloading Phase = "downloading"
	// Writing and Erasing must be answered without Hold before the first byte of a disk changes.
	Writing Phase = "writing"
	Erasing Phase = "erasing"
	// Finishing must be answered without Hold before the disk is made bootable.
	Finishing Phase = "finishing"
	// Installed must be answered without Hold before the machine restarts.
	Installed Phase = "installed"
	// Erased is the end of an erase, also when a disk has failed. The agent then waits to be switched off.
	Erased Phase = "erased"
	// Inspecting must be answered without Hold before Inspected is reported.
	Inspecting Phase = "inspecting"
	// Inspected is the end of an inspection. The agent then waits to be switched off.
	Inspected Phase = "inspected"
	// Failed must be answered without Hold before the machine restarts, which it does if a retry may help.
	Failed Phase = "failed"
)

// Report says where the agent is.
type Report struct {
	Version int    `json:"version"`
	Run     string `json:"run"`
	Phase   Phase  `json:"phase"`
	// Percent is of the phase.
	Percent int `json:"percent"`

	// Disks is every disk that the agent sees. It comes with Writing, Erasing, Erased and Inspected.
	Disks []Disk `json:"disks,omitzero"`
	// RootDisk comes with Writing, Finishing and Installed.
	RootDisk *Disk `json:"rootDisk,omitzero"`
	// ImageBytes comes with Finishing. It is the unpacked size of the image that has been written.
	ImageBytes int64 `json:"imageBytes,omitzero"`
	// BIOSDrive comes with Installed. It is the root disk's number under a BIOS, from 0x80; zero if that is not known.
	BIOSDrive int `json:"biosDrive,omitzero"`
	// Warnings come with Installed, and say in sentences what may keep the new OS from coming up.
	Warnings []string `json:"warnings,omitzero"`
	// Erasures comes with Erased, and has an entry for each of Disks.
	Erasures []Erasure `json:"erasures,omitzero"`
	// Facts comes with Inspected. It comes with Installed and Erased if it is at hand, and within the limits.
	Facts *Facts `json:"facts,omitzero"`
	// Failure and the end of the agent's Log come with Failed.
	Failure *Failure `json:"failure,omitzero"`
	Log     string   `json:"log,omitzero"`
}

// Verdict is the answer to a report of a job that is still valid.
type Verdict struct {
	// Hold has the agent repeat the report, and not yet take the step that it announces. A step that it has
	// begun goes on.
	Hold bool `json:"hold,omitzero"`
}

// Erasure is what became of one disk.
type Erasure struct {
	Disk   Disk        `json:"disk"`
	Method EraseMethod `json:"method,omitzero"`
	// Marks is how many were written before the erase, and found gone after it. It is zero if Error is set.
	Marks int    `json:"marks,omitzero"`
	Error string `json:"error,omitzero"`
	// Note says why a better method was not used.
	Note string `json:"note,omitzero"`
}

// EraseMethod is how a disk was erased.
type EraseMethod string

// The methods, best first.
const (
	NVMeSanitize   EraseMethod = "nvme-sanitize"
	NVMeFormat     EraseMethod = "nvme-format"
	ATASecureErase EraseMethod = "ata-secure-erase"
	Overwrite      EraseMethod = "overwrite"
)

// Failure is why a job has failed, in words that are fit for the tenant.
type Failure struct {
	Cause   Cause  `json:"cause"`
	Message string `json:"message"`
	// Retryable says that another boot may succeed.
	Retryable bool `json:"retryable,omitzero"`
}

func (f *Failure) Error() string { return f.Message }

// Fail gives a failure that no retry mends.
func Fail(cause Cause, format string, args ...any) *Failure {
	return &Failure{Cause: cause, Message: fmt.Sprintf(format, args...)}
}

// FailRetryable gives a failure that another boot may mend.
func FailRetryable(cause Cause, format string, args ...any) *Failure {
	return &Failure{Cause: cause, Message: fmt.Sprintf(format, args...), Retryable: true}
}

// Cause is the kind of a failure. It becomes the reason of the instance's or the release's failure.
type Cause string

// The causes.
const (
	WrongMachine Cause = "wrong-machine"

	ImageNotFound    Cause = "image-not-found"
	ImageUnreachable Cause = "image-unreachable"
	DownloadCut      Cause = "download-cut"
	WrongDigest      Cause = "wrong-digest"

	// CorruptImage does not unpack, and NotADiskImage is something else altogether, such as a web page or a tar file.
	CorruptImage    Cause = "corrupt-image"
	NotADiskImage   Cause = "not-a-disk-image"
	ISOImage        Cause = "iso-image"
	PartitionImage  Cause = "partition-image"
	BackingFile     Cause = "backing-file"
	ImageOverMemory Cause = "image-exceeds-memory"
	ImageOverDisk   Cause = "image-exceeds-disk"
	WrongArch       Cause = "wrong-architecture"
	WrongBootMode   Cause = "wrong-boot-mode"
	WrongSectorSize Cause = "wrong-sector-size"
	NoRoomForSeed   Cause = "no-room-for-seed"

	NoMatchingDisk Cause = "no-matching-disk"
	DiskTooSmall   Cause = "disk-too-small"
	DiskError      Cause = "disk-error"

	// AgentError is any other.
	AgentError Cause = "agent-error"
)
