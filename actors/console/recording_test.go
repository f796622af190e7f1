package console

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

const token = "0f1e2d3c4b5a69788796a5b4c3d2e1f0"

var firstAttempt = lifecycle.ConsoleScope{InstanceID: "i", Attempt: "1"}

// saved keeps pages as the store does.
type saved map[time.Time]Page

func (s saved) save(pages []Page) {
	for _, page := range pages {
		s[page.StartedAt] = page
	}
}

func (s saved) text() string {
	var text strings.Builder
	for _, startedAt := range slices.SortedFunc(maps.Keys(s), time.Time.Compare) {
		text.WriteString(s[startedAt].Text)
	}
	return text.String()
}

func newRecording() *recording {
	r := &recording{}
	r.tokens.add([]spec.Secret{token})
	r.setScope(firstAttempt)
	return r
}

func TestATokenIsTakenOutAndNothingElse(t *testing.T) {
	for line, want := range map[string]string{
		"http://b/" + token + "/seed... ok":               "http://b/[redacted]/seed... ok",
		"a=" + token + " b=" + token + " console=ttyS0":   "a=[redacted] b=[redacted] console=ttyS0",
		"machine-id 00112233445566778899aabbccddeeff":     "machine-id 00112233445566778899aabbccddeeff",
		"x" + strings.Join(strings.Split(token, ""), " "): "x[redacted]",
	} {
		if got := (tokens{token}).takeOut(line); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNoPageEverHoldsMuchOfAToken(t *testing.T) {
	breaks := []string{"", "\r\n", "\x1b[0m", "\x1b[5;1H", "\x1b[C", "\x00"}
	rapid.Check(t, func(t *rapid.T) {
		at := rapid.IntRange(0, len(token)).Draw(t, "at")
		output := strings.Repeat("x", rapid.IntRange(0, 2*maxLineBytes).Draw(t, "before")) +
			token[:at] + rapid.SampledFrom(breaks).Draw(t, "break") + token[at:] + "/end"
		r := newRecording()
		for chunk := range slices.Chunk([]byte(output), rapid.IntRange(1, 300).Draw(t, "size")) {
			r.add(chunk)
			text := r.lastLines("1").Text
			for _, page := range r.take() {
				text += page.Text
			}
			for i := 0; i+minPiece <= len(token); i++ {
				if strings.Contains(text, token[i:i+minPiece]) {
					t.Fatalf("%q holds a piece of the token", text)
				}
			}
		}
	})
}

func TestEveryLineIsSavedOnceWhicheverSavesFail(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, store, want := newRecording(), saved{}, ""
		print := func() {
			line := strings.Repeat("x", rapid.IntRange(1, 900).Draw(t, "length"))
			r.add([]byte(line[:1]))
			want += line + "\n"
			if rapid.Bool().Draw(t, "saved in mid-line") {
				store.save(r.take())
			}
			r.add([]byte(line[1:] + "\n"))
		}
		for range 15 {
			print()
			pages := r.take()
			// The machine goes on while the save is under way.
			r.add([]byte(strings.Repeat("y", 999) + "\n"))
			want += strings.Repeat("y", 999) + "\n"
			if rapid.Bool().Draw(t, "lands") {
				store.save(pages)
			} else {
				r.takeBack(pages)
			}
		}
		if store.save(r.take()); store.text() != want {
			t.Fatalf("saved %d bytes, want %d", len(store.text()), len(want))
		}
	})
}

func TestAFloodThatCannotBeSavedKeepsItsEnd(t *testing.T) {
	r, store := newRecording(), saved{}
	for i := range 100_000 {
		r.add(fmt.Appendf(nil, "line %d\n", i))
	}
	store.save(r.take())
	text := store.text()
	if len(text) > (maxUnsavedPages+2)*pageBytes || !strings.HasPrefix(text, noteLeftOut) ||
		!strings.HasSuffix(text, "line 99999\n") {
		t.Errorf("kept %d bytes, from %q to %q", len(text), text[:50], text[len(text)-20:])
	}
	if lines := strings.Split(r.lastLines("1").Text, "\n"); len(lines) != maxLastLines {
		t.Errorf("there are %d last lines", len(lines))
	}
}

func TestAPanicOutlastsTheBootsAfterIt(t *testing.T) {
	r := newRecording()
	r.add([]byte("VFS: Cannot open root device\nKernel panic - not syncing: VFS\n"))
	if text := r.lastLines("1").Text; strings.Count(text, "Kernel panic") != 1 {
		t.Errorf("at once, the last lines are %q", text)
	}
	r.add([]byte(strings.Repeat("iPXE\n", 200) + "login:"))
	text := r.lastLines("1").Text
	if !strings.HasPrefix(text, "VFS: Cannot open root device\nKernel panic - not syncing: VFS\n"+noteLeftOut+"\niPXE") ||
		!strings.HasSuffix(text, "iPXE\nlogin:") {
		t.Errorf("the last lines are %q", text)
	}

	r.setScope(lifecycle.ConsoleScope{InstanceID: "i", Attempt: "2"})
	r.add([]byte("second"))
	if first, second := r.lastLines("1").Text, r.lastLines("2").Text; first != "" || second != "second" {
		t.Errorf("in the next attempt, the last lines are %q and %q", first, second)
	}
}
