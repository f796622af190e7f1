package cli

import "golang.org/x/sys/unix"

const getModes, setModes = unix.TCGETS, unix.TCSETS

func discardInput(fd int) error { return unix.IoctlSetInt(fd, unix.TCFLSH, unix.TCIFLUSH) }
