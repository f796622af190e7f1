// Package layout knows what is on a disk image: its partition table, the machines that it can boot, and where its
// seed goes on a larger disk. It writes nothing, and returns the sectors that are to change.
//
// It edits a table's own bytes, since a library that rebuilds the table drops what it does not know, such as a hybrid
// MBR, and writes the sectors in an order of its own.
package layout
