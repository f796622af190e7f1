package image

import (
	"context"
	"errors"
	"io"

	"example.com/reeve/boot/agent/download"
	"example.com/reeve/boot/agent/protocol"
	"example.com/reeve/boot/agent/unpack"
)

const (
	// largestWindow is what zstd itself unpacks without being told to, and twice what xz -9 needs.
	largestWindow = 128 << 20
	// usualWindow is enough for zstd -19 and xz -6.
	usualWindow = 8 << 20
	// windowCopies is how many windows a decoder may hold, with the one that is not yet collected.
	windowCopies = 4
)

// stream is the unpacked download.
type stream struct {
	file      *download.File
	unpacked  *unpack.Reader
	cancel    context.CancelCauseFunc
	maxWindow int64
	// offset is how much has been unpacked.
	offset int64
	ended  bool
}

func openStream(ctx context.Context, source Source) (*stream, error) {
	// The download outlives the call that begins it.
	lasting, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	// Half of the memory is left for a qcow2 file in the archive.
	s := &stream{cancel: cancel, maxWindow: min(max(source.MemoryLimit/(2*windowCopies), usualWindow), largestWindow)}
	defer s.endWith(ctx)()
	var err error
	if s.file, err = download.Open(lasting, source.Client, source.URL, source.Checksum); err != nil {
		cancel(nil)
		return nil, err
	}
	s.unpacked = unpack.NewReader(s.file, s.maxWindow)
	return s, nil
}

// endWith has the download end when ctx does, until stop is called.
func (s *stream) endWith(ctx context.Context) (stop func() bool) {
	return context.AfterFunc(ctx, func() { s.cancel(context.Cause(ctx)) })
}

// fill reads less than p only at the end of the stream.
func (s *stream) fill(p []byte) (filled int, err error) {
	for filled < len(p) && !s.ended {
		n, err := s.unpacked.Read(p[filled:])
		filled += n
		s.offset += int64(n)
		// A wrong digest is left for finish, so that a login page in the image's place is called what it is.
		s.ended = errors.Is(err, io.EOF) || (s.unpacked.Format == unpack.Plain && causedBy(err, protocol.WrongDigest))
		if err != nil && !s.ended {
			return filled, s.explain(err)
		}
	}
	return filled, nil
}

// size is what the stream unpacks to: exactly, or at least.
func (s *stream) size() (size int64, exact bool) {
	switch {
	case s.ended:
		return s.offset, true
	case s.unpacked.Format == unpack.Plain && s.file.Size() >= 0:
		return s.file.Size(), true
	}
	return max(s.offset, s.unpacked.MinSize), false
}

// finish fetches what is left, and checks the digest.
func (s *stream) finish() error {
	s.unpacked.Close()
	return s.file.Finish()
}

func (s *stream) explain(err error) error {
	if errors.Is(err, unpack.ErrWindow) {
		return protocol.Fail(protocol.ImageOverMemory,
			"the image's %s archive needs a window of more than %d MiB to unpack; pack it again at the default level",
			s.unpacked.Format, s.maxWindow>>20)
	}
	return s.preferDownloadError(protocol.Fail(protocol.CorruptImage,
		"the image's %s archive does not unpack: %v; pack it again", s.unpacked.Format, err))
}

// preferDownloadError calls an image corrupt only if it has come whole, and with the right digest.
func (s *stream) preferDownloadError(err error) error {
	if causedBy(err, protocol.CorruptImage) {
		if downloadErr := s.finish(); downloadErr != nil {
			return downloadErr
		}
	}
	return err
}

func causedBy(err error, cause protocol.Cause) bool {
	failure, ok := errors.AsType[*protocol.Failure](err)
	return ok && failure.Cause == cause
}

func (s *stream) close() {
	s.cancel(nil)
	s.unpacked.Close()
	s.file.Close()
}
