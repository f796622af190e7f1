package unpack

import (
	"bufio"
	"errors"
	"io"

	"github.com/klauspost/compress/zstd"
)

const (
	blockHeaderSize = 3
	maxBlockSize    = 128 << 10
	// A block's header has a bit for the last of a frame, two for the type, and the size.
	lastBlock     = 1
	blockTypeMask = 3 << 1
	rleBlock      = 1 << 1
)

// zstdRuns passes a zstd file on with each block of one repeated byte spelled out as a stored block. An image's holes
// are such blocks, and the decoder fills them a byte at a time, which took half of the writer's processor time.
type zstdRuns struct {
	in *bufio.Reader
	// ready is passed on first, then left bytes of in.
	ready []byte
	left  int64

	inFrame, hasChecksum bool
	// stored is a block's header and then bytes that are all the same.
	stored [blockHeaderSize + maxBlockSize]byte
}

func (z *zstdRuns) Read(p []byte) (n int, err error) {
	if len(z.ready) == 0 && z.left == 0 {
		next := z.frame
		if z.inFrame {
			next = z.block
		}
		if err := next(); err != nil {
			return 0, err
		}
	}
	if len(z.ready) > 0 {
		n = copy(p, z.ready)
		z.ready = z.ready[n:]
		return n, nil
	}
	n, err = z.in.Read(p[:min(int64(len(p)), z.left)])
	z.left -= int64(n)
	return n, unexpected(err)
}

func (z *zstdRuns) frame() error {
	start, err := z.in.Peek(zstd.HeaderMaxSize)
	if len(start) == 0 {
		return err
	}
	var header zstd.Header
	if err := header.Decode(start); errors.Is(err, io.ErrUnexpectedEOF) {
		// The decoder would take this error for the end of the file.
		return errors.New("it ends within a frame's header")
	} else if err != nil {
		return err
	}
	z.left = int64(header.HeaderSize) + int64(header.SkippableSize)
	z.inFrame, z.hasChecksum = !header.Skippable, header.HasCheckSum
	return nil
}

func (z *zstdRuns) block() error {
	header, err := z.in.Peek(blockHeaderSize)
	if err != nil {
		return unexpected(err)
	}
	flags, size := header[0], int(header[0])>>3|int(header[1])<<5|int(header[2])<<13
	if flags&lastBlock != 0 {
		z.inFrame = false
		if z.hasChecksum {
			z.left = 4
		}
	}
	if flags&blockTypeMask != rleBlock {
		z.left += blockHeaderSize + int64(size)
		return nil
	}
	if size > maxBlockSize {
		return zstd.ErrCompressedSizeTooBig
	}
	var block [blockHeaderSize + 1]byte
	if _, err := io.ReadFull(z.in, block[:]); err != nil {
		return err
	}
	if run := z.stored[blockHeaderSize:]; run[0] != block[blockHeaderSize] {
		run[0] = block[blockHeaderSize]
		for filled := 1; filled < len(run); filled *= 2 {
			copy(run[filled:], run[:filled])
		}
	}
	block[0] &^= blockTypeMask
	copy(z.stored[:], block[:blockHeaderSize])
	z.ready = z.stored[:blockHeaderSize+size]
	return nil
}
