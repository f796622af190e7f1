package image

import (
	"context"
	"io"
	"net/http"

	"example.com/reeve/boot/agent/layout"
	"example.com/reeve/boot/agent/protocol"
)

// headSize is how much of a raw image is seen before the disk is touched. The directories of a cloud image's ESP
// usually lie within it.
const headSize = 16 << 20

// Source is where an image comes from.
type Source struct {
	URL string
	// Checksum is that of the file as it is served: "sha256:" or "sha512:", and lower-case hex.
	Checksum string
	// Client must have no Timeout, which would bound the whole download.
	Client *http.Client
	// MemoryLimit is the memory that a qcow2 file and an archive's window may take. Buffers take up to 48 MiB more.
	MemoryLimit int64
	// Progress, if set, is called while a qcow2 file is downloaded: first with 0, then with each new percentage.
	Progress func(percent int)
}

// Image is one that is ready to be written, once. It must be closed.
type Image struct {
	stream *stream
	// qcow2 is nil for a raw image, which goes on in stream after its head.
	qcow2 *qcow2File
	// head is whole chunks, unless it is the whole image.
	head []byte
	// size is exact if sizeKnown is set, and otherwise the best guess.
	size      int64
	sizeKnown bool

	table    *layout.Table
	contents *layout.Contents
	// used is set once Write has begun, and has taken from the stream what a second one would need.
	used bool
}

// Open fetches the head of a raw image, or all of a qcow2 file and checks its digest.
func Open(ctx context.Context, source Source) (*Image, error) { return open(ctx, source, headSize) }

func open(ctx context.Context, source Source, headSize int) (*Image, error) {
	stream, err := openStream(ctx, source)
	if err != nil {
		return nil, err
	}
	defer stream.endWith(ctx)()
	image := &Image{stream: stream, head: make([]byte, headSize)}
	if err := image.inspect(source); err != nil {
		image.Close()
		return nil, err
	}
	return image, nil
}

// Size is that of the unpacked image. It may be a guess until the image has been written.
func (i *Image) Size() int64 { return i.size }

func (i *Image) inspect(source Source) error {
	seen, err := i.readHead(source)
	if err != nil {
		return err
	}
	if i.table, err = layout.Read(i.head); err != nil {
		return i.stream.preferDownloadError(err)
	}
	if i.stream.ended {
		if err := i.stream.finish(); err != nil {
			return err
		}
	}
	if !i.sizeKnown {
		i.size = max(i.size, i.table.DiskSize())
	} else if err := i.checkWhole(i.size); err != nil {
		return err
	}
	if i.contents, err = i.table.ReadContents(seen); err != nil {
		return err
	}
	_, err = i.contents.SeedNumber()
	return err
}

// readHead fills the head, and returns as much of the image as can be read now.
func (i *Image) readHead(source Source) (seen io.ReaderAt, err error) {
	head := i.head
	n, err := i.stream.fill(head[:qcow2HeaderSize])
	if err != nil {
		return nil, err
	}
	if isQcow2(head[:n]) {
		if i.qcow2, err = loadQcow2(i.stream, head[:n], source); err != nil {
			return nil, err
		}
		i.head, i.size, i.sizeKnown = head[:min(int64(len(head)), i.qcow2.size)], i.qcow2.size, true
		_, err = i.qcow2.ReadAt(i.head, 0)
		return i.qcow2, err
	}
	more, err := i.stream.fill(head[n:])
	i.head = head[:n+more]
	i.size, i.sizeKnown = i.stream.size()
	return headReader(i.head), err
}

// checkWhole lets an image lack its backup GPT, which is written anew.
func (i *Image) checkWhole(size int64) error {
	if end := i.table.PartitionsEnd(); size < end {
		return protocol.Fail(protocol.CorruptImage,
			"the image has %d bytes, and its partitions end at %d; it was cut short, so copy it to the server again",
			size, end)
	}
	return nil
}

// Close ends the download and frees the memory.
func (i *Image) Close() {
	i.stream.close()
	if i.qcow2 != nil {
		i.qcow2.close()
	}
}

// MinDiskBytes is the size of the smallest disk for the image and the seed. A packed raw image may turn out larger
// than its partition table says.
func (i *Image) MinDiskBytes(seed Seed) int64 { return layout.MinDiskSize(i.size, seed.size()) }

// CheckMachine refuses an image that cannot boot on the machine. Write checks again when it has seen all of it.
func (i *Image) CheckMachine(machine Machine) error {
	return i.contents.CheckMachine(machine.Arch, machine.Firmware)
}

// CheckDisk refuses a disk that is too small or has other sectors than the image was made for.
func (i *Image) CheckDisk(bytes int64, sectorSize int, seed Seed) error {
	if err := seed.check(); err != nil {
		return err
	}
	switch least := i.MinDiskBytes(seed); {
	case int64(sectorSize) != i.table.SectorSize:
		return protocol.Fail(protocol.WrongSectorSize,
			"the image is made for %d-byte sectors, and the disk has %d-byte sectors; use an image made for those, "+
				"or choose another root disk", i.table.SectorSize, sectorSize)
	case bytes < least:
		return protocol.Fail(protocol.DiskTooSmall,
			"the image and its seed need %d MiB, and the disk has %d MiB; choose a larger root disk or a smaller image",
			least>>20, bytes>>20)
	case i.table.SeedStart(bytes, seed.size()) < i.size:
		return protocol.Fail(protocol.NoRoomForSeed,
			"the image fills all that its MBR can address, and leaves no room for cloud-init's seed; use a GPT")
	}
	return nil
}

// headReader is the start of an image whose rest is still to come.
type headReader []byte

func (h headReader) ReadAt(p []byte, offset int64) (int, error) {
	if offset+int64(len(p)) > int64(len(h)) {
		return 0, layout.ErrUnseen
	}
	return copy(p, h[offset:]), nil
}

// percentages passes on each new percentage once.
func percentages(report func(int)) func(done, total int64) {
	last := -1
	return func(done, total int64) {
		percent := 0
		if total > 0 {
			percent = int(min(100*done/total, 100))
		}
		if report != nil && percent > last {
			last = percent
			report(percent)
		}
	}
}
