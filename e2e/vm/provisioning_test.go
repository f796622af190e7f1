//go:build e2e && linux

package vm

import (
	"net/http"
	"strings"
	"testing"
)

func TestForbiddenKernelIsRetriedUntilTheOSCalls(t *testing.T) {
	for name, kind := range map[string]firmware{"BIOS": biosIPXE, "UEFI": uefiIPXE} {
		t.Run(name, func(t *testing.T) {
			isolated(t, func(t *testing.T) {
				startNetwork(t, chainToReeve)
				web := startMirror(t)
				web.forbid.Store(1)
				vm := newMachine(t, kind)
				vm.networkFirst = true
				s := startSite(t, vm.boot, nil, guestIP)
				i := s.create(object{"ipxeScript": installScript("vmlinuz", "os.img"), "completion": "phone-home"})

				web.holdGuest(t, func(string) {
					if i = s.read(i); i.Status != "Provisioning" || i.Evidence != "" || i.Serves != 2 {
						t.Fatalf("the installed OS is up and has not called yet, and the instance is %+v", i)
					}
				})
				s.wantReady(i, 2)
				if events := s.events(i); !strings.Contains(events, "403") {
					t.Errorf("no event names the 403: %s", events)
				}

				// If the installer's reboot came before Reeve's override for the disk, that is still there for the next boot.
				s.bmc.takeOverride()
				// The machine tries the network first, so a plain reboot shows that Reeve sends it to its disk.
				asked := strings.Count(vm.console.String(), "Reeve:")
				s.call(http.MethodPatch, i.path(), object{"triggerReboot": true}, nil)
				web.holdGuest(t, func(string) {})
				s.wantReady(i, 2)
				if strings.Count(vm.console.String(), "Reeve:") == asked {
					t.Error("the machine did not ask Reeve after the reboot")
				}
			})
		})
	}
}

func TestBrokenScriptFailsAndACorrectedOneRecovers(t *testing.T) {
	isolated(t, func(t *testing.T) {
		startNetwork(t, chainToReeve)
		web := startMirror(t)
		vm := newMachine(t, biosIPXE)
		s := startSite(t, vm.boot, map[string]string{"max_provisioning_serves": "3"}, guestIP)

		i := s.settled(s.create(object{"ipxeScript": installScript("misspelt", "os.img"), "completion": "phone-home"}))
		if f := i.Failure; i.Status != "Failed" || f.Cause != "ProvisioningFailed" || f.Reason != "serve-budget" ||
			!strings.Contains(f.Message, "404") || i.Serves != 3 {
			t.Fatalf("got %+v, want the serve budget spent on a 404", i)
		}
		vm.console.waitFor(t, "404")

		s.call(http.MethodPatch, i.path(), object{
			"ipxeScript": installScript("vmlinuz", "os.img"), "rebootWithCustomIpxe": true,
		}, nil)
		web.holdGuest(t, func(string) {})
		s.wantReady(i, 1)
	})
}

func TestInstallersLogReachesTheEvents(t *testing.T) {
	isolated(t, func(t *testing.T) {
		startNetwork(t, chainToReeve)
		startMirror(t)
		s := startSite(t, newMachine(t, biosIPXE).boot, map[string]string{"max_provisioning_serves": "1"}, guestIP)

		i := s.settled(s.create(object{"ipxeScript": installScript("vmlinuz", "missing.img"), "completion": "quiet"}))
		if events := s.events(i); i.Status != "Failed" || !strings.Contains(events, "wget: server returned error") {
			t.Errorf("got %+v, want Failed, with the installer's log among %s", i, events)
		}
	})
}
