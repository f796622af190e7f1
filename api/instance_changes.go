package api

import (
	"context"
	"net/http"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
)

func (s *instanceService) addChangeRoutes(rt *router) {
	handle(rt, actionRoute(lifecycle.ActionUpdateInstance, route{
		id: "updateInstance", method: http.MethodPatch, path: "/instances/{id}",
		description: "All of it happens, or none.",
	}), s.updateInstance)
	handle(rt, actionRoute(lifecycle.ActionAccept, route{
		id: "acceptInstance", method: http.MethodPost, path: "/instances/{id}/accept",
	}), s.acceptInstance)
	handle(rt, actionRoute(lifecycle.ActionDelete, route{
		id: "deleteInstance", method: http.MethodDelete, path: "/instances/{id}",
		description: "The instance is Terminating until its host is off, and then gone.",
	}), s.deleteInstance)
}

type identified struct {
	ID string `path:"id"`
}

type instanceUpdate struct {
	ID   string `path:"id"`
	Body wire.InstanceChange
}

func (s *instanceService) updateInstance(ctx context.Context, c *call, in *instanceUpdate) (wire.Instance, error) {
	change := lifecycle.ChangeInstance{
		InstanceID: in.ID, Labels: maybeLabels(in.Body.Labels), LabelEdit: labelEdit(in.Body.LabelEdit),
		Script:   maybe[lifecycle.Script](in.Body.IPXEScript),
		UserData: maybe[spec.Secret](in.Body.UserData), NetworkConfig: maybe[spec.Secret](in.Body.NetworkConfig),
		Completion:   maybe[lifecycle.Completion](in.Body.Completion),
		DesiredPower: maybe[spec.DesiredPower](in.Body.DesiredPowerState),
		Reboot:       in.Body.TriggerReboot, Reinstall: in.Body.RebootWithCustomIPXE,
		ApplyUpdates: in.Body.ApplyUpdatesOnReboot,
	}
	return s.sendToInstance(ctx, c, in.ID, func(host *lifecycle.Host) (lifecycle.Message, error) {
		if change.ApplyUpdates {
			if err := s.checkRetry(ctx, host); err != nil {
				return nil, err
			}
		}
		if err := s.resolveInstall(ctx, &host.Instance, &in.Body, &change); err != nil {
			return nil, err
		}
		// An image may bring phone-home with it.
		if !change.UserData.Set && !change.Completion.Set && !change.Image.Set {
			return change, checkCloudInit(ctx, c, "", change.NetworkConfig.Value, false)
		}
		seed := change.SeedOf(&host.Instance)
		change.Vetted = seed.Digest()
		return change, checkCloudInit(ctx, c, seed.UserData, change.NetworkConfig.Value, seed.PhoneHome)
	})
}

// resolveInstall adds a change's image, keys and hints, by what their names mean to the instance's tenant.
func (s *instanceService) resolveInstall(
	ctx context.Context, instance *lifecycle.Instance, in *wire.InstanceChange, change *lifecycle.ChangeInstance,
) (err error) {
	if in.RootDisk != nil {
		change.RootDisk = spec.Some(rootDiskOf(*in.RootDisk))
	}
	if change.SSHKeys.Set = in.SSHKeys != nil; change.SSHKeys.Set {
		if change.SSHKeys.Value, err = s.resolveSSHKeys(ctx, instance.Tenant, in.SSHKeys); err != nil {
			return err
		}
	}
	if change.Image.Set = in.Image != nil; change.Image.Set {
		if change.Image.Value, err = s.resolveImage(ctx, instance.Tenant, *in.Image); err != nil {
			return err
		}
	}
	if !change.Reinstall || change.Script.Value != "" {
		return nil
	}
	return s.checkAgentFilesFor(change.Image.Or(instance.Spec.Image))
}

// checkRetry spares a tenant the reboot into a failed update whose baseline has been stopped since. The host's actor
// asks the baseline again before it sends the image.
func (s *instanceService) checkRetry(ctx context.Context, host *lifecycle.Host) error {
	update := host.FirmwareJob.Update
	if host.Failure.Cause != lifecycle.ReprovisioningFailed || update == nil || update.Rollout.Baseline == "" {
		return nil
	}
	answer, err := s.store.AskBaseline(ctx, host.Name, host.Spec.Labels, update)
	if err == nil && !answer.Standing.AllowsRetry() {
		return lifecycle.RetryWithdrawn()
	}
	return err
}

func (s *instanceService) acceptInstance(ctx context.Context, c *call, in *identified) (wire.Instance, error) {
	return s.sendToInstance(ctx, c, in.ID, fixed(lifecycle.Accept{InstanceID: in.ID}))
}

func (s *instanceService) deleteInstance(ctx context.Context, c *call, in *identified) (wire.Instance, error) {
	return s.sendToInstance(ctx, c, in.ID, fixed(lifecycle.Delete{InstanceID: in.ID}))
}

// messageBuilder makes a message for an instance's host as it is stored.
type messageBuilder func(*lifecycle.Host) (lifecycle.Message, error)

func fixed(message lifecycle.Message) messageBuilder {
	return func(*lifecycle.Host) (lifecycle.Message, error) { return message, nil }
}

// sendToInstance sends one message, once, to the host of an instance that the caller may see.
func (s *instanceService) sendToInstance(
	ctx context.Context, c *call, id string, build messageBuilder,
) (wire.Instance, error) {
	host, err := s.onceForHost(ctx, c, func() (lifecycle.Host, error) {
		stored, err := s.store.Instance(ctx, id, c.OwnTenant())
		if err != nil {
			return lifecycle.Host{}, err
		}
		message, err := build(&stored)
		if err != nil {
			return lifecycle.Host{}, err
		}
		return s.ask(ctx, c, stored.Name, message)
	})
	switch {
	case err != nil:
		return wire.Instance{}, err
	case host.Instance.ID != id:
		// The turn that took the message also ended the instance.
		return wire.Instance{}, persistence.NoSuchInstance()
	}
	return s.showInstance(host), nil
}
