package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// everySession overrides the server, the database, the role and the URL. A site's default_transaction_read_only is
// left alone, because that is how an administrator stops writes.
//
// A synchronous_commit that is good enough is set to itself, or a reload of the server's settings could turn it off.
// Text passes unconverted. A frozen node must not keep its locks, so an idle transaction gets 30 s at most.
const everySession = `
	SET default_transaction_isolation = 'read committed'; SET idle_session_timeout = 0; SET jit = off;
	SET DateStyle = ISO; SET IntervalStyle = postgres; SET TimeZone = 'UTC'; SET bytea_output = hex;
	SET extra_float_digits = 3; SET standard_conforming_strings = on; SET array_nulls = on;
	SELECT set_config('synchronous_commit', coalesce(nullif(current_setting('synchronous_commit'), 'off'), 'on'), false),
	       set_config('client_encoding', current_setting('server_encoding'), false);
	SELECT set_config('idle_in_transaction_session_timeout', '30s', false)
	WHERE current_setting('idle_in_transaction_session_timeout')::interval NOT BETWEEN '1ms' AND '30s'`

// NoTimeouts lifts a site's limits for work that takes as long as the site is large. PostgreSQL 17 added the third.
const NoTimeouts = `
	SET statement_timeout = 0; SET lock_timeout = 0;
	SELECT set_config('transaction_timeout', '0', false) WHERE current_setting('transaction_timeout', true) IS NOT NULL`

// errNoSession is what a full pool looks like: PgBouncer takes the login, and lets the first statement wait.
var errNoSession = errors.New("the database took the login and then did not answer; " +
	"if database_url leads to a pooler such as PgBouncer, its pool is full or it cannot reach PostgreSQL")

// Session gives a copy of config whose connections have the settings that Reeve relies on, and then those of the
// statements. Settings go as statements because PgBouncer refuses most of them as startup parameters.
func Session(config *pgx.ConnConfig, statements ...string) *pgx.ConnConfig {
	config = config.Copy()
	setUp := strings.Join(append([]string{everySession}, statements...), ";")
	config.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		_, err := execPromptly(ctx, config, conn, setUp)
		return err
	}
	staysOpen := config.OnPgError
	config.OnPgError = func(conn *pgconn.PgConn, err *pgconn.PgError) bool {
		// A session that began read-only would stay so after the database takes writes again.
		return staysOpen(conn, err) && err.Code != readOnly
	}
	return config
}

// execPromptly runs statements that need no time, and prepares none.
func execPromptly(
	ctx context.Context, config *pgx.ConnConfig, conn *pgconn.PgConn, statements string,
) ([]*pgconn.Result, error) {
	limited, cancel := context.WithTimeout(ctx, config.ConnectTimeout)
	defer cancel()
	results, err := conn.Exec(limited, statements).ReadAll()
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("%w (waited %s)", errNoSession, config.ConnectTimeout)
	}
	return results, err
}
