-- +goose Up

-- Nodes of 0.1.0 go on working during this migration and the next too, so each locks one table that they use.

CREATE TABLE images (
    -- A tenant, or empty for the site.
    owner      text COLLATE "C" NOT NULL,
    name       text COLLATE "C" NOT NULL,
    sealed     bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now(),
    tenant     text COLLATE "C" GENERATED ALWAYS AS (nullif(owner, '')) STORED REFERENCES tenants ON DELETE CASCADE,
    PRIMARY KEY (name, owner)
);
CREATE INDEX images_by_owner ON images (owner, name);

CREATE TABLE ssh_keys (
    owner      text COLLATE "C" NOT NULL,
    name       text COLLATE "C" NOT NULL,
    sealed     bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now(),
    tenant     text COLLATE "C" GENERATED ALWAYS AS (nullif(owner, '')) STORED REFERENCES tenants ON DELETE CASCADE,
    PRIMARY KEY (name, owner)
);
CREATE INDEX ssh_keys_by_owner ON ssh_keys (owner, name);
