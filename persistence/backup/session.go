package backup

import (
	"context"
	"database/sql/driver"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"example.com/reeve/persistence/internal/postgres"
)

// session is the one connection of a backup or a restore. As a [driver.Connector] it lends itself to goose, whose
// transactions then become part of the one that is open. So a restore that fails at any point leaves nothing.
type session struct{ conn *stdlib.Conn }

// connect opens a session on which rows are written and read alike on any server, however long that takes.
func connect(ctx context.Context, url string) (session, error) {
	config, err := postgres.ParseURL(url)
	if err != nil {
		return session{}, err
	}
	if err := postgres.CheckPooler(ctx, config.ConnConfig, 1); err != nil {
		return session{}, err
	}
	opened, err := stdlib.GetConnector(*postgres.Session(config.ConnConfig, postgres.NoTimeouts,
		`SET client_encoding = 'UTF8'; SET idle_in_transaction_session_timeout = 0`)).Connect(ctx)
	if err != nil {
		return session{}, fmt.Errorf("cannot reach the database: %w", err)
	}
	return session{opened.(*stdlib.Conn)}, nil
}

func (s session) pgx() *pgx.Conn { return s.conn.Conn() }
func (s session) close()         { _ = s.conn.Close() }

func (s session) Connect(context.Context) (driver.Conn, error) { return borrowedConn{s.conn}, nil }
func (session) Driver() driver.Driver                          { return stdlib.GetDefaultDriver() }

// borrowedConn leaves the transaction and the connection to its session. It is its own [driver.Tx].
type borrowedConn struct{ *stdlib.Conn }

func (c borrowedConn) BeginTx(context.Context, driver.TxOptions) (driver.Tx, error) { return c, nil }
func (borrowedConn) Commit() error                                                  { return nil }
func (borrowedConn) Rollback() error                                                { return nil }
func (borrowedConn) ResetSession(context.Context) error                             { return nil }
func (borrowedConn) Close() error                                                   { return nil }
