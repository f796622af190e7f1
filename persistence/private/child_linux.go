package private

import (
	"fmt"
	"os"
	"syscall"
)

// childPath is the cluster's path as the server sees it: the descriptor that it inherits. That leads straight to
// the folder, so the server's user needs no access to the folders above, and the socket's path is always short.
func childPath(string) string { return "/proc/self/fd/3" }

// shortPath is a path to an open folder that is fit for a socket, for as long as the folder stays open.
func shortPath(folder *os.File) (string, error) {
	return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), folder.Fd()), nil
}

// childAttributes keeps a terminal's Ctrl-C from the server, and has the kernel shut it down when Reeve dies.
func childAttributes(account *syscall.Credential) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Credential: account, Setsid: true, Pdeathsig: fastShutdown}
}

// stopLeftover has nothing to do here: the kernel has signalled the server of a Reeve that died.
func stopLeftover(string) {}
