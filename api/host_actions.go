package api

import (
	"context"
	"net/http"
	"time"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/api/auth"
	"example.com/reeve/api/wire"
)

func (s *hostService) addActionRoutes(rt *router) {
	for _, action := range []struct {
		id, method, path string
		status           int
		message          lifecycle.Message
		summary          string
	}{
		{"recoverHost", http.MethodPost, "recover", http.StatusAccepted, lifecycle.Recover{},
			"Lead a host out of Failed, without installing anything"},
		{"abortHost", http.MethodPost, "abort", http.StatusAccepted, lifecycle.Abort{}, "End the running workflow in Failed"},
		{"powerCycleHost", http.MethodPost, "power-cycle", http.StatusAccepted, lifecycle.PowerCycle{},
			"Force a resting or failed host off and on"},
		{"refreshHost", http.MethodPost, "refresh", http.StatusAccepted, lifecycle.Refresh{},
			"Read the identity and capabilities of a host's BMCs again"},
		{"markHostClean", http.MethodPost, "mark-clean", http.StatusOK, lifecycle.MarkClean{},
			"Vouch that a host's disks hold no tenant's data"},
		{"forgetTasks", http.MethodPost, "forget-tasks", http.StatusOK, lifecycle.ForgetTasks{},
			"Stop waiting for BMC tasks that block a resting or failed host's power"},
		{"acceptHardware", http.MethodPost, "accept-hardware", http.StatusOK, lifecycle.AcceptHardware{},
			"Take the machine with a new serial as this host"},
		{"acceptCertificate", http.MethodPost, "accept-certificate", http.StatusOK, lifecycle.AcceptCertificate{},
			"Pin the new certificate of a host's BMC"},
		{"withdrawUpdates", http.MethodDelete, "reprovision", http.StatusOK, lifecycle.WithdrawUpdates{},
			"Take back the firmware updates that have not begun"},
		{"clearBootOverride", http.MethodDelete, "boot-override", http.StatusOK, lifecycle.ClearOverride{},
			"Remove a host's boot override"},
	} {
		handle(rt, route{
			id: action.id, method: action.method, path: "/hosts/{name}/" + action.path,
			permission: auth.ChangeHosts, status: action.status, takesKey: true,
			summary: action.summary,
		}, func(ctx context.Context, c *call, in *named) (wire.Host, error) {
			return s.sendToHost(ctx, c, in.Name, action.message)
		})
	}
	handle(rt, route{
		id: "setBootOverride", method: http.MethodPut, path: "/hosts/{name}/boot-override",
		permission: auth.ChangeHosts, takesKey: true,
		summary: "Give a host a script that wins in every state",
	}, s.setBootOverride)
	handle(rt, route{
		id: "reprovisionHost", method: http.MethodPost, path: "/hosts/{name}/reprovision",
		permission: auth.ChangeHosts, status: http.StatusAccepted, takesKey: true,
		summary: "Update the firmware of a host or of its DPUs",
		description: "Starts at once on a free host, and is queued on a busy one. On a host with an instance it waits " +
			"for a reboot with applyUpdatesOnReboot.",
	}, s.reprovision)
	handle(rt, route{
		id: "resetBMC", method: http.MethodPost, path: "/hosts/{name}/reset-bmc",
		permission: auth.ChangeHosts, status: http.StatusAccepted, takesKey: true,
		summary: "Restart a host's BMC, or a DPU's",
		description: "Changes no power. The power token is with the operator until the BMC is back. " +
			"Refused while firmware or an erase may be written.",
	}, s.resetBMC)
	handle(rt, route{
		id: "adoptHost", method: http.MethodPost, path: "/hosts/{name}/adopt",
		permission: auth.ChangeHosts, status: http.StatusCreated, takesKey: true,
		summary:     "Make an instance of a host that is already running",
		description: "Sends nothing to the BMC.",
	}, s.adopt)
}

func (s *hostService) setBootOverride(ctx context.Context, c *call, in *namedWith[wire.BootOverride]) (wire.Host, error) {
	return s.sendToHost(ctx, c, in.Name, lifecycle.SetOverride{Script: in.Body.IPXEScript, Once: in.Body.Once})
}

func (s *hostService) resetBMC(ctx context.Context, c *call, in *namedWith[*wire.BMCReset]) (wire.Host, error) {
	var reset lifecycle.ResetBMC
	if in.Body != nil {
		reset.DPU = in.Body.DPU
	}
	return s.sendToHost(ctx, c, in.Name, reset)
}

func (s *hostService) reprovision(ctx context.Context, c *call, in *namedWith[wire.Reprovision]) (wire.Host, error) {
	update := new(updateOf(in.Body))
	host, err := s.onceForHost(ctx, c, func() (lifecycle.Host, error) {
		if err := s.checkFirmware(ctx, in.Name, update); err != nil {
			return lifecycle.Host{}, err
		}
		return s.ask(ctx, c, in.Name, lifecycle.Reprovision{Update: update})
	})
	if err != nil {
		return wire.Host{}, err
	}
	return s.showHost(host), nil
}

// checkFirmware refuses an update that the BMCs say cannot work. One that does not answer is no
// refusal: the workflow checks again before it changes any power.
func (s *hostService) checkFirmware(ctx context.Context, host string, update *lifecycle.Update) error {
	const timeout = 15 * time.Second
	if spec.CheckHostName(host) != nil {
		return actors.NoSuchHost(host)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	comparison, err := s.fleet.CompareFirmware(ctx, host, update)
	switch {
	case comparison.Err != nil:
		return comparison.Err
	case ctx.Err() != nil:
		return nil
	}
	return err
}

func (s *hostService) adopt(ctx context.Context, c *call, in *namedWith[wire.Adoption]) (wire.Instance, error) {
	tenant, err := c.ActingFor(in.Body.Tenant)
	if err != nil {
		return wire.Instance{}, err
	}
	host, err := s.onceForHost(ctx, c, func() (lifecycle.Host, error) {
		host, err := s.store.Adopt(ctx, s.storeCaller(c), in.Name, lifecycle.Adopt{Tenant: tenant, Name: in.Body.Name})
		if err == nil {
			s.fleet.TakeUp(ctx, []string{host.Name})
		}
		return host, err
	})
	if err != nil {
		return wire.Instance{}, err
	}
	c.created("/instances/" + host.Instance.ID)
	return s.showInstance(host), nil
}
