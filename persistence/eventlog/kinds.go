package eventlog

import "example.com/reeve/actors/lifecycle"

// Kinds lists every kind of event. A test holds it against the constants.
func Kinds() []lifecycle.EventKind {
	return []lifecycle.EventKind{
		lifecycle.EventRegistered, lifecycle.EventConfigured, lifecycle.EventRemoved, lifecycle.EventStateChanged,
		lifecycle.EventFailed, lifecycle.EventRecovered, lifecycle.EventProblem, lifecycle.EventProblemCleared,
		lifecycle.EventLocked, lifecycle.EventUnlocked, lifecycle.EventDeadlineMoved, lifecycle.EventConsoleAttached,
		lifecycle.EventHardwareChanged, lifecycle.EventPasswordChanged, lifecycle.EventPasswordNotChanged,
		lifecycle.EventPowerCommand, lifecycle.EventCommandFailed, lifecycle.EventPowerChanged,
		lifecycle.EventPowerDrift, lifecycle.EventTaskFound, lifecycle.EventTaskScheduled,
		lifecycle.EventBMCRestarted, lifecycle.EventTaskEnded, lifecycle.EventInstanceCreated,
		lifecycle.EventInstanceChanged, lifecycle.EventDeleteAccepted, lifecycle.EventInstanceEnded,
		lifecycle.EventArmed, lifecycle.EventDisarmed, lifecycle.EventServed, lifecycle.EventServeVoid,
		lifecycle.EventSentToDisk, lifecycle.EventRestarted, lifecycle.EventProgress, lifecycle.EventInstalled,
		lifecycle.EventFailureReported, lifecycle.EventPhoneHome, lifecycle.EventReady,
		lifecycle.EventOverrideServed, lifecycle.EventUpdateQueued, lifecycle.EventUpdateWithdrawn,
		lifecycle.EventUpdateFinished, lifecycle.EventUpdateFailed, lifecycle.EventErased,

		KindSiteUpgraded, KindClockStepped, KindDatabaseRewound, KindKeyRotated, KindBaselineHalted, KindImageStored,
		KindImageDeleted, KindSSHKeyStored, KindSSHKeyDeleted,
	}
}
