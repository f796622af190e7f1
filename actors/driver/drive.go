package driver

// Drive is a disk that a BMC lists for a system.
type Drive struct {
	URI      string `json:"uri"`
	Name     string `json:"name"`
	Erasable bool   `json:"erasable"`
	// Serial is empty when the BMC shows none, or a placeholder.
	Serial string `json:"serial,omitzero"`
}
