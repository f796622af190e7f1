package node

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"example.com/reeve/actors"
	"example.com/reeve/actors/cluster"
	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/rollout"
	"example.com/reeve/api/peer"
	"example.com/reeve/bmc"
	"example.com/reeve/cmd/reeve/internal/datadir"
	"example.com/reeve/cmd/reeve/internal/settings"
	"example.com/reeve/persistence"
	"example.com/reeve/persistence/private"
)

// stepTimeout bounds each step of a shutdown.
const stepTimeout = 10 * time.Second

// historyMarkFile is in the data folder.
const historyMarkFile = "history-mark"

// Node is a running Reeve.
type Node struct {
	// APIURL and BootURL reach the listeners from this machine.
	APIURL, BootURL string
	AdminToken      string

	settings    settings.Settings
	log         *slog.Logger
	descriptors descriptors
	// apiTLS is nil for plain HTTP.
	apiTLS   *tls.Config
	registry *prometheus.Registry
	store    *persistence.Store
	fleet    *actors.Fleet
	// failed has room for the two listeners.
	failed chan error

	// undo holds what Close must do, in the order of the start.
	undo   []func(context.Context) error
	closed sync.Once
}

// Start returns once the node listens. Its /readyz says when it can serve its hosts.
func Start(ctx context.Context, s settings.Settings, version string, log *slog.Logger) (*Node, error) {
	n := &Node{settings: s, log: log, registry: prometheus.NewRegistry(), failed: make(chan error, 2)}
	n.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	if err := n.start(ctx, version); err != nil {
		return nil, errors.Join(err, n.Close())
	}
	return n, nil
}

// start does first what can be refused without side effects.
func (n *Node) start(ctx context.Context, version string) error {
	s := &n.settings
	rules, err := rulesOf(s)
	if err != nil {
		return err
	}
	if n.descriptors, err = planDescriptors(n.log); err != nil {
		return err
	}
	drivers, err := bmc.Open(driver.Options{Timeout: s.BMCTimeout, CAFile: s.BMCCAFile, Logger: n.log},
		n.descriptors.bmcSockets())
	if err != nil {
		return err
	}
	dir, err := s.OpenDataDir()
	if err != nil {
		return err
	}
	n.onClose(func(context.Context) error { return dir.Close() })
	apiListener, bootListener, err := n.listen(ctx)
	if err != nil {
		return err
	}
	if err := n.openStore(ctx); err != nil {
		return err
	}
	peers := peer.NewClient(s.SecretKey, n.descriptors.peers)
	n.onClose(func(ctx context.Context) error { peers.Close(); drivers.Close(ctx); return nil })
	n.fleet, err = actors.Start(ctx, actors.Options{
		Store: n.store, BMC: drivers, Settings: rules, Peers: peers, Logger: n.log, Registerer: n.registry,
		MaxConsoles: n.descriptors.consoles,
		Node:        cluster.Node{Name: s.NodeName, URL: s.PeerURL(apiListener.Addr()), Lease: s.LeaseDuration},
	})
	if err != nil {
		return err
	}
	n.onClose(func(ctx context.Context) error { n.fleet.Close(ctx); return nil })
	announcement := s.Announcement(apiListener.Addr())
	n.APIURL, n.BootURL, n.AdminToken = announcement.URL, localURL(bootListener.Addr()), s.AdminToken
	if err := dir.Announce(announcement); err != nil {
		return err
	}
	if err := n.serveBoot(ctx, bootListener); err != nil {
		return err
	}
	// Last, because whoever gets 200 from /readyz counts on all of the above.
	if err := n.serveAPI(apiListener, version); err != nil {
		return err
	}
	// The hosts go to other nodes while the listeners still answer.
	n.onClose(func(ctx context.Context) error { n.fleet.Drain(ctx); return nil })
	n.runRollouts(ctx)
	n.keepSiteGauges(ctx)
	return nil
}

func (n *Node) openStore(ctx context.Context) (err error) {
	url := n.settings.DatabaseURL
	if url == "" {
		server, err := private.Start(ctx, n.settings.DataDir, n.log)
		if err != nil {
			return err
		}
		n.onClose(func(context.Context) error { return server.Stop() })
		url = server.URL()
	}
	n.store, err = persistence.Open(ctx, persistence.Options{URL: url, SecretKey: n.settings.SecretKey,
		NodeName: n.settings.NodeName, MarkFile: filepath.Join(n.settings.DataDir, historyMarkFile),
		TenantBytes: int64(n.settings.TenantStorageMiB) << 20, Logger: n.log, Registerer: n.registry})
	if errors.Is(err, persistence.ErrWrongKey) && n.settings.DatabaseURL == "" {
		return cmp.Or(datadir.CheckKeySettled(n.settings.DataDir), err)
	}
	if err == nil {
		n.onClose(func(context.Context) error { n.store.Close(); return nil })
	}
	return err
}

func (n *Node) runRollouts(ctx context.Context) {
	ctx, stop := context.WithCancel(persistence.ForOperators(context.WithoutCancel(ctx)))
	var running sync.WaitGroup
	running.Go(func() { (&rollout.Roller{Fleet: n.fleet, Store: n.store.Rollouts, Logger: n.log}).Run(ctx) })
	n.onClose(func(context.Context) error { stop(); running.Wait(); return nil })
}

func localURL(address net.Addr) string {
	host, port, _ := net.SplitHostPort(address.String())
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}

// Wait returns when the context ends, or with the error after which the node cannot go on.
func (n *Node) Wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case err := <-n.failed:
		return err
	case err := <-n.fleet.Fatal():
		return err
	}
}

func (n *Node) onClose(undo func(context.Context) error) { n.undo = append(n.undo, undo) }

// Close hands the hosts over, finishes the requests under way, and stops everything.
func (n *Node) Close() (err error) {
	n.closed.Do(func() {
		for _, undo := range slices.Backward(n.undo) {
			ctx, cancel := context.WithTimeout(context.Background(), stepTimeout)
			err = errors.Join(err, undo(ctx))
			cancel()
		}
	})
	return err
}
