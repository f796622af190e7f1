package demo

import "testing"

func TestWrappedTextKeepsItsIndentAndWholeWords(t *testing.T) {
	got := (&screen{width: 12}).wrap("één  twee\ndrie http://127.0.0.1 vier\n", 4)
	if want := "één twee\n    drie\n    http://127.0.0.1\n    vier"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
