package cli

import (
	"cmp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
)

const defaultHistory = 100

func eventsCommand() *cobra.Command {
	var watch client.Watch
	var after int64
	var follow bool
	cmd := command("events", "Follow the events of every instance and host that the token may see",
		func(s *session, _ []string) error {
			if !follow {
				return exitf(exitUsage, "the events of the whole site are a stream; add --follow").
					with("For a history: reeve instance events NAME, or reeve host events NAME")
			}
			if s.given("after") {
				watch.After = &after
			}
			watch.Tenant = s.tenant()
			s.hint("Following events; Ctrl-C stops.")
			return s.follow(watch, &eventPrinter{session: s, withHost: true})
		})
	cmd.Example = "  reeve events --follow\n  reeve events --follow --after 1042 -o json"
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "Print events as they happen, until Ctrl-C.")
	cmd.Flags().Int64Var(&after, "after", 0, "Start after the event `ID`, or a list's position, and not now.")
	cmd.Flags().StringVar(&watch.Host, "host", "", "Only the events of the host `NAME`.")
	completeFlag(cmd, "host", nameLister(hostNames).complete)
	addTenantFlag(cmd)
	return cmd
}

// historyCommand makes "events NAME". Read gives the last events, and the watch for those that follow.
func historyCommand(
	short string, read func(s *session, name string, last int) (wire.List[wire.Event], client.Watch, error),
) *cobra.Command {
	var follow bool
	var last uint16
	cmd := command("events NAME", short, func(s *session, args []string) error {
		history, watch, err := read(s, args[0], int(last))
		if err != nil {
			return err
		}
		printer := &eventPrinter{session: s}
		printAll := func() {
			for _, event := range history.Items {
				printer.print(event)
			}
		}
		if !follow {
			result(s, history, printAll)
			return nil
		}
		printAll()
		watch.After = &history.Position
		return s.follow(watch, printer)
	})
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "Go on printing events as they happen, until Ctrl-C.")
	cmd.Flags().Uint16Var(&last, "last", defaultHistory, "Print only the last `N` events; 0 is all.")
	return cmd
}

// follow ends without an error on Ctrl-C, and after the last event of the instance that it watches.
func (s *session) follow(watch client.Watch, printer *eventPrinter) error {
	for event, err := range s.api.Events(s.ctx, watch) {
		switch {
		case s.ctx.Err() != nil:
			return nil
		case err != nil:
			return err
		}
		printer.print(event)
		if s.out.err != nil || watch.InstanceID != "" && event.Status == wire.StatusEnded {
			break
		}
	}
	return nil
}

// eventPrinter prints a line an event. It cannot see ahead in a stream, so its columns only grow.
type eventPrinter struct {
	*session
	withHost  bool
	hostWidth int
	last      int64
}

func (p *eventPrinter) print(event wire.Event) {
	// A history may hold events past its position, which the stream then brings again.
	if event.ID <= p.last {
		return
	}
	p.last = event.ID
	if p.format == formatJSON {
		printJSON(p.out, event, "")
		return
	}
	const kindWidth = len("boot-override-served")
	line := event.Time.Local().Format(time.DateTime) + "  "
	if p.withHost {
		about := cmp.Or(event.Host, event.Subject)
		p.hostWidth = max(p.hostWidth, len(about))
		line += pad(plain(about), p.hostWidth) + "  "
	}
	text := join(": ", event.Message, event.Detail) + when(event.By != "", " (by "+event.By+")") +
		when(p.out.wide && event.Host != "", " ["+event.State+", token with "+event.Holder+"]")
	p.out.write(line + p.out.paint(pad(plain(event.Kind), kindWidth), eventTone(event.Kind)) + "  " + plain(text) + "\n")
	p.out.quote(event.Log)
	p.out.quote(event.Console)
}

func eventTone(kind string) tone {
	switch {
	case strings.Contains(kind, "fail"), kind == "problem":
		return bad
	case kind == "instance-ready", kind == "update-finished":
		return good
	}
	return normal
}
