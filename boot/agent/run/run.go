package run

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/reeve/boot/agent/console"
	"example.com/reeve/boot/agent/disk"
	"example.com/reeve/boot/agent/protocol"
)

// defaultHeartbeat serves to say that a job cannot be read.
const defaultHeartbeat = 10 * time.Second

// Machine is what the agent runs on.
type Machine struct {
	Arch     protocol.Arch
	Firmware protocol.Firmware
	Disks    disk.System
	// EFIVariables is where efivarfs is mounted.
	EFIVariables string
	MACs         func() []string
	// Facts gives all but the switch ports. It may hang on a driver, and may be called again meanwhile.
	Facts    func() protocol.Facts
	Switches Switches
	// FreeMemory gives the bytes that an image may take.
	FreeMemory func() int64
	SetClock   func(time.Time) error
	Network    http.RoundTripper
	Console    *console.Console
}

// Ending is what the machine is to do once the agent has finished.
type Ending string

// The endings. Switching off is left to the holder of the power token.
const (
	Stay    Ending = "stay"
	Restart Ending = "restart"
)

// session is one boot of the agent.
type session struct {
	Machine
	log      *slog.Logger
	client   client
	reporter *reporter
	began    time.Time
	// firstReading gives firstFacts, once.
	firstReading <-chan *protocol.Facts
	firstFacts   *protocol.Facts
}

// Job does the job that Reeve has at url, which ends in a slash.
func Job(ctx context.Context, machine Machine, url string) Ending {
	machine.Console.HideToken(url)
	s := &session{Machine: machine, log: machine.Console.Logger(), began: time.Now()}
	s.firstReading = s.readFacts()
	s.client = client{log: s.log, http: &http.Client{
		Transport: machine.Network,
		// Following a redirect would turn a report into a GET.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	ending, err := s.run(ctx, url)
	if err == nil {
		return ending
	}
	s.log.Warn("The agent has stopped", "error", err)
	if refused, ok := errors.AsType[*refusal](err); ok && refused.status == http.StatusConflict {
		return Restart
	}
	return Stay
}

func (s *session) run(ctx context.Context, url string) (Ending, error) {
	id := rand.Text()
	job, unreadable, err := s.hello(ctx, url+protocol.JobPath, id)
	if err != nil {
		return Stay, err
	}
	s.reporter = &reporter{
		client: s.client, url: url + protocol.ReportPath, run: id, changed: make(chan struct{}, 1),
		heartbeat: defaultHeartbeat,
	}
	if job.HeartbeatMillis > 0 {
		s.reporter.heartbeat = time.Duration(job.HeartbeatMillis) * time.Millisecond
	}
	var sending sync.WaitGroup
	defer sending.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s.reporter.enter(protocol.Report{Phase: protocol.Preparing})
	sending.Go(func() { stop(s.reporter.keepSending(ctx)) })

	ending, err := Stay, unreadable
	if err == nil {
		ending, err = s.work(ctx, job)
	}
	switch {
	case err == nil:
		return ending, nil
	case ctx.Err() != nil:
		return Stay, context.Cause(ctx)
	}
	return s.fail(ctx, err)
}

// hello gives the job, or the failure to report in its place.
func (s *session) hello(ctx context.Context, url, id string) (job protocol.Job, unreadable, err error) {
	disks, err := s.settledDisks(ctx)
	if err != nil {
		// The job looks again, and can then report it.
		s.log.Warn("The disks cannot be listed", "error", err)
	}
	for _, found := range disks {
		s.log.Info("Found the disk " + disk.Describe(found))
	}
	s.log.Info("Asking Reeve for the job")
	var answer json.RawMessage
	if err := s.client.retry(ctx, func() error {
		hello := protocol.Hello{
			Version: protocol.Version, Run: id, Arch: s.Arch, Firmware: s.Firmware, MACs: s.MACs(), Disks: disks,
			Facts: s.earlyFacts(),
		}
		fitFacts(&hello, &hello.Facts)
		return s.client.post(ctx, url, hello, &answer)
	}); err != nil {
		return job, nil, err
	}
	if err := json.Unmarshal(answer, &job); job.Version != protocol.Version {
		unreadable = protocol.Fail(protocol.AgentError,
			"the agent speaks version %d of the protocol, and Reeve version %d; an operator must run: reeve agent build",
			protocol.Version, job.Version)
	} else if err != nil {
		unreadable = protocol.Fail(protocol.AgentError, "the agent cannot read its job: %v", err)
	}
	return job, unreadable, nil
}

func (s *session) work(ctx context.Context, job protocol.Job) (ending Ending, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			s.log.Error(string(debug.Stack()))
			err = fmt.Errorf("the agent has crashed: %v", cause)
		}
	}()
	macs := s.MACs()
	if !slices.ContainsFunc(job.MACs, func(mac string) bool { return slices.Contains(macs, strings.ToLower(mac)) }) {
		return Stay, protocol.Fail(protocol.WrongMachine,
			"the machine that booted the agent has none of the host's MAC addresses, but %s", strings.Join(macs, ", "))
	}
	if !job.Time.IsZero() {
		if err := s.SetClock(job.Time); err != nil {
			s.log.Warn("The clock cannot be set", "error", err)
		}
	}
	// Not before now, since the kernel lists no interfaces while a driver is starting one.
	s.Switches.StartAllPorts()
	switch {
	case job.Image != nil && job.Erase == nil && job.Inspect == nil:
		return Restart, s.install(ctx, *job.Image)
	case job.Erase != nil && job.Image == nil && job.Inspect == nil:
		return Stay, s.erase(ctx, *job.Erase)
	case job.Inspect != nil && job.Image == nil && job.Erase == nil:
		return Stay, s.inspect(ctx, *job.Inspect)
	}
	return Stay, protocol.Fail(protocol.AgentError, "the job must be one of an image, an erase and an inspection")
}

func (s *session) fail(ctx context.Context, err error) (Ending, error) {
	failure := protocol.FailRetryable(protocol.AgentError, "%v", err)
	if known, ok := errors.AsType[*protocol.Failure](err); ok {
		*failure = *known
	}
	failure.Message = s.Console.Clean(failure.Message)
	s.log.Error(fmt.Sprintf("Failed (%s): %s", failure.Cause, failure.Message))
	err = s.reporter.ask(ctx, protocol.Report{Phase: protocol.Failed, Failure: failure, Log: s.Console.Tail()})
	if failure.Retryable {
		return Restart, err
	}
	return Stay, err
}
