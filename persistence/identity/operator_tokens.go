package identity

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/audit"
	"example.com/reeve/persistence/internal/postgres"
)

// OperatorToken is a named token. Its JSON form is kept with idempotency keys.
type OperatorToken struct {
	Name      string    `json:"name"`
	ReadOnly  bool      `json:"readOnly"`
	CreatedAt time.Time `json:"createdAt"`
	// Token is set only when it has just been made.
	Token spec.Secret `json:"token" db:"-"`
}

func (t OperatorToken) fields() audit.Fields {
	return audit.Fields{"readOnly": audit.Plain(t.ReadOnly), "token": tokenField(t.Token)}
}

const operatorTokenColumns = ` name, read_only, created_at `

func noSuchOperatorToken() *spec.RequestError {
	return &spec.RequestError{Code: spec.CodeNotFound, Message: "there is no operator token of this name"}
}

// CreateOperatorToken makes a named token.
func (d *Directory) CreateOperatorToken(
	ctx context.Context, caller actors.Caller, name string, readOnly bool,
) (made OperatorToken, err error) {
	if refusal := spec.CheckName("name", name); refusal != nil {
		return made, refusal
	}
	taken := &spec.RequestError{
		Code: spec.CodeTaken, Field: "name", Message: "there is already an operator token " + name + "; rotate or revoke it",
	}
	err = d.changeOnce(ctx, caller.Idempotency, &made, func(tx pgx.Tx) (err error) {
		token := newToken()
		made, err = oneRow[OperatorToken](ctx, tx, taken, `
			INSERT INTO operator_tokens (name, token_hash, read_only) VALUES ($1, $2, $3)
			ON CONFLICT (name) DO NOTHING RETURNING`+operatorTokenColumns, name, hashOf(token), readOnly)
		if err != nil {
			return err
		}
		made.Token = token
		return audit.Write(ctx, tx, caller, audit.Edit{Subject: audit.OperatorToken.Named(name), After: made.fields()})
	})
	return made, err
}

// RotateOperatorToken gives a named token a new secret, and ends its old one.
func (d *Directory) RotateOperatorToken(
	ctx context.Context, caller actors.Caller, name string,
) (made OperatorToken, err error) {
	err = d.changeOnce(ctx, caller.Idempotency, &made, func(tx pgx.Tx) (err error) {
		token := newToken()
		if made, err = oneRow[OperatorToken](ctx, tx, noSuchOperatorToken(),
			`UPDATE operator_tokens SET token_hash = $2 WHERE name = $1 RETURNING`+operatorTokenColumns, name,
			hashOf(token)); err != nil {
			return err
		}
		before := made.fields()
		made.Token = token
		if err := audit.Write(ctx, tx, caller,
			audit.Edit{Subject: audit.OperatorToken.Named(name), Before: before, After: made.fields()}); err != nil {
			return err
		}
		return noteRevocation(ctx, tx)
	})
	return made, err
}

// RevokeOperatorToken removes a named token.
func (d *Directory) RevokeOperatorToken(ctx context.Context, caller actors.Caller, name string) error {
	return d.change(ctx, func(tx pgx.Tx) error {
		revoked, err := oneRow[OperatorToken](ctx, tx, noSuchOperatorToken(),
			`DELETE FROM operator_tokens WHERE name = $1 RETURNING`+operatorTokenColumns, name)
		if err == nil {
			err = audit.Write(ctx, tx, caller, audit.Edit{Subject: audit.OperatorToken.Named(name), Before: revoked.fields()})
		}
		if err != nil {
			return err
		}
		return forget(ctx, tx, Bearer{Name: name})
	})
}

// OperatorTokens reads a page of the named tokens, or only the one with a name.
func (d *Directory) OperatorTokens(
	ctx context.Context, name string, page postgres.Page,
) (tokens []OperatorToken, next string, err error) {
	return postgres.ListByKey(ctx, d.pool, `SELECT`+operatorTokenColumns+`FROM operator_tokens`, "name", name, page,
		func(t OperatorToken) string { return t.Name })
}
