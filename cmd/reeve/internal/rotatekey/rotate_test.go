package rotatekey

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/reeve/cmd/reeve/internal/database"
	"example.com/reeve/cmd/reeve/internal/datadir"
	"example.com/reeve/cmd/reeve/internal/settings"
	"example.com/reeve/persistence"
	"example.com/reeve/persistence/keyrotation"
)

var quiet = slog.New(slog.DiscardHandler)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The steps share one private database, and each begins with the key that the last has left.
func TestTheKeyFileIsReplacedOnlyIfItIsTheSitesOwn(t *testing.T) {
	s := &settings.Settings{DataDir: t.TempDir()}
	file, elsewhere := filepath.Join(s.DataDir, string(datadir.SecretKey)), filepath.Join(t.TempDir(), "key")
	open := func(key string) error {
		return database.WithOwn(t.Context(), s, func(url string) error {
			store, err := persistence.Open(t.Context(), persistence.Options{URL: url, SecretKey: key, Logger: quiet})
			if err == nil {
				store.Close()
			}
			return err
		})
	}
	refused := func(want error) {
		t.Helper()
		if _, err := Rotate(t.Context(), s, "", quiet); !errors.Is(err, want) {
			t.Fatalf("got %v; want %v", err, want)
		}
	}
	rotate := func(to, wantInFile string) {
		t.Helper()
		report, err := Rotate(t.Context(), s, to, quiet)
		must(t, err)
		must(t, open(to))
		var out strings.Builder
		must(t, report.Print(&out, "the database"))
		if inFile, _ := datadir.Read(s.DataDir, datadir.SecretKey); inFile != wantInFile ||
			!strings.Contains(out.String(), "make the new key the secret_key") {
			t.Fatalf("the file has %q after:\n%s", inFile, &out)
		}
	}
	must(t, open("first"))
	refused(errNoOldKey)

	s.SecretKey = "first"
	refused(errNoNewKey)
	rotate("second", "")

	// The setting and the file agree, and either may be what the server uses.
	s.SecretKey = "second"
	must(t, os.WriteFile(file, []byte("second\n"), 0o600))
	refused(errNoNewKey)
	rotate("third", "third")

	s.SecretKey = ""
	must(t, errors.Join(os.Rename(file, elsewhere), os.Symlink(elsewhere, file)))
	refused(errNoNewKey)
	rotate("fourth", "third")
}

func TestDamageIsListedAsText(t *testing.T) {
	report := Report{Result: keyrotation.Result{
		Damaged: []keyrotation.Damage{{Table: "receipts", Column: "sealed_result", Row: []string{"admin", "k\x1b[2J"}}},
	}}
	var out strings.Builder
	must(t, report.Print(&out, "the database"))
	if !strings.Contains(out.String(), `receipts.sealed_result of ["admin" "k\x1b[2J"]`) {
		t.Errorf("got %s", &out)
	}
}
