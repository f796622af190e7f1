// Package bmc picks the driver for a BMC by its address. Each protocol is a package below it that
// implements [driver.Driver], and passes the contract test of bmc/drivertest. Package bmc/sim is the
// simulated machines.
package bmc
