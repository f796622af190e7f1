package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
)

// pairsFlag is KEY=VALUE, repeated or split by commas.
type pairsFlag map[string]string

func (p *pairsFlag) String() string { return strings.Join(pairs(*p), ",") }
func (p *pairsFlag) Type() string   { return "KEY=VALUE" }

func (p *pairsFlag) Set(text string) error {
	parts := strings.Split(text, ",")
	if slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(part, "=") }) {
		parts = []string{text} // The comma is part of a value.
	}
	if *p == nil {
		*p = pairsFlag{}
	}
	for _, part := range parts {
		key, value, ok := strings.Cut(part, "=")
		key = strings.TrimSpace(key)
		if !ok || key == "" || strings.HasSuffix(key, "!") {
			return errors.New("write KEY=VALUE")
		}
		if old, twice := (*p)[key]; twice && old != value {
			return fmt.Errorf("%s is given twice", key)
		}
		(*p)[key] = value
	}
	return nil
}

// labelFlags edit some labels.
type labelFlags struct {
	set    pairsFlag
	remove []string
}

func (f *labelFlags) add(cmd *cobra.Command) {
	cmd.Flags().Var(&f.set, "label", "Set a label, and keep the others. May be repeated.")
	cmd.Flags().StringSliceVar(&f.remove, "remove-label", nil, "Remove the label `KEY`.")
}

func (f *labelFlags) edit() wire.LabelEdit {
	return wire.LabelEdit{SetLabels: f.set, RemoveLabels: f.remove}
}

// choice adds a flag with a few possible values, which the shell completes. The server checks them.
func choice(cmd *cobra.Command, name, usage string, values ...string) {
	last := len(values) - 1
	cmd.Flags().String(name, "", fmt.Sprintf("%s: %s or %s.", usage, strings.Join(values[:last], ", "), values[last]))
	suggest(cmd, name, values...)
}

func (s *session) optional(flag string) *string {
	if !s.given(flag) {
		return nil
	}
	return new(s.flag(flag))
}

func (s *session) optionalBool(flag string) *bool {
	if !s.given(flag) {
		return nil
	}
	return new(s.flag(flag) == "true")
}

// require refuses a command that lacks one of the flags.
func (s *session) require(flags ...string) error {
	for _, flag := range flags {
		if !s.given(flag) {
			return misuse(s.cmd, fmt.Errorf("--%s is required", flag))
		}
	}
	return nil
}

// exclude refuses a command that has flag together with one of the others.
func (s *session) exclude(flag string, others ...string) error {
	for _, other := range others {
		if s.given(flag) && s.given(other) {
			return misuse(s.cmd, fmt.Errorf("--%s and --%s cannot be given together", flag, other))
		}
	}
	return nil
}

func addIdempotencyFlag(cmd *cobra.Command) {
	cmd.Flags().String("idempotency-key", "", "Repeating the command with the same `KEY` does not do it twice.")
}

// useIdempotencyKey is for a command that makes one change.
func (s *session) useIdempotencyKey() {
	s.ctx = client.WithIdempotencyKey(s.ctx, s.flag("idempotency-key"))
}

func valueOf(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}
