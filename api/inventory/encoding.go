package inventory

import (
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const byteOrderMark = "\ufeff"

var notText = []struct{ magic, message string }{
	{"PK\x03\x04", "the file is a workbook (.xlsx, .ods, .numbers) or a zip archive; save the sheet as CSV UTF-8, and import that"},
	{"\xd0\xcf\x11\xe0", "the file is an Excel workbook (.xls); save the sheet as CSV UTF-8, and import that"},
	{"\x1f\x8b", "the file is compressed with gzip; unpack it first"},
}

// decode turns UTF-16 and UTF-32 into UTF-8. Other bytes are left as they are, to be judged where
// their line and column are known.
func decode(raw string) (string, error) {
	for _, kind := range notText {
		if strings.HasPrefix(raw, kind.magic) {
			return "", errors.New(kind.message)
		}
	}
	if wide := wideEncoding(raw); wide != nil {
		var err error
		if raw, err = wide.NewDecoder().String(raw); err != nil || strings.ContainsRune(raw, utf8.RuneError) {
			return "", errors.New("the file is damaged or cut short: it is not valid UTF-16 or UTF-32; save it again as UTF-8")
		}
	}
	if strings.ContainsRune(raw, 0) {
		return "", errors.New("the file holds zero bytes, so it is binary or mixes encodings; save it as CSV UTF-8")
	}
	// DOS tools end a file with Ctrl-Z.
	return strings.TrimSuffix(strings.TrimLeft(raw, byteOrderMark), "\x1a"), nil
}

// wideEncoding goes by the byte order mark, or else by the zero beside the first character.
func wideEncoding(raw string) encoding.Encoding {
	switch {
	case len(raw) < 2:
		return nil
	case strings.HasPrefix(raw, "\xff\xfe\x00\x00"):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case strings.HasPrefix(raw, "\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case strings.HasPrefix(raw, "\xff\xfe"), raw[0] != 0 && raw[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case strings.HasPrefix(raw, "\xfe\xff"), raw[0] == 0 && raw[1] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// western reads a cell as Windows-1252, which is Excel's plain "CSV" in the West. It declines what
// would not be Western text: rare symbols, or the runs of accents that other alphabets turn into.
func western(cell string) (string, bool) {
	var text strings.Builder
	run := 0
	for _, b := range []byte(cell) {
		r := charmap.Windows1252.DecodeByte(b)
		if run++; b < utf8.RuneSelf {
			run = 0
		} else if run > 2 || b < 0xc0 && !strings.ContainsRune("\u00a0€°²µ–—‘’“”…®™", r) {
			return "", false
		}
		text.WriteRune(r)
	}
	return text.String(), true
}
