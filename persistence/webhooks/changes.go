package webhooks

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/audit"
	"example.com/reeve/persistence/internal/idempotency"
	"example.com/reeve/persistence/internal/postgres"
)

// MaxWebhooks bounds a site's webhooks, each of which may hold a connection of the leading node.
const MaxWebhooks = 32

// stored is a webhook as a change finds or leaves it.
type stored struct {
	Webhook
	endpoint Endpoint
	damaged  bool
}

// fields is nil for nil.
func (w *stored) fields() audit.Fields {
	if w == nil {
		return nil
	}
	fields := audit.Fields{
		"url": audit.Plain(w.Origin), "kinds": audit.Plain(w.Kinds), "secret": audit.Secret(w.endpoint.Secret),
		"disabled": audit.Plain(w.Disabled), "previousSecretUntil": audit.Plain(w.PreviousSecretUntil),
	}
	if w.URLHasSecret {
		fields["url"] = audit.Partly(w.Origin, string(w.endpoint.URL))
	}
	return fields
}

// usable refuses a webhook that is not there, or whose endpoint is not known.
func (w *stored) usable() error {
	switch {
	case w == nil:
		return noSuchWebhook()
	case w.damaged:
		return ErrDamaged
	}
	return nil
}

// find gives nil if there is no such webhook.
func (s *Store) find(ctx context.Context, tx pgx.Tx, name string) (*stored, error) {
	endpoint, err := s.endpoint(ctx, tx, name)
	if refusal, ok := errors.AsType[*spec.RequestError](err); ok && refusal.Code == spec.CodeNotFound {
		return nil, nil
	}
	found := &stored{endpoint: endpoint, damaged: errors.Is(err, ErrDamaged)}
	if err == nil || found.damaged {
		found.Webhook, err = get(ctx, tx, name)
	}
	return found, err
}

// change runs one change of a webhook, and commits it with its audit entry and its idempotency key. The answer shows
// the secret if that is new. With acts, it is audited even if it changes no field.
func (s *Store) change(
	ctx context.Context, caller actors.Caller, name string, acts bool, do func(tx pgx.Tx, before *stored) error,
) (answer Webhook, err error) {
	if spec.CheckName("name", name) != nil {
		return answer, noSuchWebhook()
	}
	change := func(tx pgx.Tx) error {
		// One change at a time, so that the limit holds and no two give a secret for one name.
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(`+postgres.WebhooksLock+`)`); err != nil {
			return err
		}
		before, err := s.find(ctx, tx, name)
		if err != nil {
			return err
		}
		if err := do(tx, before); err != nil {
			return err
		}
		after, err := s.find(ctx, tx, name)
		if err != nil {
			return err
		}
		if after != nil {
			if answer = after.Webhook; before == nil || before.endpoint.Secret != after.endpoint.Secret {
				answer.Secret = after.endpoint.Secret
			}
		}
		edit := audit.Edit{Subject: audit.Webhook.Named(name), Before: before.fields(), After: after.fields(), Acts: acts}
		return audit.Write(ctx, tx, caller, edit)
	}
	if err := idempotency.Once(ctx, s.pool, s.sealer, caller.Idempotency, &answer, change); err != nil {
		return Webhook{}, err
	}
	return answer, nil
}

// tryAgain ends a back-off, and enables a webhook. It counts as failing until a message gets through.
const tryAgain = ` disabled = false, next_try = NULL `

// Put adds a webhook that starts at the newest event, or replaces the URL and the kinds of one. No kinds are all.
func (s *Store) Put(
	ctx context.Context, caller actors.Caller, name string, url spec.Secret, kinds []lifecycle.EventKind,
) (Webhook, error) {
	if refusal := spec.CheckName("name", name); refusal != nil {
		return Webhook{}, refusal
	}
	return s.change(ctx, caller, name, false, func(tx pgx.Tx, before *stored) error {
		var endpoint Endpoint
		var err error
		if before == nil {
			endpoint.Secret, err = newSecret(), checkRoom(ctx, tx)
		} else {
			endpoint, err = before.endpoint, before.usable()
		}
		if err != nil {
			return err
		}
		endpoint.URL = url
		origin, hasSecret := endpoint.origin()
		_, err = tx.Exec(ctx, `
			INSERT INTO webhooks (name, revision, sealed, origin, url_has_secret, kinds, position, timeline)
			SELECT $1, $2, $3, $4, $5, coalesce($6::text[], '{}'), last_id, timeline FROM event_clock, site
			ON CONFLICT (name) DO UPDATE SET revision = $2, sealed = $3, origin = $4, url_has_secret = $5,
				kinds = excluded.kinds, updated_at = now(), failures = 0,`+tryAgain,
			name, rand.Text(), s.seal(name, endpoint), origin, hasSecret, kinds)
		return err
	})
}

func checkRoom(ctx context.Context, tx pgx.Tx) error {
	var count int
	if err := tx.QueryRow(ctx, `SELECT count(*) FROM webhooks`).Scan(&count); err != nil || count < MaxWebhooks {
		return err
	}
	return &spec.RequestError{Code: spec.CodeOverQuota,
		Message: fmt.Sprintf("the site has %d webhooks, which is the limit; delete one first", MaxWebhooks)}
}

// RotateSecret gives a webhook a new secret. The one that it replaces signs too until the overlap has passed.
func (s *Store) RotateSecret(
	ctx context.Context, caller actors.Caller, name string, overlap time.Duration,
) (Webhook, error) {
	return s.change(ctx, caller, name, false, func(tx pgx.Tx, before *stored) error {
		if err := before.usable(); err != nil {
			return err
		}
		endpoint := Endpoint{URL: before.endpoint.URL, Secret: newSecret()}
		if overlap > 0 {
			endpoint.PreviousSecret = before.endpoint.Secret
		}
		_, err := tx.Exec(ctx, `
			UPDATE webhooks SET revision = $2, sealed = $3, previous_secret_until = now() + $4::interval, updated_at = now()
			WHERE name = $1`, name, rand.Text(), s.seal(name, endpoint), overlap)
		return err
	})
}

// Delete removes a webhook.
func (s *Store) Delete(ctx context.Context, caller actors.Caller, name string) error {
	_, err := s.change(ctx, caller, name, false, func(tx pgx.Tx, before *stored) error {
		if before == nil {
			return noSuchWebhook()
		}
		_, err := tx.Exec(ctx, `DELETE FROM webhooks WHERE name = $1`, name)
		return err
	})
	return err
}

// BeginTest audits that a test message is about to be sent, and says where to.
func (s *Store) BeginTest(ctx context.Context, caller actors.Caller, name string) (endpoint Endpoint, err error) {
	_, err = s.change(ctx, caller, name, true, func(_ pgx.Tx, found *stored) error {
		if err := found.usable(); err != nil {
			return err
		}
		endpoint = found.endpoint
		return nil
	})
	return endpoint, err
}

// PassTest has a webhook whose receiver has taken a test message try again at once, unless it has been changed since.
func (s *Store) PassTest(ctx context.Context, caller actors.Caller, name string, tested Endpoint) error {
	_, err := s.change(ctx, caller, name, false, func(tx pgx.Tx, found *stored) error {
		if found == nil || found.endpoint.URL != tested.URL {
			return nil
		}
		_, err := tx.Exec(ctx, `UPDATE webhooks SET`+tryAgain+`WHERE name = $1`, name)
		return err
	})
	return err
}
