package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/wire"
)

func hostHardwareCommand() *cobra.Command {
	cmd := command("hardware NAME", "Show what a host holds, and who has said so", func(s *session, args []string) error {
		read := func() (wire.Host, error) { return s.api.Host(s.ctx, args[0]) }
		if _, err := s.followHost(args[0], read, func(h wire.Host) bool { return !awaitsFacts(h) }); err != nil {
			return err
		}
		hardware, err := s.api.HostHardware(s.ctx, args[0])
		if err == nil {
			result(s, hardware, func() { printFields(s.out, hardwareFields(hardware)...) })
		}
		return err
	})
	cmd.Long = "Show what a host holds, as it is stored. To have the BMC asked again, run: reeve host refresh.\n" +
		"For what only the agent sees, such as switch ports, run: reeve host inspect."
	addWaitFlags(cmd, "a reading that is under way has ended")
	return completing(hostNames, cmd)
}

// awaitsFacts is false while the BMC cannot be asked for them.
func awaitsFacts(h wire.Host) bool { return h.ReadingHardware && bmcProblem(h) == "" }

func inspectCommand() *cobra.Command {
	cmd := actionCommand(lifecycle.ActionInspect, func(s *session, args []string) error {
		err := s.startHostWork(args[0], func() (wire.Host, error) {
			return s.api.ActOnHost(s.ctx, args[0], lifecycle.ActionInspect)
		})
		if err == nil {
			s.hint("For the facts: reeve host hardware %s", args[0])
		}
		return err
	})
	cmd.Long = "Boot the agent on a host that has no instance, to learn its hardware and its NICs' switch ports.\n" +
		"The host is restarted, and switched off afterwards. No disk is touched."
	addWaitFlags(cmd, "the host is at rest")
	return cmd
}

func hardwareInBrief(h wire.Hardware) string {
	return cmp.Or(join(", ", knownCount(h.CPUs, "CPU"), knownCount(h.Cores, "core"), h.Arch,
		when(h.MemoryGiB != nil, memoryInWords(h)+" of memory"), gpusInWords(h),
		when(h.Disks != nil, count(len(h.Disks), "disk")), when(h.NICs != nil, count(len(h.NICs), "NIC"))),
		when(h.Reading, "not read yet"))
}

func knownCount(n *int, noun string) string {
	if n == nil {
		return ""
	}
	return count(*n, noun)
}

func memoryInWords(h wire.Hardware) string {
	if h.MemoryGiB == nil {
		return ""
	}
	return number(*h.MemoryGiB) + " GiB"
}

func gpusInWords(h wire.Hardware) string {
	return join(" ", knownCount(h.GPUs, "GPU"), when(h.GPUModel != "", "("+h.GPUModel+")"))
}

func healthField(health string) shownField {
	if health != string(driver.HealthOK) {
		return field("Health", health).in(bad)
	}
	return field("Health", health)
}

func hardwareFields(h wire.Hardware) []shownField {
	part := func(label string, name lifecycle.Part, summary string, details ...string) shownField {
		source, known := h.Sources[string(name)]
		if !known {
			return field(label, "unknown")
		}
		by := cmp.Or(when(source.Source == string(lifecycle.FromBMC), "BMC"), source.Source)
		return field(label, append([]string{fmt.Sprintf("%s  [%s, %s ago]", summary, by, age(source.At))}, details...)...)
	}
	return []shownField{
		part("CPUs", lifecycle.PartCPUs, join(", ", knownCount(h.CPUs, "CPU"), h.CPUModel)),
		part("Cores", lifecycle.PartCores, knownCount(h.Cores, "core")),
		part("Arch", lifecycle.PartArch, h.Arch),
		part("Memory", lifecycle.PartMemory, memoryInWords(h)),
		part("GPUs", lifecycle.PartGPUs, gpusInWords(h), linesOf(h.GPUDevices, gpuInWords)...),
		part("Disks", lifecycle.PartDisks, count(len(h.Disks), "disk"), linesOf(h.Disks, diskInWords)...),
		part("NICs", lifecycle.PartNICs, count(len(h.NICs), "NIC"), linesOf(h.NICs, nicInWords)...),
		part("Firmware", lifecycle.PartFirmware, count(len(h.Firmware), "component"),
			linesOf(h.Firmware, func(c wire.Component) string { return c.ID + ": " + c.Version })...),
		healthField(h.Health),
		field("Not read", h.Unread...),
		field("Reading", when(h.Reading, "the BMC has yet to answer; add --wait to wait for it")).in(busy),
	}
}

func linesOf[Item any](items []Item, inWords func(Item) string) (lines []string) {
	for _, item := range items {
		lines = append(lines, inWords(item))
	}
	return lines
}

func gpuInWords(gpu wire.GPU) string {
	return join(": ", gpu.ID, join(", ", gpu.Model, when(gpu.MemoryMiB > 0, number((gpu.MemoryMiB+512)>>10)+" GiB"),
		when(gpu.Serial != "", "serial "+gpu.Serial)))
}

func diskInWords(disk wire.Disk) string {
	size := when(disk.Bytes > 0, fmt.Sprintf("%.0f GiB", float64(disk.Bytes)/(1<<30)))
	return join(": ", disk.Name, join(", ", join(" ", size, disk.Media), disk.Model,
		when(disk.Serial != "", "serial "+disk.Serial), when(disk.WWN != "", "WWN "+disk.WWN)))
}

func nicInWords(nic wire.NIC) string {
	var cabled string
	if to := nic.Switch; to != nil {
		cabled = join(" ", "to", cmp.Or(to.Name, to.ChassisID), "port", to.Port, when(to.VLAN > 0, "VLAN "+number(to.VLAN)))
	}
	return join(": ", nic.Name,
		join(", ", nic.MAC, nic.Model, when(nic.SpeedMbps > 0, number(nic.SpeedMbps)+" Mbit/s"), cabled))
}
