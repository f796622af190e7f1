package persistence

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors"
	"example.com/reeve/actors/cluster"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/internal/postgres"
	"example.com/reeve/persistence/internal/seal"
)

// selectHosts reads whole hosts, as h, with their instances, as i. A query adds its own WHERE.
const selectHosts = `
	SELECT h.name, h.version, h.labels::text, h.spec, h.status, h.bmc_passwords, h.boot_token,
	       i.id, i.tenant, i.name, i.created_at, i.sealed_order, i.progress,
	       i.use_custom_pxe_on_boot, i.custom_pxe_serve_count, i.custom_pxe_last_served_at,
	       coalesce(i.script_payload, ''), coalesce(i.user_data_payload, ''), coalesce(i.network_config_payload, ''),
	       coalesce(i.labels_payload, ''), coalesce(i.image_url_payload, ''), coalesce(i.armed_image_url_payload, ''),
	       coalesce(i.ssh_keys_payload, ''), coalesce(i.rescue_script_payload, '')
	FROM hosts h LEFT JOIN instances i ON i.host = h.name `

// hostRow is one row of selectHosts.
type hostRow struct {
	name, labels                       string
	version                            int64
	spec, status, passwords, bootToken []byte

	id, tenant, instanceName *string
	createdAt, lastServedAt  *time.Time
	instanceSpec, progress   []byte
	armed                    *bool
	serves                   *int
	payloads                 payloadIDs
}

func (r *hostRow) columns() []any {
	columns := []any{&r.name, &r.version, &r.labels, &r.spec, &r.status, &r.passwords, &r.bootToken,
		&r.id, &r.tenant, &r.instanceName, &r.createdAt, &r.instanceSpec, &r.progress, &r.armed, &r.serves, &r.lastServedAt}
	for _, id := range r.payloads.columns() {
		columns = append(columns, id)
	}
	return columns
}

// eachHost runs selectHosts with a query's own ending. A row that cannot be read goes to broken.
func (s *Store) eachHost(
	ctx context.Context, db postgres.Querier, ending string, args []any,
	each func(actors.Record), broken func(error) error,
) error {
	rows, _ := db.Query(ctx, selectHosts+ending, args...)
	return s.decodeHosts(ctx, db, rows, func(*hostRow, copies) bool { return true }, each, broken)
}

// decodeHosts gives the rows of selectHosts that are wanted to each, in their order.
func (s *Store) decodeHosts(
	ctx context.Context, db postgres.Querier, rows pgx.Rows, wanted func(*hostRow, copies) bool,
	each func(actors.Record), broken func(error) error,
) error {
	unreadable := func(name string, err error) error {
		return broken(fmt.Errorf("the stored host %s cannot be read: %w", name, err))
	}
	var r hostRow
	// From the first host whose payloads the node lacks, hosts wait until the connection is free to read those.
	var waiting []*actors.Record
	shared := newCopies()
	_, err := pgx.ForEachRow(rows, r.columns(), func() error {
		if !wanted(&r, shared) {
			return nil
		}
		record := actors.Record{Version: r.version}
		if err := s.decodeHost(&r, shared, &record.Host); err != nil {
			return unreadable(r.name, err)
		}
		if len(shared.incomplete) > 0 {
			waiting = append(waiting, new(record))
		} else {
			each(record)
		}
		return nil
	})
	var damaged map[*lifecycle.InstanceSpec]error
	if err == nil && len(waiting) > 0 {
		damaged, err = s.complete(ctx, db, shared.incomplete)
	}
	for i := 0; err == nil && i < len(waiting); i++ {
		if damage := damaged[waiting[i].Host.Instance.Spec]; damage != nil {
			err = unreadable(waiting[i].Host.Name, damage)
		} else {
			each(*waiting[i])
		}
		waiting[i] = nil
	}
	if err != nil {
		return fmt.Errorf("reading hosts: %w", err)
	}
	return nil
}

// queryHosts runs selectHosts with a query's own ending.
func (s *Store) queryHosts(
	ctx context.Context, db postgres.Querier, ending string, args ...any,
) ([]actors.Record, error) {
	var records []actors.Record
	err := s.eachHost(ctx, db, ending, args, func(r actors.Record) {
		records = append(records, r)
	}, func(err error) error { return err })
	return records, err
}

func (s *Store) decodeHost(r *hostRow, shared copies, host *lifecycle.Host) error {
	host.Name, host.Spec = r.name, new(spec.Host)
	var passwords []spec.Secret
	var err error
	if host.Status, err = lifecycle.DecodeStatus(r.status); err != nil {
		return err
	}
	err = errors.Join(json.Unmarshal(r.spec, host.Spec),
		s.sealer.OpenJSON(seal.PasswordsOf(r.name), r.passwords, &passwords))
	if err != nil {
		return err
	}
	if !host.SetPasswords(passwords) {
		return errors.New("it has another number of passwords than its BMCs need")
	}
	shared.shareHost(host, r.labels)
	if r.id != nil {
		if err := s.decodeInstance(r, shared, &host.Instance); err != nil {
			return err
		}
	}
	if r.bootToken != nil {
		token, err := s.sealer.Open(seal.BootTokenOf(r.name), r.bootToken)
		if err != nil {
			return err
		}
		host.DecodeBootTokens(spec.Secret(token))
	}
	return nil
}

