package identity

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/audit"
	"example.com/reeve/persistence/internal/idempotency"
	"example.com/reeve/persistence/internal/postgres"
)

// tokenPrefix lets people and secret scanners tell what a token is.
const tokenPrefix = "reeve_"

// A token is random, so a fast hash is as good as a slow one.
func newToken() spec.Secret { return spec.Secret(tokenPrefix + rand.Text()) }

func hashOf(token spec.Secret) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

// tokenField describes a token that exists. One that has just been made differs from the stored one, whose text is
// not known.
func tokenField(justMade spec.Secret) audit.Value { return audit.Secret(tokenPrefix + justMade) }

// Bearer is whose a token is.
type Bearer struct {
	Name             string
	Tenant, ReadOnly bool
	// TokenName is empty unless this is one of a tenant's named tokens.
	TokenName string
	// EventsAfter is where a tenant's own events begin.
	EventsAfter int64
	// Expiry is nil for a token that does not expire.
	Expiry *Expiry
}

// Expiry is when a token ends by itself.
type Expiry struct {
	// At is on the database's clock.
	At time.Time
	// Deadline is the same moment on this node's, which may be set differently.
	Deadline time.Time
}

// Left is zero or less once the token has expired.
func (e *Expiry) Left() time.Duration { return time.Until(e.Deadline) }

// By names the very token, in events and in the audit trail.
func (b Bearer) By() string {
	if b.TokenName != "" {
		return b.Label() + "/" + b.TokenName
	}
	return b.Label()
}

// Label names whose shares a request takes, and the scope of its idempotency keys. A tenant's tokens all have one.
func (b Bearer) Label() string {
	if b.Tenant {
		return idempotency.TenantScope(b.Name)
	}
	return "operator:" + b.Name
}

// TokenHash is what is stored of a token.
type TokenHash = [sha256.Size]byte

// MayBeToken is false for a text that is not worth looking up.
func MayBeToken(text string) bool { return strings.HasPrefix(text, tokenPrefix) }

// Bearers looks tokens up, and leaves out those that are not known. An expired one is known. Nothing remembers the
// answer, so a revocation holds on every node at once.
func (d *Directory) Bearers(ctx context.Context, tokens []TokenHash) (map[TokenHash]Bearer, error) {
	rows, _ := d.pool.Query(ctx, `
		SELECT token_hash, name, true, false, '', events_after, NULL::timestamptz, now()
			FROM tenants WHERE token_hash = ANY($1)
		UNION ALL SELECT n.token_hash, t.name, true, read_only, n.name, events_after, expires_at, now()
			FROM tenant_tokens n JOIN tenants t ON t.name = n.tenant WHERE n.token_hash = ANY($1)
		UNION ALL SELECT token_hash, name, false, read_only, '', 0, NULL, now()
			FROM operator_tokens WHERE token_hash = ANY($1)`,
		postgres.Column(tokens, func(hash TokenHash) []byte { return hash[:] }))
	bearers := map[TokenHash]Bearer{}
	var hash []byte
	var b Bearer
	var expiresAt *time.Time
	var now time.Time
	row := []any{&hash, &b.Name, &b.Tenant, &b.ReadOnly, &b.TokenName, &b.EventsAfter, &expiresAt, &now}
	if _, err := pgx.ForEachRow(rows, row, func() error {
		if b.Expiry = nil; expiresAt != nil {
			b.Expiry = &Expiry{At: *expiresAt, Deadline: time.Now().Add(expiresAt.Sub(now))}
		}
		bearers[TokenHash(hash)] = b
		return nil
	}); err != nil {
		return nil, fmt.Errorf("looking up tokens: %w", err)
	}
	return bearers, nil
}

// noteRevocation has the open event streams of every node check their tokens.
func noteRevocation(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `UPDATE site SET revocations = revocations + 1
		RETURNING pg_notify('`+postgres.EventsChannel+`', '')`)
	return err
}

// forget keeps a later bearer of the same name from replaying this one's requests.
func forget(ctx context.Context, tx pgx.Tx, bearer Bearer) error {
	if err := idempotency.Forget(ctx, tx, bearer.Label()); err != nil {
		return err
	}
	return noteRevocation(ctx, tx)
}
