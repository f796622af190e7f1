package cli

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
)

func capacityCommand() *cobra.Command {
	var filter client.CapacityFilter
	cmd := command("capacity", "List the kinds of host that you could rent now", func(s *session, _ []string) error {
		filter.Tenant = s.tenant()
		capacity, err := s.api.Capacity(s.ctx, filter)
		if err == nil {
			result(s, capacity, func() { s.printCapacity(capacity, filter.Pool != "" || len(filter.Requires) > 0) })
		}
		return err
	})
	cmd.Long = "List the kinds of host that you could rent now. A dash is a fact that is not known.\n\n" +
		"An operator sees every pool, or with --tenant what that tenant sees."
	cmd.Example = "  reeve capacity\n  reeve capacity --require 'gpus>=8' --require 'gpuModel~H100' -o wide"
	cmd.Flags().StringVar(&filter.Pool, "pool", "", "Only hosts in the pool `NAME`.")
	cmd.Flags().StringArrayVar(&filter.Requires, "require", nil,
		"Only hosts that meet `REQUIREMENT`, such as 'gpus>=8'. May be repeated.")
	addTenantFlag(cmd)
	return cmd
}

func (s *session) printCapacity(capacity wire.Capacity, filtered bool) {
	empty := "No host is free."
	switch {
	case capacity.Paused:
		empty = "The site is paused, and allocates no host until an operator resumes it."
	case filtered:
		empty = "No free host matches."
	}
	size := func(fact *int) int { return *cmp.Or(fact, new(-1)) }
	slices.SortStableFunc(capacity.Items, func(a, b wire.FreeHosts) int {
		return cmp.Or(cmp.Compare(a.Pool, b.Pool), size(b.GPUs)-size(a.GPUs), size(b.MemoryGiB)-size(a.MemoryGiB),
			size(b.Cores)-size(a.Cores))
	})
	listing(s, capacity.List, capacityColumns(), empty)
	if capacity.QuotaLeft != nil {
		s.log.say("The quota leaves room for %s.", count(*capacity.QuotaLeft, "more host"))
	}
}

func capacityColumns() []column[wire.FreeHosts] {
	known := func(fact *int) string {
		if fact == nil {
			return ""
		}
		return number(*fact)
	}
	return []column[wire.FreeHosts]{
		{title: "POOL", value: func(f wire.FreeHosts) string { return f.Pool }},
		{title: "FREE", value: func(f wire.FreeHosts) string { return number(f.Count) }},
		{title: "ARCH", value: func(f wire.FreeHosts) string { return f.Arch }},
		{title: "CPUS", value: func(f wire.FreeHosts) string { return known(f.CPUs) }, wide: true},
		{title: "CORES", value: func(f wire.FreeHosts) string { return known(f.Cores) }},
		{title: "MEMORY-GIB", value: func(f wire.FreeHosts) string { return known(f.MemoryGiB) }},
		{title: "DISKS", value: func(f wire.FreeHosts) string { return known(f.Disks) }},
		{title: "DISK-GIB", value: func(f wire.FreeHosts) string { return known(f.DiskGiB) }},
		{title: "NICS", value: func(f wire.FreeHosts) string { return known(f.NICs) }, wide: true},
		{title: "GPUS", value: func(f wire.FreeHosts) string { return known(f.GPUs) }},
		{title: "GPU-MODEL", value: func(f wire.FreeHosts) string { return f.GPUModel }, optional: true},
		{title: "CPU-MODEL", value: func(f wire.FreeHosts) string { return f.CPUModel }, wide: true},
	}
}
