// Package actors runs one supervised actor for each host that this node owns.
//
// A host's actor is the only thing that steps its rules, and the only source of writes to its
// BMCs. Each turn is committed before its reply or its effects leave. [Fleet] routes messages to
// the actors, here or on the node that holds the host's shard.
package actors
