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

// Env is the world as one turn sees it.
type Env struct {
	*Settings
	Now time.Time
	// Paused is set between "reeve site pause" and "reeve site resume".
	Paused bool
	// RestoredAt is set in the pause that follows a restore, or a database that has gone back in time.
	RestoredAt time.Time
	// Format is the site's: the newest that every listed node reads. Zero means [FormatCurrent].
	// Ask it through [Env.CanStore].
	Format Format
	// ListeningSince is the last time that Reeve turned away a request that may have been this host's.
	ListeningSince time.Time
	// Facts is the host's stored record. It is nil until a turn has asked for it with [Outcome.NeedsFacts].
	Facts *FactsRecord
	// FactsBusy says that the node is reading as many hosts' facts again as it may. Others are read after a later poll.
	FactsBusy bool
	// Console is nil unless the host's serial port is in use.
	Console ConsoleReader
	// Random makes ids and boot tokens, so outside tests it must be unpredictable.
	Random func() uint64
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

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func earliest(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
