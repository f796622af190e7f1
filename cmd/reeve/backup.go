package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"example.com/reeve/cmd/reeve/internal/backup"
	"example.com/reeve/cmd/reeve/internal/cli"
	"example.com/reeve/cmd/reeve/internal/database"
	"example.com/reeve/cmd/reeve/internal/datadir"
	"example.com/reeve/cmd/reeve/internal/settings"
	backupfile "example.com/reeve/persistence/backup"
)

func backupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup [FILE]",
		Short: "Write the whole site to a file",
		Long: "Write the whole site, as it is at one moment, to FILE or to standard output. " +
			"Reeve may be running or not.\n\n" +
			"Give the settings that `reeve serve` has. The secret key is not in the backup, and a restore needs it:\n" +
			"keep a copy of it apart.",
		Example: "  reeve backup site.backup\n  sudo reeve backup --config /etc/reeve/reeve.toml > site.backup",
		Args:    cobra.MaximumNArgs(1),
	}
	settings.AddFlags(cmd.Flags(), "data_dir", "database_url", "secret_key")
	// A backup needs no key, but takes the same flags as the restore that follows it.
	cmd.Flags().Lookup("secret-key").Hidden = true
	replace := cmd.Flags().Bool("force", false, "Replace FILE if it exists.")
	output := cli.AddTextOrJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := settings.Read(cmd.Flags(), os.Environ())
		if err != nil {
			return err
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		var info backupfile.Info
		write := func(w io.Writer) (err error) {
			info, err = backup.Write(ctx, &s, release, w)
			return err
		}
		summary := cmd.OutOrStdout()
		switch {
		case len(args) > 0 && args[0] != cli.StandardStream && args[0] != os.Stdout.Name():
			err = backup.SaveFile(args[0], *replace, write)
		case term.IsTerminal(int(os.Stdout.Fd())):
			err = errors.New("name the file to write, as in: reeve backup site.backup")
		default:
			summary, err = cmd.ErrOrStderr(), write(cmd.OutOrStdout())
		}
		if err != nil {
			return err
		}
		if err := datadir.CheckKeySettled(s.DataDir); err != nil && s.DatabaseURL == "" {
			fmt.Fprintf(cmd.ErrOrStderr(), "Warning: %v. This backup needs one of those two keys.\n", err)
		}
		if output.JSON {
			return json.NewEncoder(summary).Encode(info)
		}
		_, err = fmt.Fprintf(summary,
			"Backed up %s, from %s.\nA restore also needs the site's secret key, which is not in the backup.\n",
			backup.Describe(info), database.Place(&s))
		return err
	}
	return cmd
}
