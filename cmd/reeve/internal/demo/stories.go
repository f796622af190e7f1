package demo

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

const (
	tenantOS      = "linux"
	newDPUVersion = "32.43.1014"
	powerDown     = "Reprovisioning/PowerDown"
)

type story struct {
	title, summary string
	play           func(context.Context, *scene) ([]check, error)
}

// Each story plays on the machine of its own number.
var stories = []story{
	{"An image install", "Reeve's agent writes the image and checks its digest.\n" +
		"The instance is Ready when its OS has booted from the disk, and calls.", imageInstall},
	{"The kernel's download gets a 403", "Reeve hears that the script failed, and serves it again.", forbiddenKernel},
	{"A broken script", "Retries have a budget. It ends in a failure with a cause, and with a way out.", brokenScript},
	{"The power race", "A DPU update needs the host off, while the power manager is told to keep it on.\n" +
		"Only the holder of the host's power token may touch its power.", powerRace},
}

func forbiddenKernel(ctx context.Context, s *scene) ([]check, error) {
	instance, err := s.create(ctx, "flaky", wire.InstanceFields{IPXEScript: s.script(sim.Script{Forbidden: 1})})
	if err != nil {
		return nil, err
	}
	return judgeInstall(instance, 2, s.machine.Status(), s.machine.Disk()), nil
}

func brokenScript(ctx context.Context, s *scene) ([]check, error) {
	instance, err := s.create(ctx, "broken", wire.InstanceFields{IPXEScript: s.script(sim.Script{Broken: true})})
	if err != nil {
		return nil, err
	}
	checks := judgeFailure(instance, s.machine.Disk())
	s.act("correct the script, and reboot with rebootWithCustomIpxe")
	change := wire.InstanceChange{IPXEScript: new(s.script(sim.Script{})), RebootWithCustomIPXE: true}
	if _, err = s.api.UpdateInstance(ctx, instance.ID, change); err == nil {
		instance, err = s.settled(ctx, instance.ID)
	}
	if err != nil {
		return checks, err
	}
	return append(checks, judgeInstall(instance, 1, s.machine.Status(), s.machine.Disk())...), nil
}

func (s *scene) script(script sim.Script) string {
	script.Images, script.OS = s.images, tenantOS
	return script.String()
}

func (s *scene) create(ctx context.Context, name string, fields wire.InstanceFields) (wire.Instance, error) {
	s.act("create the instance %q on %s", name, s.machine.Name())
	fields.Host, fields.Completion = s.machine.Name(), "phone-home"
	instance, err := s.api.CreateInstance(ctx, wire.NewInstance{Name: name, InstanceFields: fields})
	if err != nil {
		return instance, err
	}
	return s.settled(ctx, instance.ID)
}

func (s *scene) settled(ctx context.Context, id string) (instance wire.Instance, err error) {
	err = s.until(ctx, "the instance to be Ready or Failed", func() (done bool, err error) {
		// The timeline catches up first, so that a bar comes after the lines that led to it.
		if err = s.catchUp(ctx); err == nil {
			instance, err = s.api.Instance(ctx, id)
			s.showProgress(instance.Progress)
		}
		return instance.Status.Settled(), err
	})
	return instance, err
}

func powerRace(ctx context.Context, s *scene) ([]check, error) {
	name, bmc := s.machine.Name(), s.machine.BMC()
	s.act("set the desired power of %s to on; the power manager looks every %s", name, pollInterval)
	if _, err := s.api.UpdateHost(ctx, name,
		wire.HostUpdate{HostFields: wire.HostFields{DesiredPowerState: new("on")}}); err != nil {
		return nil, err
	}
	s.act("update the firmware of its %d DPUs to %s", len(s.machine.DPUs()), newDPUVersion)
	if _, err := s.api.Reprovision(ctx, name, wire.Reprovision{
		Kind: "dpu", ImageURI: sim.FirmwareURL(s.images, sim.DPUFirmware, newDPUVersion),
		Versions: map[string]string{sim.DPUFirmware: newDPUVersion},
	}); err != nil {
		return nil, err
	}
	if err := s.watchUpdate(ctx); err != nil {
		return nil, err
	}
	var versions []string
	for _, dpu := range s.machine.DPUs() {
		versions = append(versions, dpu.Firmware()[sim.DPUFirmware])
	}
	checks := append(judgeUpdate(s.events, bmc.PowerLog(), versions), judgeFlash(s.machine.Interruptions()))

	s.act("press the power button, to see whether the power manager is back at work")
	before, seen := len(bmc.PowerLog()), len(s.events)
	s.machine.PressPowerButton()
	if err := s.until(ctx, "the power manager to switch the host on", func() (bool, error) {
		return slices.ContainsFunc(bmc.PowerLog()[before:], func(c sim.PowerChange) bool { return c.State == sim.On }), nil
	}); err != nil {
		return checks, err
	}
	return append(checks, judgeCorrection(s.events[seen:])), nil
}

// watchUpdate follows an update to its end, and has Reeve explain the host while it is held off.
func (s *scene) watchUpdate(ctx context.Context) error {
	explained := false
	return s.until(ctx, "the update to end", func() (bool, error) {
		now, err := s.api.ExplainHost(ctx, s.machine.Name())
		if now.State == "Failed" {
			return false, errors.New(now.Summary + " " + now.LastError)
		}
		if now.State == powerDown && !explained && time.Since(now.StateSince) > powerDownWait/3 {
			explained = true
			s.act("ask why the host is off: reeve host explain %s", now.Host)
			s.say(reeve, yellow, "deferred: "+strings.Join(now.Deferred, "; "))
		}
		return now.State == "Ready" && s.machine.Status().Stage == sim.StageRunning, err
	})
}
