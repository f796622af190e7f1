package auth

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"

	"golang.org/x/sync/semaphore"

	"example.com/reeve/actors/spec"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence/identity"
)

// AdminName is the admin token's name among the operator tokens.
const AdminName = "admin"

// maxLookups bounds the token checks that wait for the database. Past it, the caller gets a 503 at once.
const maxLookups = 4096

// Authenticator checks tokens, and limits the request rate of each.
type Authenticator struct {
	directory *identity.Directory
	admin     tokenHash
	rates     rates
	lookups   *semaphore.Weighted
}

// NewAuthenticator allows each token but the admin token rateLimit requests a second; zero is no limit.
func NewAuthenticator(directory *identity.Directory, adminToken string, rateLimit int) *Authenticator {
	return &Authenticator{
		directory: directory, admin: sha256.Sum256([]byte(adminToken)),
		rates: rates{perSecond: rateLimit}, lookups: semaphore.NewWeighted(maxLookups),
	}
}

// Authenticate finds the caller by the request's bearer token, and counts the request against its rate.
func (a *Authenticator) Authenticate(ctx context.Context, r *http.Request) (Caller, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if token = strings.TrimSpace(token); token == "" || !strings.EqualFold(scheme, "Bearer") {
		return Caller{}, problem.New(wire.CodeUnauthenticated,
			"the request has no token; send one as Authorization: Bearer TOKEN")
	}
	given := sha256.Sum256([]byte(token))
	if subtle.ConstantTimeCompare(given[:], a.admin[:]) == 1 {
		return Caller{Bearer: identity.Bearer{Name: AdminName}}, nil
	}
	// Before the look-up, so that a token that is over its rate costs no query.
	if err := a.rates.spend(given); err != nil {
		return Caller{}, err
	}
	if !a.lookups.TryAcquire(1) {
		return Caller{}, problem.Overloaded()
	}
	defer a.lookups.Release(1)
	bearer, err := a.lookUp(ctx, spec.Secret(token))
	if err != nil {
		return Caller{}, err
	}
	a.rates.track(given)
	return Caller{Bearer: bearer, token: spec.Secret(token)}, nil
}

// Recheck fails if the caller's token has been revoked or rotated since it was authenticated.
func (a *Authenticator) Recheck(ctx context.Context, c *Caller) (err error) {
	if c.token != "" {
		_, err = a.lookUp(ctx, c.token)
	}
	return err
}

// ForgetIdleTokens frees the rate limiters of tokens that are not in use.
func (a *Authenticator) ForgetIdleTokens() { a.rates.forgetIdle() }

func (a *Authenticator) lookUp(ctx context.Context, token spec.Secret) (identity.Bearer, error) {
	bearer, known, err := a.directory.Bearer(ctx, token)
	if err == nil && !known {
		err = problem.New(wire.CodeUnauthenticated,
			"the token is not known here, or has been revoked; ask an operator for a new one")
	}
	return bearer, err
}
