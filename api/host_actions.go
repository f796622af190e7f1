package api

import (
	"cmp"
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
	s.addSimpleActionRoutes(rt)
	handle(rt, actionRoute(lifecycle.ActionLock, route{
		id: "lockHost", method: http.MethodPut, path: "/hosts/{name}/lock",
		urgent: true,
		description: "Works in any state, and lasts until the host is unlocked. Its workflow stands still meanwhile. " +
			"Switching off waits only for firmware that is being written, and is done in a paused site too.",
	}), s.lock)
	handle(rt, actionRoute(lifecycle.ActionUnlock, route{
		id: "unlockHost", method: http.MethodDelete, path: "/hosts/{name}/lock",
	}), s.sending(lifecycle.Unlock{}))
	handle(rt, actionRoute(lifecycle.ActionErase, route{
		id: "eraseHost", method: http.MethodPost, path: "/hosts/{name}/erase",
		description: "The host cannot be rented until the erase has succeeded, or it is marked clean.",
	}), s.erase)
	handle(rt, actionRoute(lifecycle.ActionSetBootOverride, route{
		id: "setBootOverride", method: http.MethodPut, path: "/hosts/{name}/boot-override",
	}), s.setBootOverride)
	handle(rt, actionRoute(lifecycle.ActionClearBootOverride, route{
		id: "clearBootOverride", method: http.MethodDelete, path: "/hosts/{name}/boot-override",
	}), s.sending(lifecycle.ClearOverride{}))
	handle(rt, actionRoute(lifecycle.ActionReprovision, route{
		id: "reprovisionHost", method: http.MethodPost, path: "/hosts/{name}/reprovision",
		description: "Starts at once on a free host, and is queued on a busy one. On a host with an instance it waits " +
			"for a reboot with applyUpdatesOnReboot.",
	}), s.reprovision)
	handle(rt, actionRoute(lifecycle.ActionWithdrawUpdates, route{
		id: "withdrawUpdates", method: http.MethodDelete, path: "/hosts/{name}/reprovision",
	}), s.sending(lifecycle.WithdrawUpdates{}))
	handle(rt, actionRoute(lifecycle.ActionResetBMC, route{
		id: "resetBMC", method: http.MethodPost, path: "/hosts/{name}/reset-bmc",
		description: "The power token is with the operator until the BMC is back. " +
			"Refused while firmware or an erase may be written.",
	}), s.resetBMC)
	handle(rt, actionRoute(lifecycle.ActionRotatePassword, route{
		id: "rotatePassword", method: http.MethodPost, path: "/hosts/{name}/rotate-password",
		description: "Both passwords are stored first, also on the hosts that share a BMC. rotatingPassword is true until " +
			"one has logged in. A failure is the condition password-not-changed, in the BMC's words.",
	}), s.rotatePassword)
	handle(rt, route{
		id: "adoptHost", method: http.MethodPost, path: "/hosts/{name}/adopt",
		permission: auth.ChangeHosts, status: http.StatusCreated, takesKey: true,
		summary:     "Make an instance of a host that is already running",
		description: "Sends nothing to the BMC.",
	}, s.adopt)
}

func (s *hostService) lock(ctx context.Context, c *call, in *namedWith[wire.NewLock]) (wire.Host, error) {
	return s.sendToHost(ctx, c, in.Name,
		lifecycle.Lock{Reason: in.Body.Reason, Off: spec.Maybe(in.Body.Off), Graceful: in.Body.Graceful})
}

func (s *hostService) erase(ctx context.Context, c *call, in *namedWith[*wire.Erase]) (wire.Host, error) {
	var erase lifecycle.Erase
	if in.Body != nil {
		erase.Method = lifecycle.EraseMode(in.Body.Method)
	}
	if cmp.Or(erase.Method, s.fleet.Env().ReleaseErase) == lifecycle.EraseAgent {
		return s.sendForAgent(ctx, c, in.Name, erase)
	}
	return s.sendToHost(ctx, c, in.Name, erase)
}

func (s *hostService) rotatePassword(
	ctx context.Context, c *call, in *namedWith[*wire.PasswordRotation],
) (wire.Host, error) {
	var password spec.Optional[spec.Secret]
	if in.Body != nil {
		password = maybe[spec.Secret](in.Body.Password)
	}
	return s.changeHost(ctx, c, func() (lifecycle.Host, error) {
		hosts, err := s.store.RotatePassword(ctx, s.storeCaller(c), in.Name, password)
		if err != nil {
			return lifecycle.Host{}, err
		}
		s.fleet.TakeUp(ctx, each(hosts, func(host *lifecycle.Host) string { return host.Name }))
		return *hosts[0], nil
	})
}

func (s *hostService) setBootOverride(
	ctx context.Context, c *call, in *namedWith[wire.BootOverride],
) (wire.Host, error) {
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
	return s.changeHost(ctx, c, func() (lifecycle.Host, error) {
		if err := s.checkFirmware(ctx, in.Name, update); err != nil {
			return lifecycle.Host{}, err
		}
		return s.ask(ctx, c, in.Name, lifecycle.Reprovision{Update: update})
	})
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
