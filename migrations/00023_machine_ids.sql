-- +goose Up

-- What the machine's firmware has said of it; empty if nothing.
ALTER TABLE unknown_machines
    ADD COLUMN uuid   text COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN serial text COLLATE "C" NOT NULL DEFAULT '';
