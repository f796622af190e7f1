-- +goose Up

-- The named tokens that a tenant has beside its first one, which is in tenants.
CREATE TABLE tenant_tokens (
    tenant     text COLLATE "C" NOT NULL REFERENCES tenants ON DELETE CASCADE,
    name       text COLLATE "C" NOT NULL,
    token_hash bytea NOT NULL UNIQUE,
    read_only  boolean NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    PRIMARY KEY (tenant, name)
);

-- Named tokens end with the first one. Reeve deletes them itself, for the audit trail. The trigger is for a node of
-- 0.1.0 that has been expelled and still answers requests.
-- +goose StatementBegin
CREATE FUNCTION end_named_tokens() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM tenant_tokens WHERE tenant = NEW.name;
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE TRIGGER end_named_tokens AFTER UPDATE OF token_hash ON tenants FOR EACH ROW EXECUTE FUNCTION end_named_tokens();
