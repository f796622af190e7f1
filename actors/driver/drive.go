package driver

// Drive is a disk that a BMC lists for a system.
type Drive struct {
	URI      string `json:"uri"`
	Name     string `json:"name"`
	Erasable bool   `json:"erasable"`
}
