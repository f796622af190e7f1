package driver

// Capabilities is the set of things that one system can do. Systems behind the same driver differ:
// a DPU may have no power control, and a blade no boot override.
type Capabilities uint8

// The capabilities of a system.
const (
	// CanSwitchPower is a system that can be switched both on and off.
	CanSwitchPower Capabilities = 1 << iota
	// CanOverrideBoot is a system whose next boot can be pointed at the network.
	CanOverrideBoot
)

// Has says whether the set holds all of the given capabilities.
func (c Capabilities) Has(wanted Capabilities) bool { return c&wanted == wanted }
