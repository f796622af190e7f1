package webhooks

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5"

	"example.com/reeve/actors/spec"
	"example.com/reeve/persistence/internal/postgres"
	"example.com/reeve/persistence/internal/seal"
)

// Endpoint is where a webhook's messages go, and what signs them. Its JSON form is a stored format.
type Endpoint struct {
	// URL is a secret because many services take its path for the credential.
	URL    spec.Secret `json:"url"`
	Secret spec.Secret `json:"secret"`
	// PreviousSecret signs too, for a while after a rotation.
	PreviousSecret spec.Secret `json:"previousSecret,omitzero"`
}

// ErrDamaged is the error of a webhook whose sealed part does not open.
var ErrDamaged = &spec.RequestError{
	Code: spec.CodeWrongState, Message: "the webhook's stored URL and secret are damaged; delete it, and add it again",
}

func newSecret() spec.Secret {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // It never fails.
	return spec.Secret("whsec_" + base64.StdEncoding.EncodeToString(key))
}

// origin is the part of the URL that is no secret.
func (e Endpoint) origin() (origin string, hasSecret bool) {
	parsed, err := url.Parse(string(e.URL))
	if err != nil {
		return "", true
	}
	origin = (&url.URL{Scheme: parsed.Scheme, Host: parsed.Host}).String()
	return origin, origin != strings.TrimSuffix(parsed.String(), "/")
}

func (s *Store) seal(name string, endpoint Endpoint) []byte {
	plain, _ := json.Marshal(endpoint) // It holds only texts.
	return s.sealer.Seal(seal.WebhookOf(name), plain)
}

func (s *Store) endpoint(ctx context.Context, db postgres.Querier, name string) (endpoint Endpoint, err error) {
	var sealed []byte
	var overlaps bool
	err = db.QueryRow(ctx, `SELECT sealed, (previous_secret_until > now()) IS TRUE FROM webhooks WHERE name = $1`, name).
		Scan(&sealed, &overlaps)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return Endpoint{}, noSuchWebhook()
	case err != nil:
		return Endpoint{}, err
	case s.sealer.OpenJSON(seal.WebhookOf(name), sealed, &endpoint) != nil:
		return Endpoint{}, ErrDamaged
	case !overlaps:
		endpoint.PreviousSecret = ""
	}
	return endpoint, nil
}
