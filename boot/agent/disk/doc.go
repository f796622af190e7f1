// Package disk finds a machine's disks in sysfs, with no udev, tells them apart, and chooses the root disk.
package disk
