package wire

import "time"

// Status is an instance's state in a tenant's terms.
type Status string

// The statuses. Only the last event of an instance has StatusEnded.
const (
	StatusProvisioning Status = "Provisioning"
	StatusReady        Status = "Ready"
	StatusRebooting    Status = "Rebooting"
	StatusRescue       Status = "Rescue"
	StatusUpdating     Status = "Updating"
	StatusTerminating  Status = "Terminating"
	StatusFailed       Status = "Failed"
	StatusEnded        Status = "Ended"
)

// Settled says whether the status is one that a wait ends on.
func (s Status) Settled() bool {
	return s == StatusReady || s == StatusFailed || s == StatusRescue || s == StatusEnded
}

// Limits on requests for instances.
const (
	MaxBatch = 10_000
	MaxWait  = time.Hour
)

// NewInstance asks for one host.
type NewInstance struct {
	Name string `json:"name" doc:"Unique within the tenant." example:"web-1"`
	InstanceFields
}

// NewBatch asks for several hosts, all or nothing.
type NewBatch struct {
	NamePrefix string `json:"namePrefix" doc:"The instances are named PREFIX-1, PREFIX-2 and so on." example:"web"`
	Count      int    `json:"count" minimum:"1" maximum:"10000" example:"8"`
	InstanceFields
}

// InstanceFields is what one instance and a batch have in common.
type InstanceFields struct {
	Tenant                   string            `json:"tenant,omitzero" doc:"For operators, whose default is the tenant named default."`
	Host                     string            `json:"host,omitzero" doc:"The one host that will do. Give this, a selector, or neither for any free host."`
	Selector                 map[string]string `json:"selector,omitzero" doc:"Labels that the host must have." example:"{\"gpu\":\"h100\"}"`
	Pool                     string            `json:"pool,omitzero" doc:"The pool that the host must be in. The default is any of the tenant's." example:"h100"`
	Requires                 []string          `json:"requires,omitzero" doc:"What the host's hardware must meet: at most 32 of a fact, an operator and a value. The facts are those of the capacity's items. Numbers take >=, <=, >, <, = and !=, and texts =, != and ~ for contains." example:"[\"gpus>=8\",\"memoryGiB>=1024\"]"`
	Labels                   map[string]string `json:"labels,omitzero" example:"{\"role\":\"web\"}"`
	IPXEScript               string            `json:"ipxeScript,omitzero" doc:"Required unless there is an image, or completion is none." example:"#!ipxe\nchain http://images.example/install.ipxe\n"`
	Image                    string            `json:"image,omitzero" doc:"The name of a stored image, in place of ipxeScript. The instance keeps it as it is now."`
	SSHKeys                  []string          `json:"sshKeys,omitzero" doc:"Names of stored keys, or public keys, for cloud-init. The instance keeps them as they are now."`
	RootDisk                 RootDisk          `json:"rootDisk,omitzero" doc:"Without hints, the image goes where this host's last one went, or else to the smallest fixed disk that is large enough."`
	UserData                 string            `json:"userData,omitzero" doc:"For cloud-init. Never read back." example:"#cloud-config\ntimezone: UTC\n"`
	NetworkConfig            string            `json:"networkConfig,omitzero" doc:"For cloud-init. Never read back."`
	Completion               string            `json:"completion,omitzero" enum:"phone-home,quiet,none" doc:"The evidence that makes the instance Ready. The default is phone-home with an image; otherwise it is quiet, or none with alwaysBootWithCustomIpxe or on a host with unmanagedNetwork." example:"phone-home"`
	AlwaysBootWithCustomIPXE bool              `json:"alwaysBootWithCustomIpxe,omitzero" doc:"Serves the script on every boot."`
	ProvisioningDeadline     string            `json:"provisioningDeadline,omitzero" doc:"A Go duration that replaces the site's deadline." example:"90m"`
}

// InstanceChange edits an instance, and reboots it if asked. All of it happens, or none.
type InstanceChange struct {
	LabelEdit
	Labels            map[string]string `json:"labels,omitzero" doc:"Replaces all labels."`
	IPXEScript        *string           `json:"ipxeScript,omitzero"`
	Image             *string           `json:"image,omitzero" doc:"The name of a stored image, for the next install. It takes the place of ipxeScript, and the reverse."`
	SSHKeys           []string          `json:"sshKeys,omitzero" doc:"Replaces all keys, for the next install."`
	RootDisk          *RootDisk         `json:"rootDisk,omitzero" doc:"Replaces all hints, for the next install."`
	UserData          *string           `json:"userData,omitzero"`
	NetworkConfig     *string           `json:"networkConfig,omitzero"`
	Completion        *string           `json:"completion,omitzero" enum:"phone-home,quiet,none" doc:"Counts from the next attempt."`
	DesiredPowerState *string           `json:"desiredPowerState,omitzero" enum:"on,off"`

	TriggerReboot        bool `json:"triggerReboot,omitzero" doc:"Reboots, and installs nothing."`
	RebootWithCustomIPXE bool `json:"rebootWithCustomIpxe,omitzero" doc:"Installs again, by the script or from the image."`
	ApplyUpdatesOnReboot bool `json:"applyUpdatesOnReboot,omitzero" doc:"Reboots, and applies pending firmware updates on the way."`
}

