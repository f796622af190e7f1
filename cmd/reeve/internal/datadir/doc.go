// Package datadir keeps Reeve's data folder: the lock that admits one Reeve, the values that are
// generated once, and the file by which a client on the same machine finds the running server.
package datadir
