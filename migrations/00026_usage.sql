-- +goose Up

-- Of the tables that nodes of 0.1.0 use, this locks only instances.

-- One row for each instance that there has been. It refers to nothing, and so outlives all that it names.
CREATE TABLE usage_records (
    instance_id         text COLLATE "C" PRIMARY KEY,
    name                text COLLATE "C" NOT NULL,
    tenant              text COLLATE "C" NOT NULL,
    -- Tells the tenant from an earlier or later one of its name, since every instance adds events.
    tenant_events_after bigint NOT NULL,
    host                text COLLATE "C" NOT NULL,
    pool                text COLLATE "C" NOT NULL,
    started_at          timestamptz NOT NULL,
    ready_at            timestamptz,
    deleted_at          timestamptz,
    ended_at            timestamptz
);

-- Triggers write the records, so that 0.1.0 and a host's removal do too. They go by the database's clock, which all
-- nodes share, and let no time of a record come before an earlier one.
--
-- They search an instance's progress as text, since the JSON operators fail on a \u0000 anywhere in it.
--
-- A connection keeps a function's plans, also when a table that was small has grown. So the first is planned each time,
-- and the others are left only the primary key.

-- +goose StatementBegin
CREATE FUNCTION record_usage_start() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE $insert$
        INSERT INTO usage_records (instance_id, name, tenant, tenant_events_after, host, pool, started_at, ready_at)
        SELECT id, name, tenant, (SELECT events_after FROM tenants t WHERE t.name = i.tenant),
               host, (SELECT pool FROM hosts h WHERE h.name = i.host),
               start, CASE WHEN progress::text LIKE '%"evidence":%' THEN start END
        -- The instance's own time stands unless its node's clock is off.
        FROM added i, LATERAL (SELECT CASE WHEN created_at BETWEEN now() - interval '5s' AND statement_timestamp()
                                           THEN created_at ELSE statement_timestamp() END) AS chosen (start)
    $insert$;
    RETURN NULL;
END $$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION record_usage_status() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    IF NEW.status = 'Terminating' THEN
        UPDATE usage_records SET deleted_at = greatest(statement_timestamp(), started_at, ready_at)
        WHERE instance_id = NEW.id AND deleted_at IS NULL;
    ELSE
        UPDATE usage_records SET ready_at = greatest(statement_timestamp(), started_at)
        WHERE instance_id = NEW.id AND ready_at IS NULL;
    END IF;
    RETURN NULL;
END $$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION record_usage_end() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    UPDATE usage_records
    SET ended_at   = greatest(statement_timestamp(), started_at, ready_at, deleted_at),
        deleted_at = coalesce(deleted_at, greatest(statement_timestamp(), started_at, ready_at))
    WHERE instance_id = OLD.id;
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE TRIGGER record_usage_start AFTER INSERT ON instances REFERENCING NEW TABLE AS added
    FOR EACH STATEMENT EXECUTE FUNCTION record_usage_start();

-- One turn can take an instance through Ready to another status, so its evidence is what shows that it was there.
CREATE TRIGGER record_usage_status AFTER UPDATE OF status ON instances FOR EACH ROW
    WHEN (OLD.status <> NEW.status AND NEW.status <> 'Provisioning'
          AND (NEW.status = 'Terminating' OR NEW.progress::text LIKE '%"evidence":%'))
    EXECUTE FUNCTION record_usage_status();

CREATE TRIGGER record_usage_end AFTER DELETE ON instances FOR EACH ROW EXECUTE FUNCTION record_usage_end();

-- The instances that there are now. Each gets the earliest time by which it is known to have been Ready.
INSERT INTO usage_records
SELECT i.id, i.name, i.tenant, t.events_after, i.host, h.pool, i.created_at,
       CASE WHEN known.ready IS NOT NULL THEN greatest(known.ready, i.created_at) END,
       CASE WHEN i.status = 'Terminating' THEN greatest(coalesce(told.deleted, now()), known.ready, i.created_at) END
FROM instances i JOIN tenants t ON t.name = i.tenant JOIN hosts h ON h.name = i.host,
LATERAL (
    SELECT min(at) FILTER (WHERE status = 'Ready'), min(at) FILTER (WHERE status = 'Terminating')
    FROM events WHERE instance_id = i.id AND instance_id <> '') AS told (ready, deleted),
LATERAL (
    SELECT CASE
        WHEN i.progress::text LIKE '%"evidence":"adopted"%' THEN i.created_at
        WHEN i.progress::text NOT LIKE '%"evidence":%' THEN told.ready
        ELSE least(told.ready, told.deleted, substring(h.status::text FROM '"stateSince":"([^"]+)"')::timestamptz)
    END OFFSET 0) AS known (ready);

-- The records that start within a period are read in order from one of these. The condition is true of every
-- record, and keeps the triggers from them.
CREATE INDEX usage_by_start ON usage_records (started_at, instance_id) WHERE started_at IS NOT NULL;
CREATE INDEX usage_by_tenant ON usage_records (tenant, started_at, instance_id) WHERE started_at IS NOT NULL;
-- This finds those that were running as it began, however long ago they started.
CREATE INDEX usage_by_lifetime ON usage_records USING gist (tstzrange(started_at, ended_at, '()'));
