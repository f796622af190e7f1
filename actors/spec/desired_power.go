package spec

// DesiredPower is what the power manager keeps a resting host at. While it is empty, the manager
// only watches.
type DesiredPower string

// The desired power states.
const (
	DesiredOn        DesiredPower = "on"
	DesiredOff       DesiredPower = "off"
	DesiredUnmanaged DesiredPower = "power-manager-disabled"
)

func (d DesiredPower) check() *RequestError {
	if d != DesiredOn && d != DesiredOff && d != DesiredUnmanaged {
		return Invalid("desiredPowerState", Quoted(string(d))+" is none of on, off and power-manager-disabled")
	}
	return nil
}
