package actors

import (
	"reflect"
	"testing"
	"time"

	"example.com/reeve/actors/lifecycle"
)

func TestOnlyAHostsThirdDriftInHalfAnHourIsAFlap(t *testing.T) {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	var drifts recentDrifts
	for _, drift := range []struct {
		host   string
		minute int
		flap   bool
	}{
		{"a", 0, false}, {"b", 1, false}, {"c", 2, false},
		{"a", 3, false}, {"a", 6, true}, {"a", 9, true},
		{"b", 20, false}, {"b", 40, false}, {"b", 45, true},
		{"a", 120, false},
	} {
		if flap := drifts.note(drift.host, start.Add(time.Duration(drift.minute)*time.Minute)); flap != drift.flap {
			t.Errorf("drift of %s in minute %d: flap is %t", drift.host, drift.minute, flap)
		}
	}
	if len(drifts.byHost) != 1 {
		t.Errorf("hosts that stopped drifting are still remembered: %v", drifts.byHost)
	}
}

func TestWhichAttemptsCountAsRetrying(t *testing.T) {
	for name, test := range map[string]struct {
		state   lifecycle.State
		attempt lifecycle.Attempt
		want    string
	}{
		"one failed download": {lifecycle.AssignedWaitingForProvisioningComplete,
			lifecycle.Attempt{Serves: 2, ServeValid: true}, ""},
		"a third serve": {lifecycle.AssignedWaitingForProvisioningComplete,
			lifecycle.Attempt{Serves: 3, ServeValid: true}, retryingLooping},
		"installed at the third try": {lifecycle.AssignedWaitingForProvisioningComplete,
			lifecycle.Attempt{Serves: 3, Installed: true}, ""},
		"Ready at the third try": {lifecycle.AssignedReady, lifecycle.Attempt{Serves: 3}, ""},
		"restarted in vain": {lifecycle.AssignedWaitingForProvisioningComplete, lifecycle.Attempt{Restarts: 1},
			retryingSilent},
		"served after a restart": {lifecycle.AssignedWaitingForProvisioningComplete, lifecycle.Attempt{
			Restarts: 1, Serves: 1, ServeValid: true,
		}, ""},
		"a wipe that loops": {lifecycle.ReleasingErasing, lifecycle.Attempt{Serves: 3}, retryingLooping},
	} {
		var host lifecycle.Host
		host.State = test.state
		if test.state == lifecycle.ReleasingErasing {
			host.Wipe = test.attempt
		} else {
			host.Instance.Attempt = test.attempt
		}
		if got := retryingOf(&host); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestEveryConditionCodeHasABitInTheCensus(t *testing.T) {
	if bits := reflect.TypeOf(census{}.conditions).Bits(); len(conditionCodes) > bits {
		t.Errorf("there are %d codes, and %d bits", len(conditionCodes), bits)
	}
}
