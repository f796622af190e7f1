package actors_test

import (
	"strings"
	"testing"
	"time"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// The driver of these tests, switches, has only the required capabilities.

func (b *bubble) wantProblem(words string) {
	b.t.Helper()
	if host := b.stored(0); !strings.Contains(host.Problem(), words) {
		b.t.Errorf("the host is %s, and its problem %q does not say %q", host.State, host.Problem(), words)
	}
}

func TestADriverWithoutTasksHoldsNoPowerOffBack(t *testing.T) {
	inBubble(t, 1, func(b *bubble) {
		for _, power := range []spec.DesiredPower{spec.DesiredOn, spec.DesiredOff} {
			b.ask(lifecycle.Configure{HostFields: spec.HostFields{DesiredPower: spec.Some(power)}})
			// Activity that cannot be read would delay the power-off for three times as long.
			b.pass(testSettings().BMCRetryInterval)
		}
		if got := b.bmc.written("h0"); got != "[on graceful-off]" {
			b.t.Errorf("the BMC got %s", got)
		}
	})
}

func TestAnUpdateFailsOnADriverWithoutFirmware(t *testing.T) {
	const unsupported = "cannot read or update firmware over this BMC's protocol"
	inBubble(t, 1, func(b *bubble) {
		update := &lifecycle.Update{
			Kind: lifecycle.UpdateHost, ImageURI: "http://127.0.0.1:1/bios", Versions: map[string]string{"BIOS": "2"},
		}
		comparison, err := b.CompareFirmware(b.t.Context(), "h0", update)
		if err != nil || !strings.Contains(comparison.Unread, unsupported) {
			b.t.Errorf("the comparison is %+v, %v", comparison, err)
		}
		b.ask(lifecycle.Reprovision{Update: update})
		b.pass(5 * time.Minute)
		b.want(0, lifecycle.Failed)
		b.wantProblem(unsupported)
		if got := b.bmc.written("h0"); got != "[]" {
			b.t.Errorf("the BMC got %s", got)
		}
	})
}

func TestAReleaseFailsOnADriverWithoutErase(t *testing.T) {
	inBubble(t, 1, func(b *bubble) {
		b.Env().ReleaseErase = lifecycle.EraseRedfish
		b.provision(0, lifecycle.CompletionPhoneHome)
		b.ask(lifecycle.Delete{InstanceID: b.stored(0).Instance.ID})
		b.pass(30 * time.Minute)
		b.want(0, lifecycle.Failed)
		b.wantProblem("cannot erase drives over this BMC's protocol; use a wipe script")
	})
}

func TestABMCResetFailsOnADriverWithoutIt(t *testing.T) {
	inBubble(t, 1, func(b *bubble) {
		b.ask(lifecycle.ResetBMC{})
		b.pass(time.Minute)
		b.want(0, lifecycle.Ready)
		b.wantProblem("cannot restart a BMC over this BMC's protocol")
	})
}
