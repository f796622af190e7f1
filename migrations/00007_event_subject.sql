-- +goose Up

ALTER TABLE events
    -- Null when the event is about its host.
    ADD COLUMN subject text COLLATE "C",
    -- The facts that only some kinds of event have.
    ADD COLUMN data    json;
