package pgtest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"example.com/reeve/persistence/private"
)

// Server is a PostgreSQL server that a test can stop and start. Its URLs stay the same throughout.
type Server struct {
	dir       string
	socket    *private.Socket
	databases atomic.Int64

	mu      sync.Mutex
	running *private.Server
}

// NewServer starts a server for this test alone.
func NewServer(t testing.TB) *Server {
	t.Helper()
	s := newServer(t)
	t.Cleanup(func() {
		if err := s.remove(); err != nil {
			t.Error(err)
		}
	})
	return s
}

func newServer(t testing.TB) *Server {
	t.Helper()
	dir, err := os.MkdirTemp("", "reeve-pgtest-")
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{dir: dir}
	if err = s.start(); err == nil {
		s.socket, err = private.OpenSocket(dir)
	}
	if err != nil {
		t.Fatal(errors.Join(err, s.remove()))
	}
	return s
}

// URL makes an empty database. It is dropped when the test ends.
func (s *Server) URL(t testing.TB) string {
	t.Helper()
	name := fmt.Sprintf("test%d", s.databases.Add(1))
	if err := s.exec("CREATE DATABASE " + name); err != nil {
		t.Fatal(err)
	}
	// This only frees space early: the server may be stopped by now, and its folder goes in any case.
	t.Cleanup(func() { _ = s.exec("DROP DATABASE " + name + " WITH (FORCE)") })
	address, err := url.Parse(s.socket.URL())
	if err != nil {
		t.Fatal(err)
	}
	address.Path = "/" + name
	return address.String()
}

// Stop shuts the server down, ending every connection.
func (s *Server) Stop(t testing.TB) {
	t.Helper()
	if err := s.stop(); err != nil {
		t.Fatal(err)
	}
}

// Start brings a stopped server back, with its data.
func (s *Server) Start(t testing.TB) {
	t.Helper()
	if err := s.start(); err != nil {
		t.Fatal(err)
	}
}

// Crash kills one of the server's processes. PostgreSQL then ends the others and throws away what it had only in
// memory. Crash returns once it has recovered.
func (s *Server) Crash(t testing.TB) {
	t.Helper()
	connect := func() *pgconn.PgConn {
		conn, err := pgconn.Connect(t.Context(), s.socket.URL())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close(t.Context()) })
		return conn
	}
	victim, witness := connect(), connect()
	if err := syscall.Kill(int(victim.PID()), syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	_ = witness.WaitForNotification(t.Context()) // None comes: this waits for the connection to end.
	awaitConnection(t, s.socket.URL(), func() string { return "PostgreSQL has not recovered" })
}

func awaitConnection(t testing.TB, url string, explain func() string) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(10 * time.Millisecond) {
		conn, err := pgconn.Connect(t.Context(), url)
		if err == nil {
			_ = conn.Close(t.Context())
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s: %v", explain(), err)
		}
	}
}

// Snapshot copies the server's files, as a standby has them. failOver puts the copy in the server's place, so that
// every commit in between is lost.
func (s *Server) Snapshot(t testing.TB) (failOver func()) {
	t.Helper()
	standby := t.TempDir()
	whileStopped := func(script string) {
		s.Stop(t)
		if output, err := exec.Command("sh", "-ec", script, "sh", s.dir, standby).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		s.Start(t)
	}
	whileStopped(`cp -a "$1/postgres" "$2"`)
	return func() { whileStopped(`rm -r "$1/postgres"; cp -a "$2/postgres" "$1"`) }
}

func (s *Server) start() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running == nil {
		s.running, err = private.StartDisposable(context.Background(), s.dir, slog.New(slog.DiscardHandler))
	}
	return err
}

func (s *Server) stop() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running == nil {
		return nil
	}
	err := s.running.Stop()
	s.running = nil
	return err
}

func (s *Server) remove() error {
	if s.socket != nil {
		s.socket.Close()
	}
	return errors.Join(s.stop(), os.RemoveAll(s.dir))
}

func (s *Server) exec(sql string) error {
	ctx := context.Background()
	conn, err := pgconn.Connect(ctx, s.socket.URL())
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return conn.Exec(ctx, sql).Close()
}
