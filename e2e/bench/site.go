//go:build bench

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"math"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
	"example.com/reeve/e2e/rig"
	"example.com/reeve/persistence/private"
)

// site is one node, on a PostgreSQL of its own with fsync on, and its simulated machines.
type site struct {
	*rig.Node
	ctx      context.Context
	api      *client.Client
	database *private.Server
	network  *sim.Network
	machines []*sim.Machine
	// bmcPort is the simulator's, on every loopback address.
	bmcPort string
	undo    []func()
}

type siteOptions struct {
	settings map[string]string
	hosts    int
	// machine, if set, gives the hardware of the nth, from 0.
	machine func(n int) sim.Config
	tls     bool
	// booting machines follow Reeve's scripts. The others only have a BMC, and the benchmark asks for them.
	booting bool
	// rateLimited leaves api_rate_limit at its default.
	rateLimited bool
	// prefix goes before the node's command.
	prefix []string
}

// unpolled keeps the simulator, which shares the cores, out of a measurement that is not about BMCs.
var unpolled = map[string]string{"power_poll_interval": "24h"}

func withSite(ctx context.Context, options siteOptions, use func(*site)) {
	s := &site{ctx: ctx}
	defer func() {
		for _, undo := range slices.Backward(s.undo) {
			undo()
		}
	}()
	folder := got(os.MkdirTemp("", "reeve-bench-"))
	s.undo = append(s.undo, func() { _ = os.RemoveAll(folder) })
	s.database = got(private.Start(ctx, folder, slog.New(slog.DiscardHandler)))
	s.undo = append(s.undo, func() { _ = s.database.Stop() })
	s.network = got(sim.NewNetwork(sim.NetworkConfig{TLS: options.tls, OneListener: true}))
	s.undo = append(s.undo, s.network.Close)

	settings := map[string]string{}
	if !options.rateLimited {
		settings["api_rate_limit"] = "0"
	}
	maps.Copy(settings, options.settings)
	if options.tls {
		settings["bmc_ca_file"] = filepath.Join(folder, "ca.pem")
		must(os.WriteFile(settings["bmc_ca_file"], s.network.CACertificate(), 0o600))
	}
	s.Node = got(rig.Start(ctx, rig.Options{DatabaseURL: s.database.URL(), Settings: settings, Prefix: options.prefix}))
	s.undo = append(s.undo, func() { _ = s.Close() })
	s.api = got(client.New(client.Options{Server: s.APIURL, Token: s.Token()}))
	for n := range options.hosts {
		var config sim.Config
		if options.machine != nil {
			config = options.machine(n)
		}
		config.Number = n + 1
		if options.booting {
			config.EntryURL, config.Timing.ScriptSecond = s.BootURL+"/boot.ipxe", time.Second
		}
		s.machines = append(s.machines, sim.New(config))
		s.bmcPort = got(url.Parse(got(s.network.Attach(s.machines[n])).Host)).Port()
	}
	use(s)
}

// register says how long the import took, and how long it was until every host was Ready, and until it had its facts.
func (s *site) register() (imported, identified, read time.Duration) {
	var inventory bytes.Buffer
	must(s.network.WriteInventory(&inventory))
	read = timed(func() {
		identified = timed(func() {
			imported = timed(func() { got(s.api.ImportHosts(s.ctx, client.Import{File: inventory.Bytes()})) })
			s.awaitHosts("Ready", len(s.machines))
		})
		// These readings would otherwise run during whatever is measured next.
		s.awaitNone("hosts without facts", withoutFacts, s.refreshWithoutFacts)
	})
	return imported, identified, read
}

// withoutFacts leaves out IPMI hosts, which never have any.
const withoutFacts = `kind = '' AND spec->'bmc'->>'address' NOT LIKE 'ipmi:%'`

// refreshWithoutFacts repeats readings that have timed out on a busy machine. Reeve would wait for the hosts' next
// polls, which most sites here have put off for a day.
func (s *site) refreshWithoutFacts() {
	conn := s.connect()
	defer conn.Close(s.ctx)
	rows := got(conn.Query(s.ctx, `SELECT name FROM hosts WHERE `+withoutFacts+` LIMIT 1000`))
	names := got(pgx.CollectRows(rows, pgx.RowTo[string]))
	slog.Warn("refreshing hosts whose facts have not come", "hosts", len(names))
	for _, name := range names {
		got(s.api.ActOnHost(s.ctx, name, lifecycle.ActionRefresh))
	}
}

