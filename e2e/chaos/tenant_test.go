//go:build e2e

package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

// ledger is what the tenants were told, to hold the site's history against.
type ledger struct {
	mu sync.Mutex
	// installs counts the acknowledged requests for an install, by instance.
	installs map[string]int
	// holders has the instance that each host was given to, until that is deleted.
	holders map[string]string
}

func (l *ledger) note(write func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	write()
}

// tenant rents a host, does things to it, gives it back, and checks each answer against the machine.
type tenant struct {
	*site
	ledger *ledger
	random *rand.Rand
	name   string
	calls  int

	instance wire.Instance
	// os is what the current attempt installs, and installs the machine's count once that was seen done.
	os       string
	installs int
}

func (w *tenant) key() string {
	w.calls++
	return fmt.Sprint(w.name, "-", w.calls)
}

func (w *tenant) work(stop context.Context) {
	for stop.Err() == nil && !w.t.Failed() {
		if !w.create() {
			time.Sleep(300 * time.Millisecond)
			continue
		}
		for range w.random.IntN(4) {
			if w.settle(); stop.Err() != nil || w.t.Failed() {
				return
			}
			w.change()
		}
		if w.random.IntN(5) > 0 {
			w.settle()
		}
		w.delete()
	}
}

func (w *tenant) script() string {
	w.os, w.installs = w.key(), -1
	return sim.Script{Images: w.images, OS: w.os, Forbidden: w.random.IntN(2), Broken: w.random.IntN(8) == 0}.String()
}

func (w *tenant) create() bool {
	order := wire.NewInstance{Name: w.key(), InstanceFields: wire.InstanceFields{IPXEScript: w.script(),
		Completion: []string{"phone-home", "phone-home", "quiet"}[w.random.IntN(3)]}}
	var err error
	w.instance, err = insist(w.site, order.Name, func(ctx context.Context) (wire.Instance, error) {
		return w.api.CreateInstance(ctx, order)
	})
	if err != nil {
		if client.CodeOf(err) != wire.CodeNoFreeHost {
			w.t.Errorf("creating %s: %v", order.Name, err)
		}
		return false
	}
	w.count("acknowledged: create")
	w.ledger.note(func() {
		if other := w.ledger.holders[w.instance.Host]; other != "" {
			w.t.Errorf("%s was given to %s while %s had it", w.instance.Host, w.instance.ID, other)
		}
		w.ledger.holders[w.instance.Host], w.ledger.installs[w.instance.ID] = w.instance.ID, 1
	})
	return true
}

// settle waits for Ready or Failed, and checks that nothing acknowledged has been lost.
func (w *tenant) settle() {
	told := w.instance
	w.await("instance "+told.ID+" on "+told.Host+" to settle", func() bool {
		now, err := insist(w.site, "read", func(ctx context.Context) (wire.Instance, error) {
			return w.api.Instance(ctx, told.ID)
		})
		if err != nil || now.Attempt < told.Attempt || now.Labels["call"] != told.Labels["call"] {
			w.t.Errorf("an acknowledged request was lost: told %+v, now %+v (%v)", told, now, err)
			return true
		}
		w.instance = now
		return now.Status.Settled()
	})
	w.count("settled: " + string(w.instance.Status) + " " + w.instance.Evidence)
	if w.instance.Evidence != "phone-home" {
		return
	}
	disk := w.machines[told.Host].Disk()
	if disk.OS != w.os {
		w.t.Errorf("%s is Ready, and %s has %q on its disk in place of %q", told.ID, told.Host, disk.OS, w.os)
	}
	if w.installs >= 0 && disk.Installs != w.installs {
		w.t.Errorf("%s was reinstalled unasked", told.Host)
	}
	w.installs = disk.Installs
}

