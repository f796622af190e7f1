//go:build e2e && linux

package vm

import (
	"io"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
)

// entryTries is how often the entry script asks a Reeve that does not answer.
const entryTries = 13

// startOutage powers on a machine with an OS on its disk. It gets Reeve's entry
// script, without the pauses, and then whatever answer says to its nth request.
func startOutage(t *testing.T, answer func(n int32, w http.ResponseWriter)) (web *mirror, asked *atomic.Int32) {
	t.Helper()
	const standIn = serverIP + ":8081"
	startNetwork(t, "--dhcp-boot=http://"+standIn+"/boot.ipxe")
	web = startMirror(t)
	vm := newMachine(t, biosIPXE)
	vm.networkFirst = true
	if err := os.WriteFile(vm.disks[0].file, []byte(readFile(t, asset("os.img"))), 0o600); err != nil {
		t.Fatal(err)
	}
	startSite(t, vm.boot, map[string]string{"boot_url": "http://" + standIn}, guestIP)
	entry := strings.ReplaceAll(get(t, bootURL+"/boot.ipxe"), "sleep 10", "sleep 0")

	asked = new(atomic.Int32)
	routes := http.NewServeMux()
	routes.HandleFunc("/boot.ipxe", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, entry) })
	routes.HandleFunc("/api/v0/pxe/boot", func(w http.ResponseWriter, _ *http.Request) { answer(asked.Add(1), w) })
	serveAt(t, standIn, routes)

	power := newBMC(t, vm.boot)
	power.powerOn()
	t.Cleanup(power.powerOff)
	return web, asked
}

func TestInAnOutageAnUnservedMachineBootsItsDisk(t *testing.T) {
	isolated(t, func(t *testing.T) {
		web, asked := startOutage(t, func(_ int32, w http.ResponseWriter) { w.WriteHeader(http.StatusServiceUnavailable) })
		web.holdGuest(t, func(string) {
			if asked.Load() != entryTries {
				t.Errorf("the disk booted after %d tries, want %d", asked.Load(), entryTries)
			}
		})
	})
}

func TestInAnOutageAServedMachineKeepsAsking(t *testing.T) {
	isolated(t, func(t *testing.T) {
		_, asked := startOutage(t, func(n int32, w http.ResponseWriter) {
			if n > 1 {
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			// Any URL that answers 200 will do for the report.
			_, _ = io.WriteString(w, "#!ipxe\nset failed-url "+bootURL+"/boot.ipxe\nexit 1\n")
		})
		eventually(t, "more tries than an unserved machine makes", func() bool { return asked.Load() > 3*entryTries })
	})
}
