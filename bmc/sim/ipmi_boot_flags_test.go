package sim

import (
	"context"
	"testing"
	"time"

	"github.com/bougou/go-ipmi/pkg/bmc"
	"github.com/bougou/go-ipmi/pkg/handlers"
	"github.com/bougou/go-ipmi/pkg/types"
)

// ipmi runs a command without the network, and so on fake time.
func (b *rig) ipmi(command ipmiCommand, data ...byte) types.CompletionCode {
	request := &handlers.HandlerContext{BMC: bmc.New(bmc.DeviceInfo{}, [16]byte{}, &lan{b: b.bmc})}
	_, code, _ := command.Handle(context.Background(), request, data)
	return code
}

func TestBootFlags(t *testing.T) {
	const bios, efi, wait = flagsValid, flagsValid | flagsEFI, 61 * time.Second
	for name, tt := range map[string]struct {
		faults       []Fault
		uefi         bool
		clearing     byte
		flags        byte
		beforePower  time.Duration
		wantsRunning string
	}{
		"used in time":                 {nil, false, 0, bios, 59 * time.Second, "live"},
		"expired":                      {nil, false, 0, bios, wait, "old"},
		"kept by parameter 3":          {nil, false, keepOnTimeout, bios, wait, "live"},
		"parameter 3 refused":          {[]Fault{BootFlagsAlwaysExpire}, false, keepOnTimeout, bios, wait, "old"},
		"wrong EFI bit ignored":        {nil, true, 0, bios, 0, "live"},
		"BIOS asked of a UEFI machine": {[]Fault{EFIFlagObeyed}, true, 0, bios, 0, ""},
		"UEFI asked of a BIOS machine": {[]Fault{EFIFlagObeyed}, false, 0, efi, 0, ""},
		"right EFI bit":                {[]Fault{EFIFlagObeyed}, true, 0, efi, 0, "live"},
	} {
		onRig(t, name, Config{OS: "old", UEFI: tt.uefi, Faults: tt.faults}, func(b *rig) {
			b.serve(Script{Mode: Live, OS: "live"})
			refused := b.ipmi((*BMC).setBootOption, parameterClearing, tt.clearing) != codeOK
			expect(b, "parameter 3 refused", refused, b.bmc.Pending(BootFlagsAlwaysExpire))
			expect(b, "flags", b.ipmi((*BMC).setBootOption, parameterFlags, tt.flags, 1<<2, 0, 0, 0), codeOK)
			time.Sleep(tt.beforePower)
			expect(b, "power", b.ipmi((*BMC).chassisControl, 1), codeOK)
			settle()
			expect(b, "running", b.Status().Running, tt.wantsRunning)
		})
	}
	onRig(t, "a Redfish override does not expire", Config{}, func(b *rig) {
		expect(b, "flags", b.ipmi((*BMC).setBootOption, parameterFlags, bios, 2<<2, 0, 0, 0), codeOK)
		expect(b, "seen by Redfish", b.get(system).field("Boot", "BootSourceOverrideTarget"), targetDisk)
		b.patch(system, targetNetwork, overrideOnce)
		time.Sleep(wait)
		expect(b, "later", b.get(system).field("Boot", "BootSourceOverrideTarget"), targetNetwork)
	})
}
