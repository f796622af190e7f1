package persistence

import (
	"crypto/sha256"
	"slices"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

// copies lets the hosts of one read share what they have in common: a batch its script and user
// data, a rack its labels, and a fleet its few vendors and states. Every object that a host keeps
// for itself is one more for each collection to visit. It is only here for the memory target; see
// docs/performance.md.
type copies struct {
	instanceSpecs map[storedSpec]*lifecycle.InstanceSpec
	labels        map[[sha256.Size]byte]spec.Labels
	interned      map[string]string
	// incomplete are the instance specs whose payloads have yet to be read.
	incomplete incompleteSpecs
}

// storedSpec is equal for equal instance specs.
type storedSpec struct {
	rest     [sha256.Size]byte
	payloads payloadIDs
}

// maxInterned bounds the table on a site where each host has, say, its own system id.
const maxInterned = 4096

func newCopies() copies {
	return copies{
		instanceSpecs: map[storedSpec]*lifecycle.InstanceSpec{},
		labels:        map[[sha256.Size]byte]spec.Labels{},
		interned:      map[string]string{},
		incomplete:    incompleteSpecs{},
	}
}

// intern replaces each text with an equal one that an earlier host has.
func intern[T ~string](c copies, texts ...*T) {
	for _, text := range texts {
		if known, found := c.interned[string(*text)]; found {
			*text = T(known)
		} else if len(c.interned) < maxInterned {
			c.interned[string(*text)] = string(*text)
		}
	}
}

func (c copies) shareHost(host *lifecycle.Host, storedLabels string) {
	registered := host.Spec
	// The text itself would be a second copy of every host's labels until the read ends.
	digest := sha256.Sum256([]byte(storedLabels))
	if labels, known := c.labels[digest]; known {
		registered.Labels = labels
	} else {
		c.labels[digest] = registered.Labels
	}
	intern(c, &host.State)
	intern(c, &host.Power)
	intern(c, &host.BootProgress.Stage)
	intern(c, &host.DesiredPower)
	intern(c, &host.Health)
	intern(c, &registered.BMC.TLS)
	intern(c, &registered.BMC.Username, &registered.BMC.SystemID, &registered.Pool)
	intern(c, &host.DataOwner, &host.MaintenanceReason, &host.BootProgress.Name)
	if host.Hardware == nil {
		return
	}
	for i := range *host.Hardware {
		system := &(*host.Hardware)[i]
		intern(c, &system.ID, &system.URI, &system.Vendor, &system.Model)
		if slices.Equal(system.MACs, registered.MACs) {
			system.MACs = registered.MACs
		}
	}
}

func (c copies) shareInstance(instance *lifecycle.Instance) {
	intern(c, &instance.Tenant)
	intern(c, &instance.Evidence)
	intern(c, &instance.Attempt.Completion)
}
