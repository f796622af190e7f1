package demo

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
	"example.com/reeve/boot/agent/protocol"
	"example.com/reeve/cmd/reeve/internal/node"
	"example.com/reeve/cmd/reeve/internal/settings"
)

const (
	fleetSize     = 8
	serveBudget   = 3
	powerDownWait = 3 * time.Second
	pollInterval  = 250 * time.Millisecond
	anyFreePort   = "127.0.0.1:0"
	// waitTimeout bounds each wait. It is long, so that a slow computer is not taken for a wrong outcome.
	waitTimeout = 2 * time.Minute
)

// site is everything that the demo runs.
type site struct {
	folder   string
	node     *node.Node
	api      *client.Client
	images   string
	machines []*sim.Machine
	undo     []func() error
}

func (s *site) start(ctx context.Context, version string) (err error) {
	if s.folder, err = os.MkdirTemp("", "reeve-demo-"); err != nil {
		return fmt.Errorf("making the demo's folder (TMPDIR says where): %w", err)
	}
	s.undo = append(s.undo, func() error { return os.RemoveAll(s.folder) })
	// The sample scripts are for anyone; the data folder below keeps its own mode.
	if err := os.Chmod(s.folder, 0o755); err != nil {
		return err
	}
	if err := s.startReeve(ctx, version); err != nil {
		return err
	}
	return s.startFleet(ctx)
}

func (s *site) startReeve(ctx context.Context, version string) error {
	log, err := os.OpenFile(s.logFile(), os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	s.undo = append(s.undo, log.Close)
	config := demoSettings(s.folder)
	if err := config.AgentFolder().InstallSimulated(protocol.AMD64); err != nil {
		return err
	}
	s.node, err = node.Start(ctx, config, version, config.Logger(log))
	if errors.Is(err, syscall.EADDRINUSE) {
		// A usual port is taken, so use free ones. Checking beforehand would race with other programs.
		config.APIListen, config.BootListen = anyFreePort, anyFreePort
		s.node, err = node.Start(ctx, config, version, config.Logger(log))
	}
	if err != nil {
		return err
	}
	s.undo = append(s.undo, s.node.Close)
	if s.api, err = client.New(client.Options{Server: s.node.APIURL, Token: s.node.AdminToken}); err != nil {
		return err
	}
	s.undo = append(s.undo, func() error { s.api.Close(); return nil })
	return nil
}

func demoSettings(folder string) settings.Settings {
	s := settings.Defaults()
	s.DataDir, s.AgentDir = filepath.Join(folder, "data"), filepath.Join(folder, "agent")
	// Shorter than a generated one, so that the console's link fits on a line.
	s.AdminToken = rand.Text()
	s.MaxProvisioningServes, s.ProvisioningRetryDelay = serveBudget, time.Second
	s.ProvisioningQuietWindow, s.ProvisioningBootTimeout, s.ProvisioningDeadline = 8*time.Second, 20*time.Second,
		time.Minute
	s.PowerPollInterval, s.PowerSettleTimeout, s.GracefulShutdownTimeout = pollInterval, 5*time.Second, 5*time.Second
	s.PowerDownWait, s.ReprovisioningStepTimeout = powerDownWait, time.Minute
	s.BMCTimeout, s.BMCRetryInterval = 10*time.Second, 100*time.Millisecond
	s.ReleaseErase = lifecycle.EraseAgent
	return s
}

func (s *site) startFleet(ctx context.Context) error {
	images, stopImages, err := sim.ServeImages(0)
	if err != nil {
		return err
	}
	s.images = images
	network, err := sim.NewNetwork(sim.NetworkConfig{})
	if err != nil {
		stopImages()
		return err
	}
	// Reeve logs out of its BMCs as it stops, so they go after it.
	s.undo = slices.Insert(s.undo, 0, func() error { network.Close(); stopImages(); return nil })
	for number := 1; number <= fleetSize; number++ {
		machine := sim.New(s.machineConfig(number))
		if _, err := network.Attach(machine); err != nil {
			return err
		}
		s.machines = append(s.machines, machine)
	}
	var inventory bytes.Buffer
	if err := errors.Join(network.WriteInventory(&inventory), sim.WriteScripts(s.folder, images)); err != nil {
		return err
	}
	if _, err := s.api.ImportHosts(ctx, client.Import{File: inventory.Bytes(), Available: true}); err != nil {
		return err
	}
	return poll(ctx, "the hosts to be registered", func() (bool, error) {
		hosts, err := s.api.Hosts(ctx, client.HostFilter{})
		return !slices.ContainsFunc(hosts.Items, func(h wire.Host) bool { return h.State != "Ready" }), err
	})
}

func (s *site) machineConfig(number int) sim.Config {
	const ms = time.Millisecond
	config := sim.Config{
		Number: number, EntryURL: s.node.BootURL + "/boot.ipxe", UEFI: number%2 == 0,
		Timing: sim.Timing{
			PowerChange: 200 * ms, POST: 400 * ms, ScriptSecond: time.Second, Install: 1000 * ms,
			OSBoot: 400 * ms, Shutdown: 300 * ms, DPUBoot: 300 * ms, Update: 1000 * ms, Drain: powerDownWait / 2,
		},
	}
	// The stories' machines speak Redfish. The spare ones after them speak only IPMI, up to the one with DPUs.
	config.IPMI = number > len(stories) && number < fleetSize
	config.SOL = !config.IPMI
	if number%4 == 0 {
		config.DPUs, config.On, config.OS = 2, true, "linux"
	}
	return config
}

func (s *site) logFile() string { return filepath.Join(s.folder, "reeve.log") }

// warnings gives the last warnings and errors that Reeve logged, since its log is about to be removed.
func (s *site) warnings() string {
	const shown = 10
	log, _ := os.ReadFile(s.logFile()) // A missing log gives no warnings.
	lines := slices.DeleteFunc(slices.Collect(bytes.Lines(log)), func(line []byte) bool {
		return bytes.Contains(line, []byte("level=INFO"))
	})
	if len(lines) == 0 {
		return ""
	}
	return "\nReeve's last warnings:\n" + string(bytes.Join(lines[max(0, len(lines)-shown):], nil))
}

func (s *site) close() (err error) {
	for _, undo := range slices.Backward(s.undo) {
		err = errors.Join(err, undo())
	}
	return err
}

func poll(ctx context.Context, what string, done func() (bool, error)) error {
	const pause = 100 * time.Millisecond
	for deadline := time.Now().Add(waitTimeout); time.Now().Before(deadline); {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return fmt.Errorf("gave up waiting for %s after %s", what, waitTimeout)
}
