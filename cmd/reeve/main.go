// Reeve is a bare-metal lifecycle controller, and the command line that talks to it.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"example.com/reeve/cmd/reeve/internal/bmccheck"
	"example.com/reeve/cmd/reeve/internal/cli"
	"example.com/reeve/cmd/reeve/internal/simulate"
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
	bmc := cli.Group(&cobra.Command{Use: "bmc", Short: "Look at a BMC, without a server"}, bmccheck.Command())
	root.AddCommand(serveCommand(), demoCommand(), simulate.Command(), bmc, backupCommand(), restoreCommand(),
		rotateKeyCommand(), agentCommand(), versionCommand())
	return cli.Group(root, cli.Commands()...)
}
