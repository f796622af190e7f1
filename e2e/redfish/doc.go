// Package redfish tests the built binary against Redfish resources published from real machines,
// and against simulated BMCs whose password, certificate or hardware changes. The tests need the
// build tag e2e.
package redfish
