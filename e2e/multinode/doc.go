//go:build e2e

// Package multinode runs several nodes of the built binary on one PostgreSQL, keeps tenants at work on them, and
// audits the outcome against witnesses outside Reeve: what the tenants were told, the simulated machines' disks and
// BMC logs, and the load balancer. The chaos test and the rolling upgrade share it.
package multinode