// awaitNone waits until no row of hosts meets a condition, for as long as they get fewer. It calls stalled when they
// have not for a while.
func (s *site) awaitNone(what, condition string, stalled func()) {
	left, progressed, told := math.Inf(1), time.Now(), time.Now()
	for ; ; sleep(s.ctx, time.Second) {
		if now := s.number(`SELECT count(*) FROM hosts WHERE ` + condition); now < left {
			left, progressed = now, time.Now()
		}
		switch {
		case left == 0:
			return
		case time.Since(progressed) > 3*time.Minute:
			must(fmt.Errorf("there are still %.0f %s", left, what))
		case time.Since(told) > 30*time.Second:
			told = time.Now()
			slog.Info("waiting for "+what, "left", left)
			if time.Since(progressed) > 15*time.Second {
				stalled()
			}
		}
	}
}

func (s *site) awaitHosts(state string, n int) {
	name := fmt.Sprintf("reeve_hosts{state=%q}", state)
	for began, told := time.Now(), time.Now(); ; sleep(s.ctx, 200*time.Millisecond) {
		have := int(s.metric(name))
		if have >= n {
			return
		}
		if time.Since(told) > 30*time.Second {
			told = time.Now()
			slog.Info("waiting for hosts", "state", state, "have", have, "want", n)
		}
		if failed := s.metric(`reeve_hosts{state="Failed"}`); failed > 0 || time.Since(began) > 20*time.Minute {
			problems := got(s.api.Hosts(s.ctx, client.HostFilter{Problem: true, Limit: 1}))
			must(fmt.Errorf("%d of %d hosts became %s, and %g failed: %+v", have, n, state, failed, problems.Items))
		}
	}
}

// serveImages gives the URL of an image server that lasts as long as the site.
func (s *site) serveImages() string {
	images, stop, err := sim.ServeImages(0)
	must(err)
	s.undo = append(s.undo, stop)
	return images
}

// create makes instances in batches of the largest size.
func (s *site) create(prefix string, n int, fields wire.InstanceFields) (instances []wire.Instance) {
	for len(instances) < n {
		batch := wire.NewBatch{
			NamePrefix: fmt.Sprint(prefix, len(instances)), Count: min(wire.MaxBatch, n-len(instances)), InstanceFields: fields,
		}
		instances = append(instances, got(s.api.CreateBatch(s.ctx, batch)).Items...)
	}
	return instances
}

const plainScript = "#!ipxe\nkernel http://images.example/vmlinuz initrd=initrd.img " +
	"ds=nocloud-net;s=${cloudinit-url}\ninitrd http://images.example/initrd.img\nboot\n"

func fetch(ctx context.Context, url string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	response, err := manyConnections.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = errors.Join(err, fmt.Errorf("%s: %s", response.Status, body))
	}
	return string(body), err
}

var manyConnections = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 4096}}

// metric sums the series whose name and labels start with the prefix.
func (s *site) metric(prefix string) (sum float64) {
	for line := range strings.Lines(got(fetch(s.ctx, s.APIURL+"/metrics"))) {
		if strings.HasPrefix(line, prefix) {
			sum += got(strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64))
		}
	}
	return sum
}

// mebibytes reads a field of the node's /proc status: VmRSS is resident memory now, and VmHWM its peak.
func (s *site) mebibytes(field string) float64 { return got(s.readMebibytes(field)) }

func (s *site) readMebibytes(field string) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.PID()))
	if err != nil {
		return 0, err
	}
	_, after, _ := strings.Cut(string(status), field+":")
	var kibibytes float64
	_, err = fmt.Sscan(after, &kibibytes)
	return kibibytes / 1024, err
}

func (s *site) connect() *pgx.Conn { return got(pgx.Connect(s.ctx, s.database.URL())) }

func (s *site) number(query string) (n float64) {
	conn := s.connect()
	defer conn.Close(s.ctx)
	must(conn.QueryRow(s.ctx, query).Scan(&n))
	return n
}

func (s *site) bootPaths() []string {
	paths := make([]string, len(s.machines))
	for i, machine := range s.machines {
		paths[i] = bootPath(machine.MACs()[0])
	}
	return paths
}

func bootPath(mac string) string {
	return "/api/v0/pxe/boot?mac=" + strings.ReplaceAll(mac, ":", "-") + "&platform=efi&buildarch=x86_64"
}
