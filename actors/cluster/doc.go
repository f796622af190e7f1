// Package cluster shares the hosts among the nodes of a site, with PostgreSQL as the only coordinator.
//
// Hosts hash to a fixed number of shards. Each node holds a lease, which it renews in the database, and owns an even
// share of the shards. Three rules keep two nodes from acting for one host:
//
//   - A node counts its lease from before it asked for it, so the lease ends on the node before it ends in the
//     database. The actors check [NodeLease.Valid] before every reply and every BMC write.
//   - A shard's epoch rises whenever it changes hands, and every commit names the epoch that it was made under.
//   - A node hands a shard over only after its BMC writes have been answered, or have had their time.
//
// The package knows nothing of what a host is. It reaches the actors through [Hosts].
package cluster
