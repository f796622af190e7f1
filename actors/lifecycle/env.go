package lifecycle

import "time"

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
