//go:build e2e && linux

package vm

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
)

const (
	// pause is a line of iPXE that lasts until the test lets the guest go on.
	pause = "imgfetch --name pause " + mirrorURL + "/pause && imgfree pause\n"

	bootLinux = "#!ipxe\ninitrd " + mirrorURL + "/initrd.img\nkernel " + mirrorURL + "/vmlinuz console=ttyS0 "
	// panicScript leaves Linux without an init that it can run. It names the last that it tried in the panic itself, so
	// the boot token is in the very line that a failure must keep. It then reboots, which spends the serve budget.
	panicScript = bootLinux + "panic=1 rdinit=/bin init=${installed-url}\necho iPXE has ${installed-url}\nboot\n"
	shellScript = bootLinux + "quiet rdinit=/bin/busybox -- sh\nboot\n"
	wipeScript  = "#!ipxe\necho The site is wiping\n" + pause + "imgfetch ${phone-home-url}\nprompt\n"

	attemptURL = bootURL + "/api/v0/attempts/vm-1/"
	panicLine  = "Kernel panic - not syncing: Requested init " + attemptURL + "[redacted]/installed failed (error -2)."
)

func TestIPMIHostIsInstalledAndRecordedAcrossABMCReset(t *testing.T) {
	isolated(t, func(t *testing.T) {
		startNetwork(t, chainToReeve)
		web := startMirror(t)
		s, sim := startIPMISite(t, newMachine(t, biosIPXE), nil)
		blue := s.addTenant("blue")
		i := blue.create(strings.Replace(installScript("vmlinuz", "os.img"), "\n", "\necho Before the reset\n"+pause, 1))

		web.holdGuest(t, func(string) {
			blue.waitForRecording("Before the reset")
			sim.Restart()
			blue.waitForRecording("[reeve: the serial console is back")
		})
		web.holdGuest(t, func(string) {
			story := regexp.MustCompile(`(?s)Before the reset.*cannot be reached.*is back.*role=installer.*role=os`)
			if recording := blue.waitForRecording("role=os"); !story.MatchString(recording) {
				t.Errorf("the recording does not match %s:\n%s", story, recording)
			}
		})
		s.wantReady(i, 1)
	})
}

func TestAPanicIsShownToItsTenantAndNotToTheNext(t *testing.T) {
	isolated(t, func(t *testing.T) {
		startNetwork(t, chainToReeve)
		web := startMirror(t)
		vm := newMachine(t, biosIPXE)
		vm.networkFirst = true
		s, _ := startIPMISite(t, vm, map[string]string{
			"max_provisioning_serves": "1", "release_erase": "script", "release_erase_script": fileWith(t, wipeScript),
		})

		blue := s.addTenant("blue")
		wantPanicShown(t, blue, vm)

		term := blue.attach()
		blue.reeve("instance", "rescue", "web-1", "--script", fileWith(t, shellScript))
		term.screen.waitFor(t, "/ # ")
		// Only the machine can work out the product. It is still printing when the instance ends.
		term.press("while echo blue-$((6*7)); do busybox sleep 0.1; done\r")
		term.screen.waitFor(t, "blue-42")
		blue.waitForRecording("blue-42")

		blue.reeve("instance", "delete", "web-1", "--yes")
		const exitConflict = 4
		term.wantExit(exitConflict)
		hostsRecording := func() string { return s.reeve("host", "console", "vm-1", "--log") }
		web.holdGuest(t, func(string) {
			eventually(t, "the wipe to be recorded", func() bool { return strings.Contains(hostsRecording(), "wiping") })
		})
		eventually(t, "the host to be wiped", func() bool { return s.host().State == "Ready" })

		views := nextTenantsViews(t, s.addTenant("green"), web)
		operators := hostsRecording()
		for _, earlier := range []string{"Kernel panic", "Linux version", "BusyBox", "blue-", "wiping"} {
			if !strings.Contains(operators, earlier) {
				t.Errorf("the host's recording has no %q:\n%s", earlier, operators)
			}
			for name, view := range views {
				if strings.Contains(view, earlier) {
					t.Errorf("the next tenant reads %q in %s:\n%s", earlier, name, view)
				}
			}
		}
	})
}

