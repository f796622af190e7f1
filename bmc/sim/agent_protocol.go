package sim

import "fmt"

// These are the simulator's own reading of the agent's protocol, so that a change on Reeve's side alone fails a test.

const agentVersion = 1

type agentHello struct {
	Version  int         `json:"version"`
	Run      string      `json:"run"`
	Arch     string      `json:"arch"`
	Firmware string      `json:"firmware"`
	MACs     []string    `json:"macs"`
	Disks    []agentDisk `json:"disks"`
	Facts    *agentFacts `json:"facts"`
}

type agentJob struct {
	Version         int         `json:"version"`
	MACs            []string    `json:"macs"`
	HeartbeatMillis int         `json:"heartbeatMillis"`
	Image           *imageJob   `json:"image"`
	Erase           *eraseJob   `json:"erase"`
	Inspect         *inspectJob `json:"inspect"`
}

type imageJob struct {
	URL             string     `json:"url"`
	Checksum        string     `json:"checksum"`
	Arch            string     `json:"arch"`
	RootDisk        diskHints  `json:"rootDisk"`
	LastDisk        *agentDisk `json:"lastDisk"`
	LastImageErased bool       `json:"lastImageErased"`
	SeedURL         string     `json:"seedUrl"`
}

type diskHints struct {
	Serial     string `json:"serial"`
	WWN        string `json:"wwn"`
	Model      string `json:"model"`
	MinGiB     int64  `json:"minGiB"`
	Rotational *bool  `json:"rotational"`
}

type eraseJob struct {
	Expected []agentDisk `json:"expected"`
}

type inspectJob struct {
	ListenMillis int `json:"listenMillis"`
}

type agentDisk struct {
	Name       string `json:"name"`
	Path       string `json:"path"`
	Serial     string `json:"serial,omitzero"`
	WWN        string `json:"wwn,omitzero"`
	Model      string `json:"model"`
	Bytes      int64  `json:"bytes"`
	SectorSize int    `json:"sectorSize"`
	// drive is its place in the machine.
	drive int
}

type agentPhase string

const (
	phasePreparing   agentPhase = "preparing"
	phaseDownloading agentPhase = "downloading"
	phaseWriting     agentPhase = "writing"
	phaseFinishing   agentPhase = "finishing"
	phaseInstalled   agentPhase = "installed"
	phaseErasing     agentPhase = "erasing"
	phaseErased      agentPhase = "erased"
	phaseInspecting  agentPhase = "inspecting"
	phaseInspected   agentPhase = "inspected"
	phaseFailed      agentPhase = "failed"
)

type agentReport struct {
	Version    int           `json:"version"`
	Run        string        `json:"run"`
	Phase      agentPhase    `json:"phase"`
	Percent    int           `json:"percent"`
	Disks      []agentDisk   `json:"disks,omitzero"`
	RootDisk   *agentDisk    `json:"rootDisk,omitzero"`
	ImageBytes int64         `json:"imageBytes,omitzero"`
	BIOSDrive  int           `json:"biosDrive,omitzero"`
	Warnings   []string      `json:"warnings,omitzero"`
	Erasures   []erasure     `json:"erasures,omitzero"`
	Facts      *agentFacts   `json:"facts,omitzero"`
	Failure    *agentFailure `json:"failure,omitzero"`
	Log        string        `json:"log,omitzero"`
}

type agentVerdict struct {
	Hold bool `json:"hold"`
}

type erasure struct {
	Disk   agentDisk `json:"disk"`
	Method string    `json:"method"`
	Marks  int       `json:"marks,omitzero"`
	Error  string    `json:"error,omitzero"`
}

type agentFailure struct {
	Cause     string `json:"cause"`
	Message   string `json:"message"`
	Retryable bool   `json:"retryable,omitzero"`
}

func (f *agentFailure) Error() string { return f.Message }

func failForGood(cause, format string, args ...any) error {
	return &agentFailure{Cause: cause, Message: fmt.Sprintf(format, args...)}
}

func failForNow(cause, format string, args ...any) error {
	return &agentFailure{Cause: cause, Message: fmt.Sprintf(format, args...), Retryable: true}
}
