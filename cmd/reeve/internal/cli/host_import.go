package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"

	"example.com/reeve/api/client"
	"example.com/reeve/api/inventory"
	"example.com/reeve/api/textfile"
	"example.com/reeve/api/wire"
)

func hostImportCommand() *cobra.Command {
	var in client.Import
	cmd := command("import FILE", "Register the hosts of a CSV or JSON inventory, all or nothing",
		func(s *session, args []string) (err error) {
			if err := s.exclude("dry-run", "wait", "timeout"); err != nil {
				return err
			}
			if in.Encoding, err = textfile.ParseEncoding(s.flag("encoding")); err != nil {
				return usagef("--encoding: %v", err)
			}
			if in.File, err = s.readFile("the inventory", args[0], inventory.MaxBytes); err != nil {
				return err
			}
			format := inventory.Detect(in.File, in.Encoding)
			in.JSON = format == inventory.JSON
			imported, err := s.upload(in)
			if err != nil {
				return s.importError(args[0], err)
			}
			result(s, imported, func() { printImported(s.out, imported) })
			if !s.waits() {
				if imported.Created > 0 && !in.DryRun {
					s.hint("Reeve is now contacting their BMCs; see: reeve host list")
				}
				return nil
			}
			var hosts []string
			reader := inventory.Reader{Format: format, Encoding: in.Encoding, Take: func(row inventory.Row) (int, error) {
				hosts = append(hosts, row.Host.Name)
				return 0, nil
			}}
			if err := reader.Read(bytes.NewReader(in.File)); err != nil {
				return err
			}
			return s.awaitRegistration(hosts)
		})
	cmd.Long = "Register the hosts of a CSV or JSON inventory, or of standard input for -. Either\n" +
		"all are taken or none, no power changes, and a repeat changes nothing.\n\n" +
		"A CSV file has the columns name, bmc_address, bmc_username and bmc_password, and\n" +
		"may have mac, pool, bmc_system_id, bmc_tls, boot_addresses, maintenance, label.KEY,\n" +
		"desired_power_state, dpuN_bmc_address, dpuN_bmc_username and dpuN_bmc_password.\n" +
		"A host without a MAC takes those that its BMCs show.\n\n" + firstSeenOn
	cmd.Example = "  reeve host import rack-1.csv --dry-run\n  reeve host import rack-1.csv --available --wait\n" +
		"  reeve host import new-passwords.csv --update\n  reeve host import from-excel.csv --encoding windows-1250"
	cmd.ValidArgsFunction = nil
	flags := cmd.Flags()
	flags.BoolVar(&in.DryRun, "dry-run", false, "Check the file and show what would change, but change nothing.")
	flags.BoolVar(&in.Available, "available", false, "Let tenants have the new hosts even if they are On now.")
	flags.BoolVar(&in.Update, "update", false, "Change known hosts. What the file does not say stays as it is.")
	flags.String("encoding", "", "The `name` of the encoding of a file that is not UTF-8, such as windows-1252.")
	addWaitFlags(cmd, "every BMC has answered")
	return cmd
}

func (s *session) upload(in client.Import) (wire.Imported, error) {
	var sent atomic.Int64
	in.Sent = func(n int) { sent.Store(int64(n)) }
	p := startProgress(s.log)
	defer p.stop()
	p.show(func() string {
		n := int(sent.Load())
		if n < len(in.File) {
			return bar(n, len(in.File)) + "  sending the file"
		}
		return bar(n, n) + "  sent; Reeve is checking " + when(!in.DryRun, "and storing ") + "every host, " + age(p.started)
	})
	return s.api.ImportHosts(s.ctx, in)
}

// importError lists the errors as FILE:LINE, which editors jump to. With -o json they are the result.
func (s *session) importError(file string, err error) error {
	problem, ok := errors.AsType[*wire.Problem](err)
	if !ok || len(problem.Errors) == 0 {
		return err
	}
	if file == StandardStream {
		file = "stdin"
	}
	if s.format == formatJSON {
		printJSON(s.out, problem, "  ")
	}
	refusal := exitf(ExitCode(err), "nothing was imported; correct the file, and import it again:")
	for _, wrong := range problem.Errors {
		refusal = refusal.with(join(": ", file+when(wrong.Line > 0, fmt.Sprintf(":%d", wrong.Line)), wrong.Host, wrong.Field,
			asFlags(wrong.Message)))
	}
	// Only the detail counts the errors that are not listed.
	const listed = 1000
	incomplete := len(problem.Errors) >= listed || strings.Contains(problem.Detail, inventory.SearchEnded)
	return refusal.with(when(incomplete, "The list stops here. In all: "+problem.Detail))
}

func printImported(o *output, imported wire.Imported) {
	type change struct {
		host string
		wire.FieldChange
	}
	var changes []change
	for _, host := range imported.Changes {
		for _, field := range host.Fields {
			if field.From == "" && field.To == "" {
				field.From, field.To = "(hidden)", "(hidden)"
			}
			changes = append(changes, change{host.Name, field})
		}
	}
	if len(changes) > 0 && (imported.DryRun || o.wide) {
		printTable(o, []column[change]{
			{title: "HOST", value: func(c change) string { return c.host }},
			{title: "FIELD", value: func(c change) string { return c.Field }},
			{title: "FROM", value: func(c change) string { return c.From }},
			{title: "TO", value: func(c change) string { return c.To }},
		}, changes)
		if unlisted := imported.Updated - len(imported.Changes); unlisted > 0 {
			o.say("The list stops here, and leaves out %s.", count(unlisted, "updated host"))
		}
		o.say("")
	}
	o.say("%s %s: %d new, %d updated, %d unchanged.%s", cmp.Or(when(imported.DryRun, "Would import"), "Imported"),
		count(imported.Created+imported.Updated+imported.Unchanged, "host"), imported.Created, imported.Updated,
		imported.Unchanged,
		when(imported.DryRun, " This dry run changed nothing."))
}
