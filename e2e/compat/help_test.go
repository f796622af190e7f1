//go:build e2e

package compat

import (
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/reeve/e2e/rig"
)

// helpPage is what `--help` says of one command.
type helpPage struct {
	subcommands, aliases []string
	flags                []flagLine
}

type flagLine struct {
	name, shorthand, defaultValue string
	takesValue                    bool
}

var (
	flagPattern    = regexp.MustCompile(`^\s+(?:(-\w), )?(--[\w-]+)( \S)?`)
	defaultPattern = regexp.MustCompile(`\(default ([^)]+)\)$`)
)

func parseHelp(text string) helpPage {
	var page helpPage
	heading := ""
	for line := range strings.SplitSeq(text, "\n") {
		flag := flagPattern.FindStringSubmatch(line)
		switch {
		case !strings.HasPrefix(line, " "):
			heading = line
		case heading == "Aliases:":
			page.aliases = strings.Split(strings.TrimSpace(line), ", ")
		case strings.HasSuffix(heading, "Commands:"):
			page.subcommands = append(page.subcommands, strings.Fields(line)[0])
		case strings.HasSuffix(heading, "Flags:") && flag != nil:
			parsed := flagLine{shorthand: flag[1], name: flag[2], takesValue: flag[3] != ""}
			if value := defaultPattern.FindStringSubmatch(line); value != nil {
				parsed.defaultValue = strings.Trim(value[1], `"`)
			}
			page.flags = append(page.flags, parsed)
		}
	}
	return page
}

func (p helpPage) features(command string) features {
	all := features{}
	for _, name := range p.subcommands {
		all[command+" "+name] = true
	}
	for _, alias := range p.aliases {
		all[command+" as "+alias] = true
	}
	for _, flag := range p.flags {
		use := command + " " + flag.name
		if flag.takesValue {
			use += " VALUE"
		}
		all[use] = true
		if flag.shorthand != "" {
			all[use+" as "+flag.shorthand] = true
		}
		if flag.defaultValue != "" {
			all[use+" with the default "+flag.defaultValue] = true
		}
	}
	return all
}

func helpOf(t *testing.T, binary string, command ...string) helpPage {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), binary, slices.Concat(command, []string{"--help"})...)
	cmd.Env = rig.CleanEnvironment()
	text, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v: %s", cmd, err, text)
	}
	return parseHelp(string(text))
}

// helpPages reads the help of a command and of all below it. A key is a line such as "reeve host list".
func helpPages(t *testing.T, binary string, command ...string) map[string]helpPage {
	page := helpOf(t, binary, command...)
	pages := map[string]helpPage{strings.Join(slices.Concat([]string{"reeve"}, command), " "): page}
	for _, name := range page.subcommands {
		maps.Copy(pages, helpPages(t, binary, slices.Concat(command, []string{name})...))
	}
	return pages
}

func commandTree(t *testing.T, binary string) features {
	all := features{}
	for command, page := range helpPages(t, binary) {
		maps.Copy(all, page.features(command))
	}
	return all
}

func TestEveryCommandAndFlagOfTheReleaseIsStillThere(t *testing.T) {
	forEachRelease(t, func(t *testing.T, b binaries) {
		released := commandTree(t, b.released)
		if !released["reeve host power-options update --selector VALUE as -l"] {
			t.Fatalf("the release's help was not read to its full depth: %q", sortedKeys(released))
		}
		reportEach(t, "gone or changed", released.missingFrom(commandTree(t, b.current)))
	})
}

const sampleHelp = `Inspect hosts

Aliases:
  host, hosts

Available Commands:
  add    Register a host
  list   List hosts

Flags:
      --limit N   List at most N. (default 100)
      --problem   Only hosts that have a problem.

Global Flags:
  -o, --output FORMAT   Print FORMAT.
`

func TestTheHelpComparisonFindsEachKindOfBreak(t *testing.T) {
	checkComparison(t, sampleHelp, []edit{
		{"  add ", "  register ", "host add"},
		{"host, hosts", "host", "host as hosts"},
		{"--limit", "--most", "host --limit VALUE"},
		{"default 100", "default 10", "with the default 100"},
		{"--problem ", "--problem CODE ", "host --problem"},
		{"-o, ", "    ", "host --output VALUE as -o"},

		{"  list ", "  lock   Lock a host\n  list ", ""},
		{"      --problem", "  -p, --problem", ""},
		{"at most N", "no more than N", ""},
		{"\nGlobal Flags:\n", "", ""},
	}, func(before, after string) []string {
		return parseHelp(before).features("host").missingFrom(parseHelp(after).features("host"))
	})
}
