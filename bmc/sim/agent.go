package sim

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// agent is one boot of Reeve's agent. Its methods run without the machine's lock.
type agent struct {
	m        *Machine
	url, run string
	version  int
	log      []string
	// stop ends the job, after which no drive changes.
	stop context.CancelCauseFunc
	// progressed wakes the heartbeat ahead of its time.
	progressed chan struct{}

	// sending keeps reports in their order.
	sending sync.Mutex
	mu      sync.Mutex
	current agentReport
}

// The ends of a job that Reeve hears nothing of.
var (
	errAgentCrashed = errors.New("kernel panic")
	errAgentHung    = errors.New("hung")
)

func (m *Machine) runAgent(ctx context.Context, line commandLine) {
	job, stop := context.WithCancelCause(ctx)
	a := &agent{
		m: m, url: line.agentURL, run: rand.Text(), version: agentVersion, stop: stop,
		progressed: make(chan struct{}, 1),
	}
	if m.has(AgentOtherVersion) {
		a.version++
	}
	a.print(ctx, "starting")
	sleep(ctx, m.config.Timing.OSBoot)
	err := a.findNetwork(ctx, line.bootInterface)
	if err == nil {
		err = a.work(job)
	}
	if job.Err() != nil {
		err = context.Cause(job)
	}
	stop(nil)
	if err != nil {
		a.print(ctx, err.Error())
	}
	if errors.Is(err, errAgentCrashed) {
		m.do(ctx, func() { m.emitPanic(crashLine) })
	}
	if restartsAfter(err) {
		m.do(ctx, m.restart)
	}
}

func restartsAfter(err error) bool {
	if failure, failed := errors.AsType[*agentFailure](err); failed {
		return failure.Retryable
	}
	return err == nil || errors.Is(err, errAgentCrashed) || errors.Is(err, statusError(http.StatusConflict))
}

// findNetwork fails on any interface but the one that booted, since only that leads to Reeve.
func (a *agent) findNetwork(ctx context.Context, bootInterface string) error {
	port := 0
	if a.m.has(MultiNIC) {
		port = 1
	}
	cabled := "01-" + strings.ReplaceAll(a.m.MACs()[port], ":", "-")
	if a.m.strikes(ctx, AgentWithoutNetwork) || bootInterface != "" && !strings.EqualFold(bootInterface, cabled) {
		return errors.New("no interface has a link")
	}
	return nil
}

// work returns nil once an OS is installed. Any other work ends only with its job or the power.
func (a *agent) work(ctx context.Context) error {
	hello := a.hello()
	var job agentJob
	if err := a.retryUntilStopped(ctx, func() error { return a.post(ctx, "job", hello, &job) }); err != nil {
		return err
	}
	if job.Version != a.version || job.HeartbeatMillis <= 0 {
		return fmt.Errorf("the job does not fit version %d of the protocol", a.version)
	}
	a.current = agentReport{Version: a.version, Run: a.run, Phase: phasePreparing}
	go a.beat(ctx, time.Duration(job.HeartbeatMillis)*time.Millisecond)
	if err := a.announce(ctx, agentReport{Phase: phasePreparing}); err != nil {
		return err
	}

	var err error
	switch {
	case !slices.ContainsFunc(hello.MACs, func(mac string) bool { return slices.Contains(job.MACs, mac) }):
		err = failForGood("wrong-machine", "this machine has none of the host's MACs")
	case job.Image != nil:
		err = a.install(ctx, *job.Image)
	case job.Erase != nil:
		err = a.erase(ctx, *job.Erase)
	case job.Inspect != nil:
		err = a.inspect(ctx, *job.Inspect)
	default:
		err = failForGood("agent-error", "the job has no image, erase or inspection")
	}
	if failure, failed := errors.AsType[*agentFailure](err); failed && ctx.Err() == nil {
		log := strings.Join(append(a.log, failure.Message), "\n")
		if err := a.announce(ctx, agentReport{Phase: phaseFailed, Failure: failure, Log: log}); err != nil {
			return err
		}
	}
	return err
}

// finish sends the last report of a job after which the machine does not restart.
func (a *agent) finish(ctx context.Context, report agentReport) error {
	if err := a.announce(ctx, report); err != nil {
		return err
	}
	a.print(ctx, "waiting to be switched off")
	<-ctx.Done()
	return ctx.Err()
}

func (a *agent) hello() agentHello {
	hello := agentHello{Version: a.version, Run: a.run, Arch: a.arch(), Firmware: "bios", MACs: a.macs()}
	if a.m.config.UEFI {
		hello.Firmware = "uefi"
	}
	hello.Disks = a.disks(a.m.has(DriveSlow))
	hello.Facts = a.facts(hello.Disks)
	return hello
}

func (a *agent) macs() []string {
	if a.m.has(AgentOtherMACs) {
		return []string{a.m.mac(MaxDPUs+1, 0).String()}
	}
	return a.m.MACs()
}

func (a *agent) arch() string {
	if a.m.config.ARM64 {
		return "arm64"
	}
	return "amd64"
}

func (a *agent) print(ctx context.Context, text string) {
	a.log = append(a.log, text)
	a.m.enter(ctx, StageInstalling, "agent: "+text)
}

// advance takes the work of a job through its time in quarters. The agent's faults strike after the second.
func (a *agent) advance(ctx context.Context, doQuarter func(percent int) error) error {
	for percent := 25; percent <= 100; percent += 25 {
		if !sleep(ctx, a.m.config.Timing.Install/4) {
			return ctx.Err()
		}
		if err := doQuarter(percent); err != nil {
			return err
		}
		a.setPercent(percent)
		if percent != 50 {
			continue
		}
		switch {
		case a.m.strikes(ctx, AgentCrashes):
			return errAgentCrashed
		case a.m.strikes(ctx, AgentHangs):
			return errAgentHung
		case a.m.has(AgentStalls):
			a.print(ctx, "the drive does not answer")
			for a.m.has(AgentStalls) && sleep(ctx, a.m.config.Timing.ScriptSecond) {
			}
		}
	}
	return nil
}
