package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"example.com/reeve/actors/spec"
)

func (c *bmcCheck) endpoint(cmd *cobra.Command, address string) (spec.Endpoint, error) {
	c.username = cmp.Or(c.username, os.Getenv("REEVE_BMC_USERNAME"))
	fields := spec.EndpointFields{
		Address: spec.Some(address), Username: spec.Some(c.username), SystemID: spec.Some(c.systemID),
		TLS: spec.Some(spec.TLSMode(c.tls)), LegacyCiphers: spec.Some(c.legacyCiphers),
	}
	// Checked once before the prompt, so that nobody types a password for a mistyped address.
	if _, refusal := spec.NewEndpoint(fields); refusal != nil {
		return spec.Endpoint{}, refusal
	}
	password, err := c.readPassword(cmd)
	switch {
	case err != nil:
		return spec.Endpoint{}, err
	case password != "" && c.username == "":
		return spec.Endpoint{}, errors.New("a password needs its user; give --username")
	}
	fields.Password = spec.Some(spec.Secret(password))
	endpoint, refusal := spec.NewEndpoint(fields)
	if refusal != nil {
		return endpoint, refusal
	}
	return endpoint, nil
}

func (c *bmcCheck) readPassword(cmd *cobra.Command) (string, error) {
	source := cmd.InOrStdin()
	terminal, isFile := source.(*os.File)
	switch {
	case cmd.Flags().Changed("password"):
		return c.password, nil
	case c.passwordStdin || c.passwordFile == "-":
	case c.passwordFile != "":
		file, err := os.Open(c.passwordFile)
		if err != nil {
			return "", fmt.Errorf("read the password: %w", err)
		}
		defer file.Close()
		source = file
	case os.Getenv("REEVE_BMC_PASSWORD") != "" || c.username == "":
		return os.Getenv("REEVE_BMC_PASSWORD"), nil
	case isFile && term.IsTerminal(int(terminal.Fd())):
		return promptForBMCPassword(cmd, int(terminal.Fd()), c.username)
	default:
		// An empty password would spend one of the account's few tries.
		return "", errors.New("give the password with --password-file, --password-stdin or REEVE_BMC_PASSWORD")
	}
	text, err := io.ReadAll(io.LimitReader(source, 2*spec.MaxCredentialLength))
	if err != nil {
		return "", fmt.Errorf("read the password: %w", err)
	}
	password := strings.TrimRight(strings.TrimPrefix(string(text), "\ufeff"), "\r\n")
	if password == "" {
		return "", errors.New(`the password that was read is empty; if that is right, give --password ""`)
	}
	return password, nil
}

// promptForBMCPassword gives the terminal its echo back when it is interrupted.
func promptForBMCPassword(cmd *cobra.Command, terminal int, username string) (string, error) {
	before, err := term.MakeRaw(terminal)
	if err != nil {
		return "", fmt.Errorf("ask for the password: %w", err)
	}
	defer func() { _ = term.Restore(terminal, before) }()
	password, err := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{cmd.InOrStdin(), cmd.ErrOrStderr()}, "").ReadPassword("Password of " + username + ": ")
	if err != nil {
		return "", errors.New("no password was given")
	}
	return password, nil
}
