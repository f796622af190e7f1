package cli

import (
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
)

func auditCommand() *cobra.Command {
	var filter client.AuditFilter
	var last uint32
	cmd := command("audit", "List who has changed what, with the values before and after",
		func(s *session, _ []string) (err error) {
			if filter.Period, err = s.period(); err != nil {
				return err
			}
			// An export of a period must not end early unasked.
			if filter.Last = int(last); s.given("from") && !s.given("last") {
				filter.Last = 0
			}
			entries, err := s.api.Audit(s.ctx, filter)
			if err != nil {
				return err
			}
			result(s, entries, func() { s.printAudit(entries.Items) })
			if entries.Next != "" {
				s.log.say("There are older entries; raise --last, or give --from.")
			}
			return nil
		})
	cmd.Example = "  reeve audit --subject host:r1-n1\n  reeve audit --by tenant:blue --from 2027-01-01 -o json"
	cmd.Flags().StringVar(&filter.By, "by", "",
		"Only those by `CALLER`: operator:TOKEN, tenant:NAME or tenant:NAME/TOKEN.")
	cmd.Flags().StringVar(&filter.Subject, "subject", "", "Only those to `KIND:NAME`, such as host:r1-n1, or to site.")
	cmd.Flags().Uint32Var(&last, "last", defaultHistory, "Print only the last `N` entries; 0 is all, as with --from.")
	addPeriodFlags(cmd)
	return cmd
}

func (s *session) printAudit(entries []wire.AuditEntry) {
	if len(entries) == 0 {
		s.log.say("The audit trail has no such entry.")
	}
	for _, entry := range entries {
		subject := entry.Subject + when(entry.Related != "", " ("+entry.Related+")")
		from := when(entry.Address != "", " from "+entry.Address) +
			when(entry.ForwardedFor != "", ", for "+entry.ForwardedFor)
		s.out.write(fmt.Sprintf("%s  %s %s  by %s%s\n", entry.At.Local().Format(time.DateTime),
			s.out.paint(plain(entry.Action), strong), plain(subject), plain(entry.By), plain(from)))
		for _, change := range entry.Changes {
			s.out.write("    " + plain(change.Field+": "+describeChange(change)) + "\n")
		}
		if entry.Omitted > 0 {
			s.out.write("    and " + count(entry.Omitted, "more field") + "\n")
		}
	}
}

// describeChange leaves values as JSON, so that no text can pass for an arrow or for another field.
func describeChange(change wire.AuditChange) string {
	before, after := cmp.Or(string(change.Before), "null"), cmp.Or(string(change.After), "null")
	switch {
	case before == after:
		return after + " (changed)"
	case before == "null":
		return after
	}
	return before + " -> " + after
}
