// Package persistence keeps Reeve's state in PostgreSQL, which is also the only coordinator
// between nodes. It holds the hosts, with their instances, facts and console output, and the leases
// under which they are written. All else is in the packages below it, which [Store] brings together.
//
// A host's row is written in two ways: by its actor, through [Store.Commit], and by a reservation
// that spans hosts. Both raise the row's version, so neither can overwrite the other unseen.
// Passwords, boot tokens and tenants' scripts and data are sealed with the site's secret key.
package persistence
