// Package client is the Go client of Reeve's API, which every command uses.
//
// A refusal comes back as a [*wire.Problem]. Calls that create or reboot carry an Idempotency-Key,
// so that they, like reads, are repeated safely when the server is busy or an answer is lost.
package client
