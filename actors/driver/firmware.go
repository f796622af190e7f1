package driver

// Update is a firmware image, and the components that it replaces.
type Update struct {
	ImageURI string
	// Components are named as the operator wrote them. The driver matches them with the BMC's inventory.
	Components []string
	// Targets are the BMC's resources that take the image, for a BMC that must be told.
	Targets []string
}

// Inventory is what a BMC reports about the components of an [Update].
type Inventory struct {
	// Versions holds the running version of each component that exists, under the update's name for it.
	Versions map[string]string
	// Known lists all of the BMC's components, for the message about one that does not exist.
	Known []string
	// Obstacle says why this BMC cannot take the update; empty when it can.
	Obstacle string
	// OfTargets is set when the update's targets are the only obstacle.
	OfTargets bool
	// OfBMC is set when every component is the BMC's own firmware, which a restart of the host cannot activate.
	OfBMC bool
	// Updating is set when the status of one of the components is Updating.
	Updating bool
}

// Component is one entry of a BMC's firmware inventory.
type Component struct {
	ID      string `json:"id"`
	Name    string `json:"name,omitzero"`
	Version string `json:"version"`
}
