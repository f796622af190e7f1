package cli

import (
	"fmt"

	"example.com/reeve/api/wire"
)

// progressInWords is empty for no progress.
func progressInWords(work *wire.Progress) string {
	if work == nil {
		return ""
	}
	return work.Phase + when(work.Percent > 0, fmt.Sprintf(" %d%%", work.Percent))
}

func progressBar(work *wire.Progress) string {
	if work == nil {
		return ""
	}
	return bar(work.Percent, 100) + " " + work.Phase
}

// tellProgress stands in for the bar where there is no terminal, with a line for each tenth of a phase. The start of
// a phase is an event, which has been told.
func (n *narrator) tellProgress(p *progress, work *wire.Progress) {
	if work == nil || p.log.terminal != nil {
		return
	}
	if tenth := (wire.Progress{Phase: work.Phase, Percent: work.Percent / 10 * 10}); tenth != n.progress {
		if n.progress = tenth; work.Percent > 0 {
			p.note(progressInWords(work))
		}
	}
}
