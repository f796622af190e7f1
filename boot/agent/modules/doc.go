// Package modules loads the kernel's drivers for the devices that a machine has, as udev and modprobe would.
package modules
