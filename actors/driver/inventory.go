package driver

// Inventory is the firmware that a BMC reports as running.
type Inventory struct {
	// Versions has those of the components asked for that exist, under the names asked by.
	Versions map[string]string
	// Known lists all components, for the message about one that does not exist.
	Known []string
	// Obstacle says why this BMC cannot take the image that was named; empty when it can.
	Obstacle string
	// OfTargets says that it could take the image without the update's targets.
	OfTargets bool
	// OfBMC says that every component asked for is the BMC's own firmware, which a restart of the host cannot activate.
	OfBMC bool
	// Updating says that one of them gives that as its status.
	Updating bool
}

// Component is one entry of a BMC's firmware inventory.
type Component struct{ ID, Name, Version string }

// Drive is a disk that a BMC lists for a system.
type Drive struct {
	URI      string `json:"uri"`
	Name     string `json:"name"`
	Erasable bool   `json:"erasable"`
}
