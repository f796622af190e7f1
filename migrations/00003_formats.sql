-- +goose NO TRANSACTION
-- +goose Up

-- Nodes of 0.1.0 go on working while this runs. Each step is a transaction that locks one table, so that it cannot
-- deadlock with them, and each can be repeated after a crash.

-- The format in which hosts are written: the newest that every node reads.
ALTER TABLE site ADD COLUMN IF NOT EXISTS format smallint NOT NULL DEFAULT 1;

-- +goose StatementBegin
-- Keeps out a node that would misread the site's hosts. The database checks this, because 0.1.0 does not.
CREATE OR REPLACE FUNCTION refuse_older_release() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    needed smallint := (SELECT format FROM site FOR SHARE);
BEGIN
    -- 0.1.0 would take over the row of a newer node of its name, and leave that node's format in it.
    IF TG_TABLE_NAME = 'nodes' THEN
        needed := greatest(needed, (SELECT format FROM nodes WHERE name = NEW.name));
    END IF;
    IF NEW.format < needed THEN
        RAISE EXCEPTION 'the site needs a Reeve that reads format %, and this one reads up to %; upgrade this node',
            needed, NEW.format USING ERRCODE = 'RV002';
    END IF;
    RETURN NEW;
END $$;
-- +goose StatementEnd

-- +goose StatementBegin
-- The newest format that the node reads.
ALTER TABLE nodes ADD COLUMN IF NOT EXISTS format smallint NOT NULL DEFAULT 1;
CREATE OR REPLACE TRIGGER refuse_older_release BEFORE INSERT ON nodes
    FOR EACH ROW EXECUTE FUNCTION refuse_older_release();
-- +goose StatementEnd

-- +goose StatementBegin
-- The newest format that the writer reads. A reservation is the one way to write a host without a lease.
ALTER TABLE reservations ADD COLUMN IF NOT EXISTS format smallint NOT NULL DEFAULT 1;
CREATE OR REPLACE TRIGGER refuse_older_release BEFORE INSERT ON reservations
    FOR EACH ROW WHEN (NEW.format = 1) EXECUTE FUNCTION refuse_older_release();
-- +goose StatementEnd

-- +goose StatementBegin
-- 0.1.0 does not write a host's workflow, so for its states the database does.
CREATE OR REPLACE FUNCTION set_format_1_workflow() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.workflow := CASE
        WHEN NEW.state = 'Registering' THEN 'registration'
        WHEN NEW.state LIKE 'Assigned/WaitingFor%' THEN 'provisioning'
        WHEN NEW.state IN ('Assigned/Rebooting', 'PowerCycling') THEN 'reboot'
        WHEN NEW.state LIKE 'Reprovisioning/%' THEN 'dpu-reprovisioning'
        WHEN NEW.state LIKE 'HostReprovisioning/%' THEN 'host-reprovisioning'
        WHEN NEW.state LIKE 'Releasing/%' THEN 'release'
        ELSE 'none' END;
    RETURN NEW;
END $$;
-- +goose StatementEnd

-- +goose StatementBegin
-- Both are derived from the status, for queries.
ALTER TABLE hosts
    ADD COLUMN IF NOT EXISTS format   smallint NOT NULL DEFAULT 1,
    ADD COLUMN IF NOT EXISTS workflow text COLLATE "C" NOT NULL DEFAULT 'none';
CREATE OR REPLACE TRIGGER set_format_1_workflow BEFORE INSERT OR UPDATE OF state ON hosts
    FOR EACH ROW WHEN (NEW.format = 1) EXECUTE FUNCTION set_format_1_workflow();
UPDATE hosts SET state = state WHERE state NOT IN ('Ready', 'Assigned/Ready', 'Failed');
-- +goose StatementEnd

ALTER TABLE events
    -- Null when the event is about its host.
    ADD COLUMN IF NOT EXISTS subject text COLLATE "C",
    -- The facts that only some kinds of event have.
    ADD COLUMN IF NOT EXISTS data    json;
