package settings

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the generated files")

const pageIntroduction = `# Settings

<!-- Generated from cmd/reeve/internal/settings/table.go by "make generate". -->

Reeve starts with no settings at all. To change some, put them into a file, and run ´reeve serve --config reeve.toml´.
The Debian package's service reads ´/etc/reeve/reeve.toml´.

´´´toml
boot_listen = "192.0.2.1:8471"
release_erase = "agent"
´´´

Each setting can be given in three ways, of which a later one wins.

| as | example |
|---|---|
| a key in the TOML file that ´--config´ or ´REEVE_CONFIG´ names | ´power_poll_interval = "30s"´ |
| a variable | ´REEVE_POWER_POLL_INTERVAL=30s´ |
| a flag | ´--power-poll-interval 30s´ |

- An unknown key or ´REEVE_´ variable, or a senseless value, stops the start with its name. The variables of the
  client commands, such as ´REEVE_SERVER´ and ´REEVE_TOKEN´, are allowed. An empty variable counts as unset.
- A duration is a number and a unit (´ms´, ´s´, ´m´, ´h´), from 1ms to ten years.
  A count of serves, readings or tries is 1 to 1,000.
- A list is a TOML array, or items split by commas. White space around a value is dropped.
- A relative path in the file starts from the file's folder.
- The file is UTF-8, or UTF-16 with a byte order mark, and at most 1 MiB.
  [deploy/reeve.toml](../deploy/reeve.toml) is a commented one.
- Give secrets in the file or in variables: other users of the machine can read flags.
- Settings are read once, at the start. Give all nodes the same timers.
`

const pageEnd = `
## The data folder

| in ´data_dir´ | holds |
|---|---|
| ´postgres/´, ´postgres.lock´ | the private database and its socket: ´psql -h DATA_DIR/postgres -U reeve postgres´ |
| ´history-mark´ | the last commit seen, to notice [one that is lost](nodes.md#a-database-that-goes-back-in-time) |
| ´secret-key´, ´admin-token´, ´node-name´ | the values of those settings when they are not given, each generated once |
| ´server.json´ | while Reeve runs, its API's URL and admin token, by which commands on this machine find it |

Only the folder's owner can read these. For a server on another folder than the default,
set ´REEVE_DATA_DIR´ for the client commands too.
`

func renderPage() string {
	var page strings.Builder
	page.WriteString(pageIntroduction)
	defaults := Defaults()
	for _, section := range defaults.sections() {
		fmt.Fprintf(&page, "\n## %s\n\n| setting | default | meaning |\n|---|---|---|\n", section.title)
		for _, row := range section.settings {
			shown := row.unset
			if shown == "" && row.value.show() != "" {
				shown = "`" + row.value.show() + "`"
			}
			fmt.Fprintf(&page, "| `%s` | %s | %s |\n", row.key, shown, row.help)
		}
	}
	return strings.ReplaceAll(page.String()+pageEnd, "´", "`")
}

func renderFile() string {
	var file strings.Builder
	file.WriteString("# Settings of `reeve serve --config FILE`. " +
		"To change one, remove the # before its key, and restart Reeve.\n" +
		"# The value shown is the default, unless the comment names another. " +
		"Keep this file private once it holds a secret.\n")
	defaults := Defaults()
	for _, section := range defaults.sections() {
		fmt.Fprintf(&file, "\n### %s\n", section.title)
		for _, row := range section.settings {
			fmt.Fprintf(&file, "\n# %s\n", row.help)
			shown := row.value.show()
			if row.unset != "" {
				fmt.Fprintf(&file, "# Default: %s.\n", row.unset)
				shown = row.example
			} else if shown == "" {
				file.WriteString("# Default: none.\n")
				shown = row.example
			}
			switch row.value.kind {
			case kindBool, kindInt:
			case kindList:
				shown = "[" + strconv.Quote(shown) + "]"
			default:
				shown = strconv.Quote(shown)
			}
			fmt.Fprintf(&file, "#%s = %s\n", row.key, shown)
		}
	}
	return file.String()
}

func TestGeneratedFilesAreCurrent(t *testing.T) {
	for name, want := range map[string]string{"docs/settings.md": renderPage(), "deploy/reeve.toml": renderFile()} {
		path := filepath.Join("../../../..", name)
		if *update {
			if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := os.ReadFile(path); err != nil || string(got) != want {
			t.Errorf("%s is stale: run `make generate` (%v)", name, err)
		}
	}
}

func TestEveryLineOfTheCommentedFileCanBeSwitchedOn(t *testing.T) {
	entries, err := readFile(writeFile(t, regexp.MustCompile(`(?m)^#(\w)`).ReplaceAllString(renderFile(), "$1")))
	if err != nil {
		t.Fatal(err)
	}
	var s Settings
	if problems := s.apply(entries, "/"); len(problems) > 0 {
		t.Error(problems)
	}
	if fields := reflect.TypeFor[Settings]().NumField(); len(entries) != fields {
		t.Errorf("the file has %d keys for %d fields", len(entries), fields)
	}
}
