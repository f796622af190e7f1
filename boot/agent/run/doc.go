// Package run is one boot of the agent: it asks Reeve for the job, does it, and reports, as package protocol says.
// It reaches the hardware only through [Machine], so it also runs on files.
package run
