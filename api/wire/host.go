package wire

import "time"

// NewHost registers a host.
type NewHost struct {
	Name string `json:"name" example:"r1-n1"`
	HostFields
}

// HostUpdate changes a host's registration.
type HostUpdate struct {
	HostFields
	LabelEdit
	KeepOtherDPUs bool     `json:"keepOtherDpus,omitzero" doc:"Makes dpus change or add the DPUs that it names, and keep the others. An error then counts in the host's whole list."`
	RemoveDPUs    []string `json:"removeDpus,omitzero" doc:"Removes the DPUs with these names, before dpus is applied." example:"[\"dpu1\"]"`
}

// HostFields is what can be said of a host. A registration needs the BMC's address.
type HostFields struct {
	MACs              []string          `json:"macs,omitzero" doc:"The interfaces that the host boots from, in any common spelling. Left out of a registration, they are learned from the BMCs." example:"[\"02:00:00:00:00:01\"]"`
	Labels            map[string]string `json:"labels,omitzero" doc:"Replaces all labels." example:"{\"gpu\":\"h100\"}"`
	DesiredPowerState *string           `json:"desiredPowerState,omitzero" enum:"on,off,power-manager-disabled" doc:"Until one is set, Reeve only watches the host's power."`
	BMC               BMCFields         `json:"bmc,omitzero" doc:"Fields that are not given stay as they are."`
	DPUs              []DPUFields       `json:"dpus,omitzero" doc:"Replaces the list. A DPU that keeps its name keeps the fields that are not given."`
	BootAddresses     []string          `json:"bootAddresses,omitzero" doc:"When set, the only sources whose boot requests count as this host's." example:"[\"198.51.100.7/32\"]"`
	Pool              *string           `json:"pool,omitzero" doc:"Only tenants that are given this pool may rent the host. The default is the pool named default." example:"h100"`
	Maintenance       *bool             `json:"maintenance,omitzero" doc:"Unless this is given, a host that is first seen On starts in maintenance."`
	MaintenanceReason *string           `json:"maintenanceReason,omitzero" doc:"One line of at most 500 bytes, for operators. It turns maintenance on, and ends with that." example:"GPU 4 is being replaced"`
	UnmanagedNetwork  *bool             `json:"unmanagedNetwork,omitzero" doc:"The host leaves for a network where Reeve never sees it again."`
}

// BMCFields is how to reach a BMC.
type BMCFields struct {
	Address       *string `json:"address,omitzero" doc:"Redfish over HTTPS, unless http:// or ipmi:// is written out. Required to register." example:"https://192.0.2.10"`
	Username      *string `json:"username,omitzero" example:"admin"`
	Password      *string `json:"password,omitzero" format:"password" doc:"Never read back."`
	SystemID      *string `json:"systemId,omitzero" doc:"Chooses one of several systems behind a Redfish BMC."`
	TLS           *string `json:"tls,omitzero" enum:"verify,trust-on-first-use,insecure" doc:"The default is verify. An IPMI host keeps neither this nor legacyCiphers."`
	LegacyCiphers *bool   `json:"legacyCiphers,omitzero" doc:"Allows RSA key exchange, for a BMC that offers nothing else."`
	Console       *string `json:"console,omitzero" doc:"Where a Redfish host's serial port is reached over IPMI, with the same login. Empty for none." example:"ipmi://192.0.2.10"`
	BootMode      *string `json:"bootMode,omitzero" doc:"uefi or bios: how an IPMI host boots, which its BMC cannot always tell. Empty leaves it to Reeve." example:"uefi"`
}

// DPUFields is a card with a BMC of its own.
type DPUFields struct {
	Name string    `json:"name,omitzero" doc:"The default is dpu0, dpu1 and so on, by its place in the list; where that is taken, the first that is free." example:"dpu0"`
	BMC  BMCFields `json:"bmc,omitzero"`
}

