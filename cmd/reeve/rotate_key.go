package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"example.com/reeve/cmd/reeve/internal/cli"
	"example.com/reeve/cmd/reeve/internal/database"
	"example.com/reeve/cmd/reeve/internal/rotatekey"
	"example.com/reeve/cmd/reeve/internal/settings"
)

const newKeyFlag = "new-key-file"

func rotateKeyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rotate-key",
		Short: "Encrypt the site's secrets with a new secret_key",
		Long: "Encrypt the site's secrets with a new secret_key. Stop every node first, " +
			"and give the settings that `reeve serve`\n" +
			"has now, with the old key. It does all or nothing; if it is interrupted, run the same command again.\n\n" +
			"If the key is the file secret-key in the data folder, this makes a random key, replaces that file, " +
			"and keeps the\n" +
			"old key beside it. If the key is a setting, store a new key yourself and give it with --new-key-file: " +
			"Reeve keeps\n" +
			"no copy of it. Earlier backups still need the old key.",
		Example: "  reeve rotate-key\n" +
			"  (umask 077; openssl rand -hex 32 > new-key)\n" +
			"  sudo reeve rotate-key --config /etc/reeve/reeve.toml --new-key-file new-key",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				// The stray word is not shown: it may be a key.
				return cmd.FlagErrorFunc()(cmd, errors.New("rotate-key takes no argument; give a new key with --"+newKeyFlag))
			}
			return nil
		},
	}
	settings.AddFlags(cmd.Flags(), "data_dir", "database_url", "secret_key")
	cmd.Flags().Lookup("secret-key").Usage = "The key that the site has now. (default: the file data_dir/secret-key)"
	keyFile := cmd.Flags().String(newKeyFlag, "", "A `file` that holds the new key, or - for standard input.")
	output := cli.AddTextOrJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		s, err := settings.Read(cmd.Flags(), os.Environ())
		if err != nil {
			return err
		}
		if err := s.Check("data_dir", "database_url"); err != nil {
			return err
		}
		var newKey string
		if cmd.Flags().Changed(newKeyFlag) {
			if newKey, err = readNewKey(*keyFile); err != nil {
				return fmt.Errorf("--%s: %w", newKeyFlag, err)
			}
		}
		// Being killed loses nothing, so there is no need to catch a signal.
		report, err := rotatekey.Rotate(cmd.Context(), &s, newKey, s.Logger(cmd.ErrOrStderr()))
		if err != nil {
			return err
		}
		if output.JSON {
			return json.NewEncoder(cmd.OutOrStdout()).Encode(report)
		}
		return report.Print(cmd.OutOrStdout(), database.Place(&s))
	}
	return cmd
}

func readNewKey(name string) (string, error) {
	if name == cli.StandardStream {
		if term.IsTerminal(int(os.Stdin.Fd())) {
			return "", errors.New("standard input is a terminal, which would show the key: pipe it in, or name a file")
		}
		return rotatekey.ReadNewKey(os.Stdin)
	}
	file, err := os.Open(name)
	if unopened, ok := errors.AsType[*fs.PathError](err); ok {
		// The name is not shown: it may be the key itself.
		return "", fmt.Errorf("%w: give the name of a file that holds the key", unopened.Err)
	}
	defer file.Close()
	return rotatekey.ReadNewKey(file)
}
