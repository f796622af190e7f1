package lifecycle

import "time"

// Wait is something that a host is waiting for. Its words hold no data of the host or its BMC.
type Wait struct {
	Code     WaitCode
	Audience Audience
	// For continues the sentence "Reeve waits for".
	For string
	// Until is when Reeve stops waiting; zero when only the thing itself ends the wait.
	Until time.Time
	// Then is what Reeve does when the wait ends.
	Then string
}

// Audience is who may be shown a wait.
type Audience int

// The audiences. A wait that names none is for operators.
const (
	Operators Audience = iota
	// Everyone includes the tenant of the host's instance.
	Everyone
)

// WaitCode is the stable name of what is waited for. A workflow may declare codes of its own.
type WaitCode string

// The codes of waits.
const (
	WaitBMCRestart       WaitCode = "bmc-restart"
	WaitBMCTask          WaitCode = "bmc-task"
	WaitBootOverride     WaitCode = "boot-override"
	WaitBootRequest      WaitCode = "boot-request"
	WaitCommandEffect    WaitCode = "command-effect"
	WaitDeadline         WaitCode = "deadline"
	WaitDPUs             WaitCode = "dpus"
	WaitErase            WaitCode = "erase"
	WaitFirmwareBoot     WaitCode = "firmware-boot"
	WaitFirmwareVersions WaitCode = "firmware-versions"
	WaitFirmwareWrite    WaitCode = "firmware-write"
	WaitNetworkBoot      WaitCode = "network-boot"
	WaitNextReading      WaitCode = "next-reading"
	WaitPhoneHome        WaitCode = "phone-home"
	WaitPOST             WaitCode = "post"
	WaitPowerDown        WaitCode = "power-down"
	WaitPowerDrift       WaitCode = "power-drift"
	WaitPowerState       WaitCode = "power-state"
	WaitQuietWindow      WaitCode = "quiet-window"
	WaitShutdown         WaitCode = "shutdown"
	WaitSiteResume       WaitCode = "site-resume"
	WaitSiteUpgrade      WaitCode = "site-upgrade"
	WaitUnlock           WaitCode = "unlock"
	WaitWayOut           WaitCode = "way-out"
)

// wait notes what the host is waiting for, and wakes it when that ends.
func (t *turn) wait(wait Wait) {
	if t.waits != nil {
		*t.waits = append(*t.waits, wait)
	}
	t.wakeAt(wait.Until)
}

func (t *turn) wakeAt(at time.Time) {
	if at.After(t.now) && (t.Live.Wake.IsZero() || at.Before(t.Live.Wake)) {
		t.Live.Wake = at
	}
}
