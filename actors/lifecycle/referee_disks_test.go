package lifecycle_test

import (
	"slices"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
)

// diskAccount is who has allowed what on the disks. The machine itself knows whose data is on each.
type diskAccount struct {
	// eraseAllowed is a delete or an operator's erase, with no tenant and no cancelled release since.
	eraseAllowed bool
	// bothDrivesShown says that Reeve has been shown the second drive, and so must miss it.
	bothDrivesShown bool
	// hardwareAccepted is an operator's word that the BMC is the host's.
	hardwareAccepted bool
}

func (r *referee) hearOfDisks(w *world, message Message, outcome *Outcome) {
	switch m := message.(type) {
	case Allocate:
		r.rent(w, m.Tenant)
		promise(5, m.NamedByOperator || !r.bmcIsAnothers(w) || w.macsAfterPOST,
			"a tenant got a host whose BMC is another machine's")
		promise(5, m.NamedByOperator || !w.ipmi || w.ReleaseErase != EraseRedfish,
			"a tenant got a host that the site cannot erase")
	case Adopt:
		r.rent(w, m.Tenant)
	case Delete, Erase:
		r.eraseAllowed = true
	case CancelRelease:
		r.eraseAllowed = false
	case MarkClean:
		w.dataOn = [2]string{}
		r.bothDrivesShown = r.bothDrivesShown && !w.missesDrive()
	case AcceptHardware:
		r.hardwareAccepted = true
		// The operator says that the drive has gone, or that this is another machine.
		if w.missesDrive() || w.stored.Hardware.Of(0).NewSerial != "" {
			w.dataOn[1], r.bothDrivesShown = "", false
		}
	case Observed:
		taken := m.ID == w.host.Live.Reading && outcome.Host.BMCErrorKind() == "" && m.BMCs[0].Err == nil
		inDoubt := slices.ContainsFunc(outcome.Host.Conditions(), Condition.Blocking)
		r.bothDrivesShown = r.bothDrivesShown || taken && !inDoubt && len(m.Drives) == 2
	}
}

func (w *world) missesDrive() bool {
	return slices.ContainsFunc(w.stored.Conditions(), func(c Condition) bool { return c.Code == DriveMissing })
}

func (r *referee) bmcIsAnothers(w *world) bool {
	return len(w.showsMACs) > 0 && w.showsMACs[0] != machineMAC && !r.hardwareAccepted
}

func (r *referee) rent(w *world, tenant string) {
	promise(2, w.duplicateOf == "" || r.hardwareAccepted, "a tenant got a machine that is another host's")
	for drive, owner := range w.dataOn {
		promise(5, owner == "" || owner == tenant, "a tenant got a host with another tenant's data on it")
		// No tenant can write to a drive that has gone.
		if drive == 0 || !w.hiddenDrive {
			w.dataOn[drive] = tenant
		}
	}
	r.eraseAllowed = false
}

func (r *referee) checkErase(w *world, write *Write) {
	if write.Command != driver.EraseDrive {
		return
	}
	promise(5, r.eraseAllowed && !w.stored.HasInstance(), "a drive was erased unasked")
	unknowable := w.macsAfterPOST && len(w.stored.Hardware.Of(0).MACs) == 0 &&
		(w.bootedAt < w.onAt || w.identifiedInLaterPOST)
	promise(5, (!r.bmcIsAnothers(w) || unknowable) && (w.duplicateOf == "" || r.hardwareAccepted),
		"the drive of another machine was erased")
}
