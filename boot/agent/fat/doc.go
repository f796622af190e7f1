// Package fat lists the directories of a FAT file system, and makes a small one with a few files.
//
// go-diskfs does neither for the agent: its FAT12 and FAT16 have only 512-byte sectors, which Linux does not mount
// from a disk with larger ones, and it reads a whole allocation table at whatever size an image claims.
package fat