// Instance is an instance as it is read.
type Instance struct {
	Tagged
	ID        string            `json:"id" example:"3f6c1c1e-8a52-4c0b-9d57-0b1f6f2f7a10"`
	Name      string            `json:"name" example:"web-1"`
	Tenant    string            `json:"tenant" example:"default"`
	Host      string            `json:"host" example:"r1-n1"`
	CreatedAt time.Time         `json:"createdAt"`
	Labels    map[string]string `json:"labels"`

	Pool        string   `json:"pool" doc:"The pool that its host is in now." example:"default"`
	Requires    []string `json:"requires,omitempty" doc:"What was asked of its host's hardware. Left out of lists."`
	Maintenance bool     `json:"maintenance" doc:"An operator has put its host in maintenance. Reeve then does not keep the host at its desired power."`

	IPXEScript               string   `json:"ipxeScript,omitempty" doc:"Left out of lists."`
	Image                    string   `json:"image,omitempty" doc:"The name under which its image was stored." example:"debian-12"`
	ImageChecksum            string   `json:"imageChecksum,omitempty" doc:"Of the image as it was when the instance was given it."`
	SSHKeys                  []string `json:"sshKeys,omitempty" doc:"The public keys, also of those that were given by name. Left out of lists."`
	RootDisk                 RootDisk `json:"rootDisk,omitzero"`
	HasUserData              bool     `json:"hasUserData"`
	HasNetworkConfig         bool     `json:"hasNetworkConfig"`
	UserDataDigest           string   `json:"userDataDigest,omitempty" doc:"sha256: and the digest of userData. Only in the answer to a GET of this one instance, for a token that may change it."`
	NetworkConfigDigest      string   `json:"networkConfigDigest,omitempty" doc:"Like userDataDigest."`
	Completion               string   `json:"completion" example:"phone-home"`
	AlwaysBootWithCustomIPXE bool     `json:"alwaysBootWithCustomIpxe"`
	ProvisioningDeadline     string   `json:"provisioningDeadline,omitempty" doc:"The instance's own, if it has one."`

	Status                Status     `json:"status" enum:"Provisioning,Ready,Rebooting,Rescue,Updating,Terminating,Failed"`
	Progress              *Progress  `json:"progress,omitempty" doc:"Set while the agent works, or once a script has called its progress-url."`
	Evidence              string     `json:"evidence" doc:"What made it Ready: phone-home, quiet-window, none, manual or adopted. Empty until then." example:"phone-home"`
	Attempt               int        `json:"attempt" doc:"Counts the installs that have been armed." example:"1"`
	UseCustomPXEOnBoot    bool       `json:"useCustomPxeOnBoot" doc:"The script is armed."`
	CustomPXEServeCount   int        `json:"customPxeServeCount" example:"2"`
	CustomPXEServeLimit   int        `json:"customPxeServeLimit" doc:"The serves that one attempt may have." example:"4"`
	CustomPXELastServedAt *time.Time `json:"customPxeLastServedAt"`
	Deadline              *time.Time `json:"deadline,omitempty" doc:"When the running install fails unless there is evidence."`

	MACs              []string `json:"macs" nullable:"false"`
	PowerState        string   `json:"powerState" enum:"On,Off,Unknown"`
	DesiredPowerState string   `json:"desiredPowerState" example:"on"`
	LastSeenAddress   string   `json:"lastSeenAddress" doc:"Where the machine last called Reeve from."`
	SSHHostKeys       []string `json:"sshHostKeys" nullable:"false" doc:"What the OS posted when it phoned home, each as in a line of known_hosts without the host."`
	UpdatePending     bool     `json:"updatePending" doc:"A firmware update waits for a reboot with applyUpdatesOnReboot."`
	Problem           string   `json:"problem" doc:"What is wrong now, in words, such as the last error of an install. Empty when nothing is."`
	Failure           *Failure `json:"failure,omitempty"`

	Conditions []InstanceCondition `json:"conditions" nullable:"false" doc:"What is wrong now, each with a code."`
	Lock       *Lock               `json:"lock,omitempty" doc:"Set while an operator has locked the host. Its power is not the tenant's until then."`
}

// Progress is how far an install or an erase has come.
type Progress struct {
	Phase   string `json:"phase" doc:"One of the agent's, such as starting, writing or erasing, or whatever a script has named." example:"writing"`
	Percent int    `json:"percent" minimum:"0" maximum:"100" doc:"Of the phase. In a list it is as it was when the phase began." example:"42"`
}

// Rescue has an instance boot another script.
type Rescue struct {
	IPXEScript string `json:"ipxeScript,omitzero" doc:"The default is the site's rescue_script." example:"#!ipxe\nchain http://images.example/rescue.ipxe\n"`
}

// InstanceCondition is one thing that is wrong with an instance.
type InstanceCondition struct {
	Code    string    `json:"code" example:"boot-loop"`
	Since   time.Time `json:"since"`
	Message string    `json:"message"`
}
