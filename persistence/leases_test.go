package persistence

import (
	"errors"
	"testing"
	"time"

	"example.com/reeve/actors"
	"example.com/reeve/actors/cluster"
)

func (b *bench) joined(name, process string) cluster.Node {
	b.t.Helper()
	node := cluster.Node{Name: name, Process: process, URL: "http://127.0.0.1:1", Lease: time.Hour, Format: 2}
	b.must(b.Join(b.t.Context(), node))
	return node
}

func (b *bench) firstLease(node cluster.Node) cluster.Lease {
	b.t.Helper()
	site, err := b.Renew(b.t.Context(), node, cluster.Heartbeat{})
	b.must(err)
	return site.Leases[0]
}

func TestAShardChangesHandsOnlyAfterItsLeaseHasRunOut(t *testing.T) {
	b := newBench(t)
	first, second := b.joined("a", "1"), b.joined("b", "1")
	b.must(b.Acquire(t.Context(), first, cluster.Shards))
	before := b.firstLease(first)
	takeOver := func() cluster.Lease {
		b.must(errors.Join(b.ExpelDead(t.Context()), b.Acquire(t.Context(), second, cluster.Shards)))
		return b.firstLease(second)
	}
	if lease := takeOver(); lease.Owner != "a" || lease.Epoch != before.Epoch {
		t.Fatalf("a live node's shard became %+v", lease)
	}
	b.exec(`UPDATE nodes SET serving = '{0}', renewed_at = now() - interval '1 hour', expires_at = now() WHERE name = 'a'`)
	if lease := takeOver(); lease.Owner != "b" || lease.Epoch <= before.Epoch || lease.Unserved < time.Hour {
		t.Errorf("a dead node's shard became %+v", lease)
	}
	if _, err := b.Renew(t.Context(), first, cluster.Heartbeat{}); !errors.Is(err, cluster.ErrExpelled) {
		t.Errorf("the dead node's renewal gives %v", err)
	}
}

func TestANodeThatComesBackDoesNotWaitForItsOldLease(t *testing.T) {
	b := newBench(t)
	old := b.joined("a", "1")
	b.must(b.Acquire(t.Context(), old, 1))
	before := b.firstLease(old)
	back := b.joined("a", "2")
	b.must(errors.Join(b.Release(t.Context(), old, []cluster.Shard{0}), b.Leave(t.Context(), old)))
	if lease := b.firstLease(back); lease.Owner != "a" || lease.Epoch != before.Epoch+1 {
		t.Errorf("the shard is %+v", lease)
	}
	if _, err := b.Renew(t.Context(), old, cluster.Heartbeat{}); !errors.Is(err, cluster.ErrReplaced) {
		t.Errorf("the old process's renewal gives %v", err)
	}
}

func TestAPauseReturnsOnceEveryNodeHasStopped(t *testing.T) {
	b := newBench(t)
	node := b.joined("a", "1")
	done := make(chan error, 1)
	go func() { done <- b.SetPaused(t.Context(), actors.Caller{By: "tester"}, true) }()
	for paused := false; !paused; {
		site, err := b.Renew(t.Context(), node, cluster.Heartbeat{})
		b.must(err)
		paused = site.Paused
	}
	if len(done) > 0 {
		t.Fatal("the pause returned before the node had followed")
	}
	_, err := b.Renew(t.Context(), node, cluster.Heartbeat{Paused: true})
	b.must(errors.Join(err, <-done))
}

func TestAStartThatLoadedNothingDoesNotHideAnOutage(t *testing.T) {
	b := newBench(t)
	b.exec(`UPDATE shards SET served_until = now() - interval '1 hour'`)
	b.must(b.Acquire(t.Context(), b.joined("a", "killed"), 2))
	failed := b.joined("a", "failed")
	_, err := b.Renew(t.Context(), failed, cluster.Heartbeat{Serving: []cluster.Shard{1}})
	b.must(errors.Join(err, b.Leave(t.Context(), failed)))
	site, err := b.Renew(t.Context(), b.joined("a", "third"), cluster.Heartbeat{})
	if err != nil || site.Leases[0].Unserved < time.Hour || site.Leases[1].Unserved >= time.Hour {
		t.Errorf("the shards are %+v (%v)", site.Leases[:2], err)
	}
}
