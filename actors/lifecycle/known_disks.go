package lifecycle

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/reeve/actors/spec"
)

// maxKnownDisks bounds what a host remembers. An erase must still cover every disk that the agent sees.
const maxKnownDisks = 320

// Disk is a disk as the agent sees it. The BMC's view of one is a drive.
type Disk struct {
	// Name is the kernel's, and may change at each boot.
	Name string `json:"name"`
	// Path is where it is attached.
	Path       string `json:"path,omitzero"`
	Serial     string `json:"serial,omitzero"`
	WWN        string `json:"wwn,omitzero"`
	Model      string `json:"model,omitzero"`
	Bytes      int64  `json:"bytes"`
	Rotational bool   `json:"rotational,omitzero"`
	Removable  bool   `json:"removable,omitzero"`
}

// KnownDisk is a disk as the agent last showed it.
type KnownDisk struct {
	Disk
	// HasImage marks the disk that the host's last image went to, and ImageErased that the host has been clean since.
	HasImage    bool `json:"hasImage,omitzero"`
	ImageErased bool `json:"imageErased,omitzero"`
	// Missing says that the agent's erase has waited for it in vain.
	Missing bool `json:"missing,omitzero"`
	// ForBMC says whether the BMC's last erase has covered it.
	ForBMC Reach `json:"forBmc,omitzero"`
}

// KnownDisks is every disk that the agent has ever shown on a host.
type KnownDisks []KnownDisk

// List is empty for nil.
func (k *KnownDisks) List() []KnownDisk { return itemsOf(k) }

func (d Disk) clean() Disk {
	const short, long = 64, MaxDiskHintBytes
	d.Name, d.WWN, d.Model = spec.Printable(d.Name, short), spec.Printable(d.WWN, short), spec.Printable(d.Model, short)
	d.Path, d.Serial = spec.Printable(d.Path, long), spec.Printable(d.Serial, long)
	return d
}

func cleanDisks(shown []Disk) []Disk {
	disks := make([]Disk, len(shown))
	for i, disk := range shown {
		disks[i] = disk.clean()
	}
	return disks
}

func (d Disk) describe() string {
	facts := []string{fmt.Sprintf("%.4g GB", float64(d.Bytes)/1e9)}
	if d.Bytes >= 1e12 {
		facts[0] = fmt.Sprintf("%.4g TB", float64(d.Bytes)/1e12)
	}
	if d.Model != "" {
		facts = append(facts, d.Model)
	}
	switch {
	case d.Serial != "":
		facts = append(facts, "serial "+d.Serial)
	case d.WWN != "":
		facts = append(facts, "WWN "+d.WWN)
	case d.Path != "":
		facts = append(facts, "at "+d.Path)
	}
	return cmp.Or(d.Name, "a disk") + " (" + strings.Join(facts, ", ") + ")"
}

// sameDisk compares serials and WWNs. Only if the two have neither in common does it go by path and size.
func sameDisk(a, b Disk) bool {
	bySerial, byWWN := a.Serial != "" && b.Serial != "", a.WWN != "" && b.WWN != ""
	if bySerial || byWWN {
		return (!bySerial || a.Serial == b.Serial) && (!byWWN || a.WWN == b.WWN)
	}
	return a.Path == b.Path && a.Bytes == b.Bytes
}

// pairDisks gives, for each of the wanted disks, the index of the shown one that it is, or -1. No shown disk stands
// for two, even if they share a serial.
func pairDisks(wanted, shown []Disk) []int {
	pairs, taken := slices.Repeat([]int{-1}, len(wanted)), make([]bool, len(shown))
	for _, inSamePlace := range []bool{true, false} {
		for i, want := range wanted {
			for j, disk := range shown {
				if pairs[i] < 0 && !taken[j] && sameDisk(want, disk) && (!inSamePlace || want.Path == disk.Path) {
					pairs[i], taken[j] = j, true
				}
			}
		}
	}
	return pairs
}

// disksNotIn gives the wanted disks that are not shown.
func disksNotIn(wanted, shown []Disk) (absent []Disk) {
	for i, pair := range pairDisks(wanted, shown) {
		if pair < 0 {
			absent = append(absent, wanted[i])
		}
	}
	return absent
}

func (k *KnownDisks) disks() (disks []Disk) {
	for _, known := range k.List() {
		disks = append(disks, known.Disk)
	}
	return disks
}

func (t *turn) rememberDisks(shown []Disk) {
	known := slices.Clone(t.Disks.List())
	for i, pair := range pairDisks(shown, t.Disks.disks()) {
		if pair < 0 && len(known) < maxKnownDisks {
			known = append(known, KnownDisk{Disk: shown[i]})
		} else if pair >= 0 {
			// A name that could not be read this time still belongs to the disk.
			was, now := known[pair].Disk, shown[i]
			now.Serial, now.WWN = cmp.Or(now.Serial, was.Serial), cmp.Or(now.WWN, was.WWN)
			known[pair].Disk, known[pair].Missing = now, false
		}
	}
	t.Disks = replaced(t.Disks, known)
	t.noteHardwareConditions()
}

func (t *turn) rememberRootDisk(root Disk) {
	t.rememberDisks([]Disk{root})
	known, pair := slices.Clone(t.Disks.List()), pairDisks([]Disk{root}, t.Disks.disks())[0]
	for i := range known {
		known[i].HasImage, known[i].ImageErased = i == pair, false
	}
	t.Disks = replaced(t.Disks, known)
}

// forgetDisks follows a change of machine. A tenant's disks may have moved with it, so its root disk is kept.
func (t *turn) forgetDisks() {
	t.Disks = replaced(t.Disks, slices.DeleteFunc(slices.Clone(t.Disks.List()), func(k KnownDisk) bool {
		return !k.HasImage || !t.HasInstance()
	}))
}

// forgetData follows an erase, or an operator's word that the disks are clean.
func (t *turn) forgetData() {
	t.DataOwner, t.EraseAsked = "", ""
	known := slices.Clone(t.Disks.List())
	for i := range known {
		known[i].ImageErased = known[i].HasImage
	}
	t.Disks = replaced(t.Disks, known)
}