// Host is a host as it is read.
type Host struct {
	Tagged
	Name              string            `json:"name" example:"r1-n1"`
	MACs              []string          `json:"macs" nullable:"false" example:"[\"02:00:00:00:00:01\"]"`
	Labels            map[string]string `json:"labels" example:"{\"gpu\":\"h100\"}"`
	DesiredPowerState string            `json:"desiredPowerState" doc:"Empty while Reeve only watches." example:"on"`
	BMC               BMC               `json:"bmc"`
	DPUs              []DPU             `json:"dpus" nullable:"false"`
	BootAddresses     []string          `json:"bootAddresses" nullable:"false"`
	Pool              string            `json:"pool" example:"default"`
	Maintenance       bool              `json:"maintenance"`
	MaintenanceReason string            `json:"maintenanceReason"`
	UnmanagedNetwork  bool              `json:"unmanagedNetwork"`

	State        string     `json:"state" example:"Assigned/Ready"`
	Workflow     string     `json:"workflow" doc:"The job that the state is a step of; none at rest and in Failed. Later releases add workflows." example:"none"`
	StateSince   time.Time  `json:"stateSince"`
	Overdue      bool       `json:"overdue" doc:"The host has been in its state for longer than a healthy one is."`
	Availability string     `json:"availability" doc:"free, or the first reason why the host cannot be allocated." example:"in-use"`
	PowerState   string     `json:"powerState" enum:"On,Off,Unknown"`
	BootProgress string     `json:"bootProgress" doc:"What the BMC last said of the boot, in its own word. Empty when it says nothing, or the host is Off." example:"OSRunning"`
	Progress     *Progress  `json:"progress,omitempty" doc:"Set while the agent works, or once a script has called its progress-url."`
	PowerToken   PowerToken `json:"powerToken"`
	InstanceID   string     `json:"instanceId" doc:"Empty without an instance."`
	Tenant       string     `json:"tenant" doc:"The instance's tenant."`
	DataOwner    string     `json:"dataOwner" doc:"The tenant whose data is on the disks. Empty when they are clean."`
	Node         string     `json:"node" doc:"The Reeve node that runs the host."`
	System       System     `json:"system"`
	Health       string     `json:"health" doc:"The BMC's last word: OK, Warning or Critical. Empty if it has had none." example:"OK"`
	Problem      string     `json:"problem" doc:"What is wrong now, in words. Empty when nothing is."`
	Failure      *Failure   `json:"failure,omitempty"`

	Conditions    []Condition `json:"conditions" nullable:"false" doc:"What is wrong now, each with a code."`
	RestartingBMC bool        `json:"restartingBmc" doc:"An operator has asked for the restart of a BMC, which is not back yet."`
	Refreshing    bool        `json:"refreshing" doc:"A refresh has been asked for, and the BMCs have yet to be tried."`

	LearnsMACs        bool       `json:"learnsMacs" doc:"The host was registered without MACs, and takes those that its BMCs show."`
	ReadingHardware   bool       `json:"readingHardware" doc:"The BMC has yet to say what the host holds, since its registration, a refresh or an update."`
	RotatingPassword  bool       `json:"rotatingPassword" doc:"One of the host's BMCs has two passwords on record, until one has logged in."`
	PasswordRotatedAt *time.Time `json:"passwordRotatedAt,omitempty" doc:"When one of the host's BMCs last took a password from Reeve."`

	Lock           *Lock         `json:"lock,omitempty" doc:"Set while an operator has taken the power token."`
	BootOverride   *BootOverride `json:"bootOverride,omitempty"`
	Update         *Update       `json:"update,omitempty" doc:"The firmware update that is running, or that failed."`
	PendingUpdates []Update      `json:"pendingUpdates" nullable:"false"`
}

// Condition is one thing that is wrong with a host.
type Condition struct {
	Code     string    `json:"code" example:"bmc-credentials"`
	Target   string    `json:"target" doc:"host, or a DPU's name." example:"dpu0"`
	Since    time.Time `json:"since"`
	Message  string    `json:"message"`
	Blocking bool      `json:"blocking" doc:"The host is not allocated while this lasts."`
}

// NewLock takes a host's power token, or changes the lock that it has.
type NewLock struct {
	Reason   string `json:"reason" doc:"One line of at most 500 bytes, which the tenant is shown." example:"smoke in rack r1"`
	Off      *bool  `json:"off,omitzero" doc:"Forces the host off, and holds it off. Without it, a lock keeps what it had."`
	Graceful bool   `json:"graceful,omitzero" doc:"With off, asks the OS first, and gives it graceful_shutdown_timeout."`
}

