package image

import (
	"bytes"
	"errors"
	"io"

	"github.com/lima-vm/go-qcow2reader/image/qcow2"
	"golang.org/x/sys/unix"

	"example.com/reeve/boot/agent/protocol"
	"example.com/reeve/boot/agent/unpack"
)

// qcow2File is held in memory, since its clusters come in any order.
type qcow2File struct {
	// memory is outside Go's heap, whose collector would let as much garbage pile up again.
	memory []byte
	disk   *qcow2.Qcow2
	// size is the virtual disk's.
	size int64
}

// loadQcow2 downloads the rest of the file that begins with start.
func loadQcow2(s *stream, start []byte, source Source) (*qcow2File, error) {
	header, err := readQcow2Header(start)
	if err != nil {
		return nil, s.preferDownloadError(err)
	}
	room := source.MemoryLimit
	if s.unpacked.Format != unpack.Plain {
		room -= windowCopies * s.maxWindow
	}
	size, exact := s.size()
	// An archive is hardly larger than what it holds.
	if max(size, s.file.Size()) > room {
		return nil, overMemory(room)
	}
	if exact {
		room = size
	}
	// The byte more shows a file that goes on. Only pages that are filled take memory.
	memory, err := unix.Mmap(-1, 0, int(room)+1, unix.PROT_READ|unix.PROT_WRITE,
		unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	if err != nil {
		return nil, overMemory(room)
	}
	// Large pages only save time.
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE)
	q := &qcow2File{memory: memory, size: int64(header.Size)}
	file, err := q.download(s, start, percentages(source.Progress))
	if err == nil {
		err = q.open(header, file)
	}
	if err != nil {
		q.close()
		return nil, err
	}
	return q, nil
}

func (q *qcow2File) download(s *stream, start []byte, progress func(done, total int64)) ([]byte, error) {
	progress(0, 1)
	length := copy(q.memory, start)
	for !s.ended {
		n, err := s.fill(q.memory[length:min(length+chunkSize, len(q.memory))])
		if err != nil {
			return nil, err
		}
		if length += n; length == len(q.memory) {
			return nil, overMemory(int64(length - 1))
		}
		progress(s.file.Offset(), s.file.Size())
	}
	return q.memory[:length], s.finish()
}

func overMemory(room int64) error {
	return protocol.Fail(protocol.ImageOverMemory,
		"a qcow2 image must fit in the host's memory, and this one is larger than the %d MiB that are free for it; "+
			"use a raw image, which streams: qemu-img convert -O raw, then zstd", max(room, 0)>>20)
}

func (q *qcow2File) open(header qcow2Header, file []byte) (err error) {
	if err := header.checkClusters(file); err != nil {
		return err
	}
	// Snapshots are not written, so the library need not read as many as the header claims.
	clear(file[qcow2SnapshotCountOffset:][:4])
	if q.disk, err = qcow2.Open(bytes.NewReader(file), nil); err == nil {
		err = q.disk.Readable()
	}
	if err != nil {
		return damagedQcow2(err.Error())
	}
	return nil
}

// ReadAt reads the virtual disk.
func (q *qcow2File) ReadAt(p []byte, offset int64) (int, error) {
	n, err := q.disk.ReadAt(p, offset)
	if n == len(p) && (err == nil || errors.Is(err, io.EOF)) {
		return n, nil
	}
	return n, damagedQcow2("a cluster does not unpack")
}

// isHole reports whether no cluster in a range holds data.
func (q *qcow2File) isHole(offset, length int64) bool {
	for end := offset + length; offset < end; {
		// An error comes again when the range is read.
		extent, err := q.disk.Extent(offset, end-offset)
		if err != nil || !extent.Zero || extent.Length <= 0 {
			return false
		}
		offset += extent.Length
	}
	return true
}

func (q *qcow2File) close() {
	// It fails only for memory that is no longer mapped.
	_ = unix.Munmap(q.memory)
	q.memory, q.disk = nil, nil
}