// wantPanicShown has the machine panic with no terminal attached.
func wantPanicShown(t *testing.T, u *tenant, vm *machine) {
	t.Helper()
	u.site.settled(u.create(panicScript))
	printed := regexp.MustCompile(`Requested init \S+/([0-9a-f]{32})/installed`).FindStringSubmatch(vm.console.String())
	if printed == nil {
		t.Fatal("the kernel has not printed the boot token in a panic")
	}
	views := u.viewsOfFailure(panicLine)
	for name, view := range views {
		if !strings.Contains(view, panicLine) {
			t.Errorf("%s does not have the panic:\n%s", name, view)
		}
		// SeaBIOS breaks iPXE's line within the token.
		const shortestRedacted = 8
		for rest := printed[1]; len(rest) >= shortestRedacted; rest = rest[1:] {
			if piece := rest[:shortestRedacted]; strings.Contains(view, piece) {
				t.Fatalf("%s has %s, a piece of the boot token:\n%s", name, piece, view)
			}
		}
		if strings.ContainsFunc(view, func(r rune) bool { return unicode.IsControl(r) && r != '\n' }) {
			t.Errorf("%s has a control character: %q", name, view)
		}
	}
	for _, line := range []string{
		"iPXE has " + attemptURL + "[redacted]",
		"Command line: console=ttyS0 panic=1 rdinit=/bin init=" + attemptURL + "[redacted]/installed\n",
	} {
		if !strings.Contains(views[theRecording], line) {
			t.Errorf("the recording does not have %q:\n%s", line, views[theRecording])
		}
	}
}

// nextTenantsViews fails an install that prints so little that anything earlier would be among its last lines.
func nextTenantsViews(t *testing.T, u *tenant, web *mirror) map[string]string {
	t.Helper()
	const own = "A script of my own"
	i := u.create("#!ipxe\n" + pause + "echo " + own + "\n" + pause + "exit 1\n")
	term := u.attach()
	web.holdGuest(t, func(string) {})
	web.holdGuest(t, func(string) { term.screen.waitFor(t, own) })
	u.site.settled(i)
	const escapeKey = "\x1d"
	term.press(escapeKey)
	term.wantExit(0)

	views := u.viewsOfFailure(own)
	views["the terminal"] = term.screen.String()
	views["the history"] = u.reeve("instance", "events", "web-1", "-o", "json")
	for name, view := range views {
		if !strings.Contains(view, own) {
			t.Errorf("%s does not have the tenant's own output:\n%s", name, view)
		}
	}
	return views
}

const theRecording = "the recording"

// viewsOfFailure is each place in which a tenant reads the console of its failed instance, whose output had text in it.
func (u *tenant) viewsOfFailure(text string) map[string]string {
	t := u.site.t
	t.Helper()
	var i instance
	if u.read(&i, "instance", "show", "web-1"); i.Status != "Failed" || i.Failure.Reason != "serve-budget" {
		t.Fatalf("got %+v, want the serve budget spent", i)
	}
	type event struct{ Kind, Console string }
	var events struct{ Items []event }
	u.read(&events, "instance", "events", "web-1")
	failed := slices.IndexFunc(events.Items, func(e event) bool { return e.Kind == "failed" })
	if failed < 0 {
		t.Fatalf("there is no failed event among %+v", events.Items)
	}
	return map[string]string{
		"the failure":      i.Failure.Console,
		"the failed event": events.Items[failed].Console,
		"the explanation":  u.reeve("instance", "explain", "web-1"),
		theRecording:       u.waitForRecording(text),
	}
}
