package lifecycle

import (
	"encoding/hex"
	"errors"
	"strings"
)

// MAC is an Ethernet address in its one spelling: lower case, with colons.
type MAC string

// ParseMAC reads an address with colons, hyphens, dots, spaces or nothing between its digits,
// with URL-escaped colons, and with the 01- that PXELINUX's BOOTIF puts in front.
func ParseMAC(text string) (MAC, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if len(text) == len("01-aa-bb-cc-dd-ee-ff") && strings.HasPrefix(text, "01-") {
		text = text[len("01-"):]
	}
	var address [6]byte
	digits := macDigits(strings.ReplaceAll(text, "%3a", ":"))
	if len(digits) != 2*len(address) {
		return "", errMACShape
	}
	if _, err := hex.Decode(address[:], []byte(digits)); err != nil {
		return "", errMACShape
	}
	switch {
	case address == [6]byte{}:
		return "", errors.New("is all zeros, which is no interface's address")
	case address == [6]byte{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}:
		return "", errors.New("is the broadcast address, which is no interface's")
	}
	return MAC(digits[0:2] + ":" + digits[2:4] + ":" + digits[4:6] + ":" + digits[6:8] + ":" + digits[8:10] + ":" + digits[10:12]), nil
}

var errMACShape = errors.New("is not a MAC address; write twelve hex digits, such as 02:00:5e:10:00:01")

// macDigits joins groups that are all of one size. Six groups may lack their leading zeros, as
// the BSDs print them.
func macDigits(text string) string {
	at := strings.IndexAny(text, ":-. ")
	if at < 0 {
		return text
	}
	groups := strings.Split(text, text[at:at+1])
	for i, group := range groups {
		if len(groups) == 6 && len(group) == 1 {
			groups[i] = "0" + group
		}
		if len(groups[i])*len(groups) != 12 || len(groups[i])%2 != 0 {
			return ""
		}
	}
	return strings.Join(groups, "")
}
