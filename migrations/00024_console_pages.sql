-- +goose Up

-- The end of what each host has printed on its serial port: plain lines, without boot tokens.
CREATE TABLE console_pages (
    host        text COLLATE "C" NOT NULL REFERENCES hosts ON DELETE CASCADE,
    started_at  timestamptz NOT NULL,
    -- Empty for output that only operators may see.
    instance_id text COLLATE "C" NOT NULL,
    attempt     text COLLATE "C" NOT NULL,
    text        text NOT NULL,
    PRIMARY KEY (host, started_at)
);
CREATE INDEX console_pages_by_age ON console_pages (started_at);
