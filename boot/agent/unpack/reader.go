package unpack

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"
)

// Format is a kind of compression.
type Format string

// The formats.
const (
	Plain Format = ""
	Zstd  Format = "zstd"
	Gzip  Format = "gzip"
	XZ    Format = "xz"
)

// ErrWindow is the error of a stream that needs a larger window than was allowed.
var ErrWindow = errors.New("the window is too large")

// Detect tells the format from the first six bytes.
func Detect(head []byte) Format {
	// pzstd begins with a skippable frame, which has one of 16 numbers.
	skippable := len(head) >= 4 && head[0]&0xf0 == 0x50 && string(head[1:4]) == "\x2a\x4d\x18"
	switch {
	case skippable, bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")):
		return Zstd
	case bytes.HasPrefix(head, []byte("\x1f\x8b\x08")):
		return Gzip
	case bytes.HasPrefix(head, []byte("\xfd7zXZ\x00")):
		return XZ
	}
	return Plain
}

// Reader gives the unpacked bytes.
type Reader struct {
	Format Format
	// MinSize is what the stream's header says that it unpacks to at least.
	MinSize int64

	unpacked io.Reader
	zstd     *zstd.Decoder
	// err is the header's, and is left for Read.
	err error
}

// NewReader reads the stream's header. The Reader takes about twice the stream's window in memory.
func NewReader(packed io.Reader, maxWindow int64) *Reader {
	in := bufio.NewReaderSize(packed, 256<<10)
	// An error comes again with the next read.
	head, _ := in.Peek(zstd.HeaderMaxSize)
	r := &Reader{Format: Detect(head), unpacked: in}
	switch r.Format {
	case Plain:
	case Zstd:
		var header zstd.Header
		if header.Decode(head) == nil && header.HasFCS {
			r.MinSize = int64(min(header.FrameContentSize, 1<<62))
		}
		// With little memory the decoder moves its whole window for each MiB that it puts out.
		r.zstd, r.err = zstd.NewReader(&zstdRuns{in: in}, zstd.WithDecoderMaxWindow(uint64(maxWindow)),
			zstd.WithDecoderMaxMemory(uint64(maxWindow)), zstd.WithDecoderLowmem(false))
		r.unpacked = r.zstd
	case Gzip:
		r.unpacked = &gzipMembers{in: in}
	case XZ:
		// Each block gets the larger of this window and the one that it asks for.
		r.unpacked, r.err = xz.ReaderConfig{DictCap: lzma.MinDictCap}.NewReader(&xzGuard{in: in, maxWindow: maxWindow})
	}
	return r
}

func (r *Reader) Read(p []byte) (int, error) {
	if r.err != nil {
		return 0, r.err
	}
	n, err := r.unpacked.Read(p)
	if errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		err = fmt.Errorf("%w: %w", ErrWindow, err)
	}
	return n, err
}

// Close returns once the packed stream is no longer being read.
func (r *Reader) Close() {
	if r.zstd != nil {
		r.zstd.Close()
	}
}

// gzipMembers ignores what follows the last member, as gzip does. Some publishers put padding or a signature there.
type gzipMembers struct {
	in     *bufio.Reader
	member gzip.Reader
	open   bool
}

func (g *gzipMembers) Read(p []byte) (int, error) {
	if !g.open {
		if next, _ := g.in.Peek(3); Detect(next) != Gzip {
			return 0, io.EOF
		}
		if err := g.member.Reset(g.in); err != nil {
			return 0, err
		}
		g.member.Multistream(false)
		g.open = true
	}
	n, err := g.member.Read(p)
	if errors.Is(err, io.EOF) {
		g.open, err = false, nil
	}
	return n, err
}
