package simulate

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"example.com/reeve/bmc/sim"
)

// hardwareFlag sets one thing about all machines or, with @N-M, about some.
type hardwareFlag struct {
	name, usage string
	set         func(config *sim.Config, value string) error
}

var hardwareFlags = []hardwareFlag{
	{"bmc", "What the BMC speaks, as `KIND[@N[-M]]`: redfish (the default), ipmi, or both for Redfish with a console.",
		setProtocols},
	{"gpus", "GPUs in each machine, as `COUNT[@N[-M]]`; none by default.", func(c *sim.Config, value string) (err error) {
		c.GPUs, err = numberBetween(value, 0, sim.MaxGPUs)
		return err
	}},
	{"gpu-model", "The GPUs' model, as `NAME[@N[-M]]`.", func(c *sim.Config, value string) error {
		c.GPUModel = value
		return nil
	}},
	{"gpus-as", "Where the BMC shows GPUs, as `WAY[@N[-M]]`: processors (the default), baseboard or pcie.", setGPUListing},
	{"memory", "Memory in GiB, as `SIZE[@N[-M]]`; 128 by default.", func(c *sim.Config, value string) (err error) {
		c.MemoryGiB, err = numberBetween(value, 1, sim.MaxMemoryGiB)
		return err
	}},
	{"pool", "The pool that the inventory gives, as `NAME[@N[-M]]`.", func(c *sim.Config, value string) error {
		c.Pool = value
		return nil
	}},
}

func setProtocols(c *sim.Config, value string) error {
	c.IPMI, c.SOL = value == "ipmi", value == "both"
	if !c.IPMI && !c.SOL && value != "redfish" {
		return errors.New("give redfish, ipmi or both")
	}
	return nil
}

func setGPUListing(c *sim.Config, value string) error {
	c.GPUListing = sim.GPUListing(value)
	known := []sim.GPUListing{sim.GPUsAsProcessors, sim.GPUsOnBaseboard, sim.GPUsAsPCIeDevices}
	if !slices.Contains(known, c.GPUListing) {
		return errors.New("give processors, baseboard or pcie")
	}
	return nil
}

func numberBetween(text string, least, most int) (int, error) {
	number, err := strconv.Atoi(text)
	if err != nil || number < least || number > most {
		return 0, fmt.Errorf("give a number from %d to %d", least, most)
	}
	return number, nil
}

func (s *simulation) addHardwareFlags(cmd *cobra.Command) {
	s.hardware = map[string]*[]string{}
	for _, flag := range hardwareFlags {
		s.hardware[flag.name] = cmd.Flags().StringArray(flag.name, nil, flag.usage+" May be repeated.")
	}
}

// plannedHardware is one use of a hardwareFlag.
type plannedHardware struct {
	machineRange
	apply func(*sim.Config)
}

var hardwareValue = regexp.MustCompile(`^([^@]+)` + machineRangePattern + `$`)

func (s *simulation) parseHardware() ([]plannedHardware, error) {
	var plans []plannedHardware
	for _, flag := range hardwareFlags {
		for _, text := range *s.hardware[flag.name] {
			plan, err := s.planHardware(flag, text)
			if err != nil {
				return nil, fmt.Errorf("--%s %q: %w", flag.name, text, err)
			}
			plans = append(plans, plan)
		}
	}
	return plans, nil
}

func (s *simulation) planHardware(flag hardwareFlag, text string) (plannedHardware, error) {
	parts := hardwareValue.FindStringSubmatch(text)
	if parts == nil {
		return plannedHardware{}, errors.New("write VALUE[@N[-M]], where N and M number the machines")
	}
	if err := flag.set(new(sim.Config), parts[1]); err != nil {
		return plannedHardware{}, err
	}
	machines, err := s.parseRange(parts[2], parts[3])
	// The value has been taken once, and so will be again.
	return plannedHardware{machines, func(config *sim.Config) { _ = flag.set(config, parts[1]) }}, err
}
