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

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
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
	driver.Driver
	of map[string]driver.Reading
}

func (r readings) Pick(spec.Endpoint) (driver.Driver, error) { return r, nil }

func (readings) Identify(context.Context, driver.Access) (driver.System, error) {
	return driver.System{URI: "/system"}, nil
}

func (r readings) Read(_ context.Context, access driver.Access) (driver.Reading, error) {
	if reading, ok := r.of[access.Address]; ok && access.SystemURI != "" {
		return reading, nil
	}
	return driver.Reading{}, &driver.BMCError{Message: "no answer\x1b[2J"}
}

func TestListsTheHostsThatAreNotAsTheBackupHasThem(t *testing.T) {
	var report Report
	bmc := readings{of: map[string]driver.Reading{}}
	add := func(name string, stored driver.PowerState, desired spec.DesiredPower, now driver.PowerState, serial string) {
		report.hosts = append(report.hosts, lifecycle.Host{Name: name, Spec: &spec.Host{BMC: spec.Endpoint{Address: name}},
			Status: lifecycle.Status{State: lifecycle.Ready, Power: stored, DesiredPower: desired,
				Hardware: &lifecycle.Hardware{{System: driver.System{Serial: "S1"}}}}})
		if now != "" {
			bmc.of[name] = driver.Reading{Power: now, Serial: serial}
		}
	}
	add("same", driver.Off, spec.DesiredOff, driver.Off, "S1")
	add("never-read", driver.PowerUnknown, "", driver.On, "")
	add("rented-since", driver.Off, "", driver.On, "S1")
	add("would-be-switched", driver.On, spec.DesiredOff, driver.On, "S1")
	add("dead", driver.On, "", "", "")
	add("replaced", driver.On, "", driver.On, "S2")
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
	if err := report.PrintFindings(&text); err != nil || !strings.Contains(text.String(), "rented-since") ||
		strings.Contains(text.String(), "\x1b") {
		t.Errorf("got %q, %v", text.String(), err)
	}
}
