package lldp

import (
	"encoding/hex"
	"strings"
	"testing"
	"unicode/utf8"

	"example.com/reeve/boot/agent/protocol"
)

const (
	header = nearestBridge + "\x02\x00\x00\x00\x01\x01\x88\xcc"
	// fromLLDPD is a frame of lldpd 1.0.16, which tshark reads as the test does.
	fromLLDPD = "0180c200000e02000000010188cc020704020000000101040a0745746865726e657437060200040a066c6561662d310c0d" +
		"612074657374207377697463680e04009c008010181102fe80000000000000808397fffe2c19690200000002000807746f20766d2d31" +
		"fe0900120f030100000000fe0900120f010080000036fe060080c201002a0000"
)

func field(kind int, value string) string {
	return string([]byte{byte(kind<<1 | len(value)>>8), byte(len(value))}) + value
}

func frameOf(chassis, port string, more ...string) string {
	return header + field(chassisField, chassis) + field(portField, port) + field(timeToLiveField, "\x00\x78") +
		strings.Join(more, "")
}

func goodFrames() map[string]protocol.SwitchPort {
	captured, _ := hex.DecodeString(fromLLDPD)
	plain := protocol.SwitchPort{ChassisID: "c", Port: "p"}
	return map[string]protocol.SwitchPort{
		string(captured): {
			Name: "leaf-1", ChassisID: "02:00:00:00:01:01", Port: "Ethernet7", PortDescription: "to vm-1", VLAN: 42,
		},
		frameOf("\x05\x01\xc0\x00\x02\x09", "\x03\x02\x00\x00\x00\x00\xff"): {
			ChassisID: "192.0.2.9", Port: "02:00:00:00:00:ff",
		},
		frameOf("\x07\x01\xfe", "\x05ge-0/0/1\x00"):                                  {ChassisID: "01fe", Port: "ge-0/0/1"},
		frameOf("\x07c", "\x07p", field(endField, ""), "\xff\xff padding"):           plain,
		frameOf("\x07c", "\x07p", field(organizationField, "\x00\x80\xc2\x01\x01")):  plain,
		frameOf("\x07c", "\x07p", field(organizationField, "\x00\x80\xc2\x01\x7f!")): plain,
		frameOf("\x07c", "\x07p", field(nameField, "a\x1b[2J\r\n\xff\u202eb\x00")): {
			ChassisID: "c", Port: "p", Name: "a [2J b",
		},
		frameOf("\x07c", "\x07p", field(portDescriptionField, strings.Repeat("é", 255))): {
			ChassisID: "c", Port: "p", PortDescription: strings.Repeat("é", 127),
		},
	}
}

func TestFramesAreRead(t *testing.T) {
	for frame, want := range goodFrames() {
		if got, ok := parse([]byte(frame)); !ok || got.SwitchPort != want || got.withdrawn {
			t.Errorf("%x gives %+v and %t, want %+v", frame, got, ok, want)
		}
	}
}

func TestBadFramesAreDropped(t *testing.T) {
	good := frameOf("\x07c", "\x07p")
	for name, frame := range map[string]string{
		"empty":                "",
		"no fields":            header,
		"sent to the host":     "\x02\x00\x00\x00\x00\x0a" + good[6:],
		"another protocol":     good[:12] + "\x08\x00" + good[14:],
		"no time to live":      good[:len(good)-4],
		"cut in a field":       good + field(nameField, "leaf-1")[:5],
		"an id with no value":  frameOf("\x04", "\x07p"),
		"a name first":         header + field(nameField, "leaf-1") + good[len(header):],
		"a second chassis":     good + field(chassisField, "\x07d"),
		"a short time to live": good[:len(good)-4] + field(timeToLiveField, "\x01"),
	} {
		if got, ok := parse([]byte(frame)); ok {
			t.Errorf("%s gives %+v", name, got)
		}
	}
}

func FuzzFrames(f *testing.F) {
	for frame := range goodFrames() {
		f.Add([]byte(frame))
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		got, _ := parse(frame)
		for _, text := range []string{got.Name, got.ChassisID, got.Port, got.PortDescription} {
			if len(text) > maxTextBytes || !utf8.ValidString(text) || strings.ContainsFunc(text, isUnprintable) {
				t.Errorf("got %q", text)
			}
		}
		if got.VLAN > 4094 {
			t.Errorf("got the VLAN %d", got.VLAN)
		}
	})
}
