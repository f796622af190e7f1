package webhooks

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/eventlog"
	"example.com/reeve/persistence/internal/postgres"
	"example.com/reeve/persistence/internal/seal"
)

// Store holds the webhooks.
type Store struct {
	pool   *postgres.Pools
	sealer seal.Sealer
}

// New makes a store. The sealer encrypts the webhooks' URLs and secrets.
func New(pool *postgres.Pools, sealer seal.Sealer) *Store { return &Store{pool: pool, sealer: sealer} }

// Webhook is what may be read of a webhook. Its JSON form is kept with idempotency keys.
type Webhook struct {
	Progress
	// Origin is the URL's scheme and host. URLHasSecret says that there is more to it.
	Origin       string    `json:"origin"`
	URLHasSecret bool      `json:"urlHasSecret"`
	CreatedAt    time.Time `json:"createdAt"`
	UpdatedAt    time.Time `json:"updatedAt"`
	// PreviousSecretUntil is nil unless the secret from before a rotation still signs.
	PreviousSecretUntil *time.Time `json:"previousSecretUntil"`

	DeliveredAt *time.Time `json:"deliveredAt"`
	NextTry     *time.Time `json:"nextTry"`
	LastError   string     `json:"lastError"`
	LastErrorAt *time.Time `json:"lastErrorAt"`
	LastGap     *Gap       `json:"lastGap"`
	// MissedUntil is as in [eventlog.Excerpt].
	MissedUntil int64 `json:"missedUntil"`
	// Pending counts the events to send among the next [eventlog.ScannedAtOnce]. MorePending says that there may be
	// others.
	Pending     int  `json:"pending"`
	MorePending bool `json:"morePending"`

	// Secret is set only when it has just been made.
	Secret spec.Secret `json:"secret" db:"-"`
}

// Gap is a break in the events that a receiver gets. Its JSON form is a stored format.
type Gap struct {
	// HistoryLost is set after a restore or a loss of commits. Otherwise the events up to Until were pruned.
	HistoryLost bool  `json:"historyLost"`
	After       int64 `json:"after"`
	Until       int64 `json:"until"`
	// ToldAt is zero until the receiver has taken the message that tells of it.
	ToldAt time.Time `json:"toldAt"`
}

// NewestGap is the one that the receiver is told of next, or else was told of last. It is nil if there has been none.
func (w *Webhook) NewestGap() *Gap {
	if untold := w.UntoldGap(w.MissedUntil); untold != nil {
		return untold
	}
	return w.LastGap
}

const ofItsKinds = ` (w.kinds = '{}' OR kind = ANY(w.kinds)) `

var selectWebhooks = fmt.Sprintf(`
	SELECT `+progressColumns("coalesce(waiting_since, oldest)")+`,
		origin, url_has_secret, created_at, updated_at,
		CASE WHEN previous_secret_until > now() THEN previous_secret_until END,
		delivered_at, next_try, last_error, last_error_at, last_gap,
		(SELECT coalesce(max(last_id), 0) FROM pruned_kinds WHERE`+ofItsKinds+`AND last_id > position),
		pending, scanned = %[1]d AND (pending > 0 OR waiting_since IS NOT NULL)
	FROM webhooks w, site, LATERAL (
		SELECT count(*) AS scanned, count(*) FILTER (WHERE picked) AS pending, min(at) FILTER (WHERE picked) AS oldest
		FROM (SELECT at,`+ofItsKinds+`AS picked FROM events WHERE id > position ORDER BY id LIMIT %[1]d) next) backlog`,
	eventlog.ScannedAtOnce)

func noSuchWebhook() *spec.RequestError {
	return &spec.RequestError{Code: spec.CodeNotFound, Message: "there is no webhook of this name"}
}

// Get reads one webhook.
func (s *Store) Get(ctx context.Context, name string) (Webhook, error) {
	if spec.CheckName("name", name) != nil {
		return Webhook{}, noSuchWebhook()
	}
	return get(ctx, s.pool, name)
}

func get(ctx context.Context, db postgres.Querier, name string) (Webhook, error) {
	rows, _ := db.Query(ctx, selectWebhooks+` WHERE name = $1`, name)
	webhook, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[Webhook])
	if errors.Is(err, pgx.ErrNoRows) {
		return webhook, noSuchWebhook()
	}
	return webhook, err
}

// List reads a page of webhooks, or only the one with a name.
func (s *Store) List(ctx context.Context, name string, page postgres.Page) (all []Webhook, next string, err error) {
	return postgres.ListByKey(ctx, s.pool, selectWebhooks, "name", name, page, func(w Webhook) string { return w.Name })
}
