package ipmi

import (
	"encoding/binary"
	"encoding/hex"
	"reflect"
	"slices"
	"testing"

	"github.com/bougou/go-ipmi/pkg/types"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
	"example.com/reeve/bmc/ipmi/ipmitest"
	"example.com/reeve/bmc/sim"
)

func (r *rig) identify() driver.System {
	r.Helper()
	system, err := r.client.Identify(r.Context(), r.access)
	r.ok(err)
	return system
}

func TestIdentityIsTheSameWhateverIsLost(t *testing.T) {
	inFakeTime(t, sim.Config{Number: 7}, func(r *rig) {
		want := driver.System{
			ID: "chassis", URI: "/chassis", Peer: "127.0.0.1:623", Vendor: "Simulated", Model: "Server 1U",
			Serial: "SIM0000000007", UUID: "5e1a2b00-0102-4304-8506-000000000007",
			Can: driver.CanSwitchPower | driver.CanOverrideBoot,
		}
		r.filter(ipmitest.LoseATenth(2))
		for range 100 {
			if found := r.identify(); !reflect.DeepEqual(found, want) {
				r.Fatalf("found %+v, want %+v", found, want)
			}
		}
	})
}

func TestIdentifyFailsRatherThanLeaveAGap(t *testing.T) {
	for _, command := range []types.Command{
		types.CommandGetFRUInventoryAreaInfo, types.CommandReadFRUData, types.CommandGetSystemGUID,
	} {
		for _, answer := range []replyFunc{always(), always(byte(types.CodeNodeBusy))} {
			inFakeTime(t, sim.Config{}, func(r *rig) {
				r.rewrite(map[types.Command]replyFunc{command: answer})
				r.wantError(errorOf(r.client.Identify(r.Context(), r.access)), driver.Temporary, "")
			})
		}
	}
}

func TestBMCWithoutIdentityIsUsable(t *testing.T) {
	inFakeTime(t, sim.Config{Faults: []sim.Fault{sim.NoFRU}}, func(r *rig) {
		for _, guid := range []replyFunc{always(byte(types.CodeInvalidCommand)), always(make([]byte, 17)...)} {
			r.rewrite(map[types.Command]replyFunc{types.CommandGetSystemGUID: guid})
			if found := r.identify(); found.Serial != "" || found.UUID != "" || found.URI == "" || found.Can == 0 {
				r.Errorf("found %+v", found)
			}
		}
	})
}

func packFRU(product, board, chassis string) []byte {
	return must(types.PackFRU(types.FRUPackConfig{
		Product: &types.FRUPackProduct{Manufacturer: "To be filled by O.E.M.", Name: "Server  ", Serial: product},
		Board:   &types.FRUPackBoard{Mfg: "Boards Inc.", Product: "X11", Serial: board},
		Chassis: &types.FRUPackChassis{Serial: chassis},
	}))
}

// servesFRU counts in units of one byte or two, and gives at most so many at once.
func servesFRU(fru []byte, unit, most int) map[types.Command]replyFunc {
	return map[types.Command]replyFunc{
		types.CommandGetFRUInventoryAreaInfo: always(0, byte(len(fru)), byte(len(fru)>>8), byte(unit-1)),
		types.CommandReadFRUData: func(request []byte, _ reply) reply {
			offset, count := int(binary.LittleEndian.Uint16(request[1:]))*unit, int(request[3])*unit
			if count > most {
				return reply{byte(types.CodeCannotReturnRequestedDataBytes)}
			}
			return append(reply{0, request[3]}, fru[offset:offset+count]...)
		},
	}
}

func TestSerialComesFromTheFirstAreaThatHasOne(t *testing.T) {
	badChecksum := packFRU("P-1", "B-1", "C-1")
	badChecksum[len(badChecksum)-1]++
	for name, c := range map[string]struct {
		replies map[types.Command]replyFunc
		serial  string
	}{
		"product":        {servesFRU(packFRU("P-1", "B-1", "C-1"), 1, 255), "P-1"},
		"board":          {servesFRU(packFRU("0123456789", "B-1", "C-1"), 1, 255), "B-1"},
		"chassis":        {servesFRU(packFRU("", "\x00\x00", "C-1"), 1, 255), "C-1"},
		"none":           {servesFRU(packFRU("N/A", "    ", "Default string"), 1, 255), ""},
		"small reads":    {servesFRU(packFRU("P-1", "B-1", "C-1"), 1, 8), "P-1"},
		"read in words":  {servesFRU(packFRU("P-1", "B-1", "C-1"), 2, 255), "P-1"},
		"wrong checksum": {servesFRU(badChecksum, 1, 255), "P-1"},
	} {
		inFakeTime(t, sim.Config{}, func(r *rig) {
			r.rewrite(c.replies)
			if found := r.identify(); found.Serial != c.serial || found.Vendor != "Boards Inc." || found.Model != "Server" {
				r.Errorf("%s: found %+v, want the serial %q", name, found, c.serial)
			}
		})
	}
}

