package postgres

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

var errTransactionPooler = errors.New("database_url leads to a pooler in transaction or statement mode, " +
	"which would lose Reeve's settings, locks and notifications: " +
	"set pool_mode = session for this database in PgBouncer, or connect to PostgreSQL directly")

// CheckPooler refuses a pooler that does not give each connection a session of its own, or that has fewer than
// needed to give. It leaves nothing in any session, so it comes before all else.
func CheckPooler(ctx context.Context, config *pgx.ConnConfig, needed int) error {
	p := &poolerCheck{config: config, clients: map[string]*pgconn.PgConn{}}
	defer p.close(ctx)
	first, err := p.connect(ctx)
	if err != nil {
		return fmt.Errorf("cannot reach the database; check database_url: %w", err)
	}
	// A pooler makes up the process id that it announces at the login.
	if p.clients[strconv.FormatUint(uint64(first.PID()), 10)] != nil {
		return nil
	}
	// It takes a second connection to see that the first one's session is shared.
	for got := 1; got < max(needed, 2); got++ {
		switch _, err := p.connect(ctx); {
		case err == nil:
		case errors.Is(err, errTransactionPooler), ctx.Err() != nil:
			return err
		case got < needed:
			return fmt.Errorf("the pooler at database_url has room for %d of the %d connections that each node needs: "+
				"raise its pool_size, or the limit that is named here: %w", got, needed, err)
		}
	}
	// On a busy pooler, one round could find every connection on the same session by chance.
	const rounds = 5
	for range rounds {
		for _, conn := range p.open {
			if err := p.checkSession(ctx, conn); err != nil {
				return err
			}
		}
	}
	return nil
}

// poolerCheck holds connections open, and follows which of the server's processes answers each.
type poolerCheck struct {
	config *pgx.ConnConfig
	open   []*pgconn.PgConn
	// clients is by the id of the server's process.
	clients map[string]*pgconn.PgConn
}

func (p *poolerCheck) connect(ctx context.Context) (*pgconn.PgConn, error) {
	conn, err := pgconn.ConnectConfig(ctx, &p.config.Config)
	if err != nil {
		return nil, err
	}
	if err := p.checkSession(ctx, conn); err != nil {
		_ = conn.Close(ctx)
		return nil, err
	}
	p.open = append(p.open, conn)
	return conn, nil
}

// checkSession asks twice. A pooler that takes its sessions in turn answers from two processes, and one that takes
// the last used answers from the process that another connection had.
func (p *poolerCheck) checkSession(ctx context.Context, conn *pgconn.PgConn) error {
	for range 2 {
		results, err := execPromptly(ctx, p.config, conn, `SELECT pg_backend_pid()`)
		if err != nil {
			return err
		}
		process := string(results[0].Rows[0][0])
		for known, client := range p.clients {
			if (known == process) != (client == conn) {
				return errTransactionPooler
			}
		}
		p.clients[process] = conn
	}
	return nil
}

func (p *poolerCheck) close(ctx context.Context) {
	for _, conn := range p.open {
		_ = conn.Close(ctx)
	}
}
