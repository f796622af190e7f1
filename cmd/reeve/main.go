// Reeve is a bare-metal lifecycle controller, and the command line that talks to it.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"example.com/reeve/cmd/reeve/internal/cli"
)

func main() {
	if err := rootCommand().Execute(); err != nil {
		cli.Report(os.Stderr, err)
		os.Exit(cli.ExitCode(err))
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "reeve",
		Short:         "Reeve rents out and looks after physical servers",
		Version:       thisBuild().Version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(serveCommand(), demoCommand(), simulateCommand(), bmcCommand(), backupCommand(), restoreCommand(),
		rotateKeyCommand(), agentCommand(), versionCommand())
	return cli.Group(root, cli.Commands()...)
}
