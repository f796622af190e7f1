// Package sshkey reads public SSH keys as people save and paste them. No error quotes what it was given, which may be
// a private key.
package sshkey
