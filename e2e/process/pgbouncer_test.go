//go:build e2e

package process

import (
	"path/filepath"
	"testing"

	"example.com/reeve/bmc/sim"
	"example.com/reeve/e2e/rig"
	"example.com/reeve/persistence/pgtest"
)

func TestASiteIsServedBackedUpAndRestoredBehindPgBouncer(t *testing.T) {
	network := rig.Network(t, sim.NetworkConfig{TLS: true})
	database := pgtest.URL(t)
	expectRefusal(t, rig.Prepare(t, rig.Options{DatabaseURL: pgtest.PgBouncer(t, database, "pool_mode=transaction")}),
		"set pool_mode = session")

	old := rig.Run(t, rig.Options{DatabaseURL: pgtest.PgBouncer(t, database), Settings: quickPolls})
	storeTenant(t, old)
	machine := addMachine(t, old, network, 1)
	file := filepath.Join(t.TempDir(), "site.backup")
	cli(t, old, "backup", file)
	must(t, old.Stop(t.Context()))

	next := rig.Prepare(t, rig.Options{DatabaseURL: pgtest.PgBouncer(t, pgtest.URL(t)), Settings: quickPolls})
	cli(t, next, "restore", file)
	must(t, next.Start(t.Context()))
	expectTenant(t, next)
	waitForPower(t, next, machine, "Off")
}
