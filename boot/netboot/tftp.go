package netboot

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/pin/tftp/v3"
)

const (
	defaultMaxTransfers = 256
	tftpTimeout         = time.Second
)

func (s *Server) serveTFTP(ctx context.Context, conn *net.UDPConn) {
	// Without a handler for writes, the library refuses them.
	var server *tftp.Server
	server = tftp.NewServer(func(name string, to io.ReaderFrom) error {
		// The library sends every error as "file not found", on which firmware gives up.
		// Returning nil sends nothing, and firmware asks again.
		if !s.acquireTransferSlot(ctx, server) {
			return nil
		}
		defer func() { <-s.transfers }()
		return s.send(ctx, name, to)
	}, nil)
	server.SetTimeout(tftpTimeout)
	s.running.Go(func() {
		<-ctx.Done()
		server.Shutdown()
	})
	if err := server.Serve(conn); err != nil {
		s.log.Error("TFTP stopped", "error", err)
	}
}

// acquireTransferSlot waits until there is room for a transfer, and is false if the service stops first.
// It holds the library's lock meanwhile, which keeps the library from opening a socket for each later request.
// Those wait in the kernel's buffer, and firmware repeats any that the buffer drops.
func (s *Server) acquireTransferSlot(ctx context.Context, acceptLock sync.Locker) bool {
	acceptLock.Lock()
	defer acceptLock.Unlock()
	select {
	case s.transfers <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (s *Server) send(ctx context.Context, name string, to io.ReaderFrom) (err error) {
	defer func() {
		// The library runs this on a goroutine of its own, where a panic over a peer's packet would end Reeve.
		if recover() != nil {
			err = errors.New("malformed request")
		}
	}()
	// Some firmware adds a slash in front, or the end mark of a DHCP option behind.
	file, err := s.offers.binaries.Open(strings.TrimSuffix(strings.TrimPrefix(name, "/"), "\xff"))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return errors.New("no such file: only iPXE builds are served")
	case err != nil:
		s.warnings.Do(func() { s.log.Warn("TFTP cannot open an iPXE build", "error", err) })
		if OutOfFiles(err) {
			return nil
		}
		return errors.New("the file cannot be read; see Reeve's log")
	}
	defer func() { _ = file.Close() }()
	// Closing the file ends a slow transfer, which would otherwise hold up a shutdown.
	defer context.AfterFunc(ctx, func() { _ = file.Close() })()
	_, err = to.ReadFrom(file)
	return err
}
