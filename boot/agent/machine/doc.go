// Package machine is the agent as process 1: it makes a bare kernel usable, runs the job, and then restarts the
// machine or waits. Only this package names the real /sys and /dev.
package machine
