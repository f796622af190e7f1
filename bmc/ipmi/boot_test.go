package ipmi

import (
	"bytes"
	"testing"
	"time"

	"github.com/bougou/go-ipmi/pkg/types"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
	"example.com/reeve/bmc/sim"
)

func (r *rig) setBoot(command driver.Command) error {
	return errorOf(r.client.SetBoot(r.Context(), r.access, command, ""))
}

func showsFlags(first, second byte) reply { return reply{0, 1, 5, first, second, 0, 0, 0} }

func TestBootFlagsThatAreWritten(t *testing.T) {
	supermicro := always(0, 0x20, 1, 1, 0, 2, 0xbf, 0x7c, 0x2a, 0, 0, 0)
	for name, c := range map[string]struct {
		registered spec.BootMode
		remembered driver.BootMode
		present    reply
		deviceID   replyFunc
		command    driver.Command
		want       []byte
	}{
		"cleared flags":       {present: showsFlags(0, 0), command: driver.BootNetwork, want: []byte{0xa0, 0x04}},
		"unreadable flags":    {present: reply{0xcc}, command: driver.BootDisk, want: []byte{0xa0, 0x08}},
		"EFI flags in force":  {present: showsFlags(0xe0, 0x08), command: driver.BootNetwork, want: []byte{0xa0, 0x04}},
		"BIOS flags in force": {present: showsFlags(0xc0, 0x08), command: driver.BootNetwork, want: []byte{0x80, 0x04}},
		"remembered legacy":   {remembered: "Legacy", command: driver.BootDisk, want: []byte{0x80, 0x08}},
		"registered as BIOS": {
			registered: spec.BootBIOS, remembered: "UEFI", command: driver.BootNetwork, want: []byte{0x80, 0x04},
		},
		"Supermicro's UEFI disk": {
			registered: spec.BootUEFI, deviceID: supermicro, command: driver.BootDisk, want: []byte{0xa0, 0x24},
		},
		"Supermicro's BIOS disk": {
			registered: spec.BootBIOS, deviceID: supermicro, command: driver.BootDisk, want: []byte{0x80, 0x08},
		},
	} {
		t.Run(name, func(t *testing.T) {
			inFakeTime(t, sim.Config{}, func(r *rig) {
				var written []byte
				if c.present == nil {
					c.present = showsFlags(0, 0)
				}
				replies := map[types.Command]replyFunc{
					types.CommandSetSystemBootOptions: func(request []byte, _ reply) reply {
						if request[0] == 5 {
							written, c.present = request[1:], showsFlags(request[1], request[2])
						}
						return reply{0}
					},
					types.CommandGetSystemBootOptions: func([]byte, reply) reply { return c.present },
				}
				if c.deviceID != nil {
					replies[types.CommandGetDeviceID] = c.deviceID
				}
				r.rewrite(replies)
				r.access.BootMode = c.registered
				stays, err := r.client.SetBoot(r.Context(), r.access, c.command, c.remembered)
				if want := append(c.want, 0, 0, 0); stays || err != nil || !bytes.Equal(written, want) {
					r.Errorf("wrote % x and got %t, %v; want % x", written, stays, err, want)
				}
			})
		})
	}
}

func TestBootFlagsOutlastAMinute(t *testing.T) {
	inFakeTime(t, sim.Config{}, func(r *rig) {
		r.ok(r.setBoot(driver.BootNetwork))
		time.Sleep(time.Hour)
		flags, err := callToWrite(r.Context(), r.client, r.access, (*conversation).bootFlags)
		if err != nil || !flags.BootFlagsValid {
			r.Errorf("the flags are %+v, %v", flags, err)
		}
	})
}

func TestBootFlagsAreKeptOverATimeoutAndASoftReset(t *testing.T) {
	inFakeTime(t, sim.Config{}, func(r *rig) {
		r.ok(errorOf(r.client.SetBoot(r.Context(), r.access, driver.BootDisk, "")))
		options, err := callToWrite(r.Context(), r.client, r.access, (*conversation).bootOptions)
		const onTimeout, onSoftReset = 1 << 3, 1 << 1
		if r.ok(err); len(options.clearing) != 1 || options.clearing[0] != onTimeout|onSoftReset {
			r.Errorf("boot parameter 3 is %#x", options.clearing)
		}
	})
}

func TestBMCWhoseFlagsAlwaysExpireIsUsable(t *testing.T) {
	inFakeTime(t, sim.Config{Faults: []sim.Fault{sim.BootFlagsAlwaysExpire}}, func(r *rig) {
		r.ok(r.setBoot(driver.BootNetwork))
	})
}

func TestBootDeviceIsReadBack(t *testing.T) {
	inFakeTime(t, sim.Config{}, func(r *rig) {
		r.access.BootMode = spec.BootUEFI
		var shown reply
		written := false
		r.rewrite(map[types.Command]replyFunc{
			types.CommandSetSessionPrivilegeLevel: func(_ []byte, original reply) reply {
				written = false
				return original
			},
			types.CommandSetSystemBootOptions: func(_ []byte, original reply) reply {
				written = true
				return original
			},
			types.CommandGetSystemBootOptions: func(_ []byte, original reply) reply {
				if written {
					return shown
				}
				return original
			},
		})
		shown = showsFlags(0xe0, 0x04)
		if stays, err := r.client.SetBoot(r.Context(), r.access, driver.BootNetwork, ""); !stays || err != nil {
			r.Errorf("flags that the BMC made persistent give %t, %v", stays, err)
		}
		shown = showsFlags(0xa0, 0x08)
		r.wantError(r.setBoot(driver.BootNetwork), driver.Refused, "and then shows")
		for _, shown = range []reply{showsFlags(0, 0), showsFlags(0, 0x08), {byte(types.CodeUnspecifiedError)}} {
			r.ok(r.setBoot(driver.BootNetwork))
		}
		shown = nil
		if !r.wantError(r.setBoot(driver.BootNetwork), driver.Temporary, "could not be read back").Unanswered {
			r.Error("flags that were set are called harmless")
		}
	})
}

func TestBootFlagsWhoseReplyIsLostCountOnlyIfTheyAreSeenToChange(t *testing.T) {
	network, disk, usedUp := showsFlags(0xa0, 0x04), showsFlags(0xa0, 0x08), showsFlags(0x20, 0x04)
	for name, c := range map[string]struct {
		before, after reply
		landed        bool
	}{
		"another device":          {disk, network, true},
		"in force again":          {usedUp, network, true},
		"never shown as in force": {showsFlags(0, 0x08), showsFlags(0, 0x04), true},
		"as they were":            {disk, disk, false},
		"the same already":        {network, network, false},
		"used up meanwhile":       {network, usedUp, false},
		"silent":                  {disk, nil, false},
	} {
		inFakeTime(t, sim.Config{}, func(r *rig) {
			shown, writes := c.before, 0
			r.rewrite(map[types.Command]replyFunc{
				types.CommandSetSystemBootOptions: func(request []byte, original reply) reply {
					if request[0] != 5 {
						return original
					}
					shown = c.after
					writes++
					return nil
				},
				types.CommandGetSystemBootOptions: func([]byte, reply) reply { return shown },
			})
			if err := r.setBoot(driver.BootNetwork); c.landed {
				r.ok(err)
			} else if !r.wantError(err, driver.Temporary, "may have been carried out").Unanswered {
				r.Errorf("%s: the write is called harmless", name)
			}
			if writes != 1 {
				r.Errorf("%s: the flags were sent %d times", name, writes)
			}
		})
	}
}
