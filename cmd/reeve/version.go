package main

import (
	"encoding/json"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"example.com/reeve/cmd/reeve/internal/cli"
)

const release = "0.2.0"

// stampedCommit is set by the linker flags of scripts/stamp.sh.
var stampedCommit string

type buildInfo struct {
	Version   string `json:"version"`
	Commit    string `json:"commit"`
	GoVersion string `json:"goVersion"`
	Platform  string `json:"platform"`
}

func thisBuild() buildInfo {
	return buildInfo{
		Version: release, Commit: commit(), GoVersion: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
	}
}

// commit falls back on Go's own stamp, which a plain `go install` leaves.
func commit() string {
	if stampedCommit != "" {
		return stampedCommit
	}
	revision, dirty := "unknown", ""
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			switch {
			case setting.Key == "vcs.revision":
				revision = setting.Value
			case setting.Key == "vcs.modified" && setting.Value == "true":
				dirty = "-dirty"
			}
		}
	}
	return revision + dirty
}

func versionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print the version and the commit that it was built from",
		Args:  cobra.NoArgs,
	}
	output := cli.AddTextOrJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		build := thisBuild()
		if output.JSON {
			return json.NewEncoder(cmd.OutOrStdout()).Encode(build)
		}
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "reeve %s, commit %s, %s, %s\n", build.Version, build.Commit,
			build.GoVersion, build.Platform)
		return err
	}
	return cmd
}
