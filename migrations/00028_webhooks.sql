-- +goose Up

CREATE TABLE webhooks (
    name                  text COLLATE "C" PRIMARY KEY,
    -- New with every change by an operator, so that a sender who has read an earlier one stores nothing.
    revision              text NOT NULL,
    -- The URL and the secrets. The origin is the URL's scheme and host.
    sealed                bytea NOT NULL,
    origin                text NOT NULL,
    url_has_secret        boolean NOT NULL,
    previous_secret_until timestamptz,
    -- Empty for all.
    kinds                 text[] NOT NULL,
    created_at            timestamptz NOT NULL DEFAULT now(),
    updated_at            timestamptz NOT NULL DEFAULT now(),

    -- Nothing is left to send up to this event, in this timeline of the site.
    position              bigint NOT NULL,
    timeline              bigint NOT NULL,
    -- When the event happened that the sender is at.
    waiting_since         timestamptz,
    delivered_at          timestamptz,
    -- The last gap in the events that the receiver has been told of.
    last_gap              json,

    disabled              boolean NOT NULL DEFAULT false,
    failures              integer NOT NULL DEFAULT 0,
    failing_since         timestamptz,
    next_try              timestamptz,
    last_error            text NOT NULL DEFAULT '',
    last_error_at         timestamptz
) WITH (fillfactor = 50);

-- The newest event of each kind that has been pruned, so that a reader of some kinds can tell if it has missed one.
CREATE TABLE pruned_kinds (
    kind    text PRIMARY KEY,
    last_id bigint NOT NULL
);
