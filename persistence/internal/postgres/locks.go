package postgres

// KeyLock is the advisory lock that each of a node's connections shares for as long as it lasts, and that a change of
// secret_key takes whole.
const KeyLock = MigrationLock + 1

// RivalsLock is held from a commit's search for conflicting claims until its end. So of two commits whose claims
// conflict, the second finds the first.
const RivalsLock = MigrationLock + 2

// WebhooksLock is the key of the advisory lock that the one change of any webhook holds.
const WebhooksLock = `hashtextextended('webhooks', 0)`

// The keys of the advisory locks of the tenant named $1. Unlike a row's lock, one is given in the order of asking, so
// a stream of allocations cannot keep an operator waiting.
const (
	// QuotaLock is shared by the tenant's allocations, and taken whole to change its quota or to delete it.
	QuotaLock = `hashtextextended('quota of ' || $1::text, 0)`
	// CountLock is held by the one allocation that is being counted against the quota.
	CountLock = `hashtextextended('count of ' || $1::text, 0)`
	// CatalogLock is held by the one change of its images or SSH keys. The empty name is the site's.
	CatalogLock = `hashtextextended('catalogs of ' || $1::text, 0)`
)
