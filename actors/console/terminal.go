package console

import (
	"slices"
	"time"
)

const (
	// maxUnreadBytes and maxUnreadNotices bound what waits for a terminal that reads too slowly.
	maxUnreadBytes   = 64 << 10
	maxUnreadNotices = 8
)

// TerminalID is chosen by the node that the terminal is connected to.
type TerminalID string

// Attachment asks for a terminal.
type Attachment struct {
	Terminal TerminalID
	// InstanceID is empty for a terminal on the host, which sees everything.
	InstanceID string
	ByTenant   bool
	// Force takes the keyboard from another terminal. A tenant cannot take it from an operator.
	Force bool
}

// Output is what a terminal has to show.
type Output struct {
	// Data is the machine's own bytes, control sequences and all.
	Data []byte
	// Notices is Reeve's words, each a line of printable text.
	Notices []string
}

// terminal is guarded by its port's mutex.
type terminal struct {
	Attachment
	unread Output
	// news wakes the read that waits.
	news chan struct{}
	// expiry drops a terminal that is no longer read, such as one whose node has died.
	expiry *time.Timer
	// toldOfDrop keeps each key from getting a notice of its own.
	toldOfDrop bool
}

func (t *terminal) show(data []byte) {
	if len(t.unread.Data)+len(data) > maxUnreadBytes {
		t.unread.Data = slices.Delete(t.unread.Data, 0, maxUnreadBytes/2)
		t.tell("the terminal is too slow, and some output is left out")
	}
	t.unread.Data = append(t.unread.Data, data...)
	t.wake()
}

func (t *terminal) tell(notice string) {
	notices := append(slices.DeleteFunc(t.unread.Notices, func(other string) bool { return other == notice }), notice)
	t.unread.Notices = notices[max(0, len(notices)-maxUnreadNotices):]
	t.wake()
}

func (t *terminal) wake() {
	select {
	case t.news <- struct{}{}:
	default:
	}
}
