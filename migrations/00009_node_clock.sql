-- +goose Up

ALTER TABLE nodes
    -- Only rises within one process, which so learns of a renewal that the database has lost.
    ADD COLUMN renewals   bigint NOT NULL DEFAULT 0,
    -- How far the node's clock is ahead of the database's.
    ADD COLUMN clock_skew interval NOT NULL DEFAULT '0';
