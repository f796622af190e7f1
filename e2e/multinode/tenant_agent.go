//go:build e2e

package multinode

import (
	"context"
	"slices"
	"strings"
	"time"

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

// historyLength is how many events hold the whole of a rescue.
const historyLength = 80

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
	id, was := w.instance.ID, w.instance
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
	if w.awaitRescueSystem(name) {
		w.Count(rescueRuns)
		if w.random.IntN(4) == 0 || !w.ask("unrescue", func(ctx context.Context) (wire.Instance, error) {
			return w.API.UnrescueInstance(ctx, id)
		}) {
			return
		}
	}
	if w.settle(); w.instance.Status != was.Status || w.instance.Evidence != was.Evidence {
		w.t.Errorf("%s was %s %s before its rescue, and is %s %s", id, was.Status, was.Evidence, w.instance.Status,
			w.instance.Evidence)
	}
}

// awaitRescueSystem reports whether the system runs. Reeve may give the rescue up instead, and must then say so:
// a machine that asks a dead node for its script boots its disk, and a rescue has only two restarts.
func (w *tenant) awaitRescueSystem(name string) (runs bool) {
	id, machine := w.instance.ID, w.Machines[w.instance.Host]
	if !w.Await("the rescue system of "+id+" to run", func() bool {
		if runs = machine.Status().Running == name; runs {
			return true
		}
		now, err := w.API.Instance(w.t.Context(), id)
		return err == nil && now.Status != wire.StatusRescue && now.Status.Settled()
	}) {
		w.logHistory()
	} else if !runs {
		w.expectRescueGivenUp()
	}
	return runs
}

func (w *tenant) expectRescueGivenUp() {
	history, err := Insist(w.Site, "read", func(ctx context.Context) (wire.List[wire.Event], error) {
		return w.API.InstanceEvents(ctx, w.instance.ID, historyLength)
	})
	if !slices.ContainsFunc(history.Items, func(event wire.Event) bool {
		return strings.HasPrefix(event.Message, "the rescue did not start")
	}) {
		w.t.Errorf("the rescue of %s ended unasked, and no event says why (%v)", w.instance.ID, err)
		w.logHistory()
	}
	w.Count("rescues that Reeve gave up")
}

// logHistory is for a wait that has failed: by then, the end of the nodes' logs no longer tells of its host.
func (w *tenant) logHistory() {
	w.t.Logf("%s: %+v", w.instance.Host, w.Machines[w.instance.Host].Status())
	// Insist does not go on in a test that has failed.
	for range 20 {
		history, err := w.API.HostEvents(w.t.Context(), w.instance.Host, historyLength)
		if err != nil {
			continue
		}
		for _, event := range history.Items {
			w.t.Logf("%s %s: %s", event.Time.Format(time.StampMilli), event.State, event.Message)
		}
		return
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
