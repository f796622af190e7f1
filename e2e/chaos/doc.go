//go:build e2e

// Package chaos runs three nodes of the built binary on one PostgreSQL, under constant work, and
// breaks them. What it checks, it checks against witnesses outside Reeve: the simulated machines'
// disks and BMC logs, the load balancer, and a trigger in the database.
package chaos
