package private

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

const (
	firstRestartPause = 100 * time.Millisecond
	maxRestartPause   = 10 * time.Second
)

// DisposableSetting is on in a server that [StartDisposable] runs.
const DisposableSetting = "reeve.disposable"

// ErrInUse means that another process runs the private database of this data folder.
var ErrInUse = errors.New("another Reeve is using this data folder")

// Server is a running private PostgreSQL.
type Server struct {
	logger     *slog.Logger
	disposable bool
	lock       *os.File
	cluster    *cluster
	socket     *Socket

	cancel  context.CancelFunc
	done    chan struct{}
	stopErr error
}

// Start runs the private database of the data folder dir, making both if need be, and returns once it
// takes connections. The context bounds only the start: the server runs until Stop.
func Start(ctx context.Context, dir string, logger *slog.Logger) (*Server, error) {
	return start(ctx, dir, &Server{logger: logger})
}

// StartDisposable is Start for data that need not outlive a power cut. It is quicker, and takes more connections.
func StartDisposable(ctx context.Context, dir string, logger *slog.Logger) (*Server, error) {
	return start(ctx, dir, &Server{logger: logger, disposable: true})
}

// URL connects to the database. It stays the same when the server is started again after dying.
func (s *Server) URL() string { return s.socket.URL() }

// Stop shuts the server down and waits for it. It may be called more than once.
func (s *Server) Stop() error {
	s.cancel()
	<-s.done
	return s.stopErr
}

func start(ctx context.Context, dir string, s *Server) (*Server, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if s.lock, err = lockFolder(dir); err != nil {
		return nil, err
	}
	var life context.Context
	life, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
	s.done = make(chan struct{})
	started := make(chan error)
	go func() {
		// The kernel signals the server when the thread that started it ends, so that thread must last.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(s.done)
		defer s.unlockFolder()

		p, err := s.first(ctx, dir)
		started <- err
		if err == nil {
			s.stopErr = s.supervise(life, p)
			s.socket.Close()
		}
	}()
	if err := <-started; err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

// lockFolder takes a lock that, unlike the cluster's, ends with this process.
func lockFolder(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the data folder: %w", err)
	}
	lock, err := os.OpenFile(filepath.Join(dir, "postgres.lock"), os.O_CREATE|os.O_RDWR|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, fmt.Errorf("lock the private database: %w", err)
	}
	if info, err := os.Stat(dir); err == nil && os.Geteuid() == 0 {
		if stat, ok := info.Sys().(*syscall.Stat_t); ok {
			// A backup made by root must not lock the folder's owner out. If this fails, the owner's error names the file.
			_ = lock.Chown(int(stat.Uid), int(stat.Gid))
		}
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = lock.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, fmt.Errorf("%s: %w: stop it, or choose another data_dir", dir, ErrInUse)
		}
		return nil, fmt.Errorf("lock the private database in %s: %w", dir, err)
	}
	return lock, nil
}

// unlockFolder does not leave that to Close, since a child that is being started has a copy of the descriptor.
func (s *Server) unlockFolder() {
	_ = syscall.Flock(int(s.lock.Fd()), syscall.LOCK_UN) // If this fails, the lock ends with the last copy.
	_ = s.lock.Close()
}

func (s *Server) first(ctx context.Context, dir string) (p *process, err error) {
	if s.cluster, err = openCluster(ctx, dir, !s.disposable); err != nil {
		return nil, err
	}
	if s.socket, err = OpenSocket(dir); err != nil {
		return nil, err
	}
	if p, err = s.launch(ctx); err != nil {
		s.socket.Close()
		return nil, err
	}
	s.logger.Info("private PostgreSQL started", "folder", s.cluster.path, "version", s.cluster.server.major)
	return p, nil
}

// supervise keeps the server running until the context ends, and then stops it.
func (s *Server) supervise(ctx context.Context, p *process) error {
	wait := firstRestartPause
	for {
		since := time.Now()
		select {
		case <-ctx.Done():
			return p.stop()
		case <-p.exited:
		}
		if time.Since(since) > maxRestartPause {
			wait = firstRestartPause
		}
		for err := p.exitError(); err != nil; p, err = s.launch(ctx) {
			if ctx.Err() == nil {
				s.logger.Error("private PostgreSQL is down; starting it again", "error", err, "in", wait)
			}
			if sleep(ctx, wait) != nil {
				return nil // Stop was called, and the server is down already.
			}
			wait = min(2*wait, maxRestartPause)
		}
		s.logger.Info("private PostgreSQL is back")
	}
}
