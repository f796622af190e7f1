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
	// PasswordChangeRequired ends with a change of the password.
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

// Faults of IPMI and Serial over LAN.
const (
	DatagramsLost         Fault = "datagrams-lost"
	OnlySuite0            Fault = "only-suite-0"
	OnlySuite3            Fault = "only-suite-3"
	OnlySuite17           Fault = "only-suite-17"
	FewSessions           Fault = "few-sessions"
	NoFRU                 Fault = "no-fru"
	BootFlagsAlwaysExpire Fault = "boot-flags-always-expire"
	EFIFlagObeyed         Fault = "efi-flag-obeyed"
	SOLDisabled           Fault = "sol-disabled"
	SOLAlreadyActive      Fault = "sol-already-active"
	SOLOwnerUnknown       Fault = "sol-owner-unknown"
	SOLDrops              Fault = "sol-drops"
	SOLDropsSilently      Fault = "sol-drops-silently"
	SOLBacklog            Fault = "sol-backlog"
	SerialFlood           Fault = "serial-flood"
)

// Faults of a change of password.
const (
	NoAccountService     Fault = "no-account-service"
	StrictPasswords      Fault = "strict-passwords"
	PasswordRejected     Fault = "password-rejected"
	PasswordReplyLost    Fault = "password-reply-lost"
	PasswordLate         Fault = "password-late"
	PasswordIgnored      Fault = "password-ignored"
	PasswordEndsSessions Fault = "password-ends-sessions"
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

// Faults of hardware, and of how a BMC shows it.
const (
	GPUMissing        Fault = "gpu-missing"
	DIMMMissing       Fault = "dimm-missing"
	AbsentPartsListed Fault = "absent-parts-listed"
	HealthCritical    Fault = "health-critical"
	InventoryEmpty    Fault = "inventory-empty"
	InventoryPartial  Fault = "inventory-partial"
	PartUnreadable    Fault = "part-unreadable"
	PartUnanswered    Fault = "part-unanswered"
	NoExpand          Fault = "no-expand"
	NoMACs            Fault = "no-macs"
	MACsOnlyWhileOn   Fault = "macs-only-while-on"
	MACsOnDPU         Fault = "macs-on-dpu"
	BaseMACOnDPU      Fault = "base-mac-on-dpu"
	NICReplaced       Fault = "nic-replaced"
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
	MultiNIC               Fault = "multi-nic"
	MACSpellings           Fault = "mac-spellings"
	UUIDByteOrder          Fault = "uuid-byte-order"
	ProxyOrNAT             Fault = "proxy-or-nat"
	KernelFetchFails       Fault = "kernel-fetch-fails"
	KernelPanics           Fault = "kernel-panics"
	KernelPanicsAndReboots Fault = "kernel-panics-and-reboots"
	InstallerHangs         Fault = "installer-hangs"
	InstallerFails         Fault = "installer-fails"
	InstallerCrashes       Fault = "installer-crashes"
	NeverReachesIPXE       Fault = "never-reaches-ipxe"
	DiskDoesNotBoot        Fault = "disk-does-not-boot"
	SitsInSetup            Fault = "sits-in-setup"
	PowersOffAfterInstall  Fault = "powers-off-after-install"
	NeverPhonesHome        Fault = "never-phones-home"
	EraseFails             Fault = "erase-fails"
	EraseScheduled         Fault = "erase-scheduled"
	LateDrive              Fault = "late-drive"
	HostKeyMissing         Fault = "host-key-missing"
)

// Faults that the agent meets.
const (
	AgentCrashes         Fault = "agent-crashes"
	AgentHangs           Fault = "agent-hangs"
	AgentStalls          Fault = "agent-stalls"
	AgentWithoutNetwork  Fault = "agent-without-network"
	AgentOtherVersion    Fault = "agent-other-version"
	AgentOtherMACs       Fault = "agent-other-macs"
	AgentRepliesLost     Fault = "agent-replies-lost"
	DownloadCut          Fault = "download-cut"
	DiskWriteFails       Fault = "disk-write-fails"
	DriveSlow            Fault = "drive-slow"
	DriveUnseen          Fault = "drive-unseen"
	DriveMissing         Fault = "drive-missing"
	DrivesWithoutSerials Fault = "drives-without-serials"
	GPUUnseen            Fault = "gpu-unseen"
	NoLLDP               Fault = "no-lldp"
)

// sushyToolsFaults are the ways in which OpenStack's emulator differs from the plain simulated BMC.
var sushyToolsFaults = []Fault{PowerPending, OverrideStays, NoSessionService, NoSerial, NoBootProgress}
