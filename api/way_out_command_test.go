package api

import (
	"testing"

	"example.com/reeve/actors/lifecycle"
)

func TestTheFirstAdviceForAFailedInstallNamesWhatToCorrect(t *testing.T) {
	env := lifecycle.Env{Settings: &lifecycle.Settings{}, Random: func() uint64 { return 1 }}
	for reason, want := range map[lifecycle.Reason]string{
		lifecycle.ReasonServeBudget: "reeve instance reboot web --custom-ipxe --ipxe-script FILE",
		lifecycle.ReasonDeadline:    "reeve instance reboot web --custom-ipxe --ipxe-script FILE",
		"wrong-digest":              "reeve instance reinstall web --image IMAGE",
		"no-matching-disk":          "reeve instance reinstall web --root-disk serial=SERIAL",
		lifecycle.ReasonNeverBooted: "reeve instance reboot web --custom-ipxe",
	} {
		past := lifecycle.PastFailure{Host: "h", Cause: lifecycle.ProvisioningFailed, Reason: reason, InstanceID: "web"}
		host := past.TypicalHost()
		if ways := showWaysOut(&host, lifecycle.WaysOut(host, env)); ways[0].Command != want {
			t.Errorf("for %s the advice is %+v, want %s first", reason, ways, want)
		}
	}
}
