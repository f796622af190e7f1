// Package idempotency stores an idempotency key in the transaction of the change that it stands for.
// The table's name is receipts.
package idempotency
