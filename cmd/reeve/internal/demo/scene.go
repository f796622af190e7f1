package demo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

// scene is one story on one machine. It merges Reeve's events and the machine's screen into one timeline.
type scene struct {
	*site
	machine *sim.Machine
	out     *screen

	began      time.Time
	shownUntil time.Time // of the machine's screen
	events     []wire.Event
	progress   wire.Progress // as it was last shown
}

func newScene(s *site, machine *sim.Machine, out *screen) *scene {
	now := time.Now()
	return &scene{site: s, machine: machine, out: out, began: now, shownUntil: now}
}

func (s *scene) play(ctx context.Context, story story) error {
	checks, err := story.play(ctx, s)
	if len(checks) > 0 {
		s.out.line("")
	}
	for _, check := range checks {
		s.out.verdict(check)
		if !check.ok {
			err = errors.Join(err, errors.New("it is not true that "+check.claim))
		}
	}
	return err
}

// act shows what the demo does in a user's place.
func (s *scene) act(format string, args ...any) {
	s.say(you, bold, fmt.Sprintf(format, args...))
}

func (s *scene) say(who speaker, style style, text string) {
	s.out.showEntry(s.began, timelineEntry{at: time.Now(), who: who, text: text, style: style})
}

// until shows the timeline as it grows, up to the point at which done is true.
func (s *scene) until(ctx context.Context, what string, done func() (bool, error)) error {
	return poll(ctx, what, func() (bool, error) {
		ok, err := done()
		if err != nil {
			return false, err
		}
		return ok, s.catchUp(ctx)
	})
}

// catchUp reads the screen before the events: Reeve commits before it acts, so no line is shown
// ahead of its cause.
func (s *scene) catchUp(ctx context.Context) error {
	now := time.Now()
	var entries []timelineEntry
	for _, line := range s.machine.Console() {
		if line.At.After(s.shownUntil) && !line.At.After(now) && !repeatsAnEvent(line.Text) {
			entries = append(entries, timelineEntry{at: line.At, who: machine, text: line.Text, style: dim})
		}
	}
	s.shownUntil = now
	history, err := s.api.HostEvents(ctx, s.machine.Name(), 0)
	if err != nil {
		return err
	}
	for _, event := range history.Items {
		known := len(s.events) > 0 && event.ID <= s.events[len(s.events)-1].ID
		if known || event.Time.Before(s.began) || event.Time.After(now) {
			continue
		}
		s.events = append(s.events, event)
		if entry, shown := narrate(event); shown {
			entries = append(entries, entry)
		}
	}
	slices.SortStableFunc(entries, func(a, b timelineEntry) int { return a.at.Compare(b.at) })
	for _, entry := range entries {
		s.out.showEntry(s.began, entry)
	}
	return nil
}

// repeatsAnEvent is true of screen lines that repeat what an event says.
func repeatsAnEvent(line string) bool {
	return strings.HasPrefix(line, "Reeve:") && !strings.Contains(line, "asking again") || line == "phoned home" ||
		strings.HasPrefix(line, "agent:")
}

var commandWords = map[string]string{
	"on":           "switches the host on",
	"force-off":    "switches the host off",
	"restart":      "restarts the host, and leaves its DPUs powered",
	"boot-network": "points the next boot at the network",
	"boot-disk":    "points the next boot at the disk",
}

// narrate words an event for the timeline, and is false for one that would repeat another line.
func narrate(event wire.Event) (timelineEntry, bool) {
	entry := timelineEntry{at: event.Time, who: reeve, text: event.Message}
	switch event.Kind {
	case "instance-created", "instance-changed", "host-changed", "power-changed", "serve-void", "update-queued":
		return entry, false
	case "state-changed":
		entry.text, entry.holder, entry.style = "→ "+event.State, event.Holder, cyan
	case "power-command":
		if words, known := commandWords[event.Action]; known {
			entry.text = event.Holder + " " + words
		}
	case "failure-reported", "power-drift", "problem":
		entry.style = yellow
	case "failed":
		entry.style = red
	case "instance-ready", "update-finished":
		entry.style = green
	}
	return entry, true
}
