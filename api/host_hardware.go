package api

import (
	"context"
	"net/http"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/auth"
	"example.com/reeve/api/wire"
	"example.com/reeve/boot/agent/protocol"
)

func (s *hostService) addHardwareRoutes(rt *router) {
	handle(rt, route{
		id: "getHostHardware", method: http.MethodGet, path: "/hosts/{name}/hardware",
		permission: auth.ReadHosts,
		summary:    "Read what a host holds",
		description: "Gives what is stored, and asks no BMC. The BMC is read at registration, on refresh and after an " +
			"update, and the agent reports whenever it runs.",
	}, s.getHardware)
	handle(rt, actionRoute(lifecycle.ActionInspect, route{
		id: "inspectHost", method: http.MethodPost, path: "/hosts/{name}/inspect",
		description: "Restarts the host, touches no disk, and switches it off afterwards.",
	}), s.inspect)
}

func (s *hostService) getHardware(ctx context.Context, _ *call, in *named) (wire.Hardware, error) {
	// The host comes first, so that facts which it no longer waits for are in the answer.
	record, err := s.store.Host(ctx, in.Name)
	if err != nil {
		return wire.Hardware{}, err
	}
	facts, err := s.store.Facts(ctx, in.Name)
	if err != nil {
		return wire.Hardware{}, err
	}
	shown := showHardware(facts.Shown())
	shown.Health, shown.Reading = string(record.Host.Health), s.readsHardware(&record.Host)
	return shown, nil
}

// readsHardware is false in a site that has a node of 0.1.0, where no facts are read.
func (s *service) readsHardware(h *lifecycle.Host) bool {
	return h.AwaitsFacts() && s.fleet.Env().CanStore(lifecycle.FormatConditions)
}

func (s *hostService) inspect(ctx context.Context, c *call, in *named) (wire.Host, error) {
	return s.sendForAgent(ctx, c, in.Name, lifecycle.Inspect{})
}

// sendForAgent is sendToHost for a message that boots the agent, whose files must be there.
func (s *hostService) sendForAgent(
	ctx context.Context, c *call, name string, message lifecycle.Message,
) (wire.Host, error) {
	return s.changeHost(ctx, c, func() (lifecycle.Host, error) {
		if _, err := s.store.Host(ctx, name); err != nil {
			return lifecycle.Host{}, err
		}
		facts, err := s.store.Facts(ctx, name)
		if err != nil {
			return lifecycle.Host{}, err
		}
		if err := s.checkAgentFiles(protocol.Arch(facts.Shown().Arch)); err != nil {
			return lifecycle.Host{}, err
		}
		return s.ask(ctx, c, name, message)
	})
}

func showHardware(facts lifecycle.ShownFacts) wire.Hardware {
	kind := facts.Kind()
	shown := wire.Hardware{
		CPUs: kind.CPUs, Cores: kind.Cores, CPUModel: kind.CPUModel, Arch: kind.Arch, MemoryGiB: kind.MemoryGiB,
		GPUs: kind.GPUs, GPUModel: kind.GPUModel, DiskGiB: kind.DiskGiB,
		GPUDevices: eachKnown(facts.GPUs, func(gpu driver.GPU) wire.GPU { return wire.GPU(gpu) }),
		Disks:      eachKnown(facts.Disks, showDisk),
		NICs:       eachKnown(facts.NICs, showNIC),
		Firmware:   eachKnown(facts.Firmware, func(c driver.Component) wire.Component { return wire.Component(c) }),
		Sources:    map[string]wire.FactSource{}, Unread: append([]string{}, facts.Unread...),
	}
	for part, origin := range facts.Origins {
		shown.Sources[string(part)] = wire.FactSource{Source: string(origin.Source), At: origin.At}
	}
	return shown
}

func showDisk(d driver.DiskFacts) wire.Disk {
	return wire.Disk{Name: d.Name, Model: d.Model, Serial: d.Serial, WWN: d.WWN, Bytes: d.Bytes, Media: string(d.Media)}
}

func showNIC(nic driver.NIC) wire.NIC {
	shown := wire.NIC{Name: nic.Name, MAC: string(nic.MAC), Model: nic.Model, SpeedMbps: nic.SpeedMbps}
	if nic.Switch != (driver.SwitchPort{}) {
		shown.Switch = new(wire.SwitchPort(nic.Switch))
	}
	return shown
}
