package ipmi

import (
	"context"
	"encoding/binary"
	"time"

	"github.com/bougou/go-ipmi/pkg/command/transport"
	"github.com/bougou/go-ipmi/pkg/types"

	"example.com/reeve/actors/driver"
)

const (
	// solInstance is the machine's first serial port.
	solInstance = 1
	// maxTakeovers ends a contest with another client that takes the port back each time.
	maxTakeovers = 3
)

// closingRetries is for each of the three requests with which a console closes.
var closingRetries = retryPlan{250 * time.Millisecond, 750 * time.Millisecond}

func activation() types.Request {
	return &transport.ActivatePayloadRequest{
		PayloadType: types.PayloadTypeSOL, PayloadInstance: solInstance, EnableEncryption: true, EnableAuthentication: true,
		SharedSerialAlertBehavior: transport.SharedSerialAlertBehavior_Defer,
	}
}

func deactivation() types.Request {
	return &transport.DeactivatePayloadRequest{PayloadType: types.PayloadTypeSOL, PayloadInstance: solInstance}
}

func activationStatus() types.Request {
	return &transport.GetPayloadActivationStatusRequest{PayloadType: types.PayloadTypeSOL}
}

// activate takes the port, from another session if need be.
func (c *console) activate(ctx context.Context) *failure {
	p := c.client.timeouts.untilTimeout()
	if f := explainPrivilege(c.session.ask(ctx, p, raisePrivilege(), noData{})); f != nil {
		return f
	}
	for range maxTakeovers {
		var granted transport.ActivatePayloadResponse
		refused := c.session.ask(ctx, p, activation(), &granted)
		if refused != nil && !refused.portInUse() {
			return explainActivation(refused)
		}
		// From here on, a notice that the port is gone is about this activation.
		c.active = refused == nil
		owner, f := c.askOwner(ctx, p)
		if f != nil && !f.answered() {
			return f
		}
		// The port is already this session's if only the reply to an earlier sending was lost.
		wasOwn := refused != nil && owner == c.keys.bmcID
		if refused == nil || wasOwn {
			c.active, c.owner = c.active || wasOwn, owner
			c.input.limitPackets(int(granted.InboundPayloadSize))
			return nil
		}
		f = c.session.ask(ctx, p, deactivation(), noData{})
		if f != nil && f.code != types.CodeDeactivatePayloadAlreadyDeactivated {
			return f
		}
		c.output.restart()
	}
	return fail(driver.Temporary, "another session keeps the BMC's serial port; close the other console")
}

// portInUse is true of the refusals of an activation that mean that some session has the port.
func (f *failure) portInUse() bool {
	return f.code == types.CodeActivatePayloadAlreadyActive || f.code == types.CodeActivatePayloadActivationLimitReached
}

func explainActivation(f *failure) *failure {
	switch f.code {
	case types.CodeActivatePayloadTypeDisabled:
		return fail(driver.Refused, "Serial over LAN is disabled on the BMC or for this account; enable it with "+
			"`ipmitool sol set enabled true` and `ipmitool sol payload enable CHANNEL USER-ID`")
	case types.CodeActivatePayloadCannotActivateWithEncryption:
		return fail(driver.Refused, "the BMC does not encrypt Serial over LAN, and Reeve opens no console in the clear; "+
			"try `ipmitool sol set force-encryption true`")
	default:
		if f.Kind == driver.Unsupported {
			f.Message = "the BMC has no Serial over LAN: " + f.Message
		}
		return f
	}
}

// ownerResponse is the start of the answer to Get Payload Instance Info, the rest of which not every BMC sends.
type ownerResponse uint32

func (r *ownerResponse) Unpack(data []byte) error {
	_, err := binary.Decode(data, binary.LittleEndian, (*uint32)(r))
	return err
}

func (c *console) askOwner(ctx context.Context, p retryPlan) (uint32, *failure) {
	var owner ownerResponse
	f := c.session.ask(ctx, p,
		&transport.GetPayloadInstanceInfoRequest{PayloadType: types.PayloadTypeSOL, PayloadInstance: solInstance}, &owner)
	return uint32(owner), f
}

// askWhetherHeld can only ask whether any session has the port where the BMC has named no owner.
func (c *console) askWhetherHeld(ctx context.Context, p retryPlan) (bool, *failure) {
	if c.owner == 0 {
		var status transport.GetPayloadActivationStatusResponse
		f := c.session.ask(ctx, p, activationStatus(), &status)
		return status.Instance01Activated, f
	}
	owner, f := c.askOwner(ctx, p)
	return owner == c.owner, f
}

// checkPort finds a dead session, and a port that was dropped or taken over with no notice, or whose notice was lost.
func (c *console) checkPort(ctx context.Context, p retryPlan) *failure {
	held, f := c.askWhetherHeld(ctx, p)
	switch {
	case f != nil && !f.answered():
		return f
	case !c.active || f == nil && !held:
		return c.lost()
	}
	return nil
}

func (c *console) lost() *failure {
	c.active = false
	return fail(driver.Temporary, "the BMC ended Serial over LAN, or gave it to another session")
}

// release deactivates the port only just after the BMC has said that it is still this session's, and only once, since
// that command ends any session's. Otherwise the logout frees it.
func (c *console) release() {
	defer close(c.closed)
	ctx := c.client.loggingOut
	if c.active && c.owner != 0 {
		if owner, f := c.askOwner(ctx, closingRetries); f == nil && owner == c.owner {
			_ = c.session.ask(ctx, once(closingRetries.total), deactivation(), noData{}) // The logout follows either way.
		}
	}
	c.session.logOut(ctx, closingRetries)
}
