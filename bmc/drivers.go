package bmc

import (
	"context"
	"fmt"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
	"example.com/reeve/bmc/ipmi"
	"example.com/reeve/bmc/redfish"
)

// openers has a line for each of [spec.Protocols].
var openers = map[spec.Protocol]opener{
	spec.Redfish: openWith(redfish.New),
	spec.IPMI:    openWith(ipmi.New),
}

// closableDriver holds sessions or connections until it is closed.
type closableDriver interface {
	driver.Driver
	Close(ctx context.Context)
}

type opener func(driver.Options) (closableDriver, error)

// openWith lets a driver's constructor return its own type.
func openWith[D closableDriver](open func(driver.Options) (D, error)) opener {
	return func(options driver.Options) (closableDriver, error) { return open(options) }
}

// Drivers holds one open driver for each protocol. It is a [driver.Picker].
type Drivers struct {
	byProtocol map[spec.Protocol]closableDriver
}

// MaxConnections is each protocol's [driver.Options.MaxConnections]. Nil leaves every driver its default.
type MaxConnections map[spec.Protocol]int

// Open opens every driver, and contacts no BMC. The result must be closed.
func Open(options driver.Options, limits MaxConnections) (*Drivers, error) {
	drivers := &Drivers{byProtocol: map[spec.Protocol]closableDriver{}}
	options.ConsoleRefusals = new(driver.ConsoleRefusals)
	for protocol, open := range openers {
		options.MaxConnections = limits[protocol]
		opened, err := open(options)
		if err != nil {
			drivers.Close(context.Background())
			return nil, err
		}
		drivers.byProtocol[protocol] = opened
	}
	return drivers, nil
}

// Pick returns the driver for the scheme of the endpoint's address.
func (d *Drivers) Pick(endpoint spec.Endpoint) (driver.Driver, error) {
	if picked, ok := d.byProtocol[endpoint.Protocol()]; ok {
		return picked, nil
	}
	return nil, &driver.BMCError{
		Kind: driver.Unsupported, Permanent: true,
		Message: fmt.Sprintf("this release of Reeve has no driver for %s; upgrade it, or change the BMC's address",
			endpoint.Address),
	}
}

// Close logs out of every BMC that answers before the context ends.
func (d *Drivers) Close(ctx context.Context) {
	for _, opened := range d.byProtocol {
		opened.Close(ctx)
	}
}