// Lock is an operator's hold on a host's power token.
type Lock struct {
	Reason string    `json:"reason" example:"smoke in rack r1"`
	Off    bool      `json:"off" doc:"The host is held off."`
	Since  time.Time `json:"since"`
}

// Erase asks for the disks of a free host to be erased.
type Erase struct {
	Method string `json:"method,omitzero" doc:"agent, redfish or script. The default is the site's release_erase." example:"redfish"`
}

// BMCReset says which of a host's BMCs to restart.
type BMCReset struct {
	DPU string `json:"dpu,omitzero" doc:"A DPU's name. The default is the host's own BMC." example:"dpu0"`
}

// PasswordRotation asks for a new password on each of a host's BMCs.
type PasswordRotation struct {
	Password *string `json:"password,omitzero" format:"password" doc:"Without it, each BMC gets a random one, which only Reeve knows. Never read back."`
}

// BMC is a BMC as it is read.
type BMC struct {
	Address        string `json:"address" example:"https://192.0.2.10"`
	Username       string `json:"username" example:"admin"`
	PasswordDigest string `json:"passwordDigest,omitempty" doc:"Changes with the password, and tells nothing of it. Only in the answer to a GET of the host, for a token that may change it."`
	SystemID       string `json:"systemId"`
	TLS            string `json:"tls" doc:"Empty for IPMI." example:"verify"`
	LegacyCiphers  bool   `json:"legacyCiphers"`
	Certificate    string `json:"certificate,omitempty" doc:"The fingerprint that trust-on-first-use has pinned."`
	Console        string `json:"console,omitempty" doc:"Where a Redfish host's serial port is reached." example:"ipmi://192.0.2.10"`
	BootMode       string `json:"bootMode,omitempty" doc:"uefi or bios, if it was given for an IPMI host."`
}

// DPU is a DPU as it is read.
type DPU struct {
	Name   string `json:"name" example:"dpu0"`
	BMC    BMC    `json:"bmc"`
	System System `json:"system"`
}

// System is what was found behind a BMC. Its fields are empty until then.
type System struct {
	ID     string `json:"id"`
	Vendor string `json:"vendor"`
	Model  string `json:"model"`
	Serial string `json:"serial"`
}

// PowerToken says who may change a host's power, boot device and firmware.
type PowerToken struct {
	Holder string `json:"holder" example:"power-manager"`
}

// Failure says why a host or an instance is Failed.
type Failure struct {
	Cause   string `json:"cause" example:"ProvisioningFailed"`
	Reason  string `json:"reason" example:"serve-budget"`
	Message string `json:"message"`
	Console string `json:"console,omitempty" doc:"The last lines on the machine's serial console, if it has one. Left out of lists."`
}

// BootOverride is an operator's script, which wins in every state.
type BootOverride struct {
	IPXEScript string `json:"ipxeScript" doc:"Left empty in lists." example:"#!ipxe\nchain http://images.example/rescue.ipxe\n"`
	Once       bool   `json:"once" required:"false" doc:"Removes the override when it has been served."`
}

// Reprovision asks for a firmware update.
type Reprovision struct {
	Kind     string            `json:"kind" enum:"dpu,host"`
	ImageURI string            `json:"imageUri" example:"http://images.example/nic.bin"`
	Versions map[string]string `json:"versions" doc:"The versions that must run afterwards, by firmware inventory id." example:"{\"DPU_NIC\":\"32.43.1014\"}"`
	Targets  []string          `json:"targets,omitempty" doc:"Paths on the BMC of what takes the image, sent as they are. Without any, the BMC must tell from the image." example:"[\"redfish/v1/UpdateService/FirmwareInventory/DPU_OS\"]"`
}

// Update is a firmware update that has been asked for. Its image URI is without the query, which may be a signature.
type Update struct {
	Reprovision
	Baseline string `json:"baseline,omitempty" doc:"The firmware baseline that asked."`
}

// Adoption makes an instance of a running host.
type Adoption struct {
	Name   string `json:"name" doc:"The instance's name." example:"db-1"`
	Tenant string `json:"tenant,omitzero" doc:"The default is the tenant named default."`
}
