package sim

// Fault is a way in which a machine or BMC misbehaves. [Faults] describes each.
type Fault string

// Faults of power control.
const (
	AlreadyInState     Fault = "already-in-state"
	TransitionalState  Fault = "transitional-state"
	StaleState         Fault = "stale-state"
	AcceptedButIgnored Fault = "accepted-but-ignored"
	ResetTypeMissing   Fault = "reset-type-missing"
	ActionInfoOnly     Fault = "actioninfo-only"
	GracefulIgnored    Fault = "graceful-ignored"
	RestartWhileOff    Fault = "restart-while-off"
	PowerLags          Fault = "power-lags"
	PowerPending       Fault = "power-pending"
	ResetTask          Fault = "reset-task"
	ResetTaskFails     Fault = "reset-task-fails"
	StuckPoweringOff   Fault = "stuck-powering-off"
	NoResetAction      Fault = "no-reset-action"
)

// Faults of the boot override.
const (
	ETagDialects      Fault = "etag-dialects"
	SettingsRequired  Fault = "settings-required"
	SettingsDecoy     Fault = "settings-decoy"
	RefusedDuringPOST Fault = "refused-during-post"
	OverrideLost      Fault = "override-lost"
	OnceVsContinuous  Fault = "once-vs-continuous"
	NoBootOverride    Fault = "no-boot-override"
	OverrideStays     Fault = "override-stays"
	LegacyFallback    Fault = "legacy-fallback"
)

// Faults of sessions and transport.
const (
	SessionExhaustion Fault = "session-exhaustion"
	SessionExpiry     Fault = "session-expiry"
	NoSessionService  Fault = "no-session-service"
	Lockout           Fault = "lockout"
	GoodLoginRefused  Fault = "good-login-refused"
	// PasswordChangeRequired ends with [BMC.SetPassword].
	PasswordChangeRequired Fault = "password-change-required"
	NotReady               Fault = "not-ready"
	HangOrReset            Fault = "hang-or-reset"
	Hang                   Fault = "hang"
	Unreachable            Fault = "unreachable"
	LateWrite              Fault = "late-write"
	LostReply              Fault = "lost-reply"
	TLS                    Fault = "tls"
	SelfSigned             Fault = "self-signed"
	NegativeSerial         Fault = "negative-serial"
	SlowReplies            Fault = "slow-replies"
)

// Faults of discovery.
const (
	SeveralSystems   Fault = "several-systems"
	UnusableIdentity Fault = "unusable-identity"
	SerialSwapped    Fault = "serial-swapped"
	NoSerial         Fault = "no-serial"
	NoBootProgress   Fault = "no-boot-progress"
	SushyTools       Fault = "sushy-tools"
)

// Faults of firmware and DPUs.
const (
	BMCReboots          Fault = "bmc-reboots"
	TaskVanishes        Fault = "task-vanishes"
	VersionMatching     Fault = "version-matching"
	ColdCycleNeeded     Fault = "cold-cycle-needed"
	HostBootsBeforeDPU  Fault = "host-boots-before-dpu"
	BlueFieldDialect    Fault = "bluefield-dialect"
	DPUBMCUnpowered     Fault = "dpu-bmc-unpowered"
	UpdateFails         Fault = "update-fails"
	UpdateHangs         Fault = "update-hangs"
	UpdateScheduled     Fault = "update-scheduled"
	UpdateInJob         Fault = "update-in-job"
	UpdateJobFails      Fault = "update-job-fails"
	UpdateWithoutTask   Fault = "update-without-task"
	UpdateUnseen        Fault = "update-unseen"
	UpdateStopsBoot     Fault = "update-stops-boot"
	BMCUpdateNeedsReset Fault = "bmc-update-needs-reset"
	DPUWithoutOS        Fault = "dpu-without-os"
	DPUOtherPassword    Fault = "dpu-other-password"
)

