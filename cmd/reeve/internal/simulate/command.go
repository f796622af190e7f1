package simulate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"example.com/reeve/bmc/sim"
)

const (
	maxMachines = 200_000
	maxNumber   = 1<<24 - 1
	// maxPorts is the number of BMCs above which they share one listener.
	maxPorts = 256
	maxSpeed = 1000
)

type simulation struct {
	machines, first, speed, imagesPort int
	bootURL, dir, updateMethod         string
	console, listFaults                bool
	faults                             []string
	hardware                           map[string]*[]string
	machine                            sim.Config
	network                            sim.NetworkConfig
}

// Command is `reeve simulate`.
func Command() *cobra.Command {
	var s simulation
	cmd := &cobra.Command{
		Use:   "simulate",
		Short: "Run simulated machines for a Reeve on this computer to manage",
		Long: "Run simulated machines behind Redfish or IPMI BMCs on loopback, until Ctrl-C. An inventory to import\n" +
			"and sample iPXE scripts are written to --dir. The machines reach no address but loopback.",
		Example: "  reeve simulate --machines 8 --dpus 2\n" +
			"  reeve simulate --machines 8 --gpus 8@1-4 --memory 2048@1-4 --pool h100@1-4 --no-macs\n" +
			"  reeve simulate --bmc both --bmc ipmi@3-4 --fault kernel-panics@4\n" +
			"  reeve simulate --fault etag-dialects --fault kernel-fetch-fails=2@1-3 --console",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if s.listFaults {
				return listFaults(cmd.OutOrStdout())
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			return s.run(ctx, cmd.OutOrStdout())
		},
	}
	flags := cmd.Flags()
	flags.IntVarP(&s.machines, "machines", "n", 4, "How many machines to run.")
	flags.IntVar(&s.first, "first", 1, "The number of the first machine, from which its name and MACs are made.")
	flags.StringVar(&s.bootURL, "boot-url", "http://127.0.0.1:8471",
		"Reeve's boot listener, where the machines fetch /boot.ipxe.")
	flags.StringVar(&s.dir, "dir", "reeve-sim", "The folder for inventory.csv and the sample scripts.")
	flags.IntVar(&s.machine.DPUs, "dpus", 0, "DPUs in each machine, each behind its own BMC.")
	s.addHardwareFlags(cmd)
	flags.BoolVar(&s.network.OmitMACs, "no-macs", false, "Leave the MACs out of the inventory.")
	flags.BoolVar(&s.machine.UEFI, "uefi", false, "Boot with UEFI instead of BIOS.")
	flags.BoolVar(&s.machine.ARM64, "arm64", false, "Be arm64 machines, which boot with UEFI.")
	flags.BoolVar(&s.machine.NetworkFirst, "network-first", false, "Try the network before the disk.")
	flags.BoolVar(&s.machine.RetriesBoot, "retry-boot", false, "Start again when nothing boots, instead of halting.")
	flags.BoolVar(&s.machine.On, "on", false, "Start switched on.")
	flags.StringVar(&s.machine.OS, "os", "", "Start with an OS of this name on each disk.")
	flags.StringVar(&s.updateMethod, "update-method", "",
		"Offer only this way to update firmware: simple, multipart or push.")
	flags.BoolVar(&s.network.TLS, "tls", false, "Serve the BMCs over HTTPS.")
	flags.IntVar(&s.network.Port, "port", 0,
		"Serve all BMCs on this port, at 127.1.0.1 and up, so their addresses are the same in every run.")
	flags.IntVar(&s.imagesPort, "images-port", 0, "The image server's port; a free one by default.")
	flags.IntVar(&s.speed, "speed", 1, "Run this many times faster, iPXE's sleeps included.")
	flags.StringArrayVar(&s.faults, "fault", nil,
		"Switch on a fault, as `NAME[=TIMES|always][@N[-M]]`; N and M number the machines. May be repeated.")
	flags.BoolVar(&s.listFaults, "list-faults", false, "List the faults and exit.")
	flags.BoolVar(&s.console, "console", false, "Print each machine's screen.")
	return cmd
}

