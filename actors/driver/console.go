package driver

import (
	"context"
	"io"
)

// ConsoleOpener reaches a system's serial port, and nothing else of its BMC.
type ConsoleOpener interface {
	// OpenConsole needs no SystemURI. It takes the port from any session that has it, such as that of a node that died.
	// The context bounds only the opening.
	OpenConsole(ctx context.Context, access Access, backlog Backlog) (Console, error)
}

// Backlog says what becomes of output that a BMC has kept from before a console was opened.
type Backlog struct {
	// Discard is for output that may be an earlier tenant's. What the machine prints meanwhile is lost with it.
	Discard bool
	// Discarding, if set, is called once the BMC has given the port and the discarding begins.
	Discarding func()
}

// The two choices, for a caller that needs no Discarding.
var (
	KeepBacklog    = Backlog{}
	DiscardBacklog = Backlog{Discard: true}
)

// Console is an open serial port. One goroutine may read while another writes.
//
// Read waits for output. It fails with a [*BMCError] once the BMC has ended the session or stopped answering, which
// it finds out on a silent port too. Write returns when the BMC has taken the bytes, and never sends any twice.
// Close ends both, gives the port and the session back, and takes a few seconds at most.
type Console = io.ReadWriteCloser
