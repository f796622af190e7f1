package backup

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors"
	"example.com/reeve/actors/cluster"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/migrations"
	"example.com/reeve/persistence"
	"example.com/reeve/persistence/audit"
	"example.com/reeve/persistence/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const backupKey = "a-secret-key-for-the-backup-tests-0123456789"

// backupSite is a database with a node, two hosts, and images and keys.
type backupSite struct {
	*persistence.Store
	t   *testing.T
	url string
}

func openBackupSite(t *testing.T, url string) *backupSite {
	t.Helper()
	store, err := persistence.Open(t.Context(),
		persistence.Options{URL: url, SecretKey: backupKey, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(store.Close)
	return &backupSite{Store: store, t: t, url: url}
}

func newBackupSite(t *testing.T) *backupSite {
	t.Helper()
	s := openBackupSite(t, pgtest.URL(t))
	node := cluster.Node{Name: "old", Process: "1", Lease: time.Hour, Format: 2}
	if err := s.Join(t.Context(), node); err != nil {
		t.Fatal(err)
	}
	if err := s.Acquire(t.Context(), node, cluster.Shards); err != nil {
		t.Fatal(err)
	}
	s.register(1)
	s.register(2)
	for _, tenant := range []string{"", "default"} {
		_, imageErr := s.Images.Put(t.Context(), actors.Caller{}, tenant, "os", lifecycle.Image{URL: "hunter2"})
		audited := persistence.Caller{Caller: actors.Caller{By: "tester", Origin: &actors.Origin{Action: "putSSHKey"}}}
		_, keyErr := s.SSHKeys.Put(t.Context(), audited.Caller, tenant, "laptop", "a key")
		if err := errors.Join(imageErr, keyErr); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func (s *backupSite) register(n int) {
	caller := persistence.Caller{Env: lifecycle.Env{Now: time.Now()}}
	imported, err := s.Import(s.t.Context(), persistence.Import{Caller: caller,
		Rows: []persistence.ImportRow{{
			Name: fmt.Sprint("host-", n), Fields: spec.HostFields{
				MACs: spec.Some([]string{fmt.Sprintf("02:00:00:00:00:%02x", n)}),
				BMC: spec.EndpointFields{
					Address: spec.Some(fmt.Sprint("127.0.0.1:", n)), Password: spec.Some[spec.Secret]("hunter2"),
				},
			}}}})
	if err != nil || len(imported.RowErrors) > 0 {
		s.t.Error(err, imported.RowErrors)
	}
}

func (s *backupSite) exec(sql string, args ...any) {
	s.t.Helper()
	conn, err := pgx.Connect(s.t.Context(), s.url)
	if err != nil {
		s.t.Fatal(err)
	}
	defer conn.Close(s.t.Context())
	if _, err := conn.Exec(s.t.Context(), sql, args...); err != nil {
		s.t.Fatal(err)
	}
}

func (s *backupSite) backup() []byte {
	s.t.Helper()
	var file bytes.Buffer
	if _, err := Write(s.t.Context(), s.url, "test", &file); err != nil {
		s.t.Fatal(err)
	}
	return file.Bytes()
}

func restoreInto(t *testing.T, url string, file []byte) (Restored, error) {
	backup, err := Open(bytes.NewReader(file), backupKey)
	if err != nil {
		return Restored{}, err
	}
	return backup.Restore(t.Context(), url)
}

// contentsOf gives a digest of each table's rows, and of the schema's constraints.
func contentsOf(t *testing.T, url string) map[string]string {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	var contents map[string]string
	err = conn.QueryRow(t.Context(), `
		SELECT json_object_agg(name, content) FROM (
			SELECT tablename::text,
				md5(query_to_xml(format('SELECT t::text FROM %I t ORDER BY 1', tablename), true, true, '')::text)
			FROM pg_tables WHERE schemaname = 'public'
			UNION ALL SELECT conname::text, pg_get_constraintdef(oid)
				FROM pg_constraint WHERE connamespace = 'public'::regnamespace
		) AS found (name, content)`).Scan(&contents)
	if err != nil {
		t.Fatal(err)
	}
	return contents
}

func unpackBackup(t *testing.T, file []byte) string {
	t.Helper()
	unpacked, err := gzip.NewReader(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(unpacked)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func packBackup(text string) []byte {
	var file bytes.Buffer
	packed := gzip.NewWriter(&file)
	_, _ = io.WriteString(packed, text)
	_ = packed.Close()
	return file.Bytes()
}

func TestARestoreKeepsEveryRowAndStartsPaused(t *testing.T) {
	s := newBackupSite(t)
	s.exec(`UPDATE events SET message = $1, log = $2`, "tab\t é \\N\n\\.\n", strings.Repeat("\\.", maxManifestBytes))
	s.exec(`CREATE TABLE "their; notes" AS SELECT 1 AS n`)
	file := s.backup()
	s.exec(`DROP TABLE "their; notes"`)
	if text := unpackBackup(t, file); strings.Contains(text, "hunter2") || strings.Contains(text, backupKey) {
		t.Error("the backup holds a secret in the clear")
	}

	url := pgtest.URL(t)
	restored, err := restoreInto(t, url, file)
	if err != nil || len(restored.Hosts) != 2 || restored.Hosts[1].Spec.BMC.Password != "hunter2" {
		t.Fatalf("got %d hosts, %v", len(restored.Hosts), err)
	}
	if len(restored.Warnings) != 1 || !strings.Contains(restored.Warnings[0], "their; notes") {
		t.Errorf("warnings: %q", restored.Warnings)
	}
	got := contentsOf(t, url)
	for name, want := range contentsOf(t, s.url) {
		if !slices.Contains([]string{"site", "nodes", "shards", "goose_db_version", "audit"}, name) && got[name] != want {
			t.Errorf("%s differs", name)
		}
	}

	next, node := openBackupSite(t, url), cluster.Node{Name: "new", Process: "2", Lease: time.Hour, Format: 2}
	if err := next.Join(t.Context(), node); err != nil {
		t.Fatal(err)
	}
	site, err := next.Renew(t.Context(), node, cluster.Heartbeat{})
	if err != nil || !site.Paused || len(site.Nodes) != 1 || site.Leases[0].Owner != "" {
		t.Errorf("paused: %v, nodes: %v, first lease: %v, %v", site.Paused, site.Nodes, site.Leases[0], err)
	}
	next.register(3)
	trail, err := next.Audit.List(t.Context(), audit.Filter{}, audit.Range{Limit: 2, NewestFirst: true})
	if err != nil || len(trail) != 2 || trail[0].Action != "restore" || trail[0].Changes[0].Field != "backupCreatedAt" ||
		trail[1].Action != "putSSHKey" || trail[0].ID != trail[1].ID+1 {
		t.Errorf("the audit trail ends with %+v, %v", trail, err)
	}
}

// interruptedWriter lets something happen once a backup has begun to write.
type interruptedWriter struct {
	bytes.Buffer
	interrupt func()
}

func (w *interruptedWriter) Write(p []byte) (int, error) {
	w.interrupt()
	return w.Buffer.Write(p)
}

func TestABackupIsOfOneMomentAndHoldsNobodyUp(t *testing.T) {
	s := newBackupSite(t)
	file := interruptedWriter{interrupt: sync.OnceFunc(func() { openBackupSite(t, s.url).register(3) })}
	info, err := Write(t.Context(), s.url, "test", &file)
	if err != nil {
		t.Fatal(err)
	}
	if text := unpackBackup(t, file.Bytes()); info.Hosts != 2 || !strings.Contains(text, "host-2") ||
		strings.Contains(text, "host-3") {
		t.Errorf("a later change got into the backup of %d hosts", info.Hosts)
	}
}

func TestABadBackupIsRefusedBeforeAnyDatabaseIsTouched(t *testing.T) {
	file := newBackupSite(t).backup()
	text := unpackBackup(t, file)
	flipped := bytes.Clone(file)
	flipped[len(flipped)-6] ^= 1
	for name, tc := range map[string]struct {
		file      []byte
		key, want string
	}{
		"empty":         {nil, backupKey, "not a Reeve backup"},
		"SQL":           {[]byte("-- PostgreSQL database dump\n"), backupKey, "not a Reeve backup"},
		"packed SQL":    {packBackup("-- PostgreSQL database dump\n"), backupKey, "not a Reeve backup"},
		"unpacked":      {[]byte(text), backupKey, "without unpacking"},
		"flipped bit":   {flipped, backupKey, "damaged"},
		"twice":         {slices.Concat(file, file), backupKey, "damaged"},
		"table missing": {packBackup(strings.TrimSuffix(text, tableEnd)), backupKey, "damaged"},
		"later format":  {packBackup(strings.Replace(text, "backup 1", "backup 2", 1)), backupKey, "format 2"},
		"later schema":  {packBackup(strings.Replace(text, `"schema":`, `"schema":999`, 1)), backupKey, "knows only up to"},
		"wrong key":     {file, backupKey + "x", "secret_key"},
		"no key":        {file, "", "secret_key"},
	} {
		if _, err := Open(bytes.NewReader(tc.file), tc.key); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s: got %v, want %q", name, err, tc.want)
		}
	}
	for cut := 1; cut < len(file); cut += 1 + cut/8 {
		if _, err := Open(bytes.NewReader(file[:len(file)-cut]), backupKey); err == nil {
			t.Errorf("a backup without its last %d bytes was taken", cut)
		}
	}
}

func TestAFailedRestoreChangesNothing(t *testing.T) {
	s := newBackupSite(t)
	file := s.backup()
	s.register(3)
	before := contentsOf(t, s.url)
	if _, err := restoreInto(t, s.url, file); err == nil || !strings.Contains(err.Error(), "not empty") {
		t.Errorf("a database in use gave %v", err)
	}
	if !maps.Equal(before, contentsOf(t, s.url)) {
		t.Error("the database in use was changed")
	}

	url := pgtest.URL(t)
	orphaned := packBackup(strings.Replace(unpackBackup(t, file), "\thost-1\n", "\tgone\n", 1))
	if _, err := restoreInto(t, url, orphaned); err == nil || !strings.Contains(err.Error(), "foreign key") {
		t.Errorf("a claim without its host gave %v", err)
	}
	if left := contentsOf(t, url); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
	if _, err := Write(t.Context(), url, "test", io.Discard); err == nil ||
		!strings.Contains(err.Error(), "nothing to back up") {
		t.Errorf("backing up an empty database gave %v", err)
	}
}

func withNextMigration(t *testing.T, statements string) fs.FS {
	t.Helper()
	folder := t.TempDir()
	next := filepath.Join(folder, fmt.Sprintf("%05d_next.sql", migrations.Newest()+1))
	err := errors.Join(os.CopyFS(folder, migrations.Files), os.WriteFile(next, []byte("-- +goose Up\n"+statements), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	return os.DirFS(folder)
}

func TestALaterReleaseMigratesWhatItRestores(t *testing.T) {
	backup, err := Open(bytes.NewReader(newBackupSite(t).backup()), backupKey)
	if err != nil {
		t.Fatal(err)
	}
	url := pgtest.URL(t)
	backup.migrations = withNextMigration(t, `SELECT 1 / 0;`)
	if _, err := backup.Restore(t.Context(), url); err == nil || !strings.Contains(err.Error(), "division by zero") {
		t.Errorf("a migration that fails gave %v", err)
	}
	if left := contentsOf(t, url); len(left) > 0 {
		t.Errorf("it left %v", left)
	}

	backup.migrations = withNextMigration(t,
		`ALTER TABLE claims RENAME key TO renamed; CREATE TABLE counted AS SELECT 1 / (count(*) / 2) FROM hosts;`)
	if _, err := backup.Restore(t.Context(), url); err != nil {
		t.Fatalf("the later migration did not run after the rows were in: %v", err)
	}
	_, err = persistence.Open(t.Context(), persistence.Options{URL: url, SecretKey: backupKey})
	if want := fmt.Sprint("schema version ", backup.Schema+1); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}
