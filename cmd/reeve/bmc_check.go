package main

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
	"example.com/reeve/bmc/redfish"
	"example.com/reeve/cmd/reeve/internal/cli"
)

func bmcCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "bmc", Short: "Look at a BMC, without a server", Args: cobra.NoArgs}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	cmd.AddCommand(bmcCheckCommand())
	return cmd
}

type bmcCheck struct {
	username, password, passwordFile, systemID, tls string
	passwordStdin, legacyCiphers, write             bool
	options                                         driver.Options
	output                                          *outputFormat
}

func bmcCheckCommand() *cobra.Command {
	var check bmcCheck
	cmd := &cobra.Command{
		Use:   "check ADDRESS",
		Short: "Show what Reeve finds on a BMC, and what will not work",
		Long: "Show what Reeve finds on a BMC, and what will not work. It needs no server, and without --write it\n" +
			"changes nothing.\n\n" +
			"The password comes from a flag, else from REEVE_BMC_PASSWORD, else from a prompt. The command fails\n" +
			"when a host that was registered like this could not be managed, as far as it can tell.",
		Example: "  reeve bmc check 192.0.2.10 --username admin --tls trust-on-first-use\n" +
			"  reeve bmc check 192.0.2.10 --username admin --tls trust-on-first-use --write",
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
	check.output = addOutputFlag(cmd)
	return cmd
}

func (c *bmcCheck) run(cmd *cobra.Command, address string) error {
	if c.options.Timeout <= 0 {
		return errors.New("--timeout must be more than zero")
	}
	endpoint, err := c.endpoint(cmd, address)
	if err != nil {
		return err
	}
	c.options.CAFile = cmp.Or(c.options.CAFile, os.Getenv("REEVE_BMC_CA_FILE"))
	client, err := redfish.New(c.options)
	if err != nil {
		return err
	}
	// An interrupted check logs out too.
	defer client.Close(context.WithoutCancel(cmd.Context()))
	report, err := c.check(cmd, client, endpoint)
	if err != nil && report.Write == nil {
		return err
	}
	unprinted := c.print(cmd.OutOrStdout(), report)
	switch {
	case report.Write != nil && report.Write.Left != "":
		return errors.New(inFlagTerms(report.Write.Left))
	case err == nil && !report.Usable:
		return errors.New("a host behind this BMC could not be managed like this: " + inFlagTerms(report.Problems[0]))
	}
	return cmp.Or(err, unprinted)
}

// check leaves the signals caught until it returns, so that a boot override is put back however the
// operator's terminal or pipe goes away.
func (c *bmcCheck) check(cmd *cobra.Command, client *redfish.Client, endpoint spec.Endpoint) (redfish.Report, error) {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if c.write {
		if err := cli.Confirm(ctx, cmd,
			"This sets a boot override on "+endpoint.Address+", reads it back and restores what was there. "+
				"It changes no power, but a host that restarts in that moment may boot from the network."); err != nil {
			return redfish.Report{}, err
		}
		// Being caught, the signal turns a write to a closed pipe into an error. A dropped socket raises it too.
		brokenPipes := make(chan os.Signal, 1)
		signal.Notify(brokenPipes, syscall.SIGPIPE)
		defer signal.Stop(brokenPipes)
	}
	report, err := client.Check(ctx, endpoint, redfish.CheckOptions{
		Write: c.write,
		OnSlow: func(took time.Duration) {
			cmd.PrintErrf("A reply took %s. The check makes some dozens of requests, so it may take minutes.\n", took)
		},
		OnWrite: func(before string) {
			cmd.PrintErrf("Trying a boot override. Even after Ctrl-C, the check goes on until it has put back %s.\n", before)
		},
	})
	switch {
	case ctx.Err() != nil:
		return report, interruptedCheck{}
	case err != nil:
		return report, errors.New(inFlagTerms(err.Error()))
	}
	return report, nil
}

// interruptedCheck has the exit code of any interrupted command.
type interruptedCheck struct{}

func (interruptedCheck) Error() string { return "the check was interrupted" }
func (interruptedCheck) Unwrap() error { return context.Canceled }

func (c *bmcCheck) print(out io.Writer, report redfish.Report) error {
	if *c.output == outputJSON {
		return json.NewEncoder(out).Encode(report)
	}
	return printBMCReport(out, report)
}
