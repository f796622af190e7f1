// Package actors runs one supervised actor for each host that this node owns.
//
// A host's actor is the only thing that steps its rules, and the only source of writes to its BMCs. Each turn is
// committed before its reply or its effects leave. Which hosts this node owns is decided in package cluster.
//
// To follow a request, read these files in order:
//
//   - requests.go: what the API and the boot listener ask of the [Fleet].
//   - routing.go: how a request reaches its host's actor, here or on another node.
//   - mailbox.go and host_actor.go: the actor's queue, and what it does with each message.
//   - turn.go: one step of the rules, its commit, and recovery when a commit fails.
//   - bmc_reads.go and bmc_writes.go: the calls to BMCs, which run outside the actor. store_reads.go adds to a
//     reading what the database knows.
//   - host_console.go and terminal.go: a host's serial console, which package console holds.
//
// boot_answers.go and parking.go only save time or memory.
package actors
