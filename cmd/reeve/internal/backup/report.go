package backup

import (
	"cmp"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	backupfile "example.com/reeve/persistence/backup"
)

// Report is what an operator must know of a restore before resuming the site.
type Report struct {
	Backup       backupfile.Info `json:"backup"`
	PowerChecked bool            `json:"powerChecked"`
	PowerDiffers []Finding       `json:"powerDiffers"`
	// Unread are the hosts whose power is not known.
	Unread []Finding `json:"unread"`
	// Unfinished are the hosts that the backup has in a workflow, which a resume carries on.
	Unfinished []Finding `json:"unfinished"`
	Warnings   []string  `json:"warnings"`

	hosts []lifecycle.Host
}

// Finding is one host to look at.
type Finding struct {
	Host          string            `json:"host"`
	State         lifecycle.State   `json:"state"`
	Tenant        string            `json:"tenant,omitempty"`
	DesiredPower  spec.DesiredPower `json:"desiredPowerState,omitempty"`
	PowerInBackup driver.PowerState `json:"powerInBackup"`
	PowerNow      driver.PowerState `json:"powerNow,omitempty"`
	Problem       string            `json:"problem,omitempty"`
}

func findingOf(host *lifecycle.Host) Finding {
	return Finding{
		Host: host.Name, State: host.State, Tenant: host.Instance.Tenant, DesiredPower: host.DesiredPower,
		PowerInBackup: host.Power,
	}
}

// Describe says in a few words what a backup holds.
func Describe(info backupfile.Info) string {
	return fmt.Sprintf("%s and %s, as of %s", counted(info.Hosts, "host"), counted(info.Instances, "instance"),
		info.CreatedAt.Format(time.RFC3339))
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// PrintFindings writes the report for a terminal.
func (r *Report) PrintFindings(w io.Writer) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, warning := range r.Warnings {
		fmt.Fprintf(out, "Warning: %s\n", warning)
	}
	switch {
	case !r.PowerChecked:
		fmt.Fprintln(out, "\nNo BMC was read, so it is not known whose power disagrees with the backup.")
	case len(r.PowerDiffers) == 0:
		fmt.Fprintf(out, "\nThe power of the %s that could be read agrees with the backup.\n",
			counted(len(r.hosts)-len(r.Unread), "host"))
	default:
		fmt.Fprint(out,
			"\nThe power of these hosts disagrees with the backup. They may have been rented out or released since:\n"+
				"HOST\tSTATE\tTENANT\tDESIRED\tIN BACKUP\tNOW\n")
		for _, f := range r.PowerDiffers {
			fmt.Fprintf(out, "%s\t%s\t%s\t%s\t%s\t%s\n", f.Host, f.State, cmp.Or(f.Tenant, "-"), cmp.Or(f.DesiredPower, "-"),
				f.PowerInBackup, f.PowerNow)
		}
	}
	if len(r.Unread) > 0 {
		fmt.Fprint(out, "\nThese hosts could not be read:\nHOST\tSTATE\tPROBLEM\n")
		for _, f := range r.Unread {
			fmt.Fprintf(out, "%s\t%s\t%s\n", f.Host, f.State, f.Problem)
		}
	}
	if len(r.Unfinished) > 0 {
		fmt.Fprint(out, "\nThese hosts were in a workflow, or locked. A resume carries a workflow on, and may install or "+
			"erase again what has since been finished:\n"+
			"HOST\tSTATE\tTENANT\n")
		for _, f := range r.Unfinished {
			fmt.Fprintf(out, "%s\t%s\t%s\n", f.Host, f.State, cmp.Or(f.Tenant, "-"))
		}
	}
	fmt.Fprintln(out,
		"\nNext: make sure that no node of the old site is running, start `reeve serve` with the same secret_key,\n"+
			"settle any hosts above (`reeve host cancel-release`, `adopt`, `abort`, `maintenance`), repeat any lock or\n"+
			"pause of a roll-out that is newer than the backup, and run `reeve site resume`.\n"+
			"Tokens that were revoked or rotated since the backup work again, so end them again.")
	return out.Flush()
}
