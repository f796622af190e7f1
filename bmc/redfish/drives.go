package redfish

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish"
	"github.com/stmcginnis/gofish/schemas"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
	"example.com/reeve/bmc/internal/identity"
)

// maxDrives bounds the drives of one system.
const maxDrives = 1024

type drive struct {
	schemas.Drive
	extra struct {
		Actions struct {
			Erase action `json:"#Drive.SecureErase"`
		}
	}
}

func (v *conversation) readDrive(uri string) (d drive, f *failure) {
	d.Drive, f = getResource[schemas.Drive](v, uri, &d.extra)
	return d, f
}

func (d *drive) working() bool {
	return d.Status.State == schemas.UpdatingState || slices.ContainsFunc(d.Operations, func(o schemas.Operations) bool {
		name := string(o.Operation) + " " + o.OperationName
		return gofish.Deref(o.PercentageComplete) < 100 && (namesErase.MatchString(name) || namesFirmware.MatchString(name))
	})
}

func (d *drive) showsEraseComplete() bool {
	return slices.ContainsFunc(d.Operations, func(o schemas.Operations) bool {
		return gofish.Deref(o.PercentageComplete) == 100 && namesErase.MatchString(string(o.Operation)+" "+o.OperationName)
	})
}

// Drives lists every drive that is present. It fails rather than leave one out.
func (c *Client) Drives(ctx context.Context, access driver.Access) ([]driver.Drive, error) {
	return call(ctx, c, access, func(v *conversation) ([]driver.Drive, *failure) {
		s, f := v.ownSystem()
		if f != nil {
			return nil, f
		}
		return v.drives(s)
	})
}

func (v *conversation) drives(s *system) ([]driver.Drive, *failure) {
	links, f := v.driveLinks(s)
	if f != nil {
		return nil, f
	}
	var drives []driver.Drive
	for _, member := range links {
		d, f := v.readDrive(member.URI)
		if f != nil {
			return nil, f
		}
		if d.Status.State == schemas.AbsentState {
			continue
		}
		name := cmp.Or(d.Name, member.id())
		if serial := strings.TrimSpace(d.SerialNumber); serial != "" {
			name += " (" + serial + ")"
		}
		drives = append(drives, driver.Drive{
			URI: member.URI, Name: spec.Printable(name, maxQuoteBytes), Erasable: d.extra.Actions.Erase.Target != "",
			Serial: identity.Usable(d.SerialNumber),
		})
	}
	return drives, nil
}

func (v *conversation) driveLinks(s *system) ([]link, *failure) {
	if s.Storage.URI == "" {
		return nil, fail(driver.Unsupported,
			"the BMC shows no storage that it could erase; use a wipe script, or clean the host and mark it clean")
	}
	controllers, count, f := v.countedMembers(s.Storage.URI)
	if f != nil {
		return nil, f
	}
	if count > len(controllers) {
		return nil, fail(driver.Temporary, "the BMC counts %d storage controllers, and lists only %d", count,
			len(controllers))
	}
	var links []link
	for _, controller := range controllers {
		var listed storage
		if f := v.getStrictly(controller.URI, &listed); f != nil {
			return nil, f
		}
		if listed.Next != "" {
			return nil, fail(driver.Unsupported, "the BMC lists only a part of the drives on %s; use a wipe script",
				v.quote(controller.id()))
		}
		if listed.Count > len(listed.Drives) {
			return nil, fail(driver.Temporary, "the BMC counts %d drives on %s, and lists only %d",
				listed.Count, v.quote(controller.id()), len(listed.Drives))
		}
		if len(links)+len(listed.Drives) > maxDrives {
			return nil, fail(driver.Refused, "the BMC lists more than %d drives", maxDrives)
		}
		for _, member := range listed.Drives {
			// A drive with two ports is listed under two controllers.
			if !slices.Contains(links, member) {
				links = append(links, member)
			}
		}
	}
	return links, nil
}
