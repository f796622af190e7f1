// Package persistence keeps Reeve's state in PostgreSQL, which is also the only coordinator
// between nodes. It holds the hosts, the leases and the roll-outs. Events, identities and backups
// are in the packages below it.
//
// A host's row is written in two ways: by its actor, through [Store.Commit], and by a reservation
// that spans hosts. Both raise the row's version, so neither can overwrite the other unseen.
// Passwords, boot tokens and tenants' scripts and data are sealed with the site's secret key.
package persistence
