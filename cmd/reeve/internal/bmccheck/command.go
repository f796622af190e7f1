package bmccheck

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
	"example.com/reeve/cmd/reeve/internal/cli"
)

type checker struct {
	username, password, passwordFile, systemID, tls string
	console, bootMode                               string
	passwordStdin, legacyCiphers, write             bool
	options                                         driver.Options
	output                                          *cli.TextOrJSON
}

// Command is `reeve bmc check`.
func Command() *cobra.Command {
	var check checker
	cmd := &cobra.Command{
		Use:   "check ADDRESS",
		Short: "Show what Reeve finds on a BMC, and what will not work",
		Long: "Show what Reeve finds on a BMC, and what will not work. It needs no server, and without --write it\n" +
			"changes nothing.\n\n" +
			"The password comes from a flag, else from REEVE_BMC_PASSWORD, else from a prompt. The command fails\n" +
			"when a host that was registered like this could not be managed, as far as it can tell.",
		Example: "  reeve bmc check 192.0.2.10 --username admin --tls trust-on-first-use\n" +
			"  reeve bmc check 192.0.2.10 --username admin --tls trust-on-first-use --write\n" +
			"  reeve bmc check 192.0.2.10 --username admin --console ipmi://192.0.2.10\n" +
			"  reeve bmc check ipmi://192.0.2.10 --username admin",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("give one BMC's address, as in: reeve bmc check 192.0.2.10 --username admin")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return check.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&check.username, "username", "u", "", "The BMC's user (or REEVE_BMC_USERNAME).")
	flags.StringVar(&check.password, "password", "",
		"The password. Other users of this machine can see it; prefer a file or the prompt.")
	flags.StringVar(&check.passwordFile, "password-file", "", "Read the password from this file; - is standard input.")
	flags.BoolVar(&check.passwordStdin, "password-stdin", false, "Read the password from standard input.")
	flags.StringVar(&check.systemID, "system-id", "", "The host's system, on a BMC that has several.")
	flags.StringVar(&check.console, "console", "", "Also check a Redfish host's serial console, at this ipmi:// address.")
	flags.StringVar(&check.bootMode, "boot-mode", "", "How an IPMI host boots: uefi or bios.")
	flags.StringVar(&check.tls, "tls", string(spec.TLSVerify),
		"How to trust the certificate: verify, trust-on-first-use or insecure.")
	flags.BoolVar(&check.legacyCiphers, "legacy-ciphers", false, "Allow RSA key exchange and TLS 1.0.")
	flags.StringVar(&check.options.CAFile, "ca-file", "",
		"Certificate authorities, in PEM, for --tls verify (or REEVE_BMC_CA_FILE).")
	flags.DurationVar(&check.options.Timeout, "timeout", 30*time.Second,
		"How long the BMC has for each answer, as in the setting bmc_timeout.")
	flags.BoolVar(&check.write, "write", false,
		"Also try a boot override, and restore what was there. It asks first, and changes no power.")
	flags.BoolP("yes", "y", false, "Answer yes to the confirmation of --write.")
	cmd.MarkFlagsMutuallyExclusive("password", "password-file", "password-stdin")
	check.output = cli.AddTextOrJSONFlag(cmd)
	return cmd
}

func (c *checker) run(cmd *cobra.Command, address string) error {
	if c.options.Timeout <= 0 {
		return errors.New("--timeout must be more than zero")
	}
	endpoint, err := c.endpoint(cmd, address)
	if err != nil {
		return err
	}
	c.options.CAFile = cmp.Or(c.options.CAFile, os.Getenv("REEVE_BMC_CA_FILE"))
	found, err := c.check(cmd, endpoint)
	if found == nil {
		return err
	}
	unprinted := c.print(cmd.OutOrStdout(), found)
	if left := found.overrideLeft(); left != "" {
		return errors.New(inFlagTerms(left))
	}
	return cmp.Or(err, found.failure(), unprinted)
}

// findings is the report of a check, in either protocol. It is printed as JSON as it is.
type findings interface {
	print(out io.Writer) error
	// overrideLeft says what a write has not restored.
	overrideLeft() string
	// failure is why the command fails, if it does.
	failure() error
}

func unmanageable(problem string) error {
	return errors.New("a host behind this BMC could not be managed like this: " + inFlagTerms(problem))
}

// check leaves the signals caught until it returns, so that a boot override is put back however the
// operator's terminal or pipe goes away.
func (c *checker) check(cmd *cobra.Command, endpoint spec.Endpoint) (findings, error) {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if c.write {
		if err := cli.Confirm(ctx, cmd,
			"This sets a boot override on "+endpoint.Address+", reads it back and restores what was there. "+
				"It changes no power, but a host that restarts in that moment may boot from the network."); err != nil {
			return nil, err
		}
		// Being caught, the signal turns a write to a closed pipe into an error. A dropped socket raises it too.
		brokenPipes := make(chan os.Signal, 1)
		signal.Notify(brokenPipes, syscall.SIGPIPE)
		defer signal.Stop(brokenPipes)
	}
	check := c.checkRedfish
	if endpoint.Protocol() == spec.IPMI {
		check = c.checkIPMI
	}
	found, err := check(ctx, cmd, endpoint)
	switch {
	case ctx.Err() != nil:
		return found, interruptedCheck{}
	case err != nil:
		return found, errors.New(inFlagTerms(err.Error()))
	}
	return found, nil
}

func announceWrite(cmd *cobra.Command) func(before string) {
	return func(before string) {
		cmd.PrintErrf("Trying a boot override. Even after Ctrl-C, the check goes on until it has put back %s.\n", before)
	}
}

// interruptedCheck has the exit code of any interrupted command.
type interruptedCheck struct{}

func (interruptedCheck) Error() string { return "the check was interrupted" }
func (interruptedCheck) Unwrap() error { return context.Canceled }

func (c *checker) print(out io.Writer, found findings) error {
	if c.output.JSON {
		return json.NewEncoder(out).Encode(found)
	}
	return found.print(out)
}
