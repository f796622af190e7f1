package settings

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const (
	variablePrefix = "REEVE_"
	configVariable = variablePrefix + "CONFIG"
)

// otherVariables belong to other commands, so a shell that is set up for those can also start a server.
var otherVariables = []string{
	configVariable, "REEVE_SERVER", "REEVE_TOKEN", "REEVE_CA_FILE", "REEVE_OUTPUT", "REEVE_TENANT",
	"REEVE_BMC_USERNAME", "REEVE_BMC_PASSWORD", "REEVE_ACTIVE_HELP",
}

// otherPrefixes are those of the test suite, and of what Kubernetes sets for a service named reeve.
var otherPrefixes = []string{"REEVE_TEST_", "REEVE_SERVICE_", "REEVE_PORT"}

// entry is one setting as a file, a variable or a flag gives it.
type entry struct {
	key    string
	text   string
	list   bool
	source string
	err    error
}

// Load is Read and Validate.
func Load(flags *pflag.FlagSet, environ []string) (Settings, error) {
	s, err := Read(flags, environ)
	if err != nil {
		return Settings{}, err
	}
	return s, s.Validate()
}

// Read reads the settings file, then the variables of environ, then the flags that AddFlags added.
// It is for commands that use only a few settings, and so do not need the rest to be valid.
func Read(flags *pflag.FlagSet, environ []string) (Settings, error) {
	s := Defaults()
	variables, file := readVariables(environ)
	if flags.Changed(configFlag) {
		file = flags.Lookup(configFlag).Value.String()
	}
	var problems []error
	if file != "" {
		entries, err := readFile(file)
		if err != nil {
			return Settings{}, err
		}
		problems = s.apply(entries, filepath.Dir(file))
	}
	overrides := append(variables, s.readFlags(flags)...)
	if problems = append(problems, s.apply(overrides, ".")...); len(problems) > 0 {
		return Settings{}, errors.Join(problems...)
	}
	return s, nil
}

// readFlags returns the settings whose flags were given.
func (s *Settings) readFlags(flags *pflag.FlagSet) (entries []entry) {
	for _, row := range s.table() {
		if name := row.flag(); flags.Changed(name) {
			entries = append(entries, entry{key: row.key, text: flags.Lookup(name).Value.String(), source: "--" + name})
		}
	}
	return entries
}

// readVariables returns the settings among the variables, and the settings file that they name.
func readVariables(environ []string) (entries []entry, file string) {
	for _, pair := range environ {
		name, text, _ := strings.Cut(pair, "=")
		if name == configVariable {
			file = text
		}
		key, ours := strings.CutPrefix(name, variablePrefix)
		other := slices.Contains(otherVariables, name) ||
			slices.ContainsFunc(otherPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		if ours && !other && text != "" {
			entries = append(entries, entry{key: strings.ToLower(key), text: text, source: name})
		}
	}
	return entries, file
}

// apply sets the entries' fields. Relative paths start from base.
func (s *Settings) apply(entries []entry, base string) (problems []error) {
	table := s.table()
	for _, e := range entries {
		i := slices.IndexFunc(table, func(row setting) bool { return row.key == e.key })
		if i < 0 {
			problems = append(problems, fmt.Errorf("unknown setting %q (from %s): %s", e.key, e.source, advice(table, e.key)))
		} else if err := table[i].value.set(e, base); err != nil {
			problems = append(problems, fmt.Errorf("%s (from %s): %w", e.key, e.source, err))
		}
	}
	return problems
}

func (v value) set(e entry, base string) (err error) {
	if e.err != nil {
		return e.err
	}
	if e.list && v.kind != kindList {
		return errors.New("give one value, not a list")
	}
	text := strings.TrimSpace(e.text)
	if v.kind == kindPath && text != "" {
		if text, err = absolute(text, base); err != nil {
			return err
		}
	}
	return v.parse(text)
}

func absolute(name, base string) (string, error) {
	// No shell expands this in a file, or after --flag=.
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(base, name)
	}
	return filepath.Abs(name)
}

// advice guesses what an unknown key was meant to be.
func advice(table []setting, key string) string {
	if strings.Contains(key, ".") {
		return "the file has no [sections], so write every key at the top"
	}
	// Cobra's suggestions for mistyped commands work for keys too.
	known := &cobra.Command{SuggestionsMinimumDistance: 2}
	for _, row := range table {
		known.AddCommand(&cobra.Command{Use: row.key, Run: func(*cobra.Command, []string) {}})
	}
	if near := known.SuggestionsFor(strings.ReplaceAll(key, "-", "_")); len(near) > 0 {
		return "did you mean " + strings.Join(near, " or ") + "?"
	}
	return "remove it; `reeve serve --help` lists the settings"
}
