package persistence

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/internal/postgres"
)

// Allocation asks for one host for each name.
type Allocation struct {
	Caller
	Tenant string
	Names  []string
	// Host names the one host that will do; otherwise any with the Selector's labels does.
	Host     string
	Selector spec.Labels
	Spec     lifecycle.InstanceSpec
	// ByOperator lets a refusal say how many hosts are in each condition, and Host name a blocked one.
	ByOperator bool
}

// Allocate gives free hosts to new instances, all or nothing, in the order of the names.
func (s *Store) Allocate(ctx context.Context, a Allocation) ([]lifecycle.Host, error) {
	instanceSpec, refusal := a.check()
	if refusal != nil {
		return nil, refusal
	}
	// Requests pass each other's locks, so as not to queue for one host. But a locked host may yet
	// turn out to be free, so a request that comes up short tries again and waits.
	locking := `FOR NO KEY UPDATE SKIP LOCKED`
	hosts, err := s.reserve(ctx, a.Caller, func(r *reservation) error {
		if err := r.admitInstances(ctx, a.Tenant, a.Names, true); err != nil {
			return err
		}
		// A tenant's own used hosts come first, which saves the clean ones for the others.
		matching, argument := a.matching()
		free, err := r.lockHosts(ctx, `WHERE `+matching+` AND `+a.available()+` AND data_owner IN ($2, '')
			AND NOT `+a.cannotHear()+` AND `+readableHost+` ORDER BY data_owner DESC, name LIMIT $3 `+locking,
			argument, a.Tenant, len(a.Names))
		switch {
		case err != nil:
			return err
		case len(free) < len(a.Names) && strings.HasSuffix(locking, "LOCKED"):
			locking = `FOR NO KEY UPDATE`
			return postgres.ErrRaced
		case len(free) < len(a.Names):
			return a.whyNothingFits(ctx, r, len(free))
		}
		for i, name := range a.Names {
			order := lifecycle.Allocate{Tenant: a.Tenant, Name: name, Spec: instanceSpec, NamedByOperator: a.namedByOperator()}
			if err := r.apply(&free[i], order); err != nil {
				return err
			}
		}
		return nil
	})
	return postgres.Column(hosts, func(host *lifecycle.Host) lifecycle.Host { return *host }), err
}

func (a *Allocation) check() (*lifecycle.InstanceSpec, *spec.RequestError) {
	for _, name := range a.Names {
		if refusal := spec.CheckName("name", name); refusal != nil {
			return nil, refusal
		}
	}
	switch {
	case a.Host != "" && (len(a.Selector) > 0 || len(a.Names) > 1):
		return nil, &spec.RequestError{
			Code: spec.CodeInvalid, Field: "host", Message: "names one host, so it goes with neither a selector nor a count",
		}
	case a.Host != "" && spec.CheckHostName(a.Host) != nil:
		return nil, unknownHost()
	}
	if refusal := a.Selector.Check("selector"); refusal != nil {
		return nil, refusal
	}
	instanceSpec, refusal := a.Spec.Check()
	// What no host could make right is refused before one is looked for.
	if refusal == nil && instanceSpec.Completion != "" {
		refusal = instanceSpec.CheckArmable(a.Env.Settings)
	}
	return instanceSpec, refusal
}

func unknownHost() *spec.RequestError {
	return &spec.RequestError{Code: spec.CodeInvalid, Field: "host", Message: "no host has this name"}
}

// matching is the condition on $1 that picks the hosts asked for, and that argument.
func (a *Allocation) matching() (condition string, argument any) {
	switch {
	case a.Host != "":
		return `name = $1`, a.Host
	case len(a.Selector) > 0:
		return `labels @> $1`, a.Selector
	}
	return `$1`, true
}

func (a *Allocation) namedByOperator() bool { return a.ByOperator && a.Host != "" }

// available is the condition on the hosts that are worth locking. The rules have the last word.
func (a *Allocation) available() string {
	if a.namedByOperator() {
		return `availability IN ('free', 'blocked', 'unreachable')`
	}
	return `availability = 'free'`
}

// cannotHear is the condition that a host could not give the evidence that is asked for. One that is named is taken at
// its tenant's word.
func (a *Allocation) cannotHear() string {
	if a.Host != "" || a.Spec.Completion == "" || a.Spec.Completion == lifecycle.CompletionNone {
		return `false`
	}
	return `(spec->'unmanagedNetwork' IS NOT NULL)`
}

