// Package simulated tests the built binary against simulated machines, and judges it by what their
// disks hold and their BMCs have logged.
package simulated
