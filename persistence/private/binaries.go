package private

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

// OldestVersion is the oldest major version of PostgreSQL that Reeve runs.
const OldestVersion = 14

// systemFolders are where packages keep the server, which is usually off the PATH.
var systemFolders = []string{
	"/usr/lib/postgresql/*/bin",
	"/usr/lib/postgresql*/bin",
	"/usr/pgsql-*/bin",
	"/usr/libexec/postgresql*",
	"/usr/local/pgsql/bin",
	"/opt/homebrew/opt/postgresql*/bin",
	"/usr/local/opt/postgresql*/bin",
}

var versionPattern = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

var errNotInstalled = errors.New("the PostgreSQL server is not installed, and Reeve needs it for its " +
	"private database: " +
	"run `sudo apt-get install postgresql` (Debian, Ubuntu) or `sudo dnf install postgresql-server` (Fedora, RHEL), " +
	"put the folder that holds `postgres` and `initdb` on the PATH, or set database_url to a server of your own")

type installation struct {
	folder string
	major  int
}

func (i installation) program(name string) string { return filepath.Join(i.folder, name) }

// findInstallations lists the servers on this machine, newest first.
func findInstallations(ctx context.Context) []installation {
	var folders []string
	for _, pattern := range systemFolders {
		matches, _ := filepath.Glob(pattern) // The patterns are constant and valid.
		folders = append(folders, matches...)
	}
	if path, err := exec.LookPath("postgres"); err == nil {
		folders = append(folders, filepath.Dir(path))
	}
	var found []installation
	for _, folder := range folders {
		candidate := installation{folder: folder}
		if _, err := exec.LookPath(candidate.program("initdb")); err != nil {
			continue
		}
		out, err := exec.CommandContext(ctx, candidate.program("postgres"), "--version").Output()
		match := versionPattern.FindSubmatch(out)
		if err != nil || match == nil {
			continue
		}
		if candidate.major, err = strconv.Atoi(string(match[1])); err == nil {
			found = append(found, candidate)
		}
	}
	slices.SortStableFunc(found, func(a, b installation) int { return b.major - a.major })
	return found
}

// chooseInstallation picks the server for a cluster of the given major version, or the newest when major is 0.
func chooseInstallation(found []installation, cluster string, major int) (installation, error) {
	if major == 0 {
		if len(found) == 0 {
			return installation{}, errNotInstalled
		}
		newest := found[0]
		if newest.major < OldestVersion {
			return installation{}, fmt.Errorf("the PostgreSQL in %s is version %d, and Reeve needs %d or later: "+
				"install a newer server, or set database_url", newest.folder, newest.major, OldestVersion)
		}
		return newest, nil
	}
	for _, candidate := range found {
		if candidate.major == major {
			return candidate, nil
		}
	}
	if len(found) == 0 {
		return installation{}, fmt.Errorf("the database in %s was made by PostgreSQL %d, which is not installed: "+
			"install that version (`sudo apt-get install postgresql-%[2]d`)", cluster, major)
	}
	return installation{}, fmt.Errorf("the database in %s was made by PostgreSQL %d, but this machine has version %d: "+
		"install version %[2]d beside it (`sudo apt-get install postgresql-%[2]d`); "+
		"to change versions, then run `reeve backup`, and `reeve restore` into a new data folder",
		cluster, major, found[0].major)
}
