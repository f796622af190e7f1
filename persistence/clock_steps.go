package persistence

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/cluster"
	"example.com/reeve/persistence/eventlog"
)

// ClockStepWarningTime is how long the site warns of a step of a clock.
const ClockStepWarningTime = 24 * time.Hour

// ReportClockStep records a step for the site's operators.
func (s *Store) ReportClockStep(ctx context.Context, node cluster.Node, step cluster.ClockStep) error {
	clock, direction := "the clock of node "+node.Name, "forward"
	if step.OfDatabase {
		clock = "the database's clock, as node " + node.Name + " saw it,"
	}
	if step.By < 0 {
		direction = "back"
	}
	message := fmt.Sprintf("%s stepped %s by %s", clock, direction, step.By.Abs().Round(time.Second))
	return s.changeSite(ctx, "reporting a step of the clock", func(batch *pgx.Batch) {
		batch.Queue(`UPDATE site SET clock_step = $1, clock_stepped_at = now()`, message)
		eventlog.Append(batch, []eventlog.Entry{eventlog.SiteEntry(eventlog.KindClockStepped, message)})
	})
}
