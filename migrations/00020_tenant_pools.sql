-- +goose Up

-- The pools from which the tenant may rent, by name.
ALTER TABLE tenants ADD COLUMN pools text[] NOT NULL DEFAULT '{default}';
