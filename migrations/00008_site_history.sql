-- +goose Up

-- Nodes of 0.1.0 go on working during this migration and the next four too, so each locks one table.

ALTER TABLE site
    -- Rises whenever the site's history is cut, by a restore or by a database that has lost commits.
    ADD COLUMN timeline           bigint NOT NULL DEFAULT (extract(epoch FROM now()) * 1000000)::bigint,
    -- When lost commits were noticed, until an operator resumes the site.
    ADD COLUMN rewound_at         timestamptz,
    -- An earlier position in the events may be one that was lost.
    ADD COLUMN events_resume_from bigint NOT NULL DEFAULT 0,
    -- The last step of a wall clock, in words.
    ADD COLUMN clock_step         text NOT NULL DEFAULT '',
    ADD COLUMN clock_stepped_at   timestamptz;
