package spec

import (
	"encoding/hex"
	"slices"
	"strings"
)

// InOtherByteOrder swaps the first three fields of a UUID, on whose order Redfish, IPMI and iPXE often disagree.
func InOtherByteOrder(uuid string) string {
	fields := strings.Split(uuid, "-")
	for i := range min(3, len(fields)) {
		field, err := hex.DecodeString(fields[i])
		if err != nil {
			return ""
		}
		slices.Reverse(field)
		fields[i] = hex.EncodeToString(field)
	}
	return strings.Join(fields, "-")
}
