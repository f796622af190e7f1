package persistence

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/reeve/actors"
	"example.com/reeve/actors/cluster"
	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/persistence/eventlog"
	"example.com/reeve/persistence/internal/postgres"
)

// joinAsFirstRelease enters a node with the columns that 0.1.0 names.
func (b *bench) joinAsFirstRelease(name string) error {
	_, err := b.pool.Exec(b.t.Context(), `
		INSERT INTO nodes (name, process, url, started_at, renewed_at, expires_at)
		VALUES ($1, 'old', '', now(), now(), now() + interval '1 hour')
		ON CONFLICT (name) DO UPDATE SET process = 'old'`, name)
	return err
}

func (b *bench) raised() Overview {
	b.t.Helper()
	b.must(b.RaiseFormat(b.t.Context()))
	overview, err := b.Overview(b.t.Context())
	b.must(err)
	return overview
}

func (b *bench) siteEvents() (found []eventlog.Event) {
	b.t.Helper()
	events, _, err := b.Events.Next(b.t.Context(), 0, 100)
	b.must(err)
	return slices.DeleteFunc(events, func(e eventlog.Event) bool { return e.Subject != eventlog.SubjectSite })
}

func TestTheFormatRisesOnlyOnceTheLastOlderNodeHasGone(t *testing.T) {
	b := newBench(t)
	b.readyHosts(1)
	b.must(b.joinAsFirstRelease("old"))
	b.joined("new", "1")
	if site := b.raised(); site.Format != 1 || !slices.Equal(site.OlderNodes, []string{"old"}) {
		t.Errorf("beside a node of 0.1.0 the site is %+v", site)
	}
	b.exec(`UPDATE nodes SET expires_at = now() WHERE name = 'old'`)
	if site := b.raised(); site.Format != 1 || len(b.siteEvents()) > 0 {
		t.Errorf("while that node may still renew, the site is %+v", site)
	}
	b.must(b.ExpelDead(t.Context()))
	for range 2 {
		if site := b.raised(); site.Format != lifecycle.FormatCurrent || len(site.OlderNodes) > 0 {
			t.Errorf("without it the site is %+v", site)
		}
	}
	if events := b.siteEvents(); len(events) != 1 || events[0].Kind != eventlog.KindSiteUpgraded || events[0].Host != "" {
		t.Errorf("the site's events are %+v", events)
	}
}

func TestANewSiteReportsNoUpgrade(t *testing.T) {
	b := newBench(t)
	b.joined("new", "1")
	if site := b.raised(); site.Format != lifecycle.FormatCurrent || len(b.siteEvents()) > 0 {
		t.Errorf("the site is %+v, with the events %+v", site, b.siteEvents())
	}
}

func TestAnOlderReleaseIsKeptOutOfAnUpgradedSite(t *testing.T) {
	b := newBench(t)
	b.readyHosts(1)
	refused := func(what string, err error) {
		t.Helper()
		if postgres.ServerError(err).Code != postgres.OlderRelease {
			t.Errorf("%s gives %v", what, err)
		}
	}
	b.joined("new", "1")
	refused("0.1.0 taking the name of a newer node", b.joinAsFirstRelease("new"))
	b.raised()
	refused("0.1.0 joining again", b.joinAsFirstRelease("thawed"))
	_, err := b.pool.Exec(t.Context(), `
		INSERT INTO reservations (host, shard, version) VALUES ('h0', 0, 1)
		ON CONFLICT (host) DO UPDATE SET version = excluded.version`)
	refused("0.1.0 reserving a host", err)

	b.exec(`UPDATE site SET format = format + 1`)
	node := cluster.Node{Name: "late", Lease: time.Hour, Format: cluster.Format(lifecycle.FormatCurrent)}
	if err := b.Join(t.Context(), node); !errors.Is(err, cluster.ErrOutdated) {
		t.Errorf("this release joining a newer site gives %v", err)
	}
}

