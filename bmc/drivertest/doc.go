// Package drivertest is the contract test that every BMC driver passes. It drives simulated machines,
// and judges by what they then do, so it knows nothing of any protocol.
package drivertest
