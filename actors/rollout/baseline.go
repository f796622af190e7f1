package rollout

import (
	"fmt"
	"strings"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// Limits on baselines.
const (
	MaxBaselines = 100
	// MaxSlots bounds maxConcurrent, maxFailures and canary.
	MaxSlots = 10000
)

// Baseline is the firmware that the hosts with some labels should run.
type Baseline struct {
	Name string
	// Revision changes with the image, and is set by the store.
	Revision      int64
	Firmware      lifecycle.Update
	Selector      spec.Labels
	MaxConcurrent int
	MaxFailures   int
	// Canary is how many hosts must take the image before any other is offered it.
	Canary int
	// StageBy is the key of the label whose values are gone through one at a time.
	StageBy string
	// Paused and Halted stay until an operator resumes the roll-out.
	Paused, Halted bool
	// Failures counts the hosts on which this revision has failed since it was last resumed, whatever came of them.
	Failures int
	// Successes counts the hosts that have taken this revision's image, up to Canary.
	Successes int
}

// Check accepts what can be judged of a baseline on its own.
func (b *Baseline) Check() *spec.RequestError {
	for _, refusal := range []*spec.RequestError{spec.CheckName("name", b.Name), b.Firmware.Check(),
		b.Selector.Check("selector"),
		checkCount("maxConcurrent", b.MaxConcurrent, 1), checkCount("maxFailures", b.MaxFailures, 1),
		checkCount("canary", b.Canary, 0), checkStageBy(b.StageBy)} {
		if refusal != nil {
			return refusal
		}
	}
	return nil
}

func checkCount(field string, count, least int) *spec.RequestError {
	if count < least || count > MaxSlots {
		return &spec.RequestError{
			Code: spec.CodeInvalid, Field: field, Message: fmt.Sprintf("must be from %d to %d", least, MaxSlots),
		}
	}
	return nil
}

func checkStageBy(key string) *spec.RequestError {
	if key == "" {
		return nil
	}
	return spec.Labels{key: "any"}.Check("stageBy")
}

// Rolling says whether the baseline may start updates.
func (b *Baseline) Rolling() bool { return !b.Paused && !b.Halted }

// Update is what the baseline asks of a host.
func (b *Baseline) Update() *lifecycle.Update {
	update := b.Firmware
	update.Rollout = lifecycle.Rollout{Baseline: b.Name, Revision: b.Revision}
	return &update
}

// Standing says whether the baseline still wants an update on a host with these labels.
func (b *Baseline) Standing(update *lifecycle.Update, labels spec.Labels) lifecycle.BaselineStanding {
	switch {
	case update.Rollout.Revision != b.Revision || !b.Selector.Selects(labels), !update.Slot && b.CanariesLeft() > 0:
		return lifecycle.BaselineWithdrawn
	case b.Paused:
		return lifecycle.BaselinePaused
	case b.Halted:
		return lifecycle.BaselineHalted
	}
	return lifecycle.BaselineRolling
}

// Replacing gives the baseline that takes the place of an earlier one, but for its revision. Paused says whether the
// operator has given a pause: one that is left out stays as it was, and only an explicit false resumes.
func (b Baseline) Replacing(earlier *Baseline, paused spec.Optional[bool]) Baseline {
	b.Paused = paused.Or(earlier.Paused)
	resumed := paused.Set && !paused.Value
	b.Halted = earlier.Halted && !resumed && b.SameImage(earlier)
	return b
}

// SameImage leaves out the query of the URI, which may be a signature that has been renewed.
func (b *Baseline) SameImage(other *Baseline) bool {
	own, others := b.Firmware, other.Firmware
	own.ImageURI, _, _ = strings.Cut(own.ImageURI, "?")
	others.ImageURI, _, _ = strings.Cut(others.ImageURI, "?")
	return own.Same(&others)
}

// Rivals picks the other baselines that want another version of one of this one's components.
func (b *Baseline) Rivals(all []Baseline) []Baseline {
	var rivals []Baseline
	for _, other := range all {
		if _, disagrees := b.Firmware.Disagrees(&other.Firmware); disagrees && other.Name != b.Name {
			rivals = append(rivals, other)
		}
	}
	return rivals
}
