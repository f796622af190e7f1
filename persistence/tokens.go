package persistence

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/spec"
)

// tokenPrefix lets people and secret scanners tell what a token is.
const tokenPrefix = "reeve_"

// A token is random, so a fast hash is as good as a slow one.
func newToken() spec.Secret { return spec.Secret(tokenPrefix + rand.Text()) }

func hashOf(token spec.Secret) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

// Bearer is whose a token is.
type Bearer struct {
	Name             string
	Tenant, ReadOnly bool
	// EventsAfter is where a tenant's own events begin.
	EventsAfter int64
}

// Label names the bearer in events, and is the scope of its idempotency keys.
func (b Bearer) Label() string {
	if b.Tenant {
		return "tenant:" + b.Name
	}
	return "operator:" + b.Name
}

// Bearer looks a token up. Nothing remembers the answer, so a revocation holds on every node at once.
func (s *Store) Bearer(ctx context.Context, token spec.Secret) (bearer Bearer, known bool, err error) {
	if !strings.HasPrefix(string(token), tokenPrefix) {
		return Bearer{}, false, nil
	}
	err = s.pool.QueryRow(ctx, `
		SELECT name, true, false, events_after FROM tenants WHERE token_hash = $1
		UNION ALL SELECT name, false, read_only, 0 FROM operator_tokens WHERE token_hash = $1`, hashOf(token)).
		Scan(&bearer.Name, &bearer.Tenant, &bearer.ReadOnly, &bearer.EventsAfter)
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return Bearer{}, false, fmt.Errorf("looking up a token: %w", err)
	}
	return bearer, err == nil, nil
}

// noteRevocation has the open event streams of every node check their tokens.
func (r *reservation) noteRevocation(ctx context.Context) error {
	_, err := r.Exec(ctx, `UPDATE site SET revocations = revocations + 1 RETURNING pg_notify('`+eventsChannel+`', '')`)
	return err
}

// forget keeps a later bearer of the same name from replaying this one's requests.
func (r *reservation) forget(ctx context.Context, bearer Bearer) error {
	if _, err := r.Exec(ctx, `DELETE FROM receipts WHERE scope = $1`, bearer.Label()); err != nil {
		return err
	}
	return r.noteRevocation(ctx)
}

// oneRow runs a statement about one named row, and gives the refusal when there is none.
func oneRow[T any](ctx context.Context, db querier, none *spec.RequestError, sql, name string, args ...any) (T, error) {
	if spec.CheckName("name", name) != nil {
		return *new(T), none
	}
	rows, _ := db.Query(ctx, sql, append([]any{name}, args...)...)
	row, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[T])
	if errors.Is(err, pgx.ErrNoRows) {
		return row, none
	}
	return row, err
}

// OperatorToken is a named token. Its JSON form is kept with idempotency keys.
type OperatorToken struct {
	Name      string    `json:"name"`
	ReadOnly  bool      `json:"readOnly"`
	CreatedAt time.Time `json:"createdAt"`
	// Token is set only when it has just been made.
	Token spec.Secret `json:"token" db:"-"`
}

const operatorTokenColumns = ` name, read_only, created_at `

func noSuchOperatorToken() *spec.RequestError {
	return &spec.RequestError{Code: spec.CodeNotFound, Message: "there is no operator token of this name"}
}

// CreateOperatorToken makes a named token.
func (s *Store) CreateOperatorToken(
	ctx context.Context, caller Caller, name string, readOnly bool,
) (made OperatorToken, err error) {
	if refusal := spec.CheckName("name", name); refusal != nil {
		return made, refusal
	}
	taken := &spec.RequestError{
		Code: spec.CodeTaken, Field: "name", Message: "there is already an operator token " + name + "; rotate or revoke it",
	}
	_, err = s.reserveAnswered(ctx, caller, func() any { return made }, func(r *reservation) (err error) {
		token := newToken()
		made, err = oneRow[OperatorToken](ctx, r, taken, `
			INSERT INTO operator_tokens (name, token_hash, read_only) VALUES ($1, $2, $3)
			ON CONFLICT (name) DO NOTHING RETURNING`+operatorTokenColumns, name, hashOf(token), readOnly)
		made.Token = token
		return err
	})
	return made, err
}

// RotateOperatorToken gives a named token a new secret, and ends its old one.
func (s *Store) RotateOperatorToken(ctx context.Context, caller Caller, name string) (made OperatorToken, err error) {
	_, err = s.reserveAnswered(ctx, caller, func() any { return made }, func(r *reservation) (err error) {
		token := newToken()
		if made, err = oneRow[OperatorToken](ctx, r, noSuchOperatorToken(),
			`UPDATE operator_tokens SET token_hash = $2 WHERE name = $1 RETURNING`+operatorTokenColumns, name,
			hashOf(token)); err != nil {
			return err
		}
		made.Token = token
		return r.noteRevocation(ctx)
	})
	return made, err
}

// RevokeOperatorToken removes a named token.
func (s *Store) RevokeOperatorToken(ctx context.Context, name string) error {
	_, err := s.reserve(ctx, Caller{}, func(r *reservation) error {
		if _, err := oneRow[OperatorToken](ctx, r, noSuchOperatorToken(),
			`DELETE FROM operator_tokens WHERE name = $1 RETURNING`+operatorTokenColumns, name); err != nil {
			return err
		}
		return r.forget(ctx, Bearer{Name: name})
	})
	return err
}

// OperatorTokens reads a page of the named tokens, or only the one with a name.
func (s *Store) OperatorTokens(
	ctx context.Context, name string, page Page,
) (tokens []OperatorToken, next string, err error) {
	return listByKey(ctx, s.pool, `SELECT`+operatorTokenColumns+`FROM operator_tokens`, "name", name, page,
		func(t OperatorToken) string { return t.Name })
}
