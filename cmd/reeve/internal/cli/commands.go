package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// Commands gives the client commands.
func Commands() []*cobra.Command {
	commands := []*cobra.Command{
		hostCommand(), instanceCommand(), capacityCommand(), imageCommand(), sshKeyCommand(), eventsCommand(),
		firmwareCommand(), tenantCommand(), tokenCommand(), whoAmICommand(), siteCommand(), nodeCommand(),
		webhookCommand(), auditCommand(), usageCommand(),
	}
	for _, cmd := range commands {
		addSessionFlags(cmd)
	}
	return commands
}

// Group makes cmd the parent of other commands, under which a mistyped command or flag is a usage
// error that names the next step. Cobra alone prints the help and reports success.
func Group(cmd *cobra.Command, children ...*cobra.Command) *cobra.Command {
	cmd.AddCommand(children...)
	cmd.SuggestionsMinimumDistance = 2
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
			return usagef("%q has no command %q; did you mean %s?", cmd.CommandPath(), args[0], strings.Join(near, " or "))
		}
		return misuse(cmd, fmt.Errorf("%q has no command %q", cmd.CommandPath(), args[0]))
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	// The flags of a mistyped command are unknown too, and would hide the cause.
	cmd.FParseErrWhitelist.UnknownFlags = true
	cmd.SetFlagErrorFunc(misuse)
	return cmd
}

// command makes a command that runs in a session. Its arguments are counted from use, in which
// NAME is required, [NAME] is optional and NAME... may be repeated.
func command(use, short string, action func(s *session, args []string) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: argumentsOf(use), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			return runSession(cmd, func(s *session) error { return action(s, args) })
		},
	}
}

func argumentsOf(use string) cobra.PositionalArgs {
	words := strings.Fields(use)[1:]
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < len(words) && !strings.HasPrefix(words[len(args)], "["):
			return misuse(cmd, fmt.Errorf("%s is missing", strings.TrimSuffix(words[len(args)], "...")))
		case len(args) > len(words) && !strings.Contains(use, "..."):
			// The stray word is not shown: it may be a password.
			return misuse(cmd, fmt.Errorf("too many arguments for \"%s %s\"", cmd.Parent().CommandPath(), use))
		}
		return nil
	}
}

func aliased(cmd *cobra.Command, aliases ...string) *cobra.Command {
	cmd.Aliases = aliases
	return cmd
}