func (s *simulation) check() error {
	var problems []error
	for _, limit := range []struct {
		flag               string
		value, least, most int
	}{
		{"machines", s.machines, 1, maxMachines},
		{"first", s.first, 0, maxNumber - maxMachines},
		{"dpus", s.machine.DPUs, 0, sim.MaxDPUs},
		{"speed", s.speed, 1, maxSpeed},
		{"port", s.network.Port, 0, 65535},
		{"images-port", s.imagesPort, 0, 65535},
	} {
		if limit.value < limit.least || limit.value > limit.most {
			problems = append(problems, fmt.Errorf("--%s is %d: give a number from %d to %d", limit.flag, limit.value,
				limit.least, limit.most))
		}
	}
	if boot, err := url.Parse(s.bootURL); err != nil || boot.Scheme != "http" || !sim.Reaches(boot.Hostname()) {
		problems = append(problems,
			fmt.Errorf("--boot-url is %q: simulated machines need plain HTTP on loopback, such as http://127.0.0.1:8471",
				s.bootURL))
	}
	if !slices.Contains([]sim.UpdateMethod{"", sim.SimpleUpdate, sim.MultipartPush, sim.HTTPPush},
		sim.UpdateMethod(s.updateMethod)) {
		problems = append(problems, fmt.Errorf("--update-method is %q: give simple, multipart or push", s.updateMethod))
	}
	return errors.Join(problems...)
}

func (s *simulation) run(ctx context.Context, out io.Writer) error {
	if err := s.check(); err != nil {
		return err
	}
	faults, err := s.parseFaults()
	if err != nil {
		return err
	}
	hardware, err := s.parseHardware()
	if err != nil {
		return err
	}
	images, stopImages, err := sim.ServeImages(s.imagesPort)
	if err != nil {
		return err
	}
	defer stopImages()
	s.network.OneListener = s.network.Port != 0 || s.machines*(1+s.machine.DPUs) > maxPorts
	network, err := sim.NewNetwork(s.network)
	if err != nil {
		return err
	}
	defer network.Close()

	for number := s.first; number < s.first+s.machines; number++ {
		machine := sim.New(s.config(number, hardware, out))
		for _, fault := range faults {
			if fault.has(number) {
				machine.InjectTimes(fault.Fault, fault.Times)
			}
		}
		if _, err := network.Attach(machine); err != nil {
			return err
		}
	}
	if err := s.writeFiles(network, images); err != nil {
		return fmt.Errorf("writing to --dir: %w", err)
	}
	s.introduce(out, images)
	<-ctx.Done()
	return nil
}

func (s *simulation) config(number int, hardware []plannedHardware, out io.Writer) sim.Config {
	second := time.Second / time.Duration(s.speed)
	config := s.machine
	config.Number = number
	for _, plan := range hardware {
		if plan.has(number) {
			plan.apply(&config)
		}
	}
	config.EntryURL = strings.TrimSuffix(s.bootURL, "/") + "/boot.ipxe"
	config.OnlyUpdateMethod = sim.UpdateMethod(s.updateMethod)
	config.Timing = sim.Timing{
		PowerChange: second / 2, POST: second, ScriptSecond: second, Install: 3 * second, OSBoot: second,
		Shutdown: second, DPUBoot: second / 2, Update: 3 * second, Drain: second / 2, Glitch: 5 * second,
		LongWrite: 300 * second, SlowReply: 11 * second, PowerLag: second,
	}
	if s.console {
		// Quoted, because a tenant's script chooses the text.
		config.Screen = func(line string) {
			_, _ = fmt.Fprintf(out, "%s sim-%d %q\n", time.Now().Format(time.TimeOnly), number, line)
		}
	}
	return config
}

// writeFiles writes the inventory last and whole, so that a script can wait for it to appear.
func (s *simulation) writeFiles(network *sim.Network, images string) error {
	var inventory bytes.Buffer
	if err := errors.Join(os.MkdirAll(s.dir, 0o755), network.WriteInventory(&inventory)); err != nil {
		return err
	}
	if err := sim.WriteScripts(s.dir, images); err != nil {
		return err
	}
	if s.network.TLS {
		if err := os.WriteFile(filepath.Join(s.dir, "ca.pem"), network.CACertificate(), 0o644); err != nil {
			return err
		}
	}
	file := filepath.Join(s.dir, "inventory.csv")
	if err := os.WriteFile(file+".new", inventory.Bytes(), 0o644); err != nil {
		return err
	}
	return os.Rename(file+".new", file)
}

func (s *simulation) introduce(out io.Writer, images string) {
	image, checksum := sim.OSImage(images, "linux")
	_, _ = fmt.Fprintf(out, `Simulated machines: %d, which boot from %s.
Kernels and firmware: %s, such as %s

With "reeve serve" running, try:

  reeve host import %s --available --wait
  reeve instance create web-1 --ipxe-script %s --completion phone-home --wait

To install an image, with boot files that only these machines can boot:

  reeve agent build --simulated
  reeve image add linux --url %s \
      --checksum %s
  reeve instance create web-2 --image linux --wait

Press Ctrl-C to stop.
`, s.machines, s.bootURL, images, sim.FirmwareURL(images, sim.HostFirmware, "2.0.0"),
		filepath.Join(s.dir, "inventory.csv"), filepath.Join(s.dir, "install.ipxe"), image, checksum)
}
