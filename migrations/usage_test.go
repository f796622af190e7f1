package migrations_test

import (
	"bytes"
	"compress/gzip"
	"os"
	"regexp"
	"testing"
	"time"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/persistence/backup"
	"example.com/reeve/persistence/eventlog"
	"example.com/reeve/persistence/pgtest"
	"example.com/reeve/persistence/usage"
)

// usageRecords are by instance id, also those of a dump that was made on a clock that is ahead.
func (s *site) usageRecords() map[string]usage.Record {
	listed, _, err := s.Usage.List(s.t.Context(), usage.Filter{}, usage.Cursor{AsOf: time.Now().AddDate(100, 0, 0)}, 1000)
	must(s.t, err)
	records := map[string]usage.Record{}
	for _, record := range listed {
		records[record.InstanceID] = record
	}
	return records
}

// restoreFirstRelease restores its dump without the rows that match a pattern.
func restoreFirstRelease(t *testing.T, without string) (*site, []lifecycle.Host) {
	dump, err := os.ReadFile("testdata/0.1.0.backup")
	must(t, err)
	var edited bytes.Buffer
	packer := gzip.NewWriter(&edited)
	_, err = packer.Write(regexp.MustCompile(without).ReplaceAll(unpack(t, dump), nil))
	must(t, err)
	must(t, packer.Close())
	file, err := backup.Open(bytes.NewReader(edited.Bytes()), secretKey)
	must(t, err)
	url := pgtest.URL(t)
	restored, err := file.Restore(t.Context(), url)
	must(t, err)
	var rented []lifecycle.Host
	for _, host := range restored.Hosts {
		if host.HasInstance() {
			rented = append(rented, host)
		}
	}
	return openSite(t, url), rented
}

func (s *site) eventsOf(instance string) []eventlog.Event {
	events, err := s.Events.List(s.t.Context(), eventlog.Filter{InstanceID: instance},
		eventlog.Range{Until: 1 << 62, Limit: 1000})
	must(s.t, err)
	return events
}

func isAt(got *time.Time, want time.Time) bool {
	return got == nil && want.IsZero() || got != nil && got.Equal(want)
}

func TestTheInstancesOfTheFirstReleaseHaveUsageRecords(t *testing.T) {
	s, hosts := restoreFirstRelease(t, ``)
	records := s.usageRecords()
	if len(records) != len(hosts) || len(hosts) == 0 {
		t.Fatalf("%d instances have %d records", len(hosts), len(records))
	}
	for _, host := range hosts {
		first := map[lifecycle.EventKind]time.Time{}
		for _, event := range s.eventsOf(host.Instance.ID) {
			if first[event.Kind].IsZero() {
				first[event.Kind] = event.Time
			}
		}
		r := records[host.Instance.ID]
		if r.Name != host.Instance.Name || r.Tenant != tenant || r.TenantDeleted || r.Host != host.Name ||
			!r.StartedAt.Equal(host.Instance.CreatedAt) || !isAt(r.ReadyAt, first[lifecycle.EventReady]) ||
			!isAt(r.DeletedAt, first["delete-accepted"]) || r.EndedAt != nil {
			t.Errorf("%s has the record %+v, and the events %v", host.Name, r, first)
		}
	}
}

func TestAnInstanceWhoseEventsAreGoneIsReadySinceItsHostsLastChangeOfState(t *testing.T) {
	const eventRows = `(?m)^\d+\t\d{4}-\d\d-\d\d [^\t]+\t[A-Z].*\n`
	s, hosts := restoreFirstRelease(t, eventRows)
	records, ready := s.usageRecords(), 0
	for _, host := range hosts {
		var want time.Time
		if host.Instance.Evidence != "" {
			want = host.StateSince
			ready++
		}
		if r := records[host.Instance.ID]; len(s.eventsOf(host.Instance.ID)) > 0 || !isAt(r.ReadyAt, want) ||
			(r.DeletedAt != nil) != host.Instance.Deleting {
			t.Errorf("%s has been in its state since %v, and has the record %+v", host.Name, host.StateSince, r)
		}
	}
	if ready == 0 || ready == len(hosts) {
		t.Errorf("%d of %d instances have been Ready", ready, len(hosts))
	}
}
