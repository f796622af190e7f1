package redfish

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish"
	"github.com/stmcginnis/gofish/schemas"

	"example.com/reeve/actors/driver"
	"example.com/reeve/bmc/internal/identity"
)

var namesNoDisk = regexp.MustCompile(`(?i)(^|[^a-z])(usb|idsdm|vflash|(micro)?sd ?card|cd-?rom\d*|dvd|floppy|` +
	`virtual[ _]?(cd|media|hdisk)|empty bay|backplane)([^a-z]|$)`)

var noDriveListed = notShown("the BMC lists no drives, though some show only while the host is On")

// storage is not gofish's type, which hides the links and the count that are all that is needed.
type storage struct {
	link   `json:"-"`
	Drives []link
	Count  int    `json:"Drives@odata.count"`
	Next   string `json:"Drives@odata.nextLink"`
}

func (c *storage) decode(m member) error {
	c.link = m.link
	return (&reply{body: m.body}).decodeStrictly(c)
}

type listedDrive struct {
	schemas.Drive
	link
	extra struct{ Links struct{ Chassis link } }
}

func (d *listedDrive) decode(m member) error {
	d.link = m.link
	return decodeResource(m.body, &d.Drive, &d.extra)
}

func (d *listedDrive) facts() driver.DiskFacts {
	disk := driver.DiskFacts{
		// Many BMCs give all drives one name.
		Name:  factText(d.PhysicalLocation.PartLocation.ServiceLabel, d.Name, d.id()),
		Model: factText(d.Model), Serial: identity.Usable(d.SerialNumber),
		Bytes: max(int64(gofish.Deref(d.CapacityBytes)), 0),
	}
	switch {
	case d.MediaType == schemas.HDDMediaType, d.MediaType == schemas.SMRMediaType:
		disk.Media = driver.HDD
	case d.MediaType == schemas.SSDMediaType, d.Protocol == schemas.NVMeProtocol, strings.Contains(d.URI, "NVMe"):
		disk.Media = driver.SSD
	}
	for _, id := range d.Identifiers {
		if slices.Contains([]schemas.DurableNameFormat{"NAA", "EUI", "NGUID"}, id.DurableNameFormat) {
			disk.WWN = cmp.Or(disk.WWN, strings.ToLower(identity.Usable(id.DurableName)))
		}
	}
	return disk
}

func (d *listedDrive) isDisk() bool {
	disk := d.facts()
	// An empty bay is not always marked as absent.
	isBay := disk.Model == "" && disk.Serial == "" && disk.Bytes == 0 && d.Status.State != schemas.EnabledState
	return !outOfUse(d.Status) && !isBay && d.Protocol != schemas.USBProtocol &&
		!namesNoDisk.MatchString(d.id()+" "+d.Model) && (disk.Serial != "" || !namesNoDisk.MatchString(d.Name))
}

type simpleStorage struct{ schemas.SimpleStorage }

func (c *simpleStorage) decode(m member) error { return decodeResource(m.body, &c.SimpleStorage, nil) }

// disks adds the drives of the chassis to those of the controllers. SimpleStorage, which has no serials by which
// to tell its drives from those, is the last resort.
func (s *survey) disks() ([]driver.DiskFacts, *failure) {
	controllers, lacking := s.list(s.system.Storage)
	if f := unlessLasting(lacking); f != nil {
		return nil, f
	}
	drives, f := s.drivesOf(controllers)
	if f != nil {
		return nil, f
	}
	more, f := s.chassisDrives(drives)
	if len(drives) > 0 {
		f = unlessLasting(f)
	}
	if drives = append(drives, more...); len(drives) == 0 && unlessLasting(f) == nil {
		var unread *failure
		if drives, unread = s.simpleDrives(); len(drives) > 0 {
			f, lacking = nil, nil
		}
		f = cmp.Or(unread, f)
	}
	switch f = cmp.Or(lacking, f); {
	case f != nil:
		return nil, f
	case len(drives) == 0:
		// Only empty bays show that there are none. Many BMCs list a controller and cannot see its drives.
		return nil, noDriveListed
	}
	var disks []driver.DiskFacts
	for _, d := range drives {
		// A drive may be listed for each of its ports or namespaces.
		if disk := d.facts(); d.isDisk() && !slices.ContainsFunc(disks, func(known driver.DiskFacts) bool {
			return disk.Serial != "" && known.Serial == disk.Serial
		}) {
			disks = append(disks, disk)
		}
	}
	return disks, nil
}

func (s *survey) drivesOf(members []member) ([]listedDrive, *failure) {
	controllers, f := readParts[storage](s, members)
	if f != nil {
		return nil, f
	}
	var links []link
	for _, c := range controllers {
		if c.Next != "" || c.Count > len(c.Drives) {
			return nil, s.short(c.link, max(c.Count, len(c.Drives)+1), len(c.Drives))
		}
		links = append(links, c.Drives...)
	}
	return readParts[listedDrive](s, membersAt(links...))
}

// chassisDrives gives those that are not known already.
func (s *survey) chassisDrives(known []listedDrive) ([]listedDrive, *failure) {
	found, f := s.chassis()
	failures := []*failure{f}
	var members []member
	for _, c := range found.own {
		listed, f := s.list(c.extra.Drives)
		failures = append(failures, f)
		for _, m := range append(listed, membersAt(c.extra.Links.Drives...)...) {
			if !slices.ContainsFunc(known, func(d listedDrive) bool {
				hasTwoPaths := d.id() == m.id() && d.list() != m.list() &&
					(c.is(d.extra.Links.Chassis) ||
						identity.Usable(d.SerialNumber) == "" && d.extra.Links.Chassis.URI == "")
				return d.is(m.link) || hasTwoPaths && !strings.Contains(d.URI, "/Chassis/")
			}) {
				members = append(members, m)
			}
		}
	}
	drives, f := readParts[listedDrive](s, members)
	return drives, worstFailure(append(failures, f)...)
}

func (s *survey) simpleDrives() ([]listedDrive, *failure) {
	controllers, f := readList[simpleStorage](s, s.system.SimpleStorage)
	var drives []listedDrive
	for _, c := range controllers {
		for _, device := range c.Devices {
			var d listedDrive
			d.Name, d.Model, d.Status = device.Name, device.Model, device.Status
			d.CapacityBytes = new(int(gofish.Deref(device.CapacityBytes)))
			drives = append(drives, d)
		}
	}
	return drives, f
}
