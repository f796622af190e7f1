package private

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	fastShutdown      = syscall.SIGINT
	immediateShutdown = syscall.SIGQUIT

	// shutdownWait is how long each way of stopping gets before the next, harsher one.
	shutdownWait = 30 * time.Second

	// cannotConnectNow is the SQLSTATE of a server that is starting or recovering.
	cannotConnectNow = "57P03"
)

// process is one run of the server.
type process struct {
	cmd    *exec.Cmd
	log    *serverLog
	exited chan struct{}
}

// launch starts the server and returns once it takes connections. Recovery after a crash has no deadline
// but the context's, because cutting it short would only begin it again.
func (s *Server) launch(ctx context.Context) (*process, error) {
	folder, err := s.cluster.claim(ctx)
	if err != nil {
		return nil, err
	}
	s.cluster.removeStaleLocks()
	p := &process{
		cmd:    s.cluster.command(folder, "postgres", s.arguments()...),
		log:    &serverLog{logger: s.logger},
		exited: make(chan struct{}),
	}
	p.cmd.Stdout, p.cmd.Stderr = p.log, p.log
	p.cmd.WaitDelay = time.Second
	err = p.cmd.Start()
	_ = folder.Close()
	if err != nil {
		return nil, fmt.Errorf("start the private PostgreSQL: %w", err)
	}
	go func() {
		_ = p.cmd.Wait() // exitError reads the outcome.
		close(p.exited)
	}()
	for {
		err := s.socket.Ping(ctx)
		if err == nil {
			return p, nil
		}
		if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code != cannotConnectNow {
			return nil, errors.Join(fmt.Errorf("the private PostgreSQL in %s refuses Reeve: %w", s.cluster.path, refusal),
				p.stop())
		}
		select {
		case <-p.exited:
			return nil, fmt.Errorf("the private PostgreSQL in %s did not start: %w", s.cluster.path, p.exitError())
		case <-ctx.Done():
			return nil, errors.Join(fmt.Errorf("wait for the private PostgreSQL: %w (%w)", ctx.Err(), err), p.stop())
		case <-time.After(pollInterval):
		}
	}
}

func (s *Server) arguments() []string {
	settings := []string{
		"listen_addresses=",
		"port=5432",
		`unix_socket_directories="` + childPath(s.cluster.path) + `"`,
		"unix_socket_permissions=0700",
		"jit=off",
		"log_line_prefix=",
		"log_checkpoints=off",
		// Statements and the details of errors quote rows, and rows hold secrets.
		"log_min_error_statement=panic",
		"log_error_verbosity=terse",
	}
	if s.disposable {
		settings = append(settings, "fsync=off", "full_page_writes=off", "max_connections=400", DisposableSetting+"=on")
	}
	var args []string
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	return args
}

func (p *process) exitError() error {
	return fmt.Errorf("%s; its last output:\n%s", p.cmd.ProcessState, p.log.tail())
}

func (p *process) stop() error {
	for _, signal := range []syscall.Signal{fastShutdown, immediateShutdown, syscall.SIGKILL} {
		_ = p.cmd.Process.Signal(signal) // It may have exited already.
		select {
		case <-p.exited:
			if signal != fastShutdown {
				return errors.New("the private PostgreSQL had to be stopped by force; it will recover at the next start")
			}
			return nil
		case <-time.After(shutdownWait):
		}
	}
	return fmt.Errorf("the private PostgreSQL (process %d) does not exit", p.cmd.Process.Pid)
}
