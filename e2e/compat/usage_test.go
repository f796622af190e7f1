//go:build e2e

package compat

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/e2e/multinode"
	"example.com/reeve/e2e/rig"
	"example.com/reeve/persistence/pgtest"
)

func TestWhatTheReleaseDoesDuringAnUpgradeIsInTheUsage(t *testing.T) {
	forEachRelease(t, func(t *testing.T, b binaries) {
		node := rig.Options{Binary: b.released, DatabaseURL: pgtest.NewServer(t).URL(t), Settings: longDeadlines}
		s := &upgradingSite{t: t, databaseURL: node.DatabaseURL, Site: multinode.New(t, multinode.Config{
			Nodes: []rig.Options{node, node}, Lease: time.Minute, BalancerTimeout: *patience, Hosts: 4,
		})}
		s.AwaitBalance()
		kept, deleted, removed := s.rent("kept"), s.rent("deleted"), s.rent("removed")

		// The upgraded node migrates and leaves, so that all that follows is the release's own work.
		s.restart(0, b.current)
		s.Must(s.Nodes[0].Stop(t.Context()))
		made := s.rent("made")
		s.end(deleted, func(ctx context.Context) error {
			_, err := s.API.DeleteInstance(ctx, deleted.ID)
			return err
		})
		s.end(removed, func(ctx context.Context) error { return s.API.RemoveHost(ctx, removed.Host, true) })

		s.Must(s.Nodes[0].Start(t.Context()))
		printed, err := s.Nodes[0].CLI(t.Context(), "usage", "--from", "1h", "-o", "json")
		s.Must(err)
		var usage wire.Usage
		s.Must(json.Unmarshal([]byte(printed), &usage))
		printed, err = s.Nodes[0].CLI(t.Context(), "usage", "-o", "csv")
		s.Must(err)
		rows, err := csv.NewReader(strings.NewReader(printed)).ReadAll()
		s.Must(err)
		instances := []wire.Instance{kept, deleted, removed, made}
		if len(usage.Items) != len(instances) || len(rows) != 1+len(instances) {
			t.Fatalf("the usage is %+v, and as CSV %q", usage, rows)
		}
		for i, instance := range instances {
			r, ended := usage.Items[i], instance.ID == deleted.ID || instance.ID == removed.ID
			if r.InstanceID != instance.ID || rows[i+1][0] != instance.ID || r.Host != instance.Host ||
				r.StartedAt.Before(instance.CreatedAt) || r.ReadyAt == nil || !r.ReadyAt.After(r.StartedAt) ||
				(r.EndedAt != nil) != ended {
				t.Errorf("%s, created at %v, has the record %+v", instance.Name, instance.CreatedAt, r)
			}
		}
	})
}

// rent returns once the instance is Ready. It has no script, because the balancer sends boot requests to a node that
// is stopped too.
func (s *upgradingSite) rent(name string) wire.Instance {
	s.t.Helper()
	instance, err := multinode.Insist(s.Site, name, func(ctx context.Context) (wire.Instance, error) {
		return s.API.CreateInstance(ctx, wire.NewInstance{
			Name: name, InstanceFields: wire.InstanceFields{Completion: "none"},
		})
	})
	s.Must(err)
	s.Await(name+" to be Ready", func() bool {
		now, _ := s.API.Instance(s.t.Context(), instance.ID)
		return now.Status == wire.StatusReady
	})
	return instance
}

// end repeats a request until the instance is gone.
func (s *upgradingSite) end(instance wire.Instance, ask func(context.Context) error) {
	s.t.Helper()
	s.Await(instance.Name+" to end", func() bool { return client.CodeOf(ask(s.t.Context())) == wire.CodeNotFound })
}
