package sim

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
)

// Mode is what a simulated kernel does.
type Mode string

// The modes of a simulated kernel.
const (
	Install Mode = "install"
	Live    Mode = "live"
	Wipe    Mode = "wipe"
	// Panic prints [PanicLine], and hangs.
	Panic Mode = "panic"
)

// Script describes an iPXE script that boots a simulated kernel.
type Script struct {
	// Images is the URL of an [Images] server.
	Images string
	Mode   Mode   // Install unless set
	OS     string // one word; "linux" unless set
	// Forbidden is how many of the kernel's first downloads, by each machine, get a 403.
	Forbidden int
	// Broken names a kernel that does not exist.
	Broken bool
	// RebootsOnPanic has a kernel that panics restart the machine.
	RebootsOnPanic bool
	// CloudInit has the OS phone home as its NoCloud seed says, not from the command line.
	CloudInit bool
	// Progress has the installer say how far it is.
	Progress bool
	// NoSignals leaves out the installed and failed URLs, and NoPhoneHome the OS's call.
	NoSignals, NoPhoneHome bool
}

// String gives the script's text.
func (s Script) String() string {
	name, kernel := cmp.Or(s.OS, "linux"), "vmlinuz"
	switch {
	case s.Broken:
		kernel = "no-such-kernel"
	case s.Forbidden > 0:
		kernel = fmt.Sprintf("flaky/%d/%s-${netX/mac:hexraw}/vmlinuz", s.Forbidden, name)
	}
	args := fmt.Sprintf("initrd=initrd.img sim.mode=%s sim.os=%s", cmp.Or(s.Mode, Install), name)
	if !s.NoSignals {
		args += " sim.installed=${installed-url} sim.failed=${failed-url}"
	}
	if s.RebootsOnPanic {
		args += " panic=5"
	}
	if s.Progress {
		args += " sim.progress=${progress-url}"
	}
	switch {
	case s.NoPhoneHome:
	case s.CloudInit:
		args += " ds=nocloud-net;s=${cloudinit-url}"
	default:
		args += " sim.phone-home=${phone-home-url}"
	}
	return fmt.Sprintf("#!ipxe\nkernel %[1]s/%[2]s %[3]s\ninitrd %[1]s/initrd.img\nboot\n", s.Images, kernel, args)
}

// WriteScripts puts sample scripts for the image server at images into dir.
func WriteScripts(dir, images string) error {
	for name, script := range map[string]Script{
		"install.ipxe":    {Progress: true},
		"cloud-init.ipxe": {CloudInit: true, Progress: true},
		"flaky.ipxe":      {Forbidden: 1},
		"broken.ipxe":     {Broken: true},
		"panic.ipxe":      {Mode: Panic},
		"live.ipxe":       {Mode: Live, OS: "live"},
		"rescue.ipxe":     {Mode: Live, OS: "rescue", NoSignals: true, NoPhoneHome: true},
		"wipe.ipxe":       {Mode: Wipe, OS: "wiper"},
	} {
		script.Images = images
		if err := os.WriteFile(filepath.Join(dir, name), []byte(script.String()), 0o644); err != nil {
			return err
		}
	}
	return nil
}
