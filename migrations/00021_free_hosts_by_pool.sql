-- +goose Up

-- This comes first because it takes the strongest lock.
DROP INDEX hosts_free;

-- An allocation reads the first entries of one of these two. Statistics on free hosts are soon out of date, so the
-- planner is left no choice: the primary key cannot give the order NULLS FIRST, and a query that spells the condition
-- as one index does cannot use the other.
CREATE INDEX hosts_free_by_pool ON hosts (pool, critical, data_owner, name NULLS FIRST) WHERE availability = 'free';
CREATE INDEX hosts_free_by_kind ON hosts (pool, critical, data_owner, kind, name NULLS FIRST)
    WHERE availability LIKE 'free';

-- A refusal skips through this, to say what a pool holds without reading its hosts. The condition is true of every
-- host, and keeps the index from the queries that do not repeat it.
CREATE INDEX hosts_by_kind ON hosts (pool, kind, availability) WHERE shard >= 0;
