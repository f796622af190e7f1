-- +goose Up

-- Both are derived from the status, for queries.
ALTER TABLE hosts
    ADD COLUMN format   smallint NOT NULL DEFAULT 1,
    ADD COLUMN workflow text COLLATE "C" NOT NULL DEFAULT 'none';

-- 0.1.0 does not write a host's workflow, so for its states the database does.
-- +goose StatementBegin
CREATE FUNCTION set_format_1_workflow() RETURNS trigger LANGUAGE plpgsql AS $$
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

CREATE TRIGGER set_format_1_workflow BEFORE INSERT OR UPDATE OF state ON hosts
    FOR EACH ROW WHEN (NEW.format = 1) EXECUTE FUNCTION set_format_1_workflow();

-- This has the trigger fill the column in, where the default is wrong.
UPDATE hosts SET state = state WHERE state NOT IN ('Ready', 'Assigned/Ready', 'Failed');
