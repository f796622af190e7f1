//go:build e2e

package compat

import (
	"net/http"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/e2e/rig"
	"example.com/reeve/persistence/pgtest"
)

func TestTheDataFolderOfTheReleaseGetsANewKeyAndRunsToItsEnd(t *testing.T) {
	forEachRelease(t, func(t *testing.T, b binaries) {
		s := newStoredSite(t, b.released)
		before := s.snapshot()
		must(t, s.node.Stop(t.Context()))

		s.node.Install(b.current)
		_, err := s.node.CLI(t.Context(), "rotate-key")
		must(t, err)
		must(t, s.node.Start(t.Context()))
		s.checkNothingIsLost(before)
		s.runToTheEnd()
	})
}

func TestANodeOfTheReleaseThatThawsAfterARotationStoresNoSecret(t *testing.T) {
	forEachRelease(t, func(t *testing.T, b binaries) {
		url := pgtest.NewServer(t).URL(t)
		db, err := pgx.Connect(t.Context(), url)
		must(t, err)
		defer db.Close(t.Context())
		old := rig.Run(t, rig.Options{Binary: b.released, DatabaseURL: url})
		old.Install(b.current)
		keyFile := writeFile(t, "new-key", "5d1e8c0f3b7a49e2c6f0918ab34d7e55")
		rotate := func() error {
			_, err := old.CLI(t.Context(), "rotate-key", "--new-key-file", keyFile)
			return err
		}
		if err := rotate(); err == nil || !strings.Contains(err.Error(), "stop every node") {
			t.Fatalf("beside a running node: %v", err)
		}

		must(t, old.Freeze())
		await(t, func() error {
			_, err := db.Exec(t.Context(), `UPDATE nodes SET expires_at = now()`)
			must(t, err)
			return rotate()
		})
		must(t, old.Thaw())
		// This needs no key, and shows that the node has its connections back.
		operator := operatorOf(t, old)
		operator.do(http.MethodPost, "/tenants", object{"name": "plain"})
		host := object{
			"name": "late", "macs": []string{"02:00:00:00:00:01"}, "bmc": object{"address": "127.0.0.1:1", "password": "pw"},
		}
		for range 20 {
			for path, body := range map[string]object{
				"/tenants": {"name": "late"}, "/hosts": host, "/hosts/import": {"hosts": []object{host}},
			} {
				caller := operator
				if path == "/tenants" {
					caller = operator.withKey("late")
				}
				response := caller.send(http.MethodPost, path, body)
				if response.Body.Close(); response.StatusCode != http.StatusServiceUnavailable {
					t.Fatalf("%s gives %s", path, response.Status)
				}
			}
		}
		var rows int
		must(t, db.QueryRow(t.Context(), `
			SELECT (SELECT count(*) FROM hosts) + (SELECT count(*) FROM receipts) + (SELECT count(*) FROM nodes)`).Scan(&rows))
		if rows > 0 {
			t.Errorf("it has stored %d rows", rows)
		}
	})
}
