// Package webhooks stores the webhooks, and how far each has been delivered.
//
// Operators write a webhook's settings, each time with a new revision and an audit entry. The node that leads writes
// its progress, under a [Claim].
package webhooks
