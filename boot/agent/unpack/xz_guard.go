package unpack

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"

	"github.com/ulikunitz/xz/lzma"
)

var errXZFilter = errors.New("it uses a filter besides LZMA2, such as --x86, which the agent does not have")

// xzGuard passes an xz file on while it follows the file's structure. The decoder needs it for two things: it
// allocates whatever window a block asks for, up to 4 GiB, and it takes a file that is cut between blocks for whole.
type xzGuard struct {
	in        *bufio.Reader
	maxWindow int64

	offset int64
	// left is what remains of the piece that is being passed on.
	left int
	// next measures the piece after it. It is nil between streams.
	next      func() (int, error)
	checkSize int
	// indexNumbers is how many numbers of the index are still to come.
	indexNumbers uint64
}

func (g *xzGuard) Read(p []byte) (n int, err error) {
	for g.left == 0 {
		if g.next == nil {
			if _, err := g.in.Peek(1); err != nil {
				return 0, err
			}
			g.next = g.stream
		}
		if g.left, err = g.next(); err != nil {
			return 0, unexpected(err)
		}
	}
	n, err = g.in.Read(p[:min(len(p), g.left)])
	g.left -= n
	g.offset += int64(n)
	return n, unexpected(err)
}

func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (g *xzGuard) padding() int { return int(-g.offset & 3) }

func (g *xzGuard) stream() (int, error) {
	if word, err := g.in.Peek(4); err != nil || binary.BigEndian.Uint32(word) == 0 {
		g.next = nil
		return 4, err
	}
	header, err := g.in.Peek(12)
	if err != nil {
		return 0, err
	}
	g.next, g.checkSize = g.block, 0
	if check := header[7] & 0x0f; check > 0 {
		g.checkSize = 4 << ((check - 1) / 3)
	}
	return len(header), nil
}

func (g *xzGuard) block() (int, error) {
	// A header has at least 12 bytes, and so has an index with the footer.
	header, err := g.in.Peek(12)
	if err != nil {
		return 0, err
	}
	if header[0] == 0 {
		records, n := binary.Uvarint(header[1:])
		g.next, g.indexNumbers = g.index, 2*records
		return 1 + max(n, 0), nil
	}
	if header, err = g.in.Peek(4 * (int(header[0]) + 1)); err != nil {
		return 0, err
	}
	flags, filter := header[1], header[2:]
	for _, sizePresent := range []byte{0x40, 0x80} {
		if flags&sizePresent != 0 {
			_, n := binary.Uvarint(filter)
			filter = filter[max(n, 0):]
		}
	}
	const lzma2 = 0x21
	if flags&3 != 0 || len(filter) < 3 || filter[0] != lzma2 {
		return 0, errXZFilter
	}
	window, err := lzma.DecodeDictCap(filter[2])
	if err != nil {
		return 0, err
	}
	if window > g.maxWindow {
		return 0, ErrWindow
	}
	g.next = g.chunk
	return len(header), nil
}

func (g *xzGuard) chunk() (int, error) {
	header, err := g.in.Peek(5)
	if err != nil {
		return 0, err
	}
	switch control := header[0]; {
	case control == 0:
		g.next = g.check
		return 1, nil
	case control < 0x80: // stored
		return 3 + int(binary.BigEndian.Uint16(header[1:])) + 1, nil
	case control < 0xc0:
		return 5 + int(binary.BigEndian.Uint16(header[3:])) + 1, nil
	default: // with a byte of properties
		return 6 + int(binary.BigEndian.Uint16(header[3:])) + 1, nil
	}
}

func (g *xzGuard) check() (int, error) {
	g.next = g.block
	return g.padding() + g.checkSize, nil
}

func (g *xzGuard) index() (int, error) {
	if g.indexNumbers == 0 {
		const crcAndFooter = 4 + 12
		g.next = nil
		return g.padding() + crcAndFooter, nil
	}
	number, err := g.in.Peek(binary.MaxVarintLen64)
	if err != nil {
		return 0, err
	}
	_, n := binary.Uvarint(number)
	g.indexNumbers--
	return max(n, 1), nil
}