func TestAHostIsStoredInTheFormatOfItsTurn(t *testing.T) {
	b := newBench(t)
	b.readyHosts(1)
	for i, format := range []lifecycle.Format{lifecycle.FormatFirstRelease, lifecycle.FormatCurrent} {
		change := b.turn("h0", seen([]driver.PowerState{driver.On, driver.Off}[i]))
		change.Format = format
		b.must(b.Commit(change))
		var column, inStatus lifecycle.Format
		b.must(b.pool.QueryRow(t.Context(), `SELECT format, coalesce((status->>'format')::int, 1) FROM hosts`).
			Scan(&column, &inStatus))
		if column != format || inStatus != format {
			t.Errorf("format %d is stored as %d, and as %d in the status", format, column, inStatus)
		}
	}
}

func TestTheWorkflowIsRightWhen010WritesTheState(t *testing.T) {
	b := newBench(t)
	b.readyHosts(1)
	for _, state := range lifecycle.States() {
		if _, err := lifecycle.EncodeStatus(&lifecycle.Status{State: state}, lifecycle.FormatFirstRelease); err != nil {
			continue
		}
		var stored lifecycle.Workflow
		b.must(b.pool.QueryRow(t.Context(), `UPDATE hosts SET format = 1, state = $1 RETURNING workflow`,
			state).Scan(&stored))
		if stored != state.Workflow() {
			t.Errorf("%s is stored with the workflow %q, want %q", state, stored, state.Workflow())
		}
	}
}

func TestAHostOfANewerReleaseIsLeftAloneAndHoldsUpNoOther(t *testing.T) {
	for name, c := range map[string]struct{ change, says string }{
		"format": {`format = 99, status = status::jsonb || '{"format": 99}'`, "format 99"},
		"state":  {`state = 'Future', status = status::jsonb || '{"state": "Future"}'`, `the state "Future"`},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			b.readyHosts(2)
			b.exec(`UPDATE hosts SET ` + c.change + ` WHERE name = 'h0'`)
			if _, err := b.Host(t.Context(), "h0"); !strings.Contains(fmt.Sprint(err), c.says) {
				t.Errorf("reading it gives %v", err)
			}
			var loaded []string
			b.must(b.Load(t.Context(), []cluster.Shard{cluster.ShardOf("h0"), cluster.ShardOf("h1")},
				func(r actors.Record) { loaded = append(loaded, r.Host.Name) }))
			if left := b.raised().HostsLeftAlone; !slices.Equal(loaded, []string{"h1"}) || left != 1 {
				t.Errorf("%v get actors, and %d hosts are said to be left alone", loaded, left)
			}
			allocate := func(name string) ([]lifecycle.Host, error) {
				return b.Allocate(t.Context(), Allocation{
					Caller: b.caller(), Tenant: "default", Names: []string{name}, Spec: lifecycle.InstanceSpec{Script: "#!ipxe\nexit"},
				})
			}
			if hosts, err := allocate("first"); err != nil || hosts[0].Name != "h1" {
				t.Errorf("the first allocation gives %v", err)
			}
			if _, err := allocate("second"); !strings.Contains(fmt.Sprint(err), "stored by a newer release") {
				t.Errorf("the second gives %v", err)
			}
		})
	}
}

func TestAnEventKeepsItsSubjectAndData(t *testing.T) {
	b := newBench(t)
	b.readyHosts(1)
	events, _, err := b.Events.Next(t.Context(), 0, 100)
	b.must(err)
	if first := events[0]; first.Subject != "host:h0" || first.Data != nil {
		t.Errorf("the registration is %+v", first)
	}
	moved := events[slices.IndexFunc(events, func(e eventlog.Event) bool { return e.Kind == lifecycle.EventStateChanged })]
	if moved.Data == nil || *moved.Data != (eventlog.Data{PreviousState: lifecycle.Registering}) {
		t.Errorf("the change of state has the data %+v", moved.Data)
	}
}
