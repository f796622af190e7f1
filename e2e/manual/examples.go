package manual

import (
	"regexp"
	"strings"
)

// Step is one command of an example, with the lines that the page shows as its output.
type Step struct {
	Command string
	Output  []string
}

// Section gives the text under a heading of the second level, or nothing if the page has no such heading.
func Section(page, heading string) string {
	_, rest, _ := strings.Cut(page, "\n## "+heading+"\n")
	section, _, _ := strings.Cut(rest, "\n## ")
	return section
}

// Blocks gives the content of each code block in a language.
func Blocks(text, language string) (blocks []string) {
	fenced := regexp.MustCompile("(?ms)^ *```" + regexp.QuoteMeta(language) + "\n(.*?)^ *```")
	for _, match := range fenced.FindAllStringSubmatch(text, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// Steps reads the blocks in the language "console", where each command follows a prompt.
func Steps(text string) (steps []Step) {
	for _, block := range Blocks(text, "console") {
		for line := range strings.Lines(strings.ReplaceAll(block, "\\\n", "")) {
			if command, isCommand := strings.CutPrefix(strings.TrimSpace(line), "$ "); isCommand {
				steps = append(steps, Step{Command: command})
			} else if len(steps) > 0 {
				last := &steps[len(steps)-1]
				last.Output = append(last.Output, line)
			}
		}
	}
	return steps
}

var elapsedTime = regexp.MustCompile(`\b(\d+m)?\d+s\b`)

// Missing gives the first line of the step's output that was not printed, in that order, or nothing if all were.
// Other lines may come in between. Spacing and elapsed times may differ, and "…" stands for any text.
func (s Step) Missing(printed string) string {
	plain := func(line string) string {
		return elapsedTime.ReplaceAllString(strings.Join(strings.Fields(line), " "), "0s")
	}
	rest := strings.Split(printed, "\n")
	for _, shown := range s.Output {
		pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(plain(shown)), "…", ".*") + "$")
		for len(rest) > 0 && !pattern.MatchString(plain(rest[0])) {
			rest = rest[1:]
		}
		if len(rest) == 0 {
			return shown
		}
		rest = rest[1:]
	}
	return ""
}
