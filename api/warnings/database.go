package warnings

import (
	"fmt"
	"strings"
	"time"

	"example.com/reeve/actors/spec"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
)

var commitsInWords = map[persistence.CommitKind]string{
	persistence.CommitTurn:        "changes to hosts",
	persistence.CommitReservation: "creates and imports",
	persistence.CommitRenewal:     "lease renewals",
}

// databaseWarnings tells of a database that does not keep what it is given, or soon may not. It is never nil.
func databaseWarnings(health persistence.DatabaseHealth) []wire.Warning {
	warnings := []wire.Warning{}
	var room string
	if disk := health.Disk; disk != nil {
		room = fmt.Sprintf(": that of data_dir has %d of %d MiB free", disk.Available>>20, disk.Size>>20)
	}
	switch {
	case health.DiskFull:
		warnings = append(warnings, wire.Warning{Code: "database-disk-full", Message: "the database's disk is full" + room +
			". Changes fail, and PostgreSQL may stop; make room, but delete none of its files"})
	case health.DiskLow():
		warnings = append(warnings, wire.Warning{Code: "database-disk-low", Message: "the database's disk is filling" + room +
			". Make room, because nothing can be changed once it is full"})
	}
	if len(health.Failures) > 0 {
		var failures []string
		for _, failure := range health.Failures {
			failures = append(failures, failureInWords(failure))
		}
		warnings = append(warnings, wire.Warning{Code: "commits-failing",
			Message: "this node cannot store " + strings.Join(failures, "; nor ")})
	}
	if off := health.SafeguardsOff; len(off) > 0 {
		warnings = append(warnings, wire.Warning{Code: "database-not-durable", Message: fmt.Sprintf(
			"PostgreSQL runs with %s off, so a power cut can lose acknowledged changes or damage the database. "+
				"Reeve cannot change that; correct the server's settings", strings.Join(off, " and "))})
	}
	return warnings
}

func failureInWords(f persistence.CommitFailure) string {
	return fmt.Sprintf("%s (%d failed since %s, the last with: %s)", commitsInWords[f.Kind], f.Count,
		f.First.UTC().Format(time.RFC3339), oneLine(f.Err))
}

// oneLine is for an error of connecting, which has a line for each address that was tried.
func oneLine(err error) string {
	const shown = 500
	return spec.Printable(strings.Join(strings.Fields(err.Error()), " "), shown)
}

// ExplainUnreadable puts the database's warnings into the error of a site that cannot be read, since they may be why.
func (c *Checker) ExplainUnreadable(err error) error {
	warnings := databaseWarnings(c.Store.DatabaseHealth())
	if len(warnings) == 0 {
		return err
	}
	detail := "the site cannot be read from the database: " + oneLine(err)
	for _, warning := range warnings {
		detail += ". Warning " + warning.Code + ": " + warning.Message
	}
	return problem.New(wire.CodeUnavailable, detail)
}
