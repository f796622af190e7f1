-- +goose Up

-- The newest format that the node reads.
ALTER TABLE nodes ADD COLUMN format smallint NOT NULL DEFAULT 1;

-- Keeps out a node that would misread the site's hosts. The database checks this, because 0.1.0 does not.
-- +goose StatementBegin
CREATE FUNCTION refuse_older_release() RETURNS trigger LANGUAGE plpgsql AS $$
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

CREATE TRIGGER refuse_older_release BEFORE INSERT ON nodes FOR EACH ROW EXECUTE FUNCTION refuse_older_release();
