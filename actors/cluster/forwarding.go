package cluster

import (
	"errors"
	"fmt"
	"sync"
)

// Why a request was not forwarded.
var (
	ErrNoOwner   = errors.New("no other node owns the host")
	ErrHostLimit = errors.New("too many requests for the host are being forwarded")
	ErrNodeLimit = errors.New("too many requests are being forwarded")
)

// ForwardLimits bound the requests that wait for other nodes, so that a flood for one host leaves room for the rest.
type ForwardLimits struct{ PerHost, Total int }

// Forward calls send with the URL of the other node that owns a host.
func (c *Cluster) Forward(host string, limits ForwardLimits, send func(nodeURL string) error) error {
	site := c.lease.Site()
	owner := site.member(site.Leases[ShardOf(host)].Owner)
	if owner.URL == "" || owner.Name == c.membership.node.Name {
		return ErrNoOwner
	}
	if err := c.forwards.begin(host, limits); err != nil {
		return err
	}
	defer c.forwards.end(host)
	if err := send(owner.URL); err != nil {
		c.metrics.forwardsFailed.Inc()
		return fmt.Errorf("node %s, which owns the host, did not answer: %w", owner.Name, err)
	}
	c.metrics.forwardsAnswered.Inc()
	return nil
}

// forwardCounts counts the requests that wait for other nodes.
type forwardCounts struct {
	mu     sync.Mutex
	total  int
	byHost map[string]int
}

func (f *forwardCounts) begin(host string, limits ForwardLimits) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.byHost[host] >= limits.PerHost:
		return ErrHostLimit
	case f.total >= limits.Total:
		return ErrNodeLimit
	}
	f.total++
	f.byHost[host]++
	return nil
}

func (f *forwardCounts) end(host string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.total--
	if f.byHost[host]--; f.byHost[host] == 0 {
		delete(f.byHost, host)
	}
}
