// Package facts reads what a machine holds from the kernel and from SMBIOS. It needs no driver for a GPU, runs no
// program, and changes nothing.
package facts
