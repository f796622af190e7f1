-- +goose Up

-- Nodes of 0.1.0 go on working during this migration and the next three too, so each locks one table that they use.

-- A large script, user data, network config or set of labels, stored once for all of a tenant's instances that have it.
CREATE TABLE payloads (
    -- A keyed hash of the tenant and the content.
    id      text COLLATE "C" PRIMARY KEY,
    tenant  text COLLATE "C" NOT NULL,
    bytes   integer NOT NULL,
    sealed  bytea NOT NULL,
    -- Derived, for queries. Null unless the payload is labels.
    labels  jsonb,
    -- A payload is stored before what refers to it, and so is not pruned until some time after this.
    used_at timestamptz NOT NULL DEFAULT now()
);
-- What is encrypted does not compress.
ALTER TABLE payloads ALTER sealed SET STORAGE EXTERNAL;
CREATE INDEX payloads_by_label ON payloads USING gin (labels jsonb_path_ops) WHERE labels IS NOT NULL;
CREATE INDEX payloads_of_labels_by_tenant ON payloads (tenant) WHERE labels IS NOT NULL;