func (s *Store) decodeInstance(r *hostRow, shared copies, instance *lifecycle.Instance) error {
	plain, err := s.sealer.Open(seal.InstanceSpecOf(*r.id), r.instanceSpec)
	if err := errors.Join(err, json.Unmarshal(r.progress, instance)); err != nil {
		return err
	}
	instance.ID, instance.Tenant, instance.Name, instance.CreatedAt = *r.id, *r.tenant, *r.instanceName, r.createdAt.UTC()
	instance.Attempt.Armed, instance.Attempt.Serves = *r.armed, *r.serves
	if r.lastServedAt != nil {
		instance.Attempt.LastServedAt = r.lastServedAt.UTC()
	}
	shared.shareInstance(instance)
	stored := storedSpec{rest: sha256.Sum256(plain), payloads: r.payloads}
	if instance.Spec = shared.instanceSpecs[stored]; instance.Spec != nil {
		return nil
	}
	if err := json.Unmarshal(plain, &instance.Spec); err != nil {
		return err
	}
	if !r.payloads.attach(instance.Spec, s.payloads.find) {
		shared.incomplete[instance.Spec] = r.payloads
	}
	shared.instanceSpecs[stored] = instance.Spec
	return nil
}

// Host reads one host.
func (s *Store) Host(ctx context.Context, name string) (actors.Record, error) {
	if spec.CheckHostName(name) != nil {
		return actors.Record{}, actors.NoSuchHost(name)
	}
	records, err := s.queryHosts(ctx, s.pool, `WHERE h.name = $1`, name)
	if err != nil {
		return actors.Record{}, err
	}
	if len(records) == 0 {
		return actors.Record{}, actors.NoSuchHost(name)
	}
	return records[0], nil
}

// Load reads the hosts of some shards.
func (s *Store) Load(ctx context.Context, shards []cluster.Shard, each func(actors.Record)) error {
	return s.eachHost(ctx, s.pool, `WHERE h.shard = ANY($1)`, []any{shards}, each, s.leaveOut)
}

// leaveOut keeps one row that cannot be read from taking all other hosts down with it.
func (s *Store) leaveOut(err error) error {
	if _, newer := errors.AsType[*lifecycle.UnsupportedError](err); newer {
		s.log.Error("a host is left alone until this node is upgraded", "error", err)
	} else {
		s.log.Error("a host is left out until its row is repaired", "error", err)
	}
	return nil
}

// TakeReservations reads the reserved hosts of some shards, and only then forgets that they were.
func (s *Store) TakeReservations(
	ctx context.Context, shards []cluster.Shard, epochs []int64, each func(actors.Record),
) error {
	// The node's shards wait for this, whoever has asked for it.
	ctx = ForNode(ctx)
	var names []string
	var versions []int64
	err := s.eachHost(ctx, s.pool, `JOIN reservations r ON r.host = h.name WHERE r.shard = ANY($1)`, []any{shards},
		func(record actors.Record) {
			names, versions = append(names, record.Host.Name), append(versions, record.Version)
			each(record)
		}, s.leaveOut)
	if err != nil || len(names) == 0 {
		return err
	}
	_, err = s.pool.Exec(ctx, `
		DELETE FROM reservations WHERE host IN (
			SELECT r.host FROM reservations r JOIN unnest($1::text[], $2::bigint[]) AS taken (host, version)
			ON r.host = taken.host AND r.version <= taken.version
			WHERE r.shard IN (
				SELECT id FROM shards JOIN unnest($3::smallint[], $4::bigint[]) AS held (id, epoch) USING (id, epoch))
			FOR UPDATE OF r SKIP LOCKED)`, pgx.QueryExecModeCacheDescribe, names, versions, shards, epochs)
	if err != nil {
		return fmt.Errorf("clearing reservations: %w", err)
	}
	return nil
}

// HostByMAC gives the host that has a MAC, or nothing.
func (s *Store) HostByMAC(ctx context.Context, mac spec.MAC) (string, error) {
	var host string
	err := s.pool.QueryRow(ctx, `SELECT host FROM claims WHERE key = $1`, lifecycle.MACClaimKey(mac)).Scan(&host)
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return "", fmt.Errorf("looking up a MAC: %w", err)
	}
	return host, nil
}

// ReadAllHosts reads every host by name, in a transaction of a database that no [Store] has opened.
// It leaves out the hosts that cannot be read, and reports each to damaged.
func ReadAllHosts(
	ctx context.Context, tx pgx.Tx, sealer seal.Sealer, damaged func(error),
) (hosts []lifecycle.Host, err error) {
	err = (&Store{sealer: sealer}).eachHost(ctx, tx, `ORDER BY h.name`, nil,
		func(record actors.Record) { hosts = append(hosts, record.Host) },
		func(err error) error {
			damaged(err)
			return nil
		})
	return hosts, err
}
