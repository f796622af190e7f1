-- +goose Up

ALTER TABLE baselines
    ADD COLUMN halted   boolean NOT NULL DEFAULT false,
    ADD COLUMN canary   integer NOT NULL DEFAULT 0,
    ADD COLUMN stage_by text NOT NULL DEFAULT '';

-- The hosts on which a revision's image was installed, or has failed. Unlike a verdict, nothing that happens to the
-- host later takes a row back.
CREATE TABLE rollout_results (
    baseline text COLLATE "C" NOT NULL,
    revision bigint NOT NULL,
    result   text NOT NULL,
    host     text COLLATE "C" NOT NULL,
    PRIMARY KEY (baseline, revision, result, host)
);
