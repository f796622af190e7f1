package cli

import (
	"strings"
	"testing"
)

func TestColourDoesNotMoveColumns(t *testing.T) {
	var printed strings.Builder
	printTable(&output{w: &printed, coloured: true}, []column[string]{
		{title: "STATE", value: func(s string) string { return s }, tone: stateTone},
		{title: "N", value: func(string) string { return "10" }},
		{title: "NOTE", value: func(string) string { return "a\tb" }},
	}, []string{"Failed", "\x1b[1m"})
	want := "\x1b[1mSTATE\x1b[0m    \x1b[1mN\x1b[0m    \x1b[1mNOTE\x1b[0m\n" +
		"\x1b[31mFailed\x1b[0m   10   a b\n" +
		"\x1b[33m\ufffd[1m\x1b[0m     10   a b\n"
	if printed.String() != want {
		t.Errorf("got  %q\nwant %q", &printed, want)
	}
}

func TestCuttingCountsTerminalCells(t *testing.T) {
	for text, want := range map[string]string{
		"abcde": "abcde", "abcdef": "abcd…", "東京都": "東京…", "e\u0301abcd": "e\u0301abcd",
	} {
		if got := truncate(text, 5); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
