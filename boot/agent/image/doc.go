// Package image writes a raw or qcow2 image to a disk, with cloud-init's seed in a partition of its own.
//
// [Open] learns what the image is without touching a disk. [Image.Write] destroys the disk's partition tables, copies
// the image without its first two sectors, checks the digest, and only then writes the new tables. So a disk is never
// bootable between the old OS and the whole new one.
//
// An error is a [protocol.Failure], unless it is a callback's own or the cause of a context that has ended.
package image
