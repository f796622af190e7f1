package textfile

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

func TestAStreamReadsAsTheWholeFileDoes(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"a", "\r", "\n", "\t", "\x1a", "ň", "\ufeff", "\xff\xfe", "\xfe\xff", "a\x00", "\r\x00", "\xf2", "\x93\x8c",
		strings.Repeat("é", 2047),
	})
	rapid.Check(t, func(t *rapid.T) {
		file := strings.Join(rapid.SliceOfN(pieces, 0, 8).Draw(t, "file"), "")
		encoding := rapid.SampledFrom([]Encoding{UTF8, "windows-1250", "utf-16le", "shift_jis"}).Draw(t, "encoding")
		var source io.Reader = strings.NewReader(file)
		if rapid.Bool().Draw(t, "trickles") {
			source = iotest.OneByteReader(source)
		}
		reader, err := NewReader(source, encoding)
		if err != nil {
			t.Fatal(err)
		}
		got, gotErr := io.ReadAll(reader)
		want, wantErr := Decode([]byte(file), encoding)
		want = strings.TrimSuffix(want, "\x1a")
		if invalid, ok := errors.AsType[*InvalidError](wantErr); ok {
			want = invalid.Before
		}
		if string(got) != UnixLines(want) || fmt.Sprint(gotErr) != fmt.Sprint(wantErr) {
			t.Fatalf("got %q, %v; want %q, %v", got, gotErr, UnixLines(want), wantErr)
		}
	})
}
