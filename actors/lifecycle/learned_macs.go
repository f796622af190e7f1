package lifecycle

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// TakenMAC is a MAC that a host's BMC shows, and that another host has.
type TakenMAC struct {
	MAC   spec.MAC
	Owner string
}

// learnMACs adds what the BMCs have just shown to a host that was registered without MACs. None is ever taken away,
// since many BMCs show only some while the host is Off.
func (t *turn) learnMACs(m *Observed) {
	identified := slices.ContainsFunc(m.BMCs, func(bmc BMCReading) bool { return bmc.System != nil })
	if !t.LearnsMACs || !identified || len(t.Spec.MACs) > 0 && t.showsOtherMACs() {
		return
	}
	macs := slices.Clone(t.Spec.MACs)
	for target := range t.Spec.Targets() {
		found := t.Hardware.Of(target)
		for _, mac := range found.MACs {
			isTheHosts := found.NewSerial == "" && (target == spec.HostTarget || !slices.Contains(found.DPUsOwnMACs, mac))
			if isTheHosts && len(macs) < spec.MaxMACs && !slices.Contains(macs, mac) {
				macs = append(macs, mac)
			}
		}
	}
	switch learned := macs[len(t.Spec.MACs):]; {
	case len(learned) == 0:
		t.clearCondition(MACTaken)
	case m.TakenMAC.Owner != "":
		t.refuseTakenMAC(m.TakenMAC)
	default:
		t.setMACs(macs)
		t.emitForOperator(Event{Kind: EventConfigured, Message: "learned from its BMCs the MACs " + listOfMACs(learned)})
	}
}

func (t *turn) setMACs(macs []spec.MAC) {
	registered := *t.Spec
	registered.MACs = macs
	t.Spec = &registered
	t.clearCondition(MACTaken)
	t.noteHardwareConditions()
}

func listOfMACs(macs []spec.MAC) string {
	texts := make([]string, len(macs))
	for i, mac := range macs {
		texts[i] = string(mac)
	}
	return strings.Join(texts, ", ")
}

// refuseTakenMAC learns none of the others either, since the two hosts may be one machine.
func (t *turn) refuseTakenMAC(taken TakenMAC) {
	message := fmt.Sprintf("the BMC shows the MAC %s, which host %s has, so no MAC was learned; correct that host and "+
		"run: reeve host refresh %s; or give this one's with: reeve host update %[3]s --mac MAC",
		taken.MAC, taken.Owner, t.Name)
	if t.raised(MACTaken).Message != message {
		t.raiseForOperator(MACTaken, message)
	}
}

// lacksMACs is false until the BMC has had its chance to show some.
func (h *Host) lacksMACs() bool {
	return len(h.Spec.MACs) == 0 && h.Hardware.Of(spec.HostTarget).identified()
}

func (h *Host) noMACsMessage() string {
	if h.HasRaised(MACTaken) {
		return "the host has no MACs, so Reeve would not know its boot requests"
	}
	why, beforeStart := "its BMCs show none", "many BMCs show them only while the host runs, so you may first try"
	if h.speaksIPMI() {
		why, beforeStart = "IPMI shows none", "to start it, run"
	}
	message := fmt.Sprintf("the host has no MACs, and %s; give them with: reeve host update %s --mac MAC "+
		"(once it has booted from the network, reeve host unknown shows that command)", why, h.Name)
	if h.Power == driver.Off {
		message += "; " + beforeStart + ": reeve host power-options update " + h.Name + " --desired-power-state on"
	}
	return message
}

// macsAreDue is the BMCs that have shown no MAC, and may now that the host runs. They are asked at the first,
// second, fourth and so on of the readings of On.
func (t *turn) macsAreDue() (due spec.TargetSet) {
	if !t.LearnsMACs || t.Live.Seen != driver.On || bits.OnesCount(uint(t.Live.Streak)) != 1 {
		return 0
	}
	for target := range t.Spec.Targets() {
		if len(t.Hardware.Of(target).MACs) == 0 && t.Spec.Endpoint(target).Protocol() != spec.IPMI {
			due = due.With(target)
		}
	}
	return due
}

// forgetLearnedMACs follows a change of machine, or of all its NICs. They may be in another host by now.
func (t *turn) forgetLearnedMACs() {
	if t.LearnsMACs {
		t.leaveData(macKeys(t.Spec.MACs))
		t.setMACs(nil)
	}
}
