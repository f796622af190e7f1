package lifecycle_test

import (
	"slices"
	"testing"

	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

func mayStayForGood(state State) bool {
	return state.Workflow() == WorkflowNone || state == AssignedRescue
}

// A row that leaves something out compiles, so this is where its author hears of it.
func TestEveryRowIsComplete(t *testing.T) {
	host := Host{Spec: &spec.Host{}, Instance: Instance{Spec: &InstanceSpec{}}}
	for _, state := range States() {
		if state.Summary() == "" || state.InstanceStatus() == "" || state.BootAnswer() == "" {
			t.Errorf("%s lacks a summary, a status or a boot rule", state)
		}
		host.State, host.StateSince = state, dawn
		if unbounded := host.OverdueAt(&Settings{}).IsZero(); unbounded != mayStayForGood(state) {
			t.Errorf("%s must have a time budget unless a host may stay in it for good", state)
		}
		for _, edge := range state.Edges() {
			if !edge.To.Known() || edge.Trigger == "" {
				t.Errorf("%s has an edge to an undeclared state, or without a trigger: %+v", state, edge)
			}
		}
		if state.Workflow() != WorkflowNone && !leadsTo(state, Failed) {
			t.Errorf("%s has no edge to Failed, so its deadline or an abort would panic", state)
		}
		if !slices.ContainsFunc(States(), func(from State) bool { return from != state && leadsTo(from, state) }) {
			t.Errorf("no edge leads to %s", state)
		}
	}
}

func leadsTo(from, to State) bool {
	return slices.ContainsFunc(from.Edges(), func(edge Edge) bool { return edge.To == to })
}

func TestAnUnknownStateIsNeverTakenForReady(t *testing.T) {
	host := Host{Spec: &spec.Host{}, Status: Status{State: "Levitating"}}
	if host.Holder() != HolderNone || host.Availability() == Free {
		t.Errorf("the token is with %s, and the host is %s", host.Holder(), host.Availability())
	}
	host.Instance = Instance{ID: "i", Evidence: EvidencePhoneHome}
	if host.InstanceStatus() == StatusReady {
		t.Error("its instance shows as Ready")
	}
}
