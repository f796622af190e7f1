-- +goose Up

-- PostgreSQL takes the column of a plain unique index for a key, whose change waits for every transaction that refers
-- to the row. With a partial index, revoking a token does not wait for its tenant's allocations.
ALTER TABLE tenants DROP CONSTRAINT tenants_token_hash_key;
CREATE UNIQUE INDEX tenants_by_token ON tenants (token_hash) WHERE token_hash IS NOT NULL;
