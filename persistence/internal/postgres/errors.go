package postgres

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// SQLSTATE codes.
const (
	uniqueViolation  = "23505"
	lockNotAvailable = "55P03"
	deadlock         = "40P01"
	readOnly         = "25006"
	// UndefinedTable is a query of a table that does not exist.
	UndefinedTable = "42P01"
	// DiskFull is any write that found no room.
	DiskFull = "53100"
	// OverConfiguredLimit is the error of temp_file_limit.
	OverConfiguredLimit = "53400"
	// StaleWrite is raised by the schema's function refuse_stale.
	StaleWrite = "RV001"
	// OlderRelease is raised by its trigger refuse_older_release.
	OlderRelease = "RV002"
)

// ServerError gives the error with which the server undid a transaction. It is the zero value for
// any other error, after which the transaction's outcome is unknown.
func ServerError(err error) pgconn.PgError {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.SeverityUnlocalized == "ERROR" {
		return *refusal
	}
	return pgconn.PgError{}
}

// IsFailure says that the database, or the way to it, is at fault. It is not when a healthy server undoes a
// transaction for what it holds or for a collision, when the caller has left, or when the error is Reeve's own.
func IsFailure(err error) bool {
	const badData, constraint, collision, tooLarge, reeve = "22", "23", "40", "54", "RV"
	if fromServer, ok := errors.AsType[*pgconn.PgError](err); ok {
		return !slices.ContainsFunc([]string{badData, constraint, collision, tooLarge, reeve},
			func(class string) bool { return strings.HasPrefix(fromServer.Code, class) })
	}
	_, networkOrTimeout := errors.AsType[net.Error](err)
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	ended := errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
	return (networkOrTimeout || connecting || ended) && !errors.Is(err, context.Canceled)
}

// IsConnectionLoss says that a connection ended or could not be made, as opposed to an error or a wait on a live one.
func IsConnectionLoss(err error) bool {
	return ServerError(err).Code == "" && !errors.Is(err, context.DeadlineExceeded)
}

// ErrRaced has [RetryRaces] run a transaction again, so that its checks can name what got in its way.
var ErrRaced = errors.New("another request changed the same hosts at the same moment; try again")

// RetryRaces runs a transaction, and runs it again a few times while it collides with others.
func RetryRaces(transaction func() error) (err error) {
	const tries = 4
	for range tries {
		err = transaction()
		if code := ServerError(err).Code; code == uniqueViolation || code == deadlock {
			err = ErrRaced
		}
		if !errors.Is(err, ErrRaced) {
			break
		}
	}
	return err
}
