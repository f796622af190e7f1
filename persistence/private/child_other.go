//go:build !linux

package private

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

func childPath(cluster string) string { return cluster }

func shortPath(folder *os.File) (string, error) {
	return "", fmt.Errorf("%s cannot hold a socket on this system: choose a shorter data_dir without commas",
		folder.Name())
}

// childAttributes keeps a terminal's Ctrl-C from the server.
func childAttributes(account *syscall.Credential) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Credential: account, Setsid: true}
}

// stopLeftover shuts down the server of a Reeve that died, which only Linux does by itself.
func stopLeftover(cluster string) {
	text, _ := os.ReadFile(filepath.Join(cluster, "postmaster.pid"))
	line, _, _ := strings.Cut(string(text), "\n")
	if pid, err := strconv.Atoi(line); err == nil && pid > 1 {
		_ = syscall.Kill(pid, fastShutdown)
	}
}
