-- +goose Up

-- Nodes of 0.1.0 go on working during this migration and the next four. Each locks one table, so that it cannot
-- deadlock with them.

-- The format in which hosts are written: the newest that every node reads.
ALTER TABLE site ADD COLUMN format smallint NOT NULL DEFAULT 1;
