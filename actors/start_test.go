package actors_test

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"example.com/reeve/actors"
	"example.com/reeve/actors/cluster"
)

// hesitant is a store whose first renewals fail.
type hesitant struct {
	*memory
	faults []error
}

func (h *hesitant) Renew(ctx context.Context, node cluster.Node, report cluster.Heartbeat) (cluster.Site, error) {
	if len(h.faults) == 0 {
		return h.memory.Renew(ctx, node, report)
	}
	fault := h.faults[0]
	h.faults = h.faults[1:]
	return cluster.Site{}, fault
}

func TestAStartOutlastsTwoFailedRenewals(t *testing.T) {
	for _, c := range []struct {
		faults []error
		want   error
	}{
		{[]error{context.DeadlineExceeded, cluster.ErrExpelled}, nil},
		{[]error{errAway, errAway, errAway}, errAway},
		{[]error{cluster.ErrReplaced}, cluster.ErrReplaced},
	} {
		synctest.Test(t, func(t *testing.T) {
			fleet, err := actors.Start(t.Context(), actors.Options{
				Store: &hesitant{&memory{}, c.faults}, Settings: testSettings(),
				Node: cluster.Node{Name: "only", Lease: time.Minute}, Logger: slog.New(slog.DiscardHandler),
			})
			if !errors.Is(err, c.want) {
				t.Errorf("after %v the start gives %v, want %v", c.faults, err, c.want)
			}
			if err == nil {
				fleet.Close(t.Context())
			}
			time.Sleep(time.Minute)
		})
	}
}
