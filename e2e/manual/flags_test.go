//go:build e2e

package manual

import (
	"io/fs"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"example.com/reeve/e2e/rig"
)

var (
	// namedCommand matches a call of reeve in a line of a code block or in inline code, up to a pipe or a comment.
	namedCommand = regexp.MustCompile("(?m)(?:^ *(?:\\$ |sudo )*|`(?:sudo )?)reeve((?: [a-z][a-z-]*)+)([^`|#&\n]*)")
	namedFlag    = regexp.MustCompile(` (--[a-z][a-z-]*)`)
)

func TestEveryCommandAndFlagThatAPageNamesExists(t *testing.T) {
	t.Parallel()
	binary, err := rig.Binary()
	must(t, err)
	helps := map[string]string{}
	help := func(words string) string {
		if _, known := helps[words]; !known {
			// An unknown command fails, and what it prints then is caught below.
			text, _ := exec.CommandContext(t.Context(), binary, strings.Fields(words+" --help")...).Output()
			helps[words] = string(text)
		}
		return helps[words]
	}
	pages, err := fs.Glob(os.DirFS("../.."), "docs/*.md")
	must(t, err)
	for _, page := range append(pages, "README.md") {
		for _, call := range namedCommand.FindAllStringSubmatch(strings.ReplaceAll(readPage(t, page), "\\\n", ""), -1) {
			// The words go on into the arguments once a command has no further commands.
			command := ""
			for word := range strings.FieldsSeq(call[1]) {
				if _, commands, isGroup := strings.Cut(help(command), "Available Commands:"); !isGroup {
					break
				} else if !strings.Contains(commands, "\n  "+word+" ") {
					t.Errorf("%s: reeve%s has no command %s", page, command, word)
					break
				}
				command += " " + word
			}
			for _, flag := range namedFlag.FindAllStringSubmatch(call[2], -1) {
				if !strings.Contains(help(command), " "+flag[1]+" ") {
					t.Errorf("%s: reeve%s has no flag %s", page, command, flag[1])
				}
			}
		}
	}
	if len(helps) < 50 {
		t.Errorf("found only %d commands in the manual", len(helps))
	}
}