// admitInstances checks the pause, the tenant's quota and the names.
func (r *reservation) admitInstances(ctx context.Context, tenant string, names []string, allocating bool) error {
	if refusal := spec.CheckName("tenant", tenant); refusal != nil {
		return refusal
	}
	var paused bool
	var quota, used *int
	var taken *string
	batch := &pgx.Batch{}
	// Only a tenant with a quota has its requests counted one after another.
	batch.Queue(`SELECT FROM tenants WHERE name = $1 AND host_quota IS NOT NULL FOR NO KEY UPDATE`, tenant)
	batch.Queue(`
		SELECT (SELECT paused FROM site), host_quota,
		       CASE WHEN host_quota IS NOT NULL THEN (SELECT count(*) FROM instances WHERE tenant = $1) END,
		       (SELECT i.name FROM unnest($2::text[]) AS wanted (name),
		               LATERAL (SELECT name FROM instances WHERE tenant = $1 AND name = wanted.name LIMIT 1) i LIMIT 1)
		FROM tenants WHERE name = $1 FOR KEY SHARE`, tenant, names).
		QueryRow(func(row pgx.Row) error { return row.Scan(&paused, &quota, &used, &taken) })
	switch err := r.SendBatch(ctx, batch).Close(); {
	case errors.Is(err, pgx.ErrNoRows):
		return &spec.RequestError{
			Code: spec.CodeInvalid, Field: "tenant", Message: "there is no tenant " + tenant + "; create it first",
		}
	case err != nil:
		return fmt.Errorf("checking the tenant: %w", err)
	case paused && allocating:
		return &spec.RequestError{
			Code: spec.CodePaused, Message: "the site is paused, and allocates no host until an operator resumes it",
		}
	case taken != nil:
		return &spec.RequestError{
			Code: spec.CodeTaken, Field: "name", Message: "the tenant already has an instance named " + *taken,
		}
	case quota != nil && *used+len(names) > *quota:
		return &spec.RequestError{Code: spec.CodeOverQuota, Message: fmt.Sprintf(
			"the tenant's quota is %d hosts and it has %d, so %d more do not fit; "+
				"delete an instance, or ask an operator for more", *quota, *used, len(names))}
	}
	return nil
}

// More reasons, beside the availabilities, why a host is not given out.
const (
	othersData   lifecycle.Availability = "others-data"
	unheard      lifecycle.Availability = "unmanaged-network"
	newerRelease lifecycle.Availability = "newer-release"
)

var obstacles = map[lifecycle.Availability]string{
	lifecycle.Free:             "free",
	lifecycle.InUse:            "in use",
	lifecycle.Unregistered:     "still registering",
	lifecycle.BeingCleaned:     "only waiting to be cleaned (being released or erased)",
	lifecycle.Broken:           "failed",
	lifecycle.Busy:             "busy with an update or a power cycle",
	lifecycle.InMaintenance:    "in maintenance",
	lifecycle.Overridden:       "under a boot override",
	lifecycle.Unreachable:      "unreachable",
	lifecycle.PowerUnavailable: "without power control",
	lifecycle.Locked:           "locked by an operator",
	lifecycle.Blocked:          "blocked until an operator has checked its hardware",
	unheard:                    "on an unmanaged network, which allows only completion none",
	newerRelease:               "stored by a newer release of Reeve",
	othersData:                 "holding another tenant's data, waiting to be cleaned (erased or marked clean)",
}

func (a *Allocation) whyNothingFits(ctx context.Context, db postgres.Querier, free int) error {
	matching, argument := a.matching()
	rows, _ := db.Query(ctx, `
		SELECT CASE WHEN NOT `+readableHost+` THEN $4
		            WHEN availability = 'free' AND data_owner NOT IN ($2, '') THEN $3
		            WHEN availability = 'free' AND `+a.cannotHear()+` THEN $5 ELSE availability END, count(*)
		FROM hosts WHERE `+matching+` GROUP BY 1 ORDER BY 2 DESC, 1`,
		argument, a.Tenant, othersData, newerRelease, unheard)
	var obstacle lifecycle.Availability
	var count int
	var reasons []string
	if _, err := pgx.ForEachRow(rows, []any{&obstacle, &count}, func() error {
		if a.ByOperator && a.Host == "" {
			reasons = append(reasons, fmt.Sprintf("%d %s", count, obstacles[obstacle]))
		} else if obstacle != lifecycle.Free {
			reasons = append(reasons, obstacles[obstacle])
		}
		return nil
	}); err != nil {
		return fmt.Errorf("counting hosts: %w", err)
	}
	message := "no free host"
	if free > 0 {
		message = fmt.Sprintf("no free host for all %d instances, so none was created", len(a.Names))
	}
	switch {
	case len(reasons) > 0 && a.Host != "":
		message += ": " + a.Host + " is " + reasons[0]
	case len(reasons) > 0 && free > 0 && !a.ByOperator:
		message += ": too few are free, and the other hosts that match are: " + strings.Join(reasons, "; ")
	case len(reasons) > 0:
		message += "; the hosts that match are: " + strings.Join(reasons, "; ")
	case free > 0:
		message += ": fewer hosts than that match"
	case a.Host != "":
		return unknownHost()
	case len(a.Selector) > 0:
		message += ": none has the labels of the selector"
	default:
		message += ": none is registered"
	}
	return &spec.RequestError{Code: spec.CodeNoFreeHost, Message: message}
}

// Adopt makes an instance of a host that is already running.
func (s *Store) Adopt(ctx context.Context, caller Caller, host string, adopt lifecycle.Adopt) (lifecycle.Host, error) {
	if refusal := spec.CheckName("name", adopt.Name); refusal != nil {
		return lifecycle.Host{}, refusal
	}
	if spec.CheckHostName(host) != nil {
		return lifecycle.Host{}, actors.NoSuchHost(host)
	}
	hosts, err := s.reserve(ctx, caller, func(r *reservation) error {
		if err := r.admitInstances(ctx, adopt.Tenant, []string{adopt.Name}, false); err != nil {
			return err
		}
		locked, err := r.lockHosts(ctx, `WHERE name = $1 FOR NO KEY UPDATE`, host)
		if err != nil {
			return err
		}
		if len(locked) == 0 {
			return actors.NoSuchHost(host)
		}
		return r.apply(&locked[0], adopt)
	})
	if err != nil {
		return lifecycle.Host{}, err
	}
	return *hosts[0], nil
}
