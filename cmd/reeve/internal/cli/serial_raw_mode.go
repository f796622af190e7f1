package cli

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// makeRaw has a terminal pass on every key at once, and echo none. With keepNewlines, a line feed that is printed still
// returns the cursor, as plain lines and the other programs of a pipeline expect.
func makeRaw(terminal *os.File, keepNewlines bool) (restore func(), err error) {
	fd := int(terminal.Fd())
	before, err := term.MakeRaw(fd)
	if err != nil {
		return nil, fmt.Errorf("putting the terminal into raw mode: %w", err)
	}
	// These fail only if the terminal has gone.
	restore = func() {
		// What is unread was meant for the machine, or is the terminal's answer to it. The shell must not run it.
		_ = discardInput(fd)
		_ = term.Restore(fd, before)
	}
	if !keepNewlines {
		return restore, nil
	}
	modes, err := unix.IoctlGetTermios(fd, getModes)
	if err == nil {
		modes.Oflag |= unix.OPOST
		err = unix.IoctlSetTermios(fd, setModes, modes)
	}
	if err != nil {
		restore()
		return nil, fmt.Errorf("setting the terminal's modes: %w", err)
	}
	return restore, nil
}
