package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/bmc"
)

func bmcCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "bmc", Short: "Look at a BMC, without a server", Args: cobra.NoArgs}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	cmd.AddCommand(bmcCheckCommand())
	return cmd
}

type bmcCheck struct {
	username, password, passwordFile, systemID, tls string
	passwordStdin, legacyCiphers                    bool
	options                                         bmc.Options
	output                                          *outputFormat
}

func bmcCheckCommand() *cobra.Command {
	var check bmcCheck
	cmd := &cobra.Command{
		Use:   "check ADDRESS",
		Short: "Show what Reeve finds on a BMC, and what will not work",
		Long: "Show what Reeve finds on a BMC, and what will not work. It changes nothing and needs no server.\n\n" +
			"The password comes from a flag, else from REEVE_BMC_PASSWORD, else from a prompt. The command fails\n" +
			"when a host that was registered like this could not be identified, or not be switched on and off.",
		Example: "  reeve bmc check 192.0.2.10 --username admin --tls trust-on-first-use",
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
	flags.StringVar(&check.password, "password", "", "The password. Other users of this machine can see it; prefer a file or the prompt.")
	flags.StringVar(&check.passwordFile, "password-file", "", "Read the password from this file; - is standard input.")
	flags.BoolVar(&check.passwordStdin, "password-stdin", false, "Read the password from standard input.")
	flags.StringVar(&check.systemID, "system-id", "", "The host's system, on a BMC that has several.")
	flags.StringVar(&check.tls, "tls", string(lifecycle.TLSVerify), "How to trust the certificate: verify, trust-on-first-use or insecure.")
	flags.BoolVar(&check.legacyCiphers, "legacy-ciphers", false, "Allow RSA key exchange and TLS 1.0.")
	flags.StringVar(&check.options.CAFile, "ca-file", "", "Certificate authorities, in PEM, for --tls verify (or REEVE_BMC_CA_FILE).")
	flags.DurationVar(&check.options.Timeout, "timeout", 30*time.Second, "How long the BMC has for each answer.")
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
	client, err := bmc.New(c.options)
	if err != nil {
		return err
	}
	// An interrupted check logs out too.
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer client.Close(context.WithoutCancel(ctx))
	defer stop()
	report, err := client.Check(ctx, endpoint)
	if err != nil {
		return errors.New(inFlagTerms(err.Error()))
	}
	if *c.output == outputJSON {
		err = json.NewEncoder(cmd.OutOrStdout()).Encode(report)
	} else {
		err = printBMCReport(cmd.OutOrStdout(), report)
	}
	if err == nil && !report.Usable {
		return errors.New("a host behind this BMC could not be managed like this: " + inFlagTerms(report.Problems[0]))
	}
	return err
}

// inFlagTerms rewrites the client's advice, which speaks of a server's settings and fields.
func inFlagTerms(message string) string {
	// The next try is the operator's own.
	message, _, _ = strings.Cut(message, "; to keep the account")
	return strings.NewReplacer(
		"in bmc_ca_file", "with --ca-file", "set the BMC's tls to", "use --tls", "set its legacyCiphers", "use --legacy-ciphers",
		"as systemId", "as --system-id",
	).Replace(message)
}

func (c *bmcCheck) endpoint(cmd *cobra.Command, address string) (lifecycle.Endpoint, error) {
	c.username = cmp.Or(c.username, os.Getenv("REEVE_BMC_USERNAME"))
	fields := lifecycle.EndpointFields{
		Address: lifecycle.Some(address), Username: lifecycle.Some(c.username), SystemID: lifecycle.Some(c.systemID),
		TLS: lifecycle.Some(lifecycle.TLSMode(c.tls)), LegacyCiphers: lifecycle.Some(c.legacyCiphers),
	}
	// Checked once before the prompt, so that nobody types a password for a mistyped address.
	if _, refusal := lifecycle.NewEndpoint(fields); refusal != nil {
		return lifecycle.Endpoint{}, refusal
	}
	password, err := c.readPassword(cmd)
	switch {
	case err != nil:
		return lifecycle.Endpoint{}, err
	case password != "" && c.username == "":
		return lifecycle.Endpoint{}, errors.New("a password needs its user; give --username")
	}
	fields.Password = lifecycle.Some(lifecycle.Secret(password))
	endpoint, refusal := lifecycle.NewEndpoint(fields)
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
	text, err := io.ReadAll(io.LimitReader(source, 2*lifecycle.MaxCredentialLength))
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

func printBMCReport(out io.Writer, report bmc.Report) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	// The table keeps its lines until Flush, which reports a failed write.
	line := func(format string, args ...any) { _, _ = fmt.Fprintf(table, format+"\n", args...) }
	row := func(name, value string) { line("  %s\t%s", name, cmp.Or(strings.TrimSpace(value), "none")) }

	line("BMC %s", report.Address)
	row("Product", cmp.Or(strings.TrimSpace(report.Vendor+" "+report.Product), "not named"))
	row("Redfish", report.RedfishVersion)
	row("Login", report.Login)
	if report.Certificate != "" {
		row("Certificate", report.Certificate)
	}
	row("Update methods", commaList(report.UpdateMethods))
	for _, system := range report.Systems {
		if system.Chosen {
			system.ID += " (chosen)"
		}
		line("\nSystem %s", system.ID)
		row("Model", cmp.Or(strings.TrimSpace(system.Vendor+" "+system.Model), "not named"))
		row("Serial", system.Serial)
		row("Power", string(system.PowerState))
		row("MACs", commaList(system.MACs))
		row("Reset types", commaList(system.ResetTypes))
		row("Boot override", system.BootOverride)
		row("Drives", fmt.Sprintf("%d, of which %d can be erased", system.Drives, system.ErasableDrives))
	}
	if len(report.Firmware) > 0 {
		line("\nFirmware")
	}
	for _, component := range report.Firmware {
		line("  %s\t%s\t%s", component.ID, component.Version, component.Name)
	}
	if len(report.Problems) == 0 {
		line("\nThe BMC advertises everything that Reeve needs. No write was tried.")
	} else {
		line("\nWhat will not work")
	}
	for _, problem := range report.Problems {
		line("  - %s", inFlagTerms(problem))
	}
	return table.Flush()
}

func commaList[T ~string](values []T) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	return strings.Join(texts, ", ")
}
