// Package bmccheck carries out `reeve bmc check`: it takes a login, has the Redfish or the IPMI client look at one BMC,
// and prints their report.
package bmccheck
