//go:build e2e || bench

package rig

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
)

// run is one life of a node's process.
type run struct {
	process *os.Process
	exited  chan struct{}
	err     error
}

// Start launches the node, for the first time or again, and waits until it is ready.
func (n *Node) Start(ctx context.Context) error {
	if err := n.Launch(); err != nil {
		return err
	}
	return n.WaitReady(ctx)
}

// Launch starts the process without waiting for it.
func (n *Node) Launch() error {
	if n.Running() {
		return errors.New("the node is running already")
	}
	log, err := os.OpenFile(n.logFile(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := n.Command(context.Background(), "serve")
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	r := &run{exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// The node dies with the thread that started it, so that a test that is cut short leaves nothing behind.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		r.process = cmd.Process
		if started <- err; err == nil {
			r.err = cmd.Wait()
			close(r.exited)
		}
	}()
	if err := <-started; err != nil {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.run = r
	return nil
}

func (n *Node) current() *run {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.run
}

// Running reports whether the node's process exists, frozen or not.
func (n *Node) Running() bool {
	r := n.current()
	if r == nil {
		return false
	}
	select {
	case <-r.exited:
		return false
	default:
		return true
	}
}

// PID is the id of the node's latest process, which is also that of its process group.
func (n *Node) PID() int { return n.current().process.Pid }

// WaitReady waits for 200 from /readyz, and fails at once when the process exits.
func (n *Node) WaitReady(ctx context.Context) error {
	return poll(ctx, "the node to be ready", func(ctx context.Context) (bool, error) {
		if !n.Running() {
			return false, errors.Join(fmt.Errorf("the node exited:\n%s", n.logTail()), n.Wait(ctx))
		}
		status, _ := n.Call(ctx, http.MethodGet, "/readyz", nil, nil)
		return status == http.StatusOK, nil
	})
}

// Wait waits for the process to exit. The error is an *exec.ExitError unless the status was 0.
func (n *Node) Wait(ctx context.Context) error {
	r := n.current()
	if r == nil {
		return errors.New("the node was never launched")
	}
	ctx, cancel := context.WithTimeout(ctx, waitTimeout)
	defer cancel()
	select {
	case <-r.exited:
		return r.err
	case <-ctx.Done():
		return fmt.Errorf("wait for the node to exit: %w", ctx.Err())
	}
}

// Signal sends a signal to the node's process alone.
func (n *Node) Signal(signal syscall.Signal) error {
	r := n.current()
	if r == nil {
		return os.ErrProcessDone
	}
	return r.process.Signal(signal)
}

// Stop sends SIGTERM and waits. It fails unless the node exits with status 0.
func (n *Node) Stop(ctx context.Context) error {
	if err := n.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	return n.Wait(ctx)
}

// Kill is kill -9. It returns once the process is gone.
func (n *Node) Kill() {
	if n.Signal(syscall.SIGKILL) == nil {
		<-n.current().exited
	}
}

// Freeze is SIGSTOP.
func (n *Node) Freeze() error { return n.Signal(syscall.SIGSTOP) }

// Thaw is SIGCONT.
func (n *Node) Thaw() error { return n.Signal(syscall.SIGCONT) }

// DatabaseRunning reports whether any process of the node's private PostgreSQL is left: each holds a
// lock on its folder.
func (n *Node) DatabaseRunning() bool {
	for _, name := range []string{"postgres", "postgres.new"} {
		if folder, err := os.Open(filepath.Join(n.DataDir, name)); err == nil {
			err = syscall.Flock(int(folder.Fd()), syscall.LOCK_SH|syscall.LOCK_NB)
			_ = folder.Close()
			if err != nil {
				return true
			}
		}
	}
	return false
}

// WaitDatabaseGone waits for the private PostgreSQL to follow its node.
func (n *Node) WaitDatabaseGone(ctx context.Context) error {
	return poll(ctx, "the private PostgreSQL to exit", func(context.Context) (bool, error) {
		return !n.DatabaseRunning(), nil
	})
}

// ExitCode is the status in an error from Wait or a command: 0 for nil, and -1 when there is none.
func ExitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	if err != nil {
		return -1
	}
	return 0
}
