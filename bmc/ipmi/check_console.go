package ipmi

import (
	"context"

	"github.com/bougou/go-ipmi/pkg/command/transport"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
)

// ConsoleState says whether a serial port can be had.
type ConsoleState string

// The states. Reeve takes a port that is in use when it needs it.
const (
	ConsoleFree        ConsoleState = "free"
	ConsoleInUse       ConsoleState = "in-use"
	ConsoleUnavailable ConsoleState = "unavailable"
)

// ConsoleReport is what a check finds of Serial over LAN.
type ConsoleReport struct {
	Address string       `json:"address"`
	State   ConsoleState `json:"state"`
	// Problem says why it is unavailable.
	Problem string `json:"problem,omitzero"`
	// Serial is that of the machine behind a Redfish host's console.
	Serial string `json:"serial,omitzero"`
}

// CheckConsole looks at the serial port of a Redfish host, and at whose it is.
func (c *Client) CheckConsole(ctx context.Context, port spec.Endpoint) ConsoleReport {
	access := driver.Access{Endpoint: port}
	system, err := c.Identify(ctx, access)
	if err != nil {
		return ConsoleReport{Address: port.Address, State: ConsoleUnavailable, Problem: err.Error()}
	}
	report := c.probeConsole(ctx, access)
	report.Serial = printable(system.Serial)
	return report
}

func (c *Client) probeConsole(ctx context.Context, access driver.Access) ConsoleReport {
	state, err := call(ctx, c, access, (*conversation).probeConsole)
	if err != nil {
		return ConsoleReport{Address: access.Address, State: ConsoleUnavailable, Problem: err.Error()}
	}
	return ConsoleReport{Address: access.Address, State: state}
}

// probeConsole leaves a port that is in use alone. A free one is opened for a moment, since nothing else shows that
// the account may have it, encrypted.
func (v *conversation) probeConsole() (ConsoleState, *failure) {
	if f := v.becomeAdministrator(); f != nil {
		return "", f
	}
	var status transport.GetPayloadActivationStatusResponse
	f := v.read(activationStatus(), &status)
	switch {
	case f != nil && !f.declined():
		return "", f
	case status.Instance01Activated:
		return ConsoleInUse, nil
	}
	// The port's own way of ending gives back the port and the session.
	port := &console{client: v.client, session: v.session, keys: v.session.keys, closed: make(chan struct{})}
	v.session = nil
	defer port.release()
	p := v.client.timeouts.untilTimeout()
	refused := port.session.ask(v.ctx, p, activation(), noData{})
	if refused != nil && !refused.portInUse() {
		return "", explainActivation(refused)
	}
	// The port is already this session's if only the reply to an earlier sending was lost.
	port.owner, _ = port.askOwner(v.ctx, p)
	if port.active = refused == nil || port.owner == port.keys.bmcID; !port.active {
		return ConsoleInUse, nil
	}
	return ConsoleFree, nil
}
