package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"example.com/reeve/api/client"
)

// consoleOwner is a host or an instance, as the console commands reach it.
type consoleOwner struct {
	// title is such as "host r1-n1".
	title  string
	log    func() (string, error)
	attach func(client.AttachOptions) (*client.Terminal, error)
}

func hostConsoleCommand() *cobra.Command {
	cmd := consoleCommand("a host's", func(s *session, name string) (consoleOwner, error) {
		return consoleOwner{
			title: "host " + name,
			log:   func() (string, error) { return s.api.HostConsoleLog(s.ctx, name) },
			attach: func(options client.AttachOptions) (*client.Terminal, error) {
				return s.api.AttachHostConsole(s.ctx, name, options)
			},
		}, nil
	})
	cmd.Example = "  reeve host console r1-n1\n  reeve host console r1-n1 --log"
	return completing(hostNames, cmd)
}

func instanceConsoleCommand() *cobra.Command {
	cmd := consoleCommand("an instance's", func(s *session, name string) (consoleOwner, error) {
		find := s.findInstanceToChange
		if s.flag("log") == "true" {
			find = s.findInstance
		}
		instance, err := find(name)
		return consoleOwner{
			title: "instance " + qualifiedName(instance),
			log:   func() (string, error) { return s.api.InstanceConsoleLog(s.ctx, instance.ID) },
			attach: func(options client.AttachOptions) (*client.Terminal, error) {
				return s.api.AttachInstanceConsole(s.ctx, instance.ID, options)
			},
		}, err
	})
	cmd.Example = "  reeve instance console web-1\n  reeve instance console web-1 --log\n" +
		"  printf 'uptime\\r' | reeve instance console web-1"
	return completing(instanceNames, cmd)
}

func consoleCommand(whose string, find func(s *session, name string) (consoleOwner, error)) *cobra.Command {
	var options client.AttachOptions
	var log bool
	escape := defaultEscapeKey
	short := "Attach to " + whose + " serial console, or print its recording"
	cmd := command("console NAME", short, func(s *session, args []string) error {
		if log {
			if err := s.exclude("log", "force", "escape"); err != nil {
				return err
			}
		} else if s.given("output") && s.format == formatJSON {
			return usagef("an attached console has no JSON; add --log, or leave out -o json")
		}
		owner, err := find(s, args[0])
		if err != nil {
			return err
		}
		if log {
			return s.printConsoleLog(owner)
		}
		terminal, err := owner.attach(options)
		if err != nil {
			return err
		}
		return s.relay(terminal, owner.title, escape)
	})
	cmd.Long = short + ".\n\n" +
		"Every key goes to the machine, Ctrl-C too, except " + defaultEscapeKey.String() + ", which detaches.\n" +
		"One terminal has the keyboard at a time. A later one watches, unless it has --force.\n\n" +
		"Input from a pipe or a file is sent as it is, and the command ends once the machine has then\n" +
		"been quiet for " + shortDuration(quietAfterInput) +
		". Unless input and output are both a terminal, it prints plain lines."
	cmd.Flags().BoolVar(&log, "log", false, "Print what has been recorded, and do not attach.")
	cmd.Flags().BoolVar(&options.Force, "force", false, "Take the keyboard from the terminal that has it.")
	cmd.Flags().Var(&escape, "escape", "Detach with `KEY`, such as ctrl-x or ^X.")
	suggest(cmd, "escape", "ctrl-a", "ctrl-o", "ctrl-q", "ctrl-x")
	return cmd
}

// consoleLog is the JSON of a recording, which the API gives as text.
type consoleLog struct {
	Lines []string `json:"lines"`
}

func (s *session) printConsoleLog(owner consoleOwner) error {
	text, err := owner.log()
	if err != nil {
		return err
	}
	log := consoleLog{Lines: []string{}}
	for line := range strings.Lines(text) {
		log.Lines = append(log.Lines, strings.TrimRight(line, "\r\n"))
	}
	result(s, log, func() {
		if len(log.Lines) == 0 {
			s.log.say("Nothing has been recorded on the console of %s.", owner.title)
		}
		for _, line := range log.Lines {
			s.out.say("%s", line)
		}
	})
	return nil
}
