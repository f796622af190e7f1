-- +goose Up

-- Nodes of 0.1.0 go on working during this migration and the next ones too, so each locks one table that they use.

-- All are derived, for queries.
ALTER TABLE hosts
    ADD COLUMN pool     text COLLATE "C" NOT NULL DEFAULT 'default',
    -- The id in hardware_kinds; empty until the host has facts.
    ADD COLUMN kind     text COLLATE "C" NOT NULL DEFAULT '',
    -- The BMC reports critical health.
    ADD COLUMN critical boolean NOT NULL DEFAULT false,
    -- The system's, by which an unknown machine is recognised.
    ADD COLUMN uuid     text COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN serial   text COLLATE "C" NOT NULL DEFAULT '';

CREATE TABLE host_facts (
    host  text COLLATE "C" PRIMARY KEY REFERENCES hosts ON DELETE CASCADE,
    facts json NOT NULL
);

-- What a tenant can ask for, once for all hosts of one build. The id is a hash of the summary.
CREATE TABLE hardware_kinds (
    id      text COLLATE "C" PRIMARY KEY,
    summary json NOT NULL
);
