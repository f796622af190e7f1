package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
)

// The values of -o.
const (
	formatText = "text"
	formatWide = "wide"
	formatJSON = "json"
	// formatTable is another name for text.
	formatTable = "table"
)

// session is one run of a command.
type session struct {
	ctx context.Context
	cmd *cobra.Command
	api *client.Client
	// out takes results, and log all that is meant for a person only.
	out, log *output
	format   string

	tokenSource string
	// stdinReader is the flag that has used up standard input.
	stdinReader string
}

func addSessionFlags(cmd *cobra.Command) {
	flags := cmd.PersistentFlags()
	flags.String("server", "", "The API's `URL` (REEVE_SERVER). The default is this machine's Reeve.")
	flags.String("token", "", "The `TOKEN` (REEVE_TOKEN). Other users can see a command line.")
	flags.String("token-file", "", "Read the token from `FILE`, or - for standard input.")
	flags.String("ca-file", "", "Trust the certificates in `FILE` (REEVE_CA_FILE).")
	flags.BoolP("yes", "y", false, "Answer yes to any confirmation.")
	if cmd.Annotations[ownFormatKey] == "" {
		addOutputFlag(cmd)
	}
}

func addOutputFlag(cmd *cobra.Command) {
	formats := formatsOf(cmd)
	cmd.PersistentFlags().StringP("output", "o", "", "Print `FORMAT`: "+series(formats, "or")+" (REEVE_OUTPUT).")
	suggest(cmd, "output", formats...)
}

const ownFormatKey = "own-format"

// alsoPrints gives one command a value of -o that the others lack.
func alsoPrints(cmd *cobra.Command, format string) *cobra.Command {
	cmd.Annotations = map[string]string{ownFormatKey: format}
	addOutputFlag(cmd)
	return cmd
}

func formatsOf(cmd *cobra.Command) []string {
	return append([]string{formatText, formatWide, formatJSON}, strings.Fields(cmd.Annotations[ownFormatKey])...)
}

func openSession(ctx context.Context, cmd *cobra.Command) (*session, error) {
	s := &session{ctx: ctx, cmd: cmd, out: newOutput(cmd.OutOrStdout()), log: newOutput(cmd.ErrOrStderr())}
	s.format = cmp.Or(s.setting("output", "REEVE_OUTPUT"), formatText)
	if formats := formatsOf(cmd); s.format != formatTable && !slices.Contains(formats, s.format) {
		return nil, usagef("the output format %q is none of %s", s.format, series(formats, "and"))
	}
	s.out.wide = s.format == formatWide
	return s, s.connect()
}

func runSession(cmd *cobra.Command, action func(*session) error) error {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	s, err := openSession(ctx, cmd)
	if err != nil {
		return err
	}
	defer s.api.Close()
	err = action(s)
	if _, own := errors.AsType[*exitError](err); err != nil && !own && ctx.Err() != nil {
		err = context.Canceled
	}
	return cmp.Or(s.inWords(err), s.out.err)
}

// setting gives a flag's value, or else a variable's.
func (s *session) setting(flag, variable string) string {
	if s.given(flag) {
		return s.flag(flag)
	}
	return os.Getenv(variable)
}

func (s *session) given(flag string) bool  { return s.cmd.Flags().Changed(flag) }
func (s *session) flag(name string) string { return s.cmd.Flag(name).Value.String() }

// hint tells a person what to do next. A script's log is spared it.
func (s *session) hint(format string, args ...any) {
	if s.log.terminal != nil && s.format != formatJSON {
		s.log.say(format, args...)
	}
}

// result prints what a command has got: as it is with -o json, and else through text.
func result[Document any](s *session, document Document, text func()) {
	if s.format == formatJSON {
		printJSON(s.out, document, "  ")
	} else {
		text()
	}
}

// done prints what a command has changed, as one line or as JSON.
func done[Document any](s *session, document Document, format string, args ...any) {
	result(s, document, func() { s.out.say(format, args...) })
}

// listing prints a list as a table, or says on standard error that it is empty.
func listing[Item any](s *session, list wire.List[Item], columns []column[Item], empty string) {
	result(s, list, func() {
		if len(list.Items) == 0 {
			s.log.say("%s", empty)
			return
		}
		printTable(s.out, columns, list.Items)
		if list.Next != "" {
			s.log.say("There are more; raise --limit to see them.")
		}
	})
}

// deleteCommand makes "delete NAME" for a noun such as Image.
func deleteCommand(noun, short string, ask nameLister, remove func(s *session, name string) error) *cobra.Command {
	cmd := command("delete NAME", short, func(s *session, args []string) error {
		err := remove(s, args[0])
		if err == nil {
			done(s, removal{Name: args[0], Removed: true}, "%s %s is deleted.", noun, args[0])
		}
		return err
	})
	return aliased(completing(ask, cmd), "rm", "remove")
}

// removal is the JSON of a command whose subject is gone.
type removal struct {
	Name    string `json:"name"`
	Removed bool   `json:"removed"`
}
