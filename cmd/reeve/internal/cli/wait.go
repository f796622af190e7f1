package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/wire"
)

const (
	fastestPoll = 200 * time.Millisecond
	slowestPoll = 2 * time.Second
	// outageLimit is how long a wait outlasts a server that is away, as during its restart.
	outageLimit = 5 * time.Minute
	// eventsPerPoll is more than happen to one host between two polls.
	eventsPerPoll = 50
)

func addWaitFlags(cmd *cobra.Command, until string) {
	cmd.Flags().BoolP("wait", "w", false, "Show progress until "+until+".")
	addTimeoutFlag(cmd)
}

func addTimeoutFlag(cmd *cobra.Command) {
	cmd.Flags().Duration("timeout", 0, "Wait, but give up after `DURATION`. The work goes on.")
}

func (s *session) waits() bool { return s.flag("wait") == "true" || s.given("timeout") }

// poll calls check until it has finished. Again is the command that takes the wait up later.
func (s *session) poll(again string, check func(context.Context, *progress) (finished bool, err error)) error {
	ctx := s.ctx
	timeout, err := s.cmd.Flags().GetDuration("timeout")
	if err != nil {
		return err
	}
	if timeout != 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	p := startProgress(s.log)
	defer p.stop()
	for answered, away := time.Now(), false; ; {
		began := time.Now()
		finished, err := check(ctx, p)
		switch {
		case err == nil && finished:
			return nil
		case err == nil:
			answered, away = time.Now(), false
		case ctx.Err() != nil:
		case ExitCode(err) != exitUnavailable || time.Since(answered) > outageLimit:
			return err
		case !away:
			away = true
			p.note(err.Error() + "; still trying")
		}
		// Short waits end promptly, and long ones and large lists cost the server little.
		pause := max(min(max(time.Since(p.started)/20, fastestPoll), slowestPoll), min(2*time.Since(began), 5*slowestPoll))
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			stopped := exitf(exitTimeout, "gave up waiting after %s; the work goes on", timeout)
			if s.ctx.Err() != nil {
				stopped = exitf(exitInterrupted, "stopped waiting; the work goes on")
			}
			return stopped.with("To look again: " + again)
		}
	}
}

// narrator notes each event of one history once.
type narrator struct {
	// after is the id of the last event that has been told, or that is old news.
	after int64
	// states asks for the host's states too, which tell an instance's owner nothing more.
	states bool
	// progress is the last that has been told.
	progress wire.Progress
	// reported is the machine's last report of a failure, which the failure itself may only repeat.
	reported string
}

func (n *narrator) tell(p *progress, events wire.List[wire.Event]) {
	for _, event := range events.Items {
		if event.ID <= n.after {
			continue
		}
		n.after = event.ID
		text := join(": ", event.Message, event.Detail)
		switch kind := lifecycle.EventKind(event.Kind); {
		case kind == lifecycle.EventStateChanged && !n.states, kind == lifecycle.EventFailed && text == n.reported:
			continue
		case kind == lifecycle.EventFailureReported:
			n.reported = text
		}
		p.note(text)
	}
}
