package spec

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
	address, ok := sixPairs(text)
	if !ok {
		address, ok = macBytes(text)
	}
	switch {
	case !ok:
		return "", errMACShape
	case address == [6]byte{}:
		return "", errors.New("is all zeros, which is no interface's address")
	case address == [6]byte{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}:
		return "", errors.New("is the broadcast address, which is no interface's")
	}
	spelled := []byte("00:00:00:00:00:00")
	for i := range address {
		hex.Encode(spelled[3*i:], address[i:i+1])
	}
	return MAC(spelled), nil
}

// Bytes gives zeros, which no interface has, for text that is not in a MAC's spelling, such as a host's name.
func (m MAC) Bytes() [6]byte {
	address, ok := sixPairs(string(m))
	if !ok || m[2] != ':' {
		return [6]byte{}
	}
	return address
}

var errMACShape = errors.New("is not a MAC address; write twelve hex digits, such as 02:00:5e:10:00:01")

// sixPairs reads in one pass the two spellings that iPXE has, and so nearly every boot request.
func sixPairs(text string) (address [6]byte, ok bool) {
	if len(text) != len("aa-bb-cc-dd-ee-ff") || text[2] != '-' && text[2] != ':' {
		return address, false
	}
	var digits [2 * len(address)]byte
	for i := range address {
		if i > 0 && text[3*i-1] != text[2] {
			return address, false
		}
		digits[2*i], digits[2*i+1] = text[3*i], text[3*i+1]
	}
	_, err := hex.Decode(address[:], digits[:])
	return address, err == nil
}

// macBytes reads groups that are all of one size. Six groups may lack their leading zeros, as the
// BSDs print them.
func macBytes(text string) (address [6]byte, ok bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	if len(text) == len("01-aa-bb-cc-dd-ee-ff") {
		text = strings.TrimPrefix(text, "01-")
	}
	text = strings.ReplaceAll(text, "%3a", ":")
	separator := ":"
	if at := strings.IndexAny(text, ":-. "); at >= 0 {
		separator = text[at : at+1]
	}
	groups := strings.Count(text, separator) + 1
	digits := make([]byte, 0, 2*len(address))
	for group := range strings.SplitSeq(text, separator) {
		if groups == len(address) && len(group) == 1 {
			digits = append(digits, '0')
		} else if len(group)*groups != cap(digits) || len(group)%2 != 0 {
			return address, false
		}
		digits = append(digits, group...)
	}
	_, err := hex.Decode(address[:], digits)
	return address, err == nil
}