// Faults of booting, installing and erasing.
const (
	MultiNIC              Fault = "multi-nic"
	MACSpellings          Fault = "mac-spellings"
	UUIDByteOrder         Fault = "uuid-byte-order"
	ProxyOrNAT            Fault = "proxy-or-nat"
	KernelFetchFails      Fault = "kernel-fetch-fails"
	InstallerHangs        Fault = "installer-hangs"
	InstallerFails        Fault = "installer-fails"
	InstallerCrashes      Fault = "installer-crashes"
	NeverReachesIPXE      Fault = "never-reaches-ipxe"
	DiskDoesNotBoot       Fault = "disk-does-not-boot"
	SitsInSetup           Fault = "sits-in-setup"
	PowersOffAfterInstall Fault = "powers-off-after-install"
	NeverPhonesHome       Fault = "never-phones-home"
	EraseFails            Fault = "erase-fails"
	EraseScheduled        Fault = "erase-scheduled"
	LateDrive             Fault = "late-drive"
)

// sushyToolsFaults are the ways in which OpenStack's emulator differs from the plain simulated BMC.
var sushyToolsFaults = []Fault{PowerPending, OverrideStays, NoSessionService, NoSerial, NoBootProgress}

// Always is the number of times of a fault that stays until it is cleared.
const Always = -1

// FaultInfo describes a fault.
type FaultInfo struct {
	Fault Fault
	// Times is how often it strikes after Inject, or Always.
	Times  int
	Effect string
}

