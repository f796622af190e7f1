// Package demo runs a Reeve and a small simulated fleet in one process, and plays a few stories on
// them. It drives Reeve through the public API alone, and judges each story by the machines' disks
// and the BMCs' own logs, not by what Reeve says.
package demo
