package console

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"example.com/reeve/actors/spec"
)

func linesOf(chunks ...[]byte) (all []string) {
	var lines Lines
	each := func(line string) { all = append(all, line) }
	for _, chunk := range chunks {
		lines.Add(chunk, each)
	}
	lines.End(each)
	return all
}

func TestOutputBecomesPlainLines(t *testing.T) {
	for name, c := range map[string]struct{ output, want string }{
		"line ends":               {"one\r\ntwo\n\r\n\nthree\rfour", "one|two|three|four"},
		"colours":                 {"[\x1b[0;32m  OK  \x1b[0m] Started", "[  OK  ] Started"},
		"a firmware's screen":     {"\x1b[2J\x1b[01;01HSetup\x1b[01;40HF2\x1b[02;01HBoot", "Setup F2|Boot"},
		"a counter":               {"kernel... 10%\b\b\b   \b\b\bok", "kernel... ok"},
		"a title":                 {"\x1b]0;owned\aa\x1b]52;c;eA==\x1b\\b", "ab"},
		"a title without an end":  {"\x1b]0;owned\r\nKernel panic", "Kernel panic"},
		"a sequence that is cut":  {"a\x1b[3\x1b[0mb", "ab"},
		"a reset and a set":       {"\x1bca\x1b(Bb\x1b7", "ab"},
		"bells and zeros":         {"a\a\x00\x7fb\tc", "ab c"},
		"text of other scripts":   {"Plzeň 日本", "Plzeň 日本"},
		"C1, direction, not UTF8": {"a\u009b2Jb\u202ec\xff", "a 2Jb c\ufffd"},
	} {
		if got := strings.Join(linesOf([]byte(c.output)), "|"); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAPartialLineHasNoHalfCharacter(t *testing.T) {
	const text = "é日\U0001F600!"
	var lines Lines
	for i := range len(text) {
		lines.Add([]byte{text[i]}, nil)
		if got, want := lines.Partial(), strings.ToValidUTF8(text[:i+1], ""); got != want {
			t.Errorf("after %d bytes: got %q, want %q", i+1, got, want)
		}
	}
	if got := linesOf([]byte("cut \xc3")); !slices.Equal(got, []string{"cut \ufffd"}) {
		t.Errorf("a line that ends in half a character is %q", got)
	}
}

func TestAnyOutputGivesBoundedPrintableLinesHoweverItIsCut(t *testing.T) {
	pieces := []string{"\x1b", "[", "]", "\\", "H", "1;2", "\r\n", "\b", "\x9b", "é", "\xc3", "\x80", "word ",
		strings.Repeat("x", 700), strings.Repeat("\x80", 700)}
	rapid.Check(t, func(t *rapid.T) {
		output := []byte(strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), ""))
		output = append(output, rapid.SliceOf(rapid.Byte()).Draw(t, "noise")...)
		whole := linesOf(output)
		for _, line := range whole {
			if !spec.IsPrintable(line) || utf8.RuneCountInString(line) > maxLineBytes+utf8.UTFMax {
				t.Fatalf("got the line %q", line)
			}
		}
		size := rapid.IntRange(1, 50).Draw(t, "size")
		if cut := linesOf(slices.Collect(slices.Chunk(output, size))...); !slices.Equal(cut, whole) {
			t.Fatalf("in pieces of %d: got %q, want %q", size, cut, whole)
		}
	})
}
