package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader is [Decode] and [UnixLines] for a file that is too large to hold. It gives the text up to any bytes that
// do not fit, and then an *InvalidError without Before. It drops the Ctrl-Z with which DOS tools end a file.
func NewReader(file io.Reader, named Encoding) (io.Reader, error) {
	encoding, err := htmlindex.Get(string(named))
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewReaderSize(file, 64<<10)
	first, err := buffered.Peek(1)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	// The mark of UTF-16 starts with a byte that UTF-8 never has.
	if named == UTF8 && !bytes.HasPrefix(first, []byte{0xfe}) && !bytes.HasPrefix(first, []byte{0xff}) {
		return transform.NewReader(buffered, &checker{encoding: named}), nil
	}
	decoded := transform.NewReader(buffered, unicode.BOMOverride(encoding.NewDecoder()))
	return transform.NewReader(decoded, &checker{encoding: named, decoded: true}), nil
}

// checker passes UTF-8 on with Unix line endings, as far as it is text.
type checker struct {
	transform.NopResetter
	encoding Encoding
	// decoded says that the text comes from a decoder, which writes U+FFFD in place of bad bytes.
	decoded bool
	// begun is set once the byte order marks are past.
	begun bool
	lines int
}

// Transform implements [transform.Transformer].
func (c *checker) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	const ctrlZ = 0x1a
	for read < len(src) {
		rest := src[read:]
		plain, room := 0, min(len(rest), len(dst)-written)
		for plain < room && rest[plain] >= ' ' && rest[plain] < utf8.RuneSelf {
			plain++
		}
		if plain > 0 {
			written, read, c.begun = written+copy(dst[written:], rest[:plain]), read+plain, true
			continue
		}
		r, size := utf8.DecodeRune(rest)
		switch {
		case len(dst)-written < size:
			return written, read, transform.ErrShortDst
		case !atEOF && (!utf8.FullRune(rest) || r == ctrlZ && len(rest) == 1 || r == '\r' && len(rest) < len("\r\r\n")):
			return written, read, transform.ErrShortSrc
		case r == 0, r == utf8.RuneError && (size == 1 || c.decoded):
			return written, read, &InvalidError{Encoding: c.encoding, Zero: r == 0, linesPassed: c.lines}
		case r == '\ufeff' && !c.begun, r == ctrlZ && len(rest) == 1:
		case r == '\r', r == '\n':
			size, dst[written], c.begun = lineEndingLength(rest), '\n', true
			written++
			c.lines++
		default:
			written, c.begun = written+copy(dst[written:], rest[:size]), true
		}
		read += size
	}
	return written, read, nil
}

func lineEndingLength(text []byte) int {
	switch {
	case text[0] == '\n':
		return 1
	case bytes.HasPrefix(text, []byte("\r\r\n")):
		return 3
	case bytes.HasPrefix(text, []byte("\r\n")):
		return 2
	}
	return 1
}
