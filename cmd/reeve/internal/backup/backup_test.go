package backup

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
)

func TestAFileIsReplacedOnlyWhenAskedAndOnlyByAWholeOne(t *testing.T) {
	name := filepath.Join(t.TempDir(), "site.backup")
	save := func(text string, replace bool, outcome error) error {
		return SaveFile(name, replace, func(w io.Writer) error {
			_, err := io.WriteString(w, text)
			return errors.Join(err, outcome)
		})
	}
	holds := func(want string) {
		t.Helper()
		got, err := os.ReadFile(name)
		if entries, _ := os.ReadDir(filepath.Dir(name)); err != nil || string(got) != want || len(entries) != 1 {
			t.Fatalf("got %q among %v, %v; want %q alone", got, entries, err, want)
		}
	}
	if err := save("first", false, nil); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(name); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("others can read it: %v, %v", info, err)
	}
	if err := save("second", false, nil); err == nil || !strings.Contains(err.Error(), "--force") {
		t.Errorf("got %v", err)
	}
	if err := save("half", true, io.ErrShortWrite); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("got %v", err)
	}
	holds("first")
	if err := save("second", true, nil); err != nil {
		t.Fatal(err)
	}
	holds("second")
}

// readings answers by the BMC's address, and refuses where it has no reading.
type readings struct {
	actors.BMCReader
	of map[string]lifecycle.Reading
}

func (readings) Identify(context.Context, lifecycle.Access) (lifecycle.System, error) {
	return lifecycle.System{URI: "/system"}, nil
}

func (r readings) Read(_ context.Context, access lifecycle.Access) (lifecycle.Reading, error) {
	if reading, ok := r.of[access.Address]; ok && access.SystemURI != "" {
		return reading, nil
	}
	return lifecycle.Reading{}, &lifecycle.BMCError{Message: "no answer\x1b[2J"}
}

func TestListsTheHostsThatAreNotAsTheBackupHasThem(t *testing.T) {
	var report Report
	bmc := readings{of: map[string]lifecycle.Reading{}}
	add := func(name string, stored lifecycle.PowerState, desired lifecycle.DesiredPower, now lifecycle.PowerState, serial string) {
		report.hosts = append(report.hosts, lifecycle.Host{Name: name, Spec: &lifecycle.Spec{BMC: lifecycle.Endpoint{Address: name}},
			Status: lifecycle.Status{State: lifecycle.Ready, Power: stored, DesiredPower: desired,
				Hardware: &lifecycle.Hardware{{System: lifecycle.System{Serial: "S1"}}}}})
		if now != "" {
			bmc.of[name] = lifecycle.Reading{Power: now, Serial: serial}
		}
	}
	add("same", lifecycle.Off, lifecycle.DesiredOff, lifecycle.Off, "S1")
	add("never-read", lifecycle.PowerUnknown, "", lifecycle.On, "")
	add("rented-since", lifecycle.Off, "", lifecycle.On, "S1")
	add("would-be-switched", lifecycle.On, lifecycle.DesiredOff, lifecycle.On, "S1")
	add("dead", lifecycle.On, "", "", "")
	add("replaced", lifecycle.On, "", lifecycle.On, "S2")
	report.ComparePower(t.Context(), bmc)

	names := func(findings []Finding) (hosts []string) {
		for _, finding := range findings {
			hosts = append(hosts, finding.Host)
		}
		return hosts
	}
	if got := names(report.PowerDiffers); !slices.Equal(got, []string{"rented-since", "would-be-switched"}) {
		t.Errorf("differing: %v", got)
	}
	if got := names(report.Unread); !slices.Equal(got, []string{"dead", "replaced"}) {
		t.Errorf("unread: %v", got)
	}
	var text strings.Builder
	if err := report.PrintFindings(&text); err != nil || !strings.Contains(text.String(), "rented-since") || strings.Contains(text.String(), "\x1b") {
		t.Errorf("got %q, %v", text.String(), err)
	}
}
