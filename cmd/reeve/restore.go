package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"example.com/reeve/actors/driver"
	"example.com/reeve/bmc"
	"example.com/reeve/cmd/reeve/internal/backup"
	"example.com/reeve/cmd/reeve/internal/cli"
	"example.com/reeve/cmd/reeve/internal/database"
	"example.com/reeve/cmd/reeve/internal/settings"
)

func restoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore [FILE]",
		Short: "Fill a new data folder or an empty database from a backup",
		Long: "Fill a new data folder or an empty database from FILE or from standard input. " +
			"It needs the secret key of the\n" +
			"site that the backup was made from, and does all or nothing.\n\n" +
			"A backup knows nothing of what happened after it. So the restored site is paused, and this reads every BMC\n" +
			"and lists the hosts whose power disagrees with the backup. Settle those before `reeve site resume`.",
		Example: "  REEVE_SECRET_KEY=$(cat secret-key) reeve restore --data-dir /srv/reeve site.backup",
		Args:    cobra.MaximumNArgs(1),
	}
	settings.AddFlags(cmd.Flags(), "data_dir", "database_url", "secret_key", "bmc_timeout", "bmc_ca_file")
	skipPower := cmd.Flags().Bool("skip-power-check", false, "Read no BMC.")
	output := cli.AddTextOrJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := settings.Read(cmd.Flags(), os.Environ())
		if err != nil {
			return err
		}
		if err := s.Check("data_dir", "database_url", "bmc_timeout", "bmc_ca_file"); err != nil {
			return err
		}
		drivers, err := bmc.Open(driver.Options{
			Timeout: s.BMCTimeout, CAFile: s.BMCCAFile, Logger: s.Logger(cmd.ErrOrStderr()),
		}, nil)
		if err != nil {
			return err
		}
		defer func() {
			ctx, cancel := context.WithTimeout(cmd.Context(), s.BMCTimeout)
			defer cancel()
			drivers.Close(ctx)
		}()
		file, err := openBackup(args)
		if err != nil {
			return err
		}
		defer file.Close()
		// Until the commit, being killed undoes everything, so there is no need to catch a signal.
		report, err := backup.Restore(cmd.Context(), &s, file)
		if err != nil {
			return err
		}
		if !output.JSON {
			fmt.Fprintf(cmd.OutOrStdout(), "Restored %s, into %s. The site is paused.\n", backup.Describe(report.Backup),
				database.Place(&s))
		}
		if !*skipPower {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			report.ComparePower(ctx, drivers)
			stop()
		}
		if output.JSON {
			return json.NewEncoder(cmd.OutOrStdout()).Encode(report)
		}
		return report.PrintFindings(cmd.OutOrStdout())
	}
	return cmd
}

func openBackup(args []string) (io.ReadCloser, error) {
	if len(args) > 0 && args[0] != cli.StandardStream {
		return os.Open(args[0])
	}
	if term.IsTerminal(int(os.Stdin.Fd())) {
		return nil, errors.New("name the backup to read, as in: reeve restore site.backup")
	}
	return os.Stdin, nil
}
