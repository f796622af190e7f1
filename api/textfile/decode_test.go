package textfile

import (
	"errors"
	"strings"
	"testing"
)

func decode(t *testing.T, file, name string) (string, error) {
	t.Helper()
	encoding, err := ParseEncoding(name)
	if err != nil {
		t.Fatal(err)
	}
	return Decode([]byte(file), encoding)
}

func TestTextIsReadInItsEncoding(t *testing.T) {
	for _, c := range []struct{ file, encoding, want string }{
		{"", "", ""},
		{"Plzeň\r\n", "", "Plzeň\r\n"},
		{"\ufeffPlzeň", "utf8", "Plzeň"},
		{"\ufeff\ufeffa", "", "a"},
		{"a\ufffd", "", "a\ufffd"},
		{"Plze\xf2", "Windows-1250", "Plzeň"},
		{"Plze\xf2", "cp1252", "Plzeò"},
		{"\x93\x8c\x8b\x9e", "shift_jis", "東京"},
		{"e\x00\x48\x01", "utf-16le", "eň"},
		{"\xff\xfee\x00\x48\x01", "", "eň"},
		{"\xfe\xff\x00e\x01\x48", "utf-16", "eň"},
		{"\ufeffPlzeň", "windows-1250", "Plzeň"},
	} {
		if got, err := decode(t, c.file, c.encoding); got != c.want || err != nil {
			t.Errorf("%q as %q: got %q, %v; want %q", c.file, c.encoding, got, err, c.want)
		}
	}
}

func TestOtherBytesAreRefusedWithTheirLine(t *testing.T) {
	for name, c := range map[string]struct {
		file, encoding string
		line           int
	}{
		"a code page":                 {"a\r\nb\rPlze\xf2\n", "", 3},
		"a code page after a mark":    {"\ufeffa\nPlze\xf2", "", 2},
		"a code page named as UTF-8":  {"a\nPlze\xf2", "utf-8", 2},
		"a byte that the page lacks":  {"a\n\x81", "windows-1250", 2},
		"UTF-16 without a mark":       {"a\x00\n\x00", "", 1},
		"UTF-16 that is cut short":    {"\xff\xfea\x00\n\x00b", "", 2},
		"UTF-16 with half of a pair":  {"\xff\xfe\x00\xd8a\x00", "", 1},
		"UTF-32, which has zero runs": {"\xff\xfe\x00\x00a\x00\x00\x00", "", 1},
	} {
		_, err := decode(t, c.file, c.encoding)
		if invalid, ok := errors.AsType[*InvalidError](err); !ok || invalid.Line() != c.line {
			t.Errorf("%s: got %v, want line %d", name, err, c.line)
		}
	}
}

func TestAnUnknownEncodingIsNamed(t *testing.T) {
	if _, err := ParseEncoding("ansi"); err == nil || !strings.Contains(err.Error(), `"ansi" is not an encoding`) {
		t.Errorf("got %v", err)
	}
}
