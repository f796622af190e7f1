-- +goose Up

ALTER TABLE receipts
    -- A fingerprint from before a change of secret_key, with the key that made it. The plain column is then empty.
    ADD COLUMN sealed_fingerprint bytea,
    -- The newest format that the writer reads.
    ADD COLUMN format             smallint NOT NULL DEFAULT 1;

-- A receipt is the one secret that 0.1.0 can store with neither a lease nor a reservation, and so with a replaced key.
CREATE TRIGGER refuse_older_release BEFORE INSERT ON receipts
    FOR EACH ROW WHEN (NEW.format = 1) EXECUTE FUNCTION refuse_older_release();
