package main

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"example.com/reeve/cmd/reeve/internal/demo"
)

func demoCommand() *cobra.Command {
	var once bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch Reeve install, retry, fail, recover and update a simulated fleet",
		Long: "Run Reeve, a private PostgreSQL and a few simulated machines, play four stories and check their\n" +
			"outcomes. Then print commands to try, and keep running until Ctrl-C. The demo listens only on\n" +
			"loopback, ignores your settings, and removes its data when it stops.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// A closed terminal or pipe must not end the process before it has cleaned up.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			return demo.Run(ctx, demo.Options{Once: once, Version: thisBuild().Version, Out: cmd.OutOrStdout()})
		},
	}
	cmd.Flags().BoolVar(&once, "once", false, "Exit after the stories, with an error if an outcome was wrong.")
	return cmd
}
