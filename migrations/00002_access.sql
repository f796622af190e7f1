-- +goose Up

-- A token is stored only as its SHA-256. A tenant without one cannot sign in.
ALTER TABLE tenants
    ADD COLUMN token_hash   bytea UNIQUE,
    -- Earlier events under this name were those of a tenant that has been deleted.
    ADD COLUMN events_after bigint NOT NULL DEFAULT 0;

CREATE TABLE operator_tokens (
    name       text COLLATE "C" PRIMARY KEY,
    token_hash bytea NOT NULL UNIQUE,
    read_only  boolean NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);

ALTER TABLE site
    -- Events up to this id may be gone.
    ADD COLUMN events_pruned_to bigint NOT NULL DEFAULT 0,
    -- Rises when a token ends, so that open streams check theirs again.
    ADD COLUMN revocations      bigint NOT NULL DEFAULT 0;

CREATE INDEX instances_by_name ON instances (name);
CREATE INDEX instances_by_status ON instances (status, tenant, name);
CREATE INDEX instances_by_label ON instances USING gin (labels jsonb_path_ops);
