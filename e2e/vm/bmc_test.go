//go:build e2e && linux

package vm

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
)

const (
	systemPath  = "/redfish/v1/Systems/1"
	resetPath   = systemPath + "/Actions/ComputerSystem.Reset"
	bmcUser     = "admin"
	bmcPassword = "vm-test-password"
)

type bootOverride struct {
	Enabled string `json:"BootSourceOverrideEnabled"`
	Target  string `json:"BootSourceOverrideTarget"`
}

// bmc has a machine's power and boot device. While power is on it runs boot, again after each reset of the guest.
type bmc struct {
	t    *testing.T
	boot func(ctx context.Context, target string) error

	power sync.Mutex // held while power changes
	cut   func()     // nil while off

	mu       sync.Mutex
	override bootOverride
}

func newBMC(t *testing.T, boot func(ctx context.Context, target string) error) *bmc {
	return &bmc{t: t, boot: boot, override: bootOverride{"Disabled", "None"}}
}

// startBMC returns a BMC whose machine is off, and the address of its small Redfish service.
func startBMC(t *testing.T, boot func(ctx context.Context, target string) error) (*bmc, string) {
	t.Helper()
	b := newBMC(t, boot)
	routes := http.NewServeMux()
	root := `{"@odata.id": "/redfish/v1/", "Id": "RootService", "RedfishVersion": "1.6.0",
		"Systems": {"@odata.id": "/redfish/v1/Systems"}}`
	routes.HandleFunc("GET /redfish/v1", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, root) })
	routes.HandleFunc("GET /redfish/v1/{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, root) })
	routes.HandleFunc("GET /redfish/v1/Systems", authorized(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w,
			`{"@odata.id": "/redfish/v1/Systems", "Members@odata.count": 1, "Members": [{"@odata.id": %q}]}`, systemPath)
	}))
	routes.HandleFunc("GET "+systemPath, authorized(b.system))
	routes.HandleFunc("PATCH "+systemPath, authorized(b.setOverride))
	routes.HandleFunc("POST "+resetPath, authorized(b.reset))
	server := httptest.NewServer(routes)
	t.Cleanup(func() {
		server.Close()
		b.powerOff()
	})
	return b, server.URL
}

func authorized(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != bmcUser || password != bmcPassword {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		next(w, r)
	}
}

func (b *bmc) system(w http.ResponseWriter, _ *http.Request) {
	b.power.Lock()
	defer b.power.Unlock()
	b.mu.Lock()
	defer b.mu.Unlock()
	state := "Off"
	if b.cut != nil {
		state = "On"
	}
	_, _ = fmt.Fprintf(w,
		`{"@odata.id": %q, "Id": "1", "Manufacturer": "QEMU", "Model": "q35", "SerialNumber": "vm-1", "PowerState": %q,
		"Boot": {"BootSourceOverrideEnabled": %q, "BootSourceOverrideTarget": %q,
			"BootSourceOverrideTarget@Redfish.AllowableValues": ["None", "Pxe", "Hdd"]},
		"Actions": {"#ComputerSystem.Reset": {"target": %q,
			"ResetType@Redfish.AllowableValues": ["On", "ForceOff", "GracefulShutdown"]}}}`,
		systemPath, state, b.override.Enabled, b.override.Target, resetPath)
}

func (b *bmc) setOverride(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	body := struct{ Boot bootOverride }{b.override}
	if json.NewDecoder(r.Body).Decode(&body) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	b.override = body.Boot
	w.WriteHeader(http.StatusNoContent)
}

func (b *bmc) reset(w http.ResponseWriter, r *http.Request) {
	var body struct{ ResetType string }
	_ = json.NewDecoder(r.Body).Decode(&body)
	switch body.ResetType {
	case "On":
		b.powerOn()
	case "ForceOff":
		b.powerOff()
	case "GracefulShutdown":
		// Neither iPXE nor the test OS listens to the power button.
	default:
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

func (b *bmc) isOn() bool {
	b.power.Lock()
	defer b.power.Unlock()
	return b.cut != nil
}

func (b *bmc) powerOn() {
	b.power.Lock()
	defer b.power.Unlock()
	if b.cut != nil {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for ctx.Err() == nil {
			if err := b.boot(ctx, b.takeOverride()); err != nil && ctx.Err() == nil {
				b.t.Errorf("the machine broke: %v", err)
				return
			}
		}
	})
	b.cut = func() {
		cancel()
		running.Wait()
	}
}

func (b *bmc) powerOff() {
	b.power.Lock()
	defer b.power.Unlock()
	if b.cut != nil {
		b.cut()
		b.cut = nil
	}
}

func (b *bmc) takeOverride() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	override := b.override
	switch override.Enabled {
	case "Disabled":
		return "None"
	case "Once":
		b.override = bootOverride{"Disabled", "None"}
	}
	return override.Target
}

// cutPower is an outage, after which the machine starts by itself, as a server that restores its last state does.
func (b *bmc) cutPower(meanwhile func()) {
	b.powerOff()
	meanwhile()
	b.powerOn()
}
