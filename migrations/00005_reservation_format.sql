-- +goose Up

-- The newest format that the writer reads. A reservation is the one way to write a host without a lease.
ALTER TABLE reservations ADD COLUMN format smallint NOT NULL DEFAULT 1;

CREATE TRIGGER refuse_older_release BEFORE INSERT ON reservations
    FOR EACH ROW WHEN (NEW.format = 1) EXECUTE FUNCTION refuse_older_release();
