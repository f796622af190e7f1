package main

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"example.com/reeve/cmd/reeve/internal/node"
	"example.com/reeve/cmd/reeve/internal/settings"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run a Reeve node",
		Long: "Run a Reeve node: the API, the boot listener and the actors of its hosts.\n\n" +
			"With no database_url it runs a private PostgreSQL in its data folder. Every setting is a key in the\n" +
			"--config file, a REEVE_ variable and a flag; the later wins.",
		Args: cobra.NoArgs,
		RunE: serve,
	}
	settings.AddFlags(cmd.Flags())
	return cmd
}

func serve(cmd *cobra.Command, _ []string) error {
	s, err := settings.Load(cmd.Flags(), os.Environ())
	if err != nil {
		return err
	}
	ctx, stopListening := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stopListening()
	go tuneGC(ctx)
	log := s.Logger(cmd.ErrOrStderr())
	running, err := node.Start(ctx, s, thisBuild().Version, log)
	if err != nil {
		return err
	}
	log.Info("Reeve is listening", "api", running.APIURL, "boot", running.BootURL+"/boot.ipxe", "data_dir", s.DataDir)
	err = running.Wait(ctx)
	log.Info("shutting down")
	return errors.Join(err, running.Close())
}
