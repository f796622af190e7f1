package driver

// WriteReport is a try of a boot override by `reeve bmc check`. Its overrides are in the protocol's own words.
type WriteReport struct {
	Before string `json:"before"`
	// Taken says that the override was written and read back, as Shown and within TookMs.
	Taken  bool   `json:"taken"`
	Shown  string `json:"shown,omitzero"`
	TookMs int64  `json:"tookMs,omitzero"`
	// Stays says that the override would have held for every boot.
	Stays bool `json:"stays"`
	// After is what the BMC showed last; empty if it could not be read.
	After    string `json:"after"`
	Restored bool   `json:"restored"`
	// Left says what was not restored, and how to mend it.
	Left string `json:"left,omitzero"`
}
