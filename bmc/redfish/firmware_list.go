package redfish

import (
	"context"

	"example.com/reeve/actors/driver"
)

// maxComponentsListed bounds what ListFirmware gives.
const maxComponentsListed = 128

// ListFirmware gives the inventory as the BMC lists it, with its spare and staged slots. A member
// that cannot be read has only its id.
func (c *Client) ListFirmware(ctx context.Context, access driver.Access) ([]driver.Component, error) {
	return call(ctx, c, access, func(v *conversation) ([]driver.Component, *failure) {
		root, f := v.root()
		if f != nil {
			return nil, f
		}
		service, f := v.updateServiceAt(root.UpdateService)
		if f != nil || service.extra.FirmwareInventory.URI == "" {
			return nil, f
		}
		members, f := v.expandedMembers(root, service.extra.FirmwareInventory.URI)
		if f != nil {
			return nil, f
		}
		members = members[:min(len(members), maxComponentsListed)]
		for i := range members {
			members[i].depth = i
		}
		read, _ := readMembers[struct{ Name, Version string }](v, members)
		listed := make([]driver.Component, len(members))
		for i, m := range members {
			if listed[i].ID = v.quote(m.id()); read[i] != nil {
				listed[i].Name, listed[i].Version = v.quote(read[i].Name), v.quote(read[i].Version)
			}
		}
		return listed, nil
	})
}
