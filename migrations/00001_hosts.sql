-- +goose Up

CREATE TABLE site (
    only_row  boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    paused    boolean NOT NULL DEFAULT false,
    paused_by text NOT NULL DEFAULT '',
    paused_at timestamptz,
    -- A known text, sealed with secret_key, by which a start tells a wrong key.
    key_check bytea
);
INSERT INTO site DEFAULT VALUES;

-- A node's row is its lease on all of its shards.
CREATE TABLE nodes (
    name       text PRIMARY KEY,
    process    text NOT NULL,
    url        text NOT NULL,
    started_at timestamptz NOT NULL,
    renewed_at timestamptz NOT NULL,
    expires_at timestamptz NOT NULL,
    paused     boolean NOT NULL DEFAULT false,
    leaving    boolean NOT NULL DEFAULT false,
    -- The shards whose hosts it had loaded at its last renewal.
    serving    smallint[] NOT NULL DEFAULT '{}',
    -- How many requests for other nodes' hosts it has turned away, and whose the last ones were.
    unheard    bigint NOT NULL DEFAULT 0,
    unheard_of text[] NOT NULL DEFAULT '{}'
);

CREATE TABLE shards (
    id           smallint PRIMARY KEY,
    owner        text REFERENCES nodes,
    epoch        bigint NOT NULL DEFAULT 0,
    -- When an earlier owner was last known to serve the shard.
    served_until timestamptz NOT NULL DEFAULT now()
);
INSERT INTO shards (id) SELECT generate_series(0, 255);

CREATE TABLE tenants (
    name       text COLLATE "C" PRIMARY KEY,
    host_quota integer CHECK (host_quota >= 0),
    created_at timestamptz NOT NULL DEFAULT now()
);
INSERT INTO tenants (name) VALUES ('default');

CREATE TABLE hosts (
    name          text COLLATE "C" PRIMARY KEY,
    shard         smallint NOT NULL,
    version       bigint NOT NULL,
    spec          json NOT NULL,
    status        json NOT NULL,
    bmc_passwords bytea NOT NULL,
    boot_token    bytea,
    -- The rest is derived from the above, for queries.
    labels        jsonb NOT NULL,
    state         text COLLATE "C" NOT NULL,
    availability  text NOT NULL,
    data_owner    text COLLATE "C" NOT NULL,
    -- The baseline of which the host holds a slot, and the revision of each whose update it has queued.
    rollout_slot  text NOT NULL,
    queued        jsonb NOT NULL,
    has_problem   boolean NOT NULL
) WITH (fillfactor = 70);
CREATE INDEX hosts_by_shard ON hosts (shard);
CREATE INDEX hosts_by_state ON hosts (state, name);
CREATE INDEX hosts_by_label ON hosts USING gin (labels jsonb_path_ops);
CREATE INDEX hosts_free ON hosts (data_owner DESC, name) WHERE availability = 'free';
CREATE INDEX hosts_with_problem ON hosts (name) WHERE has_problem;
CREATE INDEX hosts_in_rollout ON hosts (rollout_slot) WHERE rollout_slot <> '';
CREATE INDEX hosts_with_queued ON hosts (name) WHERE queued <> '{}';

-- What only one host may have: a MAC, or a system behind a BMC.
CREATE TABLE claims (
    key  text COLLATE "C" PRIMARY KEY,
    host text COLLATE "C" NOT NULL REFERENCES hosts ON DELETE CASCADE
);
CREATE INDEX claims_by_host ON claims (host);

-- Hosts that were changed outside their actor, which has yet to read them again.
CREATE TABLE reservations (
    host    text COLLATE "C" PRIMARY KEY REFERENCES hosts ON DELETE CASCADE,
    shard   smallint NOT NULL,
    version bigint NOT NULL
);