func (w *tenant) change() {
	key := w.key()
	change, what := wire.InstanceChange{Labels: map[string]string{"call": key}}, "edit"
	switch choice := w.random.IntN(4); {
	case w.instance.Failure != nil && w.instance.Failure.Cause != "ProvisioningFailed":
	case w.instance.Status == wire.StatusFailed || choice == 0:
		change.RebootWithCustomIPXE, change.IPXEScript, what = true, new(w.script()), "reinstall"
	case choice == 1:
		change.TriggerReboot, what = true, "reboot"
	case choice == 2:
		w.askForUpdate()
		change.ApplyUpdatesOnReboot, what = true, "reboot with updates"
	}
	changed, err := insist(w.site, key, func(ctx context.Context) (wire.Instance, error) {
		return w.api.UpdateInstance(ctx, w.instance.ID, change)
	})
	if err != nil {
		w.t.Errorf("%s of %s: %v", what, w.instance.ID, err)
		return
	}
	w.instance = changed
	w.count("acknowledged: " + what)
	if change.RebootWithCustomIPXE {
		w.ledger.note(func() { w.ledger.installs[changed.ID]++ })
	}
}

func (w *tenant) askForUpdate() {
	version := w.key()
	update := wire.Reprovision{
		Kind: "dpu", ImageURI: sim.FirmwareURL(w.images, sim.DPUFirmware, version),
		Versions: map[string]string{sim.DPUFirmware: version},
	}
	_, err := insist(w.site, version, func(ctx context.Context) (wire.Host, error) {
		return w.api.Reprovision(ctx, w.instance.Host, update)
	})
	if err == nil {
		w.count("acknowledged: reprovision")
	} else if client.CodeOf(err) != wire.CodeWrongState {
		w.t.Errorf("reprovisioning %s: %v", w.instance.Host, err)
	}
}

func (w *tenant) delete() {
	id := w.instance.ID
	w.ledger.note(func() { delete(w.ledger.holders, w.instance.Host) })
	// A retry of a delete that did arrive may find the instance gone.
	_, err := insist(w.site, w.key(), func(ctx context.Context) (wire.Instance, error) {
		return w.api.DeleteInstance(ctx, id)
	})
	if err != nil && client.CodeOf(err) != wire.CodeNotFound {
		w.t.Errorf("deleting %s: %v", id, err)
	}
	w.count("acknowledged: delete")
}

// operate keeps a firmware baseline moving, restarts and refreshes BMCs, and recovers what fails, as an operator would.
func (s *site) operate(stop context.Context) {
	for round := 0; stop.Err() == nil && !s.t.Failed(); round++ {
		if version := fmt.Sprint("2.", round); round%20 == 0 {
			fields := wire.BaselineFields{
				MaxConcurrent: new(rolloutSlots), MaxFailures: new(100), Reprovision: wire.Reprovision{Kind: "host",
					ImageURI: sim.FirmwareURL(s.images, sim.HostFirmware, version),
					Versions: map[string]string{sim.HostFirmware: version}},
			}
			if _, err := insist(s, version, func(ctx context.Context) (wire.Baseline, error) {
				return s.api.PutBaseline(ctx, "bios", fields, false)
			}); err != nil {
				s.t.Error(err)
			}
		}
		hosts := s.hosts()
		if len(hosts) == 0 {
			return // The failure to list them has been reported.
		}
		// Either may be refused or lost; the BMCs' logs judge those that were not.
		if _, err := s.api.ResetBMC(s.t.Context(), hosts[round%len(hosts)].Name, wire.BMCReset{}); err == nil {
			s.count("acknowledged: reset-bmc")
		}
		if _, err := s.api.ActOnHost(s.t.Context(), hosts[7*round%len(hosts)].Name, client.Refresh); err == nil {
			s.count("acknowledged: refresh")
		}
		for _, host := range hosts {
			if host.State == "Failed" && host.InstanceID == "" {
				if _, err := s.api.ActOnHost(s.t.Context(), host.Name, "recover"); err == nil {
					s.count("recovered: " + host.Failure.Cause + " " + host.Failure.Reason)
				}
			}
		}
		time.Sleep(time.Second)
	}
}

const rolloutSlots = 2