func TestGarbledReadGivesNoOtherSerial(t *testing.T) {
	inFakeTime(t, sim.Config{}, func(r *rig) {
		garbled := false
		r.rewrite(map[types.Command]replyFunc{types.CommandReadFRUData: func(_ []byte, original reply) reply {
			if at := slices.Index(original, '0'); at >= 0 && !garbled {
				original[at], garbled = '1', true
			}
			return original
		}})
		r.wantError(errorOf(r.client.Identify(r.Context(), r.access)), driver.Temporary, "changed while")
	})
}

func TestDamagedFRUGivesPrintableText(t *testing.T) {
	inFakeTime(t, sim.Config{}, func(r *rig) {
		sound := packFRU("P-1", "B-1", "C-1")
		for at := range sound {
			for _, damage := range []byte{0x00, 0x1b, 0x47, 0x85, 0xc1, 0xff} {
				fru := slices.Clone(sound)
				fru[at] = damage
				r.rewrite(servesFRU(fru, 1, 255))
				if found := r.identify(); !spec.IsPrintable(found.Vendor + found.Model + found.Serial) {
					r.Errorf("with 0x%x at %d, found %+v", damage, at, found)
				}
			}
		}
		if logins := r.counts().Logins; logins != 1 {
			r.Errorf("%d logins have escaped the damage", logins-1)
		}
	})
}

func TestGUIDsOfEveryByteOrder(t *testing.T) {
	for wire, want := range map[string]string{
		"67452301ab89cd4e8123456789abcdef": "01234567-89ab-4ecd-8123-456789abcdef",
		"efcdab8967452381cd4eab8967452301": "01234567-89ab-4ecd-8123-456789abcdef",
		"0123456789ab4ecd8123456789abcdef": "01234567-89ab-4ecd-8123-456789abcdef",
		"010000000000000000000cc47a123456": "00000001-0000-0000-0000-0cc47a123456",
	} {
		if got := uuidOf([16]byte(must(hex.DecodeString(wire)))).String(); got != want {
			t.Errorf("%s gives %s, want %s", wire, got, want)
		}
	}
}

func TestAPollShowsThatTheAddressIsAnotherMachines(t *testing.T) {
	for name, meanwhile := range map[string]func(r *rig){
		"after the session has been closed": (*rig).idle,
		"after the BMC has been away": func(r *rig) {
			r.machine.Inject(sim.Unreachable)
			r.wantError(r.poll(), driver.Temporary, "")
			r.machine.Clear(sim.Unreachable)
		},
	} {
		t.Run(name, func(t *testing.T) {
			inFakeTime(t, sim.Config{}, func(r *rig) {
				serial := func() string {
					reading, err := r.client.Read(r.Context(), r.access)
					r.ok(err)
					return reading.Serial
				}
				own := r.identify().Serial
				r.idle()
				before := r.counts().Requests
				if shown := serial(); shown != own {
					r.Fatalf("a reading shows the serial %q, want %q", shown, own)
				}
				const loginAndPower = 6
				if requests := r.counts().Requests - before; requests > loginAndPower {
					r.Errorf("a poll of the same machine took %d requests", requests)
				}
				r.machine.Inject(sim.SerialSwapped)
				meanwhile(r)
				if shown := serial(); shown == own || shown != r.identify().Serial {
					r.Errorf("a reading of the other machine shows the serial %q", shown)
				}
			})
		})
	}
}

func TestAPollReadsAFRUThatIsNotShownToUsers(t *testing.T) {
	inFakeTime(t, sim.Config{Number: 7}, func(r *rig) {
		raised := false
		r.rewrite(map[types.Command]replyFunc{
			types.CommandSetSessionPrivilegeLevel: func(_ []byte, original reply) reply {
				raised = true
				return original
			},
			types.CommandReadFRUData: func(_ []byte, original reply) reply {
				if !raised {
					return reply{byte(types.CodeInsufficientPrivilege)}
				}
				return original
			},
		})
		// Only an open session can be rewritten, so this one is made to look new.
		b := r.client.bmcAt(r.access.Address)
		b.serial, b.kept.serialRead = knownSerial{}, false
		if reading, err := r.client.Read(r.Context(), r.access); err != nil || reading.Serial != "SIM0000000007" {
			r.Errorf("the reading is %+v, %v", reading, err)
		}
	})
}
