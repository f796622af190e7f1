package netboot

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"time"

	"github.com/pin/tftp/v3"
)

const (
	// maxTransfers bounds the sockets and files that TFTP holds open.
	maxTransfers = 256
	tftpTimeout  = time.Second
)

func (s *Server) serveTFTP(ctx context.Context, conn *net.UDPConn) {
	// Without a handler for writes, the library refuses them.
	server := tftp.NewServer(func(name string, to io.ReaderFrom) error { return s.send(ctx, name, to) }, nil)
	server.SetTimeout(tftpTimeout)
	s.running.Go(func() {
		<-ctx.Done()
		server.Shutdown()
	})
	if err := server.Serve(conn); err != nil {
		s.log.Error("TFTP stopped", "error", err)
	}
}

func (s *Server) send(ctx context.Context, name string, to io.ReaderFrom) (err error) {
	defer func() {
		// The library runs this on a goroutine of its own, where a panic over a peer's packet would end Reeve.
		if recover() != nil {
			err = errors.New("malformed request")
		}
	}()
	select {
	case s.transfers <- struct{}{}:
		defer func() { <-s.transfers }()
	default:
		return errors.New("too many transfers; try again")
	}
	// Some firmware adds a slash in front, or the end mark of a DHCP option behind.
	file, err := s.offers.binaries.Open(strings.TrimSuffix(strings.TrimPrefix(name, "/"), "\xff"))
	if err != nil {
		return errors.New("no such file: only iPXE builds are served")
	}
	defer func() { _ = file.Close() }()
	// Closing the file ends a slow transfer, which would otherwise hold up a shutdown.
	defer context.AfterFunc(ctx, func() { _ = file.Close() })()
	_, err = to.ReadFrom(file)
	return err
}
