package persistence

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"github.com/jackc/pgx/v5"
)

// historyMark is the latest that this node has seen committed. A database that lacks any of it has gone back in time.
type historyMark struct {
	// Timeline is zero until the database has been asked.
	Timeline int64     `json:"timeline"`
	Event    eventMark `json:"event"`

	// A turn without events shows in its host's version, and any other change in the renewal that follows it.
	host          string
	version       int64
	node, process string
	renewals      int64
}

// eventMark has more than the id, which another node may use again before this one has noticed the loss.
type eventMark struct {
	ID   int64  `json:"id"`
	Host string `json:"host"`
	Kind string `json:"kind"`
}

// queueRead has a transaction read the newest event, which may be its own. A plain join, planned while the log
// was short, would go through all of it.
func (e *eventMark) queueRead(batch *pgx.Batch) {
	batch.Queue(`SELECT last_id, coalesce(host, ''), coalesce(kind, '') FROM event_clock
		LEFT JOIN (SELECT id, host, kind FROM events ORDER BY id DESC LIMIT 1) newest ON id = last_id WHERE only_row`).
		QueryRow(func(row pgx.Row) error { return row.Scan(&e.ID, &e.Host, &e.Kind) })
}

// history keeps the mark, and a copy in a file for the node's next start.
type history struct {
	// file is empty for a store that keeps no copy.
	file string

	mu          sync.Mutex
	mark, saved historyMark
}

func loadHistory(file string) (*history, error) {
	h := &history{file: file}
	data, err := os.ReadFile(file)
	if file == "" || errors.Is(err, fs.ErrNotExist) {
		return h, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &h.mark)
	}
	if err != nil {
		return h, fmt.Errorf("reading %s: %w", file, err)
	}
	return h, nil
}

func (h *history) current() historyMark {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.mark
}

// enter forgets the marks of an earlier timeline.
func (h *history) enter(timeline int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if timeline > h.mark.Timeline {
		h.mark = historyMark{Timeline: timeline}
	}
}

// advance takes what a transaction has committed, whose Timeline is the one from before it began.
func (h *history) advance(seen historyMark) {
	h.mu.Lock()
	defer h.mu.Unlock()
	mark := &h.mark
	if seen.Timeline != mark.Timeline {
		return
	}
	if seen.Event.ID > mark.Event.ID {
		mark.Event = seen.Event
	}
	if seen.host != "" {
		mark.host, mark.version = seen.host, seen.version
	}
	if seen.renewals > mark.renewals {
		mark.node, mark.process, mark.renewals = seen.node, seen.process, seen.renewals
	}
}

// save writes the file if there are new events. A copy that is lost in a crash only lets a loss go unnoticed.
func (h *history) save() error {
	h.mu.Lock()
	mark, saved := h.mark, h.saved
	h.saved = mark
	h.mu.Unlock()
	if h.file == "" || mark.Timeline == saved.Timeline && mark.Event == saved.Event {
		return nil
	}
	data, err := json.Marshal(mark)
	if err == nil {
		err = os.WriteFile(h.file+".new", data, 0o600)
	}
	if err == nil {
		err = os.Rename(h.file+".new", h.file)
	}
	return err
}
