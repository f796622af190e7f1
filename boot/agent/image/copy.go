package image

import (
	"bytes"
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"example.com/reeve/boot/agent/blockio"
	"example.com/reeve/boot/agent/protocol"
)

const (
	// chunkSize is how much is written at once, or found to be zeros.
	chunkSize = 1 << 20
	// maxInFlight is how many chunks are being unpacked or written at once.
	maxInFlight = 8
	// maxZeroRun bounds one command to zero, which cannot be stopped and shows no progress.
	maxZeroRun = 128 << 20
)

// copier puts chunks on a disk, in several goroutines, and joins those of zeros into runs.
type copier struct {
	disk       device
	sectorSize int64
	group      *errgroup.Group
	buffers    sync.Pool
	// The run of zeros that has not been sent to the disk yet.
	zerosStart, zerosEnd int64
}

// copyTo writes the image, with zeros in place of its first two sectors, and returns its size. It writes nothing at or
// after limit.
func (i *Image) copyTo(ctx context.Context, disk device, limit int64, progress func(done, total int64)) (int64, error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxInFlight + 1)
	c := &copier{disk: disk, sectorSize: i.table.SectorSize, group: group}
	c.buffers.New = func() any { return (*chunk)(blockio.AlignedBuffer(chunkSize)) }
	var size int64
	group.Go(func() error {
		for more := true; more; {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			var length int64
			var err error
			if i.qcow2 != nil {
				length = c.copyQcow2(i.qcow2, size)
			} else if length, err = c.copyRaw(i, size, limit); err != nil {
				return err
			}
			size, more = size+length, length == chunkSize
			progress(size, max(size, i.size)+1)
		}
		c.sendZeros()
		return nil
	})
	err := group.Wait()
	return size, err
}

type chunk [chunkSize]byte

// copyRaw takes the next chunk from the stream, and returns its length.
func (c *copier) copyRaw(i *Image, offset, limit int64) (length int64, err error) {
	buffer := c.buffers.Get().(*chunk)
	var n int
	if offset < int64(len(i.head)) {
		n = copy(buffer[:], i.head[offset:])
	} else if n, err = i.stream.fill(buffer[:]); err != nil {
		return 0, err
	}
	switch length = int64(n); {
	case offset+length > limit:
		return 0, protocol.Fail(protocol.ImageOverDisk,
			"the image unpacks to more than the %d MiB that the disk has room for; choose a larger root disk, "+
				"or cut the image off after its last partition", limit>>20)
	case isZero(buffer[:n]):
		c.buffers.Put(buffer)
		c.addZeros(offset, length)
	default:
		c.group.Go(func() error { return c.write(buffer, offset, length) })
	}
	return length, nil
}

// copyQcow2 has a goroutine unpack and write the chunk at offset, and returns its length.
func (c *copier) copyQcow2(q *qcow2File, offset int64) (length int64) {
	length = min(chunkSize, q.size-offset)
	if q.isHole(offset, length) {
		c.addZeros(offset, length)
		return length
	}
	c.group.Go(func() error {
		buffer := c.buffers.Get().(*chunk)
		if _, err := q.ReadAt(buffer[:length], offset); err != nil {
			return err
		}
		return c.write(buffer, offset, length)
	})
	return length
}

func (c *copier) write(buffer *chunk, offset, length int64) error {
	defer c.buffers.Put(buffer)
	if offset == 0 {
		clear(buffer[:2*c.sectorSize])
	}
	sectors := buffer[:roundUp(length, c.sectorSize)]
	clear(sectors[length:])
	return c.disk.write(sectors, offset)
}

func (c *copier) addZeros(offset, length int64) {
	if offset != c.zerosEnd || c.zerosEnd-c.zerosStart >= maxZeroRun {
		c.sendZeros()
		c.zerosStart = offset
	}
	c.zerosEnd = offset + roundUp(length, c.sectorSize)
}

func (c *copier) sendZeros() {
	if start, end := c.zerosStart, c.zerosEnd; end > start {
		c.group.Go(func() error { return c.disk.zero(start, end-start) })
	}
}

// isZero compares p with itself, shifted, which the runtime does many bytes at a time.
func isZero(p []byte) bool { return len(p) == 0 || (p[0] == 0 && bytes.Equal(p[1:], p[:len(p)-1])) }
