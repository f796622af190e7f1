package lifecycle

import (
	"maps"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// FactsRecord is what each source has shown of a host's hardware. It is stored beside the host and is no part of
// it, so a turn that needs it asks for it ([Outcome.NeedsFacts]). Its JSON form is a stored format.
type FactsRecord struct {
	BMC   SourceFacts `json:"bmc,omitzero"`
	Agent SourceFacts `json:"agent,omitzero"`
}

// FactsSource is who has shown a fact.
type FactsSource string

// The sources.
const (
	FromBMC   FactsSource = "bmc"
	FromAgent FactsSource = "agent"
)

// SourceFacts has each part as one source last showed it.
type SourceFacts struct {
	driver.Facts
	ReadAt map[Part]time.Time `json:"readAt,omitzero"`
	// ChangedAt is when the source last showed more or less of a part than before.
	ChangedAt map[Part]time.Time `json:"changedAt,omitzero"`
	// Had is the earlier value of each part that has been lost, until it is mended or accepted.
	Had driver.Facts `json:"had,omitzero"`
}

func (r *FactsRecord) of(source FactsSource) *SourceFacts {
	if source == FromAgent {
		return &r.Agent
	}
	return &r.BMC
}

// editFacts gives a copy of the stored record, which the commit will write.
func (t *turn) editFacts() *FactsRecord {
	if t.facts != nil {
		return t.facts
	}
	t.facts = &FactsRecord{}
	if t.env.Facts != nil {
		*t.facts = *t.env.Facts
	}
	for _, source := range []*SourceFacts{&t.facts.BMC, &t.facts.Agent} {
		source.ReadAt, source.ChangedAt = cloneTimes(source.ReadAt), cloneTimes(source.ChangedAt)
	}
	return t.facts
}

func cloneTimes(times map[Part]time.Time) map[Part]time.Time {
	clone := map[Part]time.Time{}
	maps.Copy(clone, times)
	return clone
}

// takeFacts stores what a source has shown. Unless the machine is known to have found all of its hardware, a part
// that seems to have shrunk is left as it was, and the result says so.
func (t *turn) takeFacts(from FactsSource, shown driver.Facts, complete bool) (seemsShort bool) {
	record := t.editFacts()
	source, before := record.of(from), record.Shown().Kind()
	shown = cleanFacts(shown)
	keepSwitchPorts(shown.NICs, source.NICs, t.State.Workflow() == WorkflowInspection && complete)
	source.Unread = shown.Unread
	for _, part := range parts {
		if !part.known(&shown) {
			continue
		}
		expected := record.expected(from, part)
		short := part.isShort(&shown, expected)
		if short && !complete {
			seemsShort = true
			continue
		}
		if part.known(&source.Facts) && part.amount(&shown) != part.amount(&source.Facts) {
			source.ChangedAt[part.name] = t.now
		}
		if part.lost != nil {
			record.noteLoss(from, part, expected, short)
		}
		part.copy(&source.Facts, &shown)
		source.ReadAt[part.name] = t.now
	}
	if after := record.Shown().Kind(); describeKind(after) != describeKind(before) {
		t.emitForOperator(Event{Kind: EventHardwareChanged, Message: from.words() + " shows " + describeKind(after)})
	}
	t.reportLoss(record)
	return seemsShort
}

func (s FactsSource) words() string {
	if s == FromAgent {
		return "the agent"
	}
	return "the BMC"
}

// keepSwitchPorts fills in the ports that an earlier run has heard of. Only an inspection listens for long enough
// to say that a NIC has none.
func keepSwitchPorts(nics, earlier []driver.NIC, listened bool) {
	for i := range nics {
		if nics[i].Switch == (driver.SwitchPort{}) && !listened {
			nics[i].Switch = switchPortOf(nics[i].MAC, earlier)
		}
	}
}

func switchPortOf(mac spec.MAC, nics []driver.NIC) driver.SwitchPort {
	for _, nic := range nics {
		if mac != "" && nic.MAC == mac {
			return nic.Switch
		}
	}
	return driver.SwitchPort{}
}

// forgetFacts follows a change of machine.
func (t *turn) forgetFacts() {
	if !t.env.CanStore(FormatConditions) {
		return
	}
	*t.editFacts() = FactsRecord{}
	t.Health, t.FactsReadUpAt = "", time.Time{}
	t.clearCondition(HardwareLost)
	t.askForFacts()
}
