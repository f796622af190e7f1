package cli

import (
	"bufio"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// Confirm asks as every other command does, for one that needs no server. It must have the flag --yes.
func Confirm(ctx context.Context, cmd *cobra.Command, consequence string) error {
	s := &session{ctx: ctx, cmd: cmd, log: newOutput(cmd.ErrOrStderr())}
	return s.confirm("%s", consequence)
}

// confirm says what is about to happen, and goes on only with --yes or a person's yes.
func (s *session) confirm(format string, args ...any) error {
	if s.flag("yes") == "true" {
		return nil
	}
	consequence := fmt.Sprintf(format, args...)
	terminal := asTerminal(s.cmd.InOrStdin())
	if terminal == nil || asTerminal(s.log.w) == nil {
		return exitf(exitUsage, "there is no terminal to confirm on; add --yes to go ahead").with(consequence)
	}
	for _, line := range wrap(consequence, s.log.width()) {
		s.log.say("%s", line)
	}
	s.log.write(s.log.paint("Go ahead? [y/N] ", strong))
	answer, err := interruptible(s, func() ([]byte, error) { return bufio.NewReader(terminal).ReadBytes('\n') })
	if err != nil {
		s.log.write("\n")
	}
	switch word := strings.ToLower(strings.TrimSpace(string(answer))); {
	case s.ctx.Err() != nil:
		return err
	case err == nil && (word == "y" || word == "yes"):
		return nil
	}
	return exitf(exitOther, "not confirmed; nothing was changed")
}