var catalogue = []FaultInfo{
	{AlreadyInState, Always, "a reset to the state that the host is in gets 409"},
	{TransitionalState, Always, "power changes are slow, and read as Reset, Unknown, Paused or null"},
	{StaleState, Always, "the old power state is reported for a while after a change"},
	{AcceptedButIgnored, 1, "a power-on or restart gets 204 and does nothing"},
	{ResetTypeMissing, Always, "only On, Off and ForceOff are offered"},
	{ActionInfoOnly, Always, "reset types are behind ActionInfo, and the action has an unusual target"},
	{GracefulIgnored, Always, "the OS ignores a graceful shutdown or restart"},
	{RestartWhileOff, Always, "a restart of a host that is off gets 500"},
	{PowerLags, Always, "each power command shows after 1 s"},
	{PowerPending, Always,
		"a power command shows after 1 to 11 s, unless a later one replaces it; a restart reads Off first"},
	{ResetTask, Always, "a reset gets 202, and is carried out when its task ends"},
	{ResetTaskFails, 1, "a reset gets 202, its task ends in Exception, and nothing happens"},
	{StuckPoweringOff, 1, "a host whose OS runs reads PoweringOff, and obeys nothing but ForceOff"},
	{NoResetAction, Always, "the system has no reset action"},
	{ETagDialects, Always, "PATCH needs If-Match, in the strong form of the weak tag that was sent"},
	{SettingsRequired, Always, "the boot override can be written only to the settings resource"},
	{SettingsDecoy, Always, "a settings resource exists, and refuses the boot override"},
	{RefusedDuringPOST, Always, "POST is slow, and the boot override is refused during it"},
	{OverrideLost, 1, "a network override is accepted, and only the disk is tried"},
	{OnceVsContinuous, Always, "there is no Continuous, and a used override keeps its target"},
	{NoBootOverride, Always, "the system has no boot override"},
	{OverrideStays, Always,
		"every override reads back Continuous and stays; there is no None, and no list of values for Enabled"},
	{LegacyFallback, Always, "an override that names no mode is in Legacy mode, in which a UEFI machine does not boot"},
	{SessionExhaustion, Always, "leaked sessions leave one free place in the table"},
	{SessionExpiry, Always, "a session is forgotten after 20 requests"},
	{NoSessionService, Always, "only Basic authentication is offered"},
	{Lockout, Always, "five bad logins lock the account, and each further try restarts the wait"},
	{GoodLoginRefused, 1, "a good password gets 401"},
	{PasswordChangeRequired, Always, "every request gets 403 until the password is changed"},
	{NotReady, 4, "in turn: 503 with Retry-After, 400, an HTML 504, an empty list of systems"},
	{HangOrReset, 3, "in turn: a dropped connection, a hung request, a write that lands unanswered"},
	{Hang, Always, "no request is answered"},
	{Unreachable, Always, "every connection is dropped"},
	{LateWrite, 1, "a write lands seconds late, even if its sender has given up"},
	{LostReply, 1, "a write lands, and its connection is dropped"},
	{TLS, Always, "the certificate is self-signed, and only RSA key exchange is offered"},
	{SelfSigned, Always, "the certificate is replaced by a self-signed one"},
	{NegativeSerial, Always, "the certificate is self-signed, and its serial number is negative"},
	{SlowReplies, Always, "every reply takes 11 s"},
	{SeveralSystems, Always, "a baseboard that cannot be reset is listed before the host"},
	{UnusableIdentity, Always, "the UUID is zero, the serial is in SKU, and the MACs are junk"},
	{SerialSwapped, Always, "another serial and UUID are behind the address"},
	{NoSerial, Always, "the system has no serial number"},
	{NoBootProgress, Always, "the system has no BootProgress"},
	{SushyTools, Always, "all of power-pending, override-stays, no-session-service, no-serial and no-boot-progress"},
	{BMCReboots, 1, "the BMC goes away during an update, and returns without its sessions"},
	{TaskVanishes, Always, "an update's task gives 404"},
	{VersionMatching, Always, "firmware is listed as Previous, Current and Installed, with the version in the id"},
	{ColdCycleNeeded, 1, "a cold cycle leaves the old firmware running"},
	{HostBootsBeforeDPU, Always, "DPUs come up after the host has tried the network"},
	{BlueFieldDialect, Always, "Bios gives 500, there is no Hdd target, and boot progress is OEM and dated 1970"},
	{DPUBMCUnpowered, Always, "a DPU's BMC is unreachable until the DPU is up"},
	{UpdateFails, 1, "an update's task ends in Exception"},
	{UpdateHangs, 1, "an update's task never ends"},
	{UpdateScheduled, Always,
		"a host's update reads Pending until the next boot, which writes it and then restarts the host"},
	{UpdateInJob, Always, "an update's task completes early, and names the job that does the writing"},
	{UpdateJobFails, 1, "an update is moved to a job, which ends in Exception"},
	{UpdateWithoutTask, Always, "an update gets 200 and no task; only the update service's Oem.Hpe.State shows it"},
	{UpdateUnseen, Always, "an update gets 200 and no task, and nothing shows that it is being written"},
	{UpdateStopsBoot, Always, "with any BIOS but the factory's, the host stops in firmware setup"},
	{BMCUpdateNeedsReset, Always, "a BMC's own update ends with ResetRequired, and runs only after Manager.Reset"},
	{DPUWithoutOS, Always, "a DPU reads Paused until a DPU_OS image has been written and runs"},
	{DPUOtherPassword, Always, "a DPU's BMC has the password another-simulated-password"},
	{MultiNIC, Always, "the host boots from its second port"},
	{MACSpellings, Always, "the BMC writes MACs in upper case with hyphens"},
	{UUIDByteOrder, Always, "iPXE and Redfish disagree about the UUID's byte order"},
	{ProxyOrNAT, Always, "iPXE's requests carry a gateway's X-Forwarded-For"},
	{KernelFetchFails, 1, "the kernel's download gets 403"},
	{InstallerHangs, 1, "the installer or wiper never finishes"},
	{InstallerFails, 1, "the installer reports a failure and reboots"},
	{InstallerCrashes, 1, "the installer reboots without a call, and leaves a disk at which the firmware stops"},
	{NeverReachesIPXE, 1, "a network boot finds no server"},
	{DiskDoesNotBoot, 1, "an install succeeds, and its disk does not boot"},
	{SitsInSetup, 1, "the host stops in firmware setup"},
	{PowersOffAfterInstall, 1, "the installer powers off instead of rebooting"},
	{NeverPhonesHome, 1, "the OS starts, and does not call"},
	{EraseFails, 1, "a secure erase or wipe fails, and leaves the data"},
	{EraseScheduled, Always, "a secure erase reads Pending until the next boot, which does it and then restarts the host"},
	{LateDrive, Always, "the last drive is listed only while the host is On and through POST"},
}
