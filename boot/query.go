package boot

import (
	"net/url"
	"strings"

	"example.com/reeve/actors/lifecycle"
)

// queryValue finds one parameter. Unlike url.ParseQuery, it keeps a value with a semicolon, which a script may well
// leave unescaped.
func queryValue(query, key string) string {
	for pair := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(pair, "="); name == key {
			value, _ = url.QueryUnescape(value) // a bad escape reads as no value
			return value
		}
	}
	return ""
}

// parseBootQuery makes one pass, without the map that url.ParseQuery would allocate for every boot request. A value
// with a bad escape reads as none.
func parseBootQuery(query string) (mac string, machine lifecycle.MachineID) {
	for pair := range strings.SplitSeq(query, "&") {
		if value, ok := strings.CutPrefix(pair, "mac="); ok && mac == "" {
			mac, _ = url.QueryUnescape(value)
		} else if value, ok := strings.CutPrefix(pair, "uuid="); ok && machine.UUID == "" {
			machine.UUID, _ = url.QueryUnescape(value)
		} else if value, ok := strings.CutPrefix(pair, "serial="); ok && machine.Serial == "" {
			// iPXE leaves a plus sign as it is, which is then no space.
			machine.Serial, _ = url.PathUnescape(value)
		}
	}
	return mac, machine
}
