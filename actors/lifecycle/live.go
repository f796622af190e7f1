package lifecycle

import (
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// Live is the part of a host that is kept in memory only. The rules cope with losing it in a restart.
type Live struct {
	// Wake is when the host next needs a [Tick].
	Wake time.Time
	// ListeningSince is when this actor began to listen without a gap.
	ListeningSince time.Time

	// Reading is the read that is under way; a result with another id is stale.
	Reading       OperationID
	ReadStartedAt time.Time
	LastReadAt    time.Time
	// AnsweredAt is when the last write came back, and DPUsReadAt when a read last took in the DPUs.
	AnsweredAt, DPUsReadAt time.Time
	// BootSetAt is when a sequence's boot override was answered; zero once another write has followed.
	BootSetAt time.Time
	// ReadQuery is what the read that is under way asks, and ReadRepeats how often it has been started again.
	ReadQuery   Query
	ReadRepeats uint8
	// NeedsActivity makes the next read list the BMCs' running updates and erases.
	NeedsActivity bool
	// Eager asks for a reading without the usual pause.
	Eager bool
	// RefreshAgain is set by a refresh that comes while the reading of an earlier one is under way.
	RefreshAgain bool
	// NotBefore is the earliest time for the next read of a BMC that is busy or failing.
	NotBefore time.Time

	// Seen is the latest reading, which has been the same for Streak readings, since SeenSince.
	Seen      driver.PowerState
	SeenSince time.Time
	Streak    int
	// CameOnAt is when a reading of On last followed any other reading.
	CameOnAt time.Time
	// MayHaveStartedAt is the last time at which the host was, or may have been, at the start of a POST.
	MayHaveStartedAt time.Time
	// ProgressSince is when the stage of the boot, or the power, last changed.
	ProgressSince time.Time
	// DrivesListed says that the drives have been read since the host last came to rest or was served.
	DrivesListed bool
	// Steady counts the readings in a row that the host's BMC, and every BMC that was sent an image, answered.
	Steady int
	// ReadErrors and WriteErrors count failures in a row, and RefusedReads the reads that no retry mends.
	ReadErrors, WriteErrors, RefusedReads int
	// UnreadSince is the first of those failed reads, and ErrorStoredAt when their error was last stored.
	UnreadSince, ErrorStoredAt time.Time
	// DPUErrors counts the failed readings in a row of each DPU.
	DPUErrors [spec.MaxDPUs]uint8
	// ActivityUnreadSince is when a BMC that was sent no image first failed to list its activity.
	ActivityUnreadSince time.Time
	// HeldUpBy says which DPU or BMC a workflow is waiting for, and why.
	HeldUpBy string
	// DiskBoots counts a Ready instance's boot requests in a row, the last of them at SentToDiskAt.
	DiskBoots    int
	SentToDiskAt time.Time
	// Report is nil until the script or agent of the last serve has told its progress.
	Report *LiveReport
	// Facts is nil unless the BMC's facts are being read.
	Facts *FactsRead
	// Passwords is nil unless one is being changed.
	Passwords *PasswordPace
	// OtherPower and TaskSays are the BMC's latest words on power and on a task.
	OtherPower driver.OtherPower
	TaskSays   string
}
