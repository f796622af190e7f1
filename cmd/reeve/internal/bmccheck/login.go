package bmccheck

import (
	"cmp"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"example.com/reeve/actors/spec"
	"example.com/reeve/cmd/reeve/internal/cli"
)

func (c *checker) endpoint(cmd *cobra.Command, address string) (spec.Endpoint, error) {
	c.username = cmp.Or(c.username, os.Getenv("REEVE_BMC_USERNAME"))
	fields := spec.EndpointFields{
		Address: spec.Some(address), Username: spec.Some(c.username), SystemID: spec.Some(c.systemID),
		TLS: spec.Some(spec.TLSMode(c.tls)), LegacyCiphers: spec.Some(c.legacyCiphers),
		Console: spec.Some(c.console), BootMode: spec.Some(spec.BootMode(c.bootMode)),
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

func (c *checker) readPassword(cmd *cobra.Command) (string, error) {
	flag, path := "password-stdin", cli.StandardStream
	stdin, isFile := cmd.InOrStdin().(*os.File)
	switch {
	case cmd.Flags().Changed("password"):
		return c.password, nil
	case c.passwordStdin:
	case c.passwordFile != "":
		flag, path = "password-file", c.passwordFile
	case os.Getenv("REEVE_BMC_PASSWORD") != "" || c.username == "":
		return os.Getenv("REEVE_BMC_PASSWORD"), nil
	case !isFile || !term.IsTerminal(int(stdin.Fd())):
		// An empty password would spend one of the account's few tries.
		return "", errors.New("give the password with --password-file, --password-stdin or REEVE_BMC_PASSWORD")
	}
	// Catching the signal lets the prompt give the terminal its echo back.
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	password, err := cli.ReadPassword(ctx, cmd, flag, path, "Password of "+c.username)
	switch {
	case ctx.Err() != nil:
		return "", interruptedCheck{}
	case password == "" && err == nil:
		return "", errors.New(`the password that was read is empty; if that is right, give --password ""`)
	case err != nil:
		// Only the text is kept, because this command exits with 1 for bad input, where the others exit with 2.
		return "", errors.New(err.Error())
	}
	return password, nil
}
