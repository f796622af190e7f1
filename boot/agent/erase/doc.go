// Package erase erases all of a machine's disks at once, each by the best method that it offers. A method counts only
// if marks that were written all over the disk before it, and read back, are gone after it.
package erase
