//go:build e2e

package process

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/reeve/e2e/rig"
	"example.com/reeve/migrations"
	"example.com/reeve/persistence/pgtest"
)

func TestAWrongOrMissingSecretKeyStopsTheStart(t *testing.T) {
	n := rig.Run(t, rig.Options{})
	storeTenant(t, n)
	must(t, n.Stop(t.Context()))

	n.Settings["secret_key"] = rig.SharedSecretKey
	expectRefusal(t, n, "secret_key is not the key")
	if n.DatabaseRunning() || strings.Contains(n.Log(), rig.SharedSecretKey) {
		t.Error("the refused start left its database running, or logged the key")
	}
	delete(n.Settings, "secret_key")

	key := filepath.Join(n.DataDir, "secret-key")
	must(t, os.Rename(key, key+".away"))
	expectRefusal(t, n, "secret_key: it is missing")
	must(t, os.Rename(key+".away", key))
	must(t, n.Start(t.Context()))
	expectTenant(t, n)

	expectRefusal(t, rig.Prepare(t,
		rig.Options{DatabaseURL: pgtest.URL(t), Settings: map[string]string{"secret_key": ""}}),
		"secret_key: it must be given")
}

func TestConcurrentStartsMigrateOnceAndANewerSchemaIsRefused(t *testing.T) {
	url := pgtest.URL(t)
	var nodes []*rig.Node
	for range 4 {
		n := rig.Prepare(t, rig.Options{DatabaseURL: url})
		must(t, n.Launch())
		nodes = append(nodes, n)
	}
	for _, n := range nodes {
		must(t, n.WaitReady(t.Context()))
		if _, err := os.Stat(filepath.Join(n.DataDir, "server.json")); err != nil {
			t.Errorf("a node is ready before commands can find it: %v", err)
		}
	}
	files, err := fs.Glob(migrations.Files, "*.sql")
	must(t, err)
	if applied := queryNumber(t, url,
		`SELECT count(*) FROM goose_db_version WHERE version_id > 0`); applied != len(files) {
		t.Errorf("%d migrations ran, of %d", applied, len(files))
	}

	queryNumber(t, url, `INSERT INTO goose_db_version (version_id, is_applied) VALUES (99999, true) RETURNING id`)
	expectRefusal(t, rig.Prepare(t, rig.Options{DatabaseURL: url}), "schema version 99999")
}

func TestASenselessSettingStopsTheStartBeforeAnythingIsMade(t *testing.T) {
	for key, value := range map[string]string{"power_pol_interval": "1s", "provisioning_quiet_window": "2h"} {
		n := rig.Prepare(t, rig.Options{Settings: map[string]string{key: value}})
		expectRefusal(t, n, key)
		if _, err := os.Stat(n.DataDir); err == nil {
			t.Error("the data folder was made")
		}
	}
}

func TestVersionNamesACommitOfThisCheckout(t *testing.T) {
	var version struct{ Commit string }
	must(t, json.Unmarshal([]byte(cli(t, rig.Prepare(t, rig.Options{}), "version", "-o", "json")), &version))
	if _, err := os.Stat("../../.git"); err != nil {
		if version.Commit != "unknown" {
			t.Errorf("a build from outside git names the commit %q", version.Commit)
		}
		return
	}
	out, err := exec.CommandContext(t.Context(), "git", "cat-file", "-t",
		strings.TrimSuffix(version.Commit, "-dirty")).Output()
	if string(out) != "commit\n" {
		t.Errorf("%q is no commit: %v", version.Commit, err)
	}
}
