package ipmi

import (
	"context"

	"github.com/bougou/go-ipmi/pkg/command/app"
	"github.com/bougou/go-ipmi/pkg/command/chassis"

	"example.com/reeve/actors/driver"
)

var chassisControls = map[driver.Command]chassis.ChassisControl{
	driver.PowerOn:     chassis.ChassisControlPowerUp,
	driver.GracefulOff: chassis.ChassisControlSoftShutdown,
	driver.ForceOff:    chassis.ChassisControlPowerDown,
	driver.WarmRestart: chassis.ChassisControlHardReset,
}

// Read gives the power state and the serial. It takes one command, unless the BMC may be another since the last.
func (c *Client) Read(ctx context.Context, access driver.Access) (driver.Reading, error) {
	return call(ctx, c, access, func(v *conversation) (driver.Reading, *failure) {
		power, f := v.power()
		if f != nil {
			return driver.Reading{}, f
		}
		serial, f := v.serial()
		return driver.Reading{Power: power, Serial: serial}, f
	})
}

func (v *conversation) power() (driver.PowerState, *failure) {
	var status chassis.GetChassisStatusResponse
	if f := v.read(&chassis.GetChassisStatusRequest{}, &status); f != nil {
		return driver.PowerUnknown, f
	}
	if status.PowerIsOn {
		return driver.On, nil
	}
	return driver.Off, nil
}

// Reset carries out PowerOn, GracefulOff, ForceOff or WarmRestart. IPMI has no tasks.
func (c *Client) Reset(ctx context.Context, access driver.Access, command driver.Command) (task string, err error) {
	control, known := chassisControls[command]
	if !known {
		return "", fail(driver.Unsupported, "%s is not a power command", command).permanent().asError()
	}
	return callToWrite(ctx, c, access, func(v *conversation) (string, *failure) {
		// A soft shutdown is a press of the power button, which would switch on a machine that is off.
		power, f := v.power()
		switch {
		case f != nil, power == command.Goal():
			return "", f
		case command == driver.WarmRestart && power != driver.On:
			return "", fail(driver.Temporary, "the host is not On, so it cannot be restarted")
		}
		f = v.write(&chassis.ChassisControlRequest{ChassisControl: control})
		if f.answered() && command.Goal() != "" {
			// An earlier command, or somebody else's, may have got there first.
			if power, _ := v.power(); power == command.Goal() {
				return "", nil
			}
		}
		return "", f
	})
}

// ResetBMC sends a cold reset. Many BMCs restart before they answer it, which leaves the write unanswered.
func (c *Client) ResetBMC(ctx context.Context, access driver.Access) error {
	_, err := callToWrite(ctx, c, access, func(v *conversation) (struct{}, *failure) {
		f := v.write(&app.ColdResetRequest{})
		v.dropAtEnd = f == nil || f.Unanswered
		return struct{}{}, f
	})
	return err
}
