-- +goose Up

-- The named tokens that a tenant has beside its first one, which is in tenants.
CREATE TABLE tenant_tokens (
    tenant     text COLLATE "C" NOT NULL REFERENCES tenants ON DELETE CASCADE,
    name       text COLLATE "C" NOT NULL,
    token_hash bytea NOT NULL UNIQUE,
    read_only  boolean NOT NULL,
    -- Made with the first token, and not by an operator.
    by_tenant  boolean NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    PRIMARY KEY (tenant, name)
);

-- Revoking the first token ends all named ones, and rotating it those that it has made. Reeve deletes them itself, for
-- the audit trail. The trigger is for a node of 0.1.0 that has been expelled and still answers requests.
-- +goose StatementBegin
CREATE FUNCTION end_named_tokens() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM tenant_tokens WHERE tenant = NEW.name AND (by_tenant OR NEW.token_hash IS NULL);
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE TRIGGER end_named_tokens AFTER UPDATE OF token_hash ON tenants FOR EACH ROW EXECUTE FUNCTION end_named_tokens();
