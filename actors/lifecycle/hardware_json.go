package lifecycle

import (
	"encoding/json"

	"example.com/reeve/actors/driver"
)

// identityFields is an [Identity] without its JSON methods.
type identityFields Identity

// storedIdentity is the stored form of an [Identity]. It names the capabilities that a system lacks,
// since that is what 0.1.0 reads and writes.
type storedIdentity struct {
	identityFields
	NoPowerControl bool `json:"noPowerControl,omitzero"`
	NoBootOverride bool `json:"noBootOverride,omitzero"`
}

// MarshalJSON writes the stored form.
func (i Identity) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedIdentity{
		identityFields: identityFields(i),
		NoPowerControl: i.Lacks(driver.CanSwitchPower),
		NoBootOverride: i.Lacks(driver.CanOverrideBoot),
	})
}

// UnmarshalJSON reads the stored form.
func (i *Identity) UnmarshalJSON(data []byte) error {
	var stored storedIdentity
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	*i = Identity(stored.identityFields)
	if i.identified() && !stored.NoPowerControl {
		i.Can |= driver.CanSwitchPower
	}
	if i.identified() && !stored.NoBootOverride {
		i.Can |= driver.CanOverrideBoot
	}
	return nil
}
