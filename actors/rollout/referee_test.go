package rollout_test

import (
	"fmt"
	"slices"
	"strings"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/rollout"
	"example.com/reeve/actors/spec"
)

type hostSet map[*host]bool

// referee keeps its own account of what the operator has said of the baseline, and of what the machines did.
type referee struct {
	site *site
	// wanted is the baseline's image; empty while there is no baseline.
	wanted         image
	pace           rollout.Baseline
	paused, halted bool
	// sent has been given the wanted image, and proven has booted with it since.
	sent, proven hostSet
	// failed and withdrawn count since the last resume.
	failed, withdrawn hostSet
	// applying has a tenant who has asked for its updates. excused has been out of the roll-out's reach at some time.
	applying, excused hostSet

	images, halts int
}

func (r *referee) require(kept bool, format string, args ...any) {
	if s := r.site; !kept {
		s.t.Fatalf("broken promise: %s\n%s", fmt.Sprintf(format, args...),
			strings.Join(s.story[max(len(s.story)-60, 0):], "\n"))
	}
}

// set hears of a baseline that is made, changed or deleted.
func (r *referee) set(wanted image, pace rollout.Baseline, paused spec.Optional[bool]) {
	if wanted != r.wanted {
		r.sent, r.proven = hostSet{}, hostSet{}
		r.forgive()
	}
	r.wanted, r.pace, r.paused = wanted, pace, paused.Or(r.paused)
	if paused.Set && !paused.Value {
		r.forgive()
	}
}

func (r *referee) forgive() { r.halted, r.failed, r.withdrawn = false, hostSet{}, hostSet{} }

func (r *referee) sawBoot(h *host) {
	if r.sent[h] && h.running == r.wanted {
		r.proven[h] = true
	}
}

func (r *referee) judge(h *host, message lifecycle.Message, outcome *lifecycle.Outcome) {
	before, after := h.stored(), &outcome.Host
	switch m := message.(type) {
	case lifecycle.ChangeInstance:
		r.applying[h] = true
	case lifecycle.WithdrawUpdates:
		begun := after.RolloutSlot().Revision == r.pace.Revision
		if m.Baseline == "" && r.wanted != "" && !r.sent[h] && h.running != r.wanted && !begun {
			r.withdrawn[h] = true
		}
	case lifecycle.Reprovision:
		// The roller may act on a baseline that has just changed. It takes such an offer back, and no image is sent.
		r.require(imageOf(m.Update) != r.wanted || m.Update.Rollout.Revision != r.pace.Revision ||
			len(r.proven) >= r.pace.Canary, "%s was offered the image before the canaries had booted", h.name)
	}
	if write := outcome.Write; write != nil && write.Command == driver.StartUpdate {
		r.judgeImage(h, imageOf(write.Update))
		r.require(write.Update.ImageURI == r.pace.Firmware.ImageURI, "%s was sent a URL that has expired", h.name)
	} else if write != nil {
		r.require(!r.site.now.Before(h.flashEnds), "%s got %s in the middle of a flash", h.name, write.Command)
	}
	if isUpdating(before) && !isUpdating(after) {
		r.judgeEnd(h, after)
	}
	if after.State != lifecycle.Registering && after.Availability() != lifecycle.Free &&
		after.RolloutSlot().Baseline == "" {
		r.excused[h] = true
	}
}

func isUpdating(h *lifecycle.Host) bool {
	return h.State.Workflow() == lifecycle.WorkflowHostReprovisioning
}

func (r *referee) judgeImage(h *host, sent image) {
	rented, again := h.stored().HasInstance(), r.sent[h]
	r.require(sent == r.wanted, "%s was sent an image that the baseline no longer has", h.name)
	r.require(!r.paused, "%s was sent the image of a paused baseline", h.name)
	r.require(!r.halted || again, "%s was sent the image of a halted baseline", h.name)
	r.require(!r.withdrawn[h], "%s was sent an image that an operator had withdrawn", h.name)
	r.require(h.stored().Lock == nil, "%s was sent an image while it was locked", h.name)
	r.require(!rented || r.applying[h], "%s was sent an image that its tenant had not asked for", h.name)
	r.sent[h] = true
	r.images++

	var inFlight []*host
	for _, other := range r.site.hosts {
		stored := other.stored()
		if isUpdating(stored) && !stored.HasInstance() && stored.FirmwareJob.Started != 0 && !r.applying[other] ||
			other == h && !r.applying[h] {
			inFlight = append(inFlight, other)
		}
	}
	r.require(len(inFlight) <= r.pace.MaxConcurrent, "%d free hosts are updated at once", len(inFlight))
	if left := r.pace.Canary - len(r.proven); left > 0 {
		r.require(!rented, "the tenant of %s got the image before the canaries had booted", h.name)
		unproven := slices.DeleteFunc(slices.Clone(inFlight), func(other *host) bool {
			return r.proven[other] || !r.sent[other]
		})
		r.require(len(unproven) <= left, "%d hosts have the image, and only %d canaries are wanted", len(unproven), left)
	}
	if r.pace.StageBy != "" && !r.applying[h] {
		r.judgeStage(h, inFlight)
	}
}

func (r *referee) judgeStage(h *host, inFlight []*host) {
	for _, other := range r.site.hosts {
		r.require(other.rack == h.rack || !slices.Contains(inFlight, other) || !r.sent[other],
			"racks %s and %s are updated at once", h.rack, other.rack)
		earlier := slices.Index(racks, other.rack) < slices.Index(racks, h.rack)
		r.require(!earlier || other.running == r.wanted || r.excused[other] || r.withdrawn[other],
			"rack %s was begun before %s of rack %s had the image", h.rack, other.name, other.rack)
	}
}

func (r *referee) judgeEnd(h *host, after *lifecycle.Host) {
	r.applying[h] = false
	job := h.stored().FirmwareJob
	// After a delete, the rest of the update follows the release.
	postponed := slices.ContainsFunc(after.Queue.List(), func(u *lifecycle.Update) bool { return u.Begun })
	if job.Update.Rollout.Revision != r.pace.Revision || job.Started == 0 && !job.Update.Staged || postponed {
		return
	}
	bad := h.flashFails || h.running == fatalImage
	r.require(!bad || after.Failure.Cause != "", "%s counts as updated, but does not boot with the image", h.name)
	if bad && r.wanted != "" {
		r.failed[h] = true
	}
	if !r.halted && len(r.failed) >= r.pace.MaxFailures {
		r.halted = true
		r.halts++
	}
}

// judgeStore holds what an operator would be shown against the account.
func (r *referee) judgeStore(stored *rollout.Baseline) {
	r.require(stored.Paused == r.paused, "the baseline's pause is %t, and the operator's word was %t",
		stored.Paused, r.paused)
	r.require(stored.Halted == r.halted, "the baseline's halt is %t after %d failures", stored.Halted, len(r.failed))
	r.require(stored.Successes <= len(r.proven), "%d canaries count, and %d have booted", stored.Successes, len(r.proven))
}
