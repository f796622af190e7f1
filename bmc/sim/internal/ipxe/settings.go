package ipxe

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// setting is bytes and the type in which they are shown, so that a script can write one type and
// read another.
type setting struct {
	kind string
	data []byte
}

const uuidBytes = 16

var numberWidths = map[string]int{"int8": 1, "int16": 2, "int32": 4, "uint8": 1, "uint16": 2, "uint32": 4}

func builtinSettings(m Machine) map[string]setting {
	platform, arch := "pcbios", "i386"
	if m.UEFI {
		platform, arch = "efi", "x86_64"
	}
	if m.ARM64 {
		arch = "arm64"
	}
	settings := map[string]setting{
		"platform":  {"string", []byte(platform)},
		"buildarch": {"string", []byte(arch)},
		"uuid":      uuidSetting(m.UUID),
		"serial":    {"string", []byte(m.Serial)},
		"errno":     numberSetting("uint32", 0),
		"mac":       {"hex", m.NICs[0]},
		"netX/mac":  {"hex", m.NICs[m.BootNIC]},
	}
	for i, mac := range m.NICs {
		settings[fmt.Sprintf("net%d/mac", i)] = setting{"hex", mac}
	}
	return settings
}

// uuidSetting holds SMBIOS's 16 bytes, so any type but its own shows those and not the text.
func uuidSetting(text string) setting {
	data, _ := hex.DecodeString(strings.ReplaceAll(text, "-", ""))
	return setting{"uuid", swapUUID(data)}
}

// swapUUID turns the first three fields between the order of the text and that of SMBIOS.
func swapUUID(data []byte) []byte {
	if len(data) != uuidBytes {
		return nil
	}
	swapped := slices.Clone(data)
	slices.Reverse(swapped[:4])
	slices.Reverse(swapped[4:6])
	slices.Reverse(swapped[6:8])
	return swapped
}

// uriString leaves + and ; as they are, and spoils a byte above 127, which iPXE prints as a negative number.
func uriString(data []byte) string {
	var text strings.Builder
	for _, b := range data {
		switch {
		case b >= 0x80:
			fmt.Fprintf(&text, "%%FFFFFF%02X", b)
		case b <= ' ' || b == 0x7f || strings.IndexByte("%/#:@?=&", b) >= 0:
			fmt.Fprintf(&text, "%%%02X", b)
		default:
			text.WriteByte(b)
		}
	}
	return text.String()
}

func numberSetting(kind string, n int64) setting {
	data, _ := binary.Append(nil, binary.BigEndian, n)
	return setting{kind, data[len(data)-numberWidths[kind]:]}
}

func (s setting) number(kind string) int64 {
	var n int64
	if kind[0] == 'i' && len(s.data) > 0 && s.data[0] >= 0x80 {
		n = -1
	}
	for _, b := range s.data {
		n = n<<8 | int64(b)
	}
	return n
}

func (s setting) format(kind string) string {
	switch kind {
	case "hex":
		return net.HardwareAddr(s.data).String()
	case "hexhyp":
		return strings.ReplaceAll(s.format("hex"), ":", "-")
	case "hexraw":
		return hex.EncodeToString(s.data)
	case "uristring":
		return uriString(s.data)
	case "uuid":
		u := swapUUID(s.data)
		if u == nil {
			return ""
		}
		return fmt.Sprintf("%x-%x-%x-%x-%x", u[:4], u[4:6], u[6:8], u[8:10], u[10:])
	case "int8", "int16", "int32":
		return strconv.FormatInt(s.number(kind), 10)
	case "uint8", "uint16", "uint32":
		return fmt.Sprintf("%#x", s.number(kind))
	default:
		return string(s.data)
	}
}

func parseSetting(kind, text string) (setting, bool) {
	switch {
	case kind == "string":
		return setting{kind, []byte(text)}, true
	case kind == "uristring":
		plain, err := url.PathUnescape(text)
		return setting{kind, []byte(plain)}, err == nil
	case kind == "hex" || kind == "hexhyp" || kind == "hexraw":
		data, err := hex.DecodeString(strings.NewReplacer(":", "", "-", "").Replace(text))
		return setting{kind, data}, err == nil
	case numberWidths[kind] > 0:
		n, err := strconv.ParseInt(text, 0, 64)
		return numberSetting(kind, n), err == nil
	default:
		return setting{}, false
	}
}

// maxExpansions ends the expansion of a variable whose value names itself.
const maxExpansions = 256

// expand replaces the innermost ${...} and starts again, so values are expanded in their turn.
func (in *interpreter) expand(word string) string {
	for range maxExpansions {
		first := strings.Index(word, "${")
		if first < 0 {
			break
		}
		length := strings.IndexByte(word[first:], '}')
		if length < 0 {
			break
		}
		end := first + length
		start := strings.LastIndex(word[:end], "${")
		name, kind, typed := strings.Cut(word[start+2:end], ":")
		text := ""
		if value, ok := in.settings[name]; ok {
			if !typed {
				kind = value.kind
			}
			text = value.format(kind)
		}
		word = word[:start] + text + word[end+1:]
	}
	return word
}

func (in *interpreter) set(args []string) errno {
	if len(args) == 0 {
		return errInvalid
	}
	name, kind, typed := strings.Cut(args[0], ":")
	if !typed {
		kind = "string"
	}
	text := strings.Join(args[1:], " ")
	if text == "" {
		delete(in.settings, name)
		return 0
	}
	value, ok := parseSetting(kind, text)
	if ok {
		in.settings[name] = value
	}
	return check(ok, errInvalid)
}

// inc fails on a setting that was set without a numeric type.
func (in *interpreter) inc(args []string) errno {
	if len(args) == 0 {
		return errInvalid
	}
	step := int64(1)
	if len(args) > 1 {
		var err error
		if step, err = strconv.ParseInt(args[1], 0, 64); err != nil {
			return errInvalid
		}
	}
	name, kind, typed := strings.Cut(args[0], ":")
	value, exists := in.settings[name]
	switch {
	case typed:
	case exists:
		kind = value.kind
	default:
		kind = "int32"
	}
	if numberWidths[kind] == 0 {
		return errInvalid
	}
	in.settings[name] = numberSetting(kind, value.number(kind)+step)
	return 0
}
