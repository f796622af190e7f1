//go:build e2e

package multinode

import (
	"context"
	"strings"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

// The keys in [Site.Counts] of what only a site with the agent does.
const (
	readyOnImage = "Ready with its image on the disk"
	erasesArmed  = "erases armed"
	rescueRuns   = "rescue systems seen running"
)

// chooseInstall gives a script, or the name of an image that it has stored. One in eight is broken.
func (w *tenant) chooseInstall() (script, image string) {
	w.os, w.installs, w.byImage = w.key(), -1, w.agent && w.random.IntN(2) == 0
	broken := w.random.IntN(8) == 0
	if !w.byImage {
		return sim.Script{Images: w.Images, OS: w.os, Forbidden: w.random.IntN(2), Broken: broken}.String(), ""
	}
	var fields wire.ImageFields
	if fields.URL, fields.Checksum = sim.OSImage(w.Images, w.os); broken {
		fields.URL += "-altered"
	}
	if _, err := Insist(w.Site, w.os, func(ctx context.Context) (wire.Image, error) {
		return w.API.Images("").Put(ctx, w.name, fields)
	}); err != nil {
		w.t.Errorf("storing the image %s: %v", w.os, err)
	}
	return "", w.name
}

// expectNoOthersData looks at a host that has just been rented, whose install may have begun.
func (w *tenant) expectNoOthersData() {
	machine := w.Machines[w.instance.Host]
	for _, drive := range machine.Drives() {
		if drive.Data != "" && strings.TrimSuffix(drive.Data, "-altered") != w.os {
			w.t.Errorf("%s got %s with the data of %s on %s", w.instance.ID, machine.Name(), drive.Data, drive.Serial)
		}
	}
	if machine.Disk().Installs > 1 {
		w.Count("used hosts that were rented blank")
	}
}

// rescue starts a rescue and waits for its system, and mostly ends it again.
func (w *tenant) rescue() {
	id, machine, was := w.instance.ID, w.Machines[w.instance.Host], w.instance
	name := w.key()
	script := sim.Script{Images: w.Images, Mode: sim.Live, OS: name}.String()
	if !w.ask("rescue", func(ctx context.Context) (wire.Instance, error) {
		return w.API.RescueInstance(ctx, id, wire.Rescue{IPXEScript: script})
	}) {
		return
	}
	w.ledger.note(func() { w.ledger.rescues[id]++ })
	if w.settle(); w.instance.Status != wire.StatusRescue {
		return
	}
	w.Await("the rescue system of "+id+" to run", func() bool { return machine.Status().Running == name })
	w.Count(rescueRuns)
	if w.random.IntN(4) == 0 || !w.ask("unrescue", func(ctx context.Context) (wire.Instance, error) {
		return w.API.UnrescueInstance(ctx, id)
	}) {
		return
	}
	if w.settle(); w.instance.Status != was.Status || w.instance.Evidence != was.Evidence {
		w.t.Errorf("%s was %s %s before its rescue, and is %s %s", id, was.Status, was.Evidence, w.instance.Status,
			w.instance.Evidence)
	}
}

// ask reports whether a change was acknowledged. Only a lock may stand in its way.
func (w *tenant) ask(what string, request func(context.Context) (wire.Instance, error)) bool {
	changed, err := Insist(w.Site, w.key(), request)
	switch {
	case client.CodeOf(err) == wire.CodeWrongState && strings.Contains(err.Error(), LockReason):
		w.Count("refused under a lock: " + what)
	case err != nil:
		w.t.Errorf("%s of %s: %v", what, w.instance.ID, err)
	default:
		w.instance = changed
		w.Count("acknowledged: " + what)
	}
	return err == nil
}
