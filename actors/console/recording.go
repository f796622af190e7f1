package console

import (
	"slices"
	"strings"
	"time"

	"example.com/reeve/actors/lifecycle"
)

const (
	// MaxRecordingBytes is how much of each host's output is kept, from its end.
	MaxRecordingBytes = 128 << 10
	// pageBytes is where a page ends. A page is written again whenever it has grown, so it is small.
	pageBytes = 2 << 10
	// maxUnsavedPages bounds what waits for the database.
	maxUnsavedPages = 32
)

// Reeve's own lines in a recording. Tenants read them, so they say nothing of the BMC.
const (
	noteUnreachable = "[reeve: the serial console cannot be reached]"
	noteBack        = "[reeve: the serial console is back; output may be missing]"
	noteLeftOut     = "[reeve: output is left out here]"
)

// Page is a piece of a host's recording: whole lines, all of one scope.
type Page struct {
	Host string
	// StartedAt orders a host's pages, and names the one that a longer text replaces.
	StartedAt time.Time
	lifecycle.ConsoleScope
	Text string
}

// recording turns a host's output into pages and last lines.
type recording struct {
	host   string
	scope  lifecycle.ConsoleScope
	lines  Lines
	tokens tokens

	// page is being filled, and pageChanged says that it has not been taken as it is now.
	page        []byte
	startedAt   time.Time
	pageChanged bool
	// unsaved holds the pages that have ended.
	unsaved []Page

	// last is the last lines of the attempt in lastScope. They are kept until the next attempt begins.
	last      lastLines
	lastScope lifecycle.ConsoleScope
	// resumed says that the store has been asked for earlier pages. Only the first attempt can have any.
	resumed bool
}

// setScope ends the line and the page, so that neither holds the output of two scopes.
func (r *recording) setScope(scope lifecycle.ConsoleScope) {
	r.lines.End(r.addLine)
	r.endPage()
	r.scope = scope
	if scope.Attempt != "" && scope != r.lastScope {
		r.last, r.lastScope = lastLines{}, scope
	}
}

func (r *recording) add(data []byte) {
	r.touchPage()
	r.lines.Add(data, r.addLine)
}

func (r *recording) note(note string) {
	r.lines.End(r.addLine)
	r.addLine(note)
}

func (r *recording) addLine(line string) {
	if len(r.page)+len(line) >= pageBytes {
		r.endPage()
	}
	r.touchPage()
	line = r.tokens.takeOut(line)
	r.page = append(append(r.page, line...), '\n')
	if r.scope.Attempt != "" {
		r.last.add(line)
	}
}

// touchPage begins a page if none is being filled.
func (r *recording) touchPage() {
	if r.page == nil {
		r.page = make([]byte, 0, pageBytes)
		r.startAfter(time.Now())
	}
	r.pageChanged = true
}

func (r *recording) startAfter(earlier time.Time) {
	// The database keeps microseconds.
	r.startedAt = slices.MaxFunc([]time.Time{r.startedAt, earlier}, time.Time.Compare).
		Truncate(time.Microsecond).Add(time.Microsecond)
}

// endPage saves the page again even if it has no new line, since it may have been taken with a partial one.
func (r *recording) endPage() {
	if r.page != nil {
		r.keep(append(r.unsaved, r.pageWith("")))
	}
	r.page, r.pageChanged = nil, false
}

func (r *recording) pageWith(partial string) Page {
	return Page{Host: r.host, StartedAt: r.startedAt, ConsoleScope: r.scope, Text: string(r.page) + partial}
}

// keep drops the oldest pages, because the end of the output tells most.
func (r *recording) keep(pages []Page) {
	if excess := len(pages) - maxUnsavedPages; excess > 0 {
		pages = slices.Delete(pages, 0, excess)
		pages[0].Text = noteLeftOut + "\n" + strings.TrimPrefix(pages[0].Text, noteLeftOut+"\n")
	}
	r.unsaved = pages
}

func (r *recording) partial() string { return r.tokens.takeOut(r.lines.Partial()) }

// take gives what has not been saved. A prompt or a hung machine's last words have no line end, and are in it too.
func (r *recording) take() []Page {
	pages := r.unsaved
	if r.pageChanged {
		partial := r.partial()
		if partial != "" {
			partial += "\n"
		}
		pages = append(pages, r.pageWith(partial))
	}
	r.unsaved, r.pageChanged = nil, false
	return pages
}

// takeBack returns pages whose save has failed. A page that has grown since is saved in its newer form.
func (r *recording) takeBack(pages []Page) {
	last := pages[len(pages)-1].StartedAt
	switch {
	case r.page != nil && r.startedAt.Equal(last):
		pages, r.pageChanged = pages[:len(pages)-1], true
	case len(r.unsaved) > 0 && r.unsaved[0].StartedAt.Equal(last):
		pages = pages[:len(pages)-1]
	}
	r.keep(slices.Concat(pages, r.unsaved))
}

// resume goes on from the stored pages of the running attempt, and says whether there were any.
func (r *recording) resume(stored []Page) bool {
	r.resumed = true
	if len(stored) == 0 || r.last.count > 0 {
		return false
	}
	for _, page := range stored {
		for line := range strings.Lines(page.Text) {
			// A copy, so that a line does not keep its whole page in memory.
			r.last.add(strings.Clone(strings.TrimSuffix(line, "\n")))
		}
	}
	// The clock of the node that wrote them may be ahead.
	r.endPage()
	r.startAfter(stored[len(stored)-1].StartedAt)
	return true
}

func (r *recording) lastLines(attempt string) lifecycle.ConsoleLines {
	if attempt != r.lastScope.Attempt {
		return lifecycle.ConsoleLines{}
	}
	var partial string
	if r.scope == r.lastScope {
		partial = r.partial()
	}
	text := r.last.text(partial)
	if text == "" {
		return lifecycle.ConsoleLines{}
	}
	return lifecycle.ConsoleLines{Text: text, InstanceID: r.lastScope.InstanceID}
}
