package ipmi

import "example.com/reeve/bmc/internal/identity"

// knownSerial lets each reading say whose power it is, although reading a FRU takes many requests. Another BMC at the
// address needs another login, and each login shows a GUID for nothing.
type knownSerial struct {
	text string
	// guid is that of the login under which the serial was read.
	guid [16]byte
	// trusted is cleared once the BMC has been away, since some vendors give many machines one GUID.
	trusted bool
}

func (v *conversation) rememberSerial(serial string) {
	guid := v.session.guid
	v.bmc.serial = knownSerial{text: serial, guid: guid, trusted: identity.Usable(uuidOf(guid).String()) != ""}
	v.session.serialRead = true
}

// serial needs a session that is alive.
func (v *conversation) serial() (string, *failure) {
	if known := v.bmc.serial; v.session.serialRead || known.trusted && known.guid == v.session.guid {
		return known.text, nil
	}
	// OpenBMC does not show its FRU at the level User, which would pass for a BMC that has none.
	if f := v.becomeAdministrator(); f != nil {
		return "", f
	}
	fru, f := v.readFRU()
	if f == nil {
		v.rememberSerial(fru.serial)
	}
	return fru.serial, f
}
