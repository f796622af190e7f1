package pgtest

import (
	"testing"

	"github.com/jackc/pgx/v5"
)

func TestMain(m *testing.M) { Main(m) }

func run(t *testing.T, url, sql string) error {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		return err
	}
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), sql)
	return err
}

func TestEachDatabaseIsEmpty(t *testing.T) {
	for range 2 {
		if err := run(t, URL(t), "CREATE TABLE once ()"); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAServerComesBackWithItsData(t *testing.T) {
	server := NewServer(t)
	url := server.URL(t)
	if err := run(t, url, "CREATE TABLE kept ()"); err != nil {
		t.Fatal(err)
	}
	server.Stop(t)
	if run(t, url, "SELECT") == nil {
		t.Fatal("a stopped server answered")
	}
	server.Start(t)
	if err := run(t, url, "TABLE kept"); err != nil {
		t.Fatal(err)
	}
}
