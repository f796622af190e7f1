package persistence

import "example.com/reeve/persistence/internal/postgres"

// IsOutage says that an error is the database's, or that of the way to it, so that the same call may work later.
func IsOutage(err error) bool { return postgres.IsFailure(err) }
