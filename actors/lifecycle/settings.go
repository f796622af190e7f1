package lifecycle

import "time"

// EraseMode is how disks are cleaned between tenants.
type EraseMode string

// The erase modes.
const (
	EraseNone    EraseMode = "none"
	EraseRedfish EraseMode = "redfish"
	EraseScript  EraseMode = "script"
	EraseAgent   EraseMode = "agent"
)

// Settings are the site's choices that the rules depend on.
type Settings struct {
	QuietWindow          time.Duration
	ProvisioningDeadline time.Duration
	MaxServes            int
	RetryDelay           time.Duration
	BootTimeout          time.Duration

	PowerPollInterval       time.Duration
	PowerMismatchReadings   int
	PowerMaxAttempts        int
	PowerSettleTimeout      time.Duration
	GracefulShutdownTimeout time.Duration

	PowerDownWait time.Duration
	StepTimeout   time.Duration

	BMCTimeout       time.Duration
	BMCRetryInterval time.Duration

	ReleaseErase EraseMode
	// EraseScript is the wipe script of [EraseScript], as [ParseScript] gives it.
	EraseScript Script
	ReleaseHold bool
	// RescueScript is empty on a site that has none.
	RescueScript Script
}

// requestsPerCall is more requests than one write or one reading of versions needs, with a login
// and a BMC's dialect to find.
const requestsPerCall = 20

// CallTimeout bounds a call to a BMC as a whole. BMCTimeout is for each of its requests.
func (s *Settings) CallTimeout() time.Duration { return requestsPerCall * s.BMCTimeout }

// commandBudget is how long one step of a power sequence may take with all its tries, on a BMC that
// needs most of its timeout for every request.
func (s *Settings) commandBudget() time.Duration {
	return time.Duration(s.PowerMaxAttempts+1)*(s.PowerSettleTimeout+s.BMCRetryInterval) + s.CallTimeout()
}

// steadyTime is how long a BMC may take to catch up with what its host has done.
func (s *Settings) steadyTime() time.Duration { return steadyReadings * s.BMCRetryInterval }

// unseenWorkTime is how long work that nothing shows is taken to go on.
func (s *Settings) unseenWorkTime() time.Duration { return max(s.StepTimeout/2, s.PowerSettleTimeout) }
