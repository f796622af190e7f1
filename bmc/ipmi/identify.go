package ipmi

import (
	"context"

	"github.com/bougou/go-ipmi/pkg/command/app"
	"github.com/bougou/go-ipmi/pkg/types"
	"github.com/google/uuid"

	"example.com/reeve/actors/driver"
	"example.com/reeve/bmc/internal/identity"
)

// An IPMI address has one system, which has no name of its own.
const (
	systemID  = "chassis"
	systemURI = "/" + systemID
)

// Identify leaves out only what the BMC says that it does not have. Any other gap fails the call, since a serial from
// another part of the FRU would look like other hardware.
func (c *Client) Identify(ctx context.Context, access driver.Access) (driver.System, error) {
	return call(ctx, c, access, func(v *conversation) (found driver.System, f *failure) {
		if f := v.becomeAdministrator(); f != nil {
			return found, f
		}
		fru, f := v.readFRU()
		if f != nil {
			return found, f
		}
		v.rememberSerial(fru.serial)
		found = driver.System{
			ID: systemID, URI: systemURI, Peer: v.session.conn.RemoteAddr().String(),
			Vendor: fru.vendor, Model: fru.model, Serial: fru.serial,
		}
		var system app.GetSystemGUIDResponse
		if f := v.read(&app.GetSystemGUIDRequest{}, &system); f != nil && !f.declined() {
			return found, f
		}
		found.UUID = identity.Usable(uuidOf(system.GUID).String())
		found.Can, f = v.capabilities()
		return found, f
	})
}

// capabilities goes by the commands that read, since nothing but a write shows that a write would work.
func (v *conversation) capabilities() (can driver.Capabilities, f *failure) {
	lacks := func(f *failure) bool {
		return f != nil && (f.code == types.CodeInvalidCommand || f.code == types.CodeParameterNotSupported)
	}
	if _, f = v.power(); f != nil && !f.answered() {
		return 0, f
	}
	if !lacks(f) {
		can |= driver.CanSwitchPower
	}
	if _, f = v.bootFlags(); f != nil && !f.answered() {
		return 0, f
	}
	if !lacks(f) {
		can |= driver.CanOverrideBoot
	}
	return can, nil
}

// uuidOf finds a GUID's byte order by where its version and variant are. Most BMCs use that of SMBIOS, not IPMI's.
func uuidOf(guid [16]byte) uuid.UUID {
	for _, order := range []types.GUIDMode{types.GUIDModeSMBIOS, types.GUIDModeIPMI, types.GUIDModeRFC4122} {
		id := must(types.ParseGUID(guid[:], order))
		if id.Variant() == uuid.RFC4122 && id.Version() >= 1 && id.Version() <= 5 {
			return *id
		}
	}
	return *must(types.ParseGUID(guid[:], types.GUIDModeSMBIOS))
}
