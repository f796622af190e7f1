//go:build e2e

package multinode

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

// LockReason is that of every lock. A tenant expects to be refused for it.
const LockReason = "the operator is testing locks"

// ledger is what the tenants were told, to hold the site's history against.
type ledger struct {
	mu sync.Mutex
	// installs counts the acknowledged requests for an install, by instance, and rescues those for a rescue.
	installs, rescues map[string]int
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
	*Site
	ledger *ledger
	random *rand.Rand
	name   string
	calls  int
	// updatesFirmware lets the tenant ask for DPU updates, and apply them.
	updatesFirmware bool

	instance wire.Instance
	// os is what the current attempt installs, and installs the machine's count once that was seen done.
	os       string
	installs int
	byImage  bool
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

func (w *tenant) create() bool {
	order := wire.NewInstance{Name: w.key()}
	order.IPXEScript, order.Image = w.chooseInstall()
	order.Completion = []string{"phone-home", "phone-home", "quiet"}[w.random.IntN(3)]
	var err error
	w.instance, err = Insist(w.Site, order.Name, func(ctx context.Context) (wire.Instance, error) {
		return w.API.CreateInstance(ctx, order)
	})
	if err != nil {
		if client.CodeOf(err) != wire.CodeNoFreeHost {
			w.t.Errorf("creating %s: %v", order.Name, err)
		}
		return false
	}
	w.Count("acknowledged: create")
	if w.agent {
		w.expectNoOthersData()
	}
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
	w.Await("instance "+told.ID+" on "+told.Host+" to settle", func() bool {
		now, err := Insist(w.Site, "read", func(ctx context.Context) (wire.Instance, error) {
			return w.API.Instance(ctx, told.ID)
		})
		if err != nil || now.Attempt < told.Attempt || now.Labels["call"] != told.Labels["call"] {
			w.t.Errorf("an acknowledged request was lost: told %+v, now %+v (%v)", told, now, err)
			return true
		}
		w.instance = now
		return now.Status.Settled()
	})
	w.Count("settled: " + string(w.instance.Status) + " " + w.instance.Evidence)
	w.expectOwnRecording()
	// A quiet window proves nothing of a script, but follows an image only once that is written.
	if w.instance.Evidence == "" || w.instance.Evidence != "phone-home" && !w.byImage {
		return
	}
	if w.byImage {
		w.Count(readyOnImage)
	}
	disk := w.Machines[told.Host].Disk()
	if disk.OS != w.os {
		w.t.Errorf("%s is Ready, and %s has %q on its disk in place of %q", told.ID, told.Host, disk.OS, w.os)
	}
	if w.installs >= 0 && disk.Installs != w.installs {
		w.t.Errorf("%s was reinstalled unasked", told.Host)
	}
	w.installs = disk.Installs
}

func (w *tenant) change() {
	os, installs, byImage := w.os, w.installs, w.byImage
	change, what := wire.InstanceChange{Labels: map[string]string{"call": w.key()}}, "edit"
	switch choice := w.random.IntN(4); {
	case w.instance.Failure != nil && w.instance.Failure.Cause != "ProvisioningFailed":
	case w.agent && w.instance.Status != wire.StatusRescue && w.random.IntN(4) == 0:
		w.rescue()
		return
	case w.instance.Status == wire.StatusFailed || choice == 0:
		change.RebootWithCustomIPXE, what = true, "reinstall"
		if script, image := w.chooseInstall(); w.byImage {
			change.Image = &image
		} else {
			change.IPXEScript = &script
		}
	case choice == 1:
		change.TriggerReboot, what = true, "reboot"
	case choice == 2 && w.updatesFirmware && w.instance.Status != wire.StatusRescue:
		w.askForUpdate()
		change.ApplyUpdatesOnReboot, what = true, "reboot with updates"
	}
	if !w.ask(what, func(ctx context.Context) (wire.Instance, error) {
		return w.API.UpdateInstance(ctx, w.instance.ID, change)
	}) {
		w.os, w.installs, w.byImage = os, installs, byImage
	} else if change.RebootWithCustomIPXE {
		w.ledger.note(func() { w.ledger.installs[w.instance.ID]++ })
	}
}

func (w *tenant) askForUpdate() {
	version := w.key()
	update := wire.Reprovision{Kind: "dpu", ImageURI: sim.FirmwareURL(w.Images, sim.DPUFirmware, version),
		Versions: map[string]string{sim.DPUFirmware: version}}
	_, err := Insist(w.Site, version, func(ctx context.Context) (wire.Host, error) {
		return w.API.Reprovision(ctx, w.instance.Host, update)
	})
	if err == nil {
		w.Count("acknowledged: reprovision")
	} else if client.CodeOf(err) != wire.CodeWrongState {
		w.t.Errorf("reprovisioning %s: %v", w.instance.Host, err)
	}
}

func (w *tenant) delete() {
	id := w.instance.ID
	w.ledger.note(func() { delete(w.ledger.holders, w.instance.Host) })
	// A retry of a delete that did arrive may find the instance gone.
	_, err := Insist(w.Site, w.key(), func(ctx context.Context) (wire.Instance, error) {
		return w.API.DeleteInstance(ctx, id)
	})
	if err != nil && client.CodeOf(err) != wire.CodeNotFound {
		w.t.Errorf("deleting %s: %v", id, err)
	}
	w.Count("acknowledged: delete")
}
