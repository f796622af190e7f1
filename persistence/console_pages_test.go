package persistence

import (
	"strings"
	"testing"
	"time"

	"example.com/reeve/actors/console"
	"example.com/reeve/actors/lifecycle"
)

// page is of the host h0, and began some minutes after a time three hours ago.
func page(base time.Time, minutes int, instanceID, text string) console.Page {
	return console.Page{
		Host: "h0", StartedAt: base.Add(time.Duration(minutes-180) * time.Minute), Text: text,
		ConsoleScope: lifecycle.ConsoleScope{InstanceID: instanceID, Attempt: "of " + instanceID},
	}
}

func (b *bench) consoleLog(host, instanceID string) string {
	log, err := b.ConsoleLog(b.t.Context(), host, instanceID)
	b.must(err)
	return log
}

func TestAnInstanceReadsOnlyItsOwnPages(t *testing.T) {
	b, now := newBench(t), time.Now()
	b.readyHosts(2)
	gone := page(now, 0, "a", "of no host\n")
	gone.Host = "removed"
	b.must(b.SaveConsolePages(t.Context(), []console.Page{
		page(now, 1, "a", "first\n"), page(now, 2, "", "wipe\n"), page(now, 3, "b", "sec\n"), gone,
	}))
	b.must(b.SaveConsolePages(t.Context(), []console.Page{page(now, 3, "b", "second\n")}))
	logs := map[string]string{"": "first\nwipe\nsecond\n", "a": "first\n", "b": "second\n", "c": ""}
	for instanceID, want := range logs {
		if got := b.consoleLog("h0", instanceID); got != want {
			t.Errorf("the log of %q is %q, want %q", instanceID, got, want)
		}
	}
	if other := b.consoleLog("h1", ""); other != "" {
		t.Errorf("another host's log is %q", other)
	}
	pages, err := b.ConsolePages(t.Context(), "h0", "of b")
	if b.must(err); len(pages) != 1 || pages[0].Text != "second\n" || pages[0].InstanceID != "b" {
		t.Errorf("the attempt's pages are %+v", pages)
	}
	b.must(b.Commit(b.turn("h0", lifecycle.Remove{})))
	if left := b.count(`console_pages`); left != 0 {
		t.Errorf("%d pages outlive their host", left)
	}
}

func TestARecordingIsBoundedInBytesPagesAndAge(t *testing.T) {
	b, now := newBench(t), time.Now()
	b.readyHosts(1)
	save := func(from, to int, text string) {
		var pages []console.Page
		for minute := from; minute < to; minute++ {
			pages = append(pages, page(now, minute, "a", text))
		}
		b.must(b.SaveConsolePages(t.Context(), pages))
	}
	save(-50, 0, strings.Repeat("x", 4096))
	if size := len(b.consoleLog("h0", "")); size != console.MaxRecordingBytes {
		t.Errorf("%d bytes are kept", size)
	}
	save(0, 150, "y")
	if log := b.consoleLog("h0", ""); log != strings.Repeat("y", maxConsolePages) {
		t.Errorf("%d bytes of small pages are kept", len(log))
	}
	b.must(b.PruneConsolePages(t.Context(), 40*time.Minute+30*time.Second))
	if log := b.consoleLog("h0", ""); log != strings.Repeat("y", 10) {
		t.Errorf("after pruning, the log is %q", log)
	}
}
