// Package driver is what the actors need of a BMC, whatever protocol it speaks.
package driver