CREATE TABLE instances (
    id                        text COLLATE "C" PRIMARY KEY,
    tenant                    text COLLATE "C" NOT NULL REFERENCES tenants,
    name                      text COLLATE "C" NOT NULL,
    host                      text COLLATE "C" NOT NULL UNIQUE REFERENCES hosts ON DELETE CASCADE,
    created_at                timestamptz NOT NULL,
    sealed_order              bytea NOT NULL,
    progress                  json NOT NULL,
    use_custom_pxe_on_boot    boolean NOT NULL,
    custom_pxe_serve_count    integer NOT NULL,
    custom_pxe_last_served_at timestamptz,
    -- Derived, for queries.
    labels                    jsonb NOT NULL,
    status                    text COLLATE "C" NOT NULL,
    CONSTRAINT instance_names UNIQUE (tenant, name)
) WITH (fillfactor = 70);

-- A transaction takes its event ids from this row last of all, and holds it until it commits. So
-- ids have no gaps, and become visible in order.
CREATE TABLE event_clock (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    last_id  bigint NOT NULL DEFAULT 0
);
INSERT INTO event_clock DEFAULT VALUES;

CREATE TABLE events (
    id          bigint PRIMARY KEY,
    at          timestamptz NOT NULL,
    host        text COLLATE "C" NOT NULL,
    kind        text NOT NULL,
    message     text NOT NULL,
    detail      text NOT NULL,
    log         text NOT NULL,
    asked_by    text NOT NULL,
    state       text NOT NULL,
    holder      text NOT NULL,
    action      text NOT NULL,
    evidence    text NOT NULL,
    -- Empty on the events that only operators see.
    instance_id text COLLATE "C" NOT NULL,
    tenant      text COLLATE "C" NOT NULL,
    status      text NOT NULL
);
CREATE INDEX events_by_host ON events (host, id);
CREATE INDEX events_by_instance ON events (instance_id, id) WHERE instance_id <> '';
CREATE INDEX events_by_tenant ON events (tenant, id) WHERE tenant <> '';

-- Idempotency keys, each committed with its change.
CREATE TABLE receipts (
    scope         text NOT NULL,
    key           text NOT NULL,
    fingerprint   bytea NOT NULL,
    sealed_result bytea NOT NULL,
    created_at    timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT receipt_keys PRIMARY KEY (scope, key)
);
CREATE INDEX receipts_by_age ON receipts (created_at);

-- A revision names one image and set of versions. It is a time, so no later baseline repeats it.
CREATE TABLE baselines (
    name           text COLLATE "C" PRIMARY KEY,
    revision       bigint NOT NULL,
    firmware       json NOT NULL,
    selector       jsonb NOT NULL,
    max_concurrent integer NOT NULL,
    max_failures   integer NOT NULL,
    paused         boolean NOT NULL
);

-- How each host stands against a baseline. The end of an update is written with the release of its slot.
CREATE TABLE rollout_verdicts (
    baseline text COLLATE "C" NOT NULL,
    host     text COLLATE "C" NOT NULL,
    revision bigint NOT NULL,
    verdict  text NOT NULL,
    message  text NOT NULL,
    at       timestamptz NOT NULL,
    PRIMARY KEY (host, baseline)
);
CREATE INDEX rollout_verdicts_by_revision ON rollout_verdicts (revision, verdict, host);

CREATE TABLE unknown_machines (
    mac        text COLLATE "C" PRIMARY KEY,
    address    text NOT NULL,
    first_seen timestamptz NOT NULL,
    last_seen  timestamptz NOT NULL,
    requests   bigint NOT NULL
);

-- Fails a whole pipeline of statements, naming the hosts whose version or epoch is not the writer's.
-- +goose StatementBegin
CREATE FUNCTION refuse_stale(hosts text[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF cardinality(hosts) > 0 THEN
        RAISE EXCEPTION 'stale write' USING ERRCODE = 'RV001', DETAIL = array_to_string(hosts, ' ');
    END IF;
END $$;
-- +goose StatementEnd
