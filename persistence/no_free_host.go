package persistence

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/internal/postgres"
)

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
	unheard:                    "on an unmanaged network, which allows only a script with completion none",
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
