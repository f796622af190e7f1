package lifecycle

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// expected gives the facts that a source's next reading of a part is held to: its own, since sources count
// differently. But a GPU that the BMC lists and the agent has never found is of no use to a tenant.
func (r *FactsRecord) expected(from FactsSource, part partRow) *driver.Facts {
	switch source := r.of(from); {
	case part.known(&source.Had):
		return &source.Had
	case part.name == PartGPUs && !part.known(&source.Facts):
		return &r.BMC.Facts
	default:
		return &source.Facts
	}
}

func (r *FactsRecord) noteLoss(from FactsSource, part partRow, expected *driver.Facts, short bool) {
	source := r.of(from)
	if short {
		part.copy(&source.Had, expected)
		return
	}
	// The BMC shows a part again that both sources had missed. That clears the agent's loss too, with no inspection.
	if from == FromBMC && part.known(&r.BMC.Had) && part.known(&r.Agent.Had) {
		part.forget(&r.Agent.Had)
		r.Agent.forget(part)
	}
	part.forget(&source.Had)
}

func (s *SourceFacts) forget(part partRow) {
	part.forget(&s.Facts)
	delete(s.ReadAt, part.name)
}

// losses words what a source lacks; it is empty if nothing.
func (s *SourceFacts) losses() string {
	var lost []string
	for _, part := range parts {
		if part.known(&s.Had) {
			lost = append(lost, part.lost(&s.Facts, &s.Had))
		}
	}
	return strings.Join(lost, ", and ")
}

func (r *FactsRecord) losses() string {
	var lost []string
	for _, from := range []FactsSource{FromBMC, FromAgent} {
		if words := r.of(from).losses(); words != "" {
			lost = append(lost, from.words()+" shows "+words)
		}
	}
	return spec.Printable(strings.Join(lost, "; "), spec.MaxMessageBytes)
}

// reportLoss keeps the condition in step with the record.
func (t *turn) reportLoss(record *FactsRecord) {
	losses, lookAgain := record.losses(), "reeve host inspect "+t.Name
	if record.BMC.losses() != "" {
		lookAgain += ", or with the host running: reeve host refresh " + t.Name
	}
	message := fmt.Sprintf("the host has lost hardware: %s; once that is mended, run: %s; "+
		"to take the host as it is, run: reeve host accept-hardware %s", losses, lookAgain, t.Name)
	switch known := t.raised(HardwareLost); {
	case losses != "" && message != known.Message:
		t.raise(Condition{Code: HardwareLost, Message: message})
		t.emitForTenant(Event{Kind: EventProblem, Message: HardwareLost.tenantMessage(), Detail: losses})
	case losses == "" && known.Code != "":
		t.clearCondition(HardwareLost)
		t.emitForTenant(Event{Kind: EventProblemCleared, Message: "the host has all of its hardware again"})
	}
}

// acceptLoss has later readings compared with what the host holds now.
func (t *turn) acceptLoss() {
	if !t.HasRaised(HardwareLost) {
		return
	}
	record := t.editFacts()
	t.emitForOperator(Event{Kind: EventConfigured, Message: "accepted that " + record.losses()})
	for _, part := range parts {
		// The source that has yet to see the loss would report it a second time.
		switch byBMC, byAgent := part.known(&record.BMC.Had), part.known(&record.Agent.Had); {
		case byBMC && !byAgent:
			record.Agent.forget(part)
		case byAgent && !byBMC:
			record.BMC.forget(part)
		}
	}
	record.BMC.Had, record.Agent.Had = driver.Facts{}, driver.Facts{}
	t.clearCondition(HardwareLost)
}

func lostMemory(has, had *driver.Facts) string {
	return fmt.Sprintf("%d GiB of memory in place of %d", wholeGiB(has.MemoryMiB), wholeGiB(had.MemoryMiB))
}

func lostGPUs(has, had *driver.Facts) string {
	return fewer("GPU", has.GPUs, had.GPUs, func(gpu driver.GPU) device { return device{gpu.ID, gpu.Model, gpu.Serial} })
}

func lostDisks(has, had *driver.Facts) string {
	return fewer("disk", has.Disks, had.Disks, func(disk driver.DiskFacts) device {
		return device{disk.Name, disk.Model, disk.Serial}
	})
}

// device is what tells one GPU or disk from the others.
type device struct{ place, model, serial string }

func (d device) key() string { return cmp.Or(d.serial, d.place) }

func (d device) describe() string {
	details := slices.DeleteFunc([]string{d.model, "serial " + d.serial}, func(text string) bool {
		return text == "" || text == "serial "
	})
	if len(details) == 0 {
		return d.place
	}
	return d.place + " (" + strings.Join(details, ", ") + ")"
}

// fewer words a loss of GPUs or disks. It names the missing ones only if all the others are the same as before.
func fewer[Item any](noun string, has, had []Item, deviceOf func(Item) device) string {
	var missing []string
	for _, item := range had {
		earlier := deviceOf(item)
		if !slices.ContainsFunc(has, func(other Item) bool { return deviceOf(other).key() == earlier.key() }) {
			missing = append(missing, earlier.describe())
		}
	}
	words := fmt.Sprintf("%s in place of %d", countOf(len(has), noun), len(had))
	if len(missing) == len(had)-len(has) {
		words += ", without " + strings.Join(missing, ", ")
	}
	return words
}
