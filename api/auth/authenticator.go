package auth

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"

	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence/identity"
)

// AdminName is the admin token's name among the operator tokens.
const AdminName = "admin"

// Authenticator checks tokens, and limits the request rate of each.
type Authenticator struct {
	admin   identity.TokenHash
	rates   rates
	lookUps lookUps
	watched watchedTokens
}

// NewAuthenticator allows each token but the admin token rateLimit requests a second; zero is no limit.
func NewAuthenticator(directory *identity.Directory, adminToken string, rateLimit int) *Authenticator {
	return &Authenticator{
		admin: sha256.Sum256([]byte(adminToken)), rates: rates{perSecond: rateLimit}, lookUps: lookUps{directory: directory},
		watched: watchedTokens{byToken: map[identity.TokenHash]*watchedToken{}},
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
	if !identity.MayBeToken(token) {
		return Caller{}, UnknownToken()
	}
	bearer, err := a.lookUp(ctx, given)
	if err != nil {
		return Caller{}, err
	}
	a.rates.track(given)
	return Caller{Bearer: bearer, token: given}, nil
}

// Recheck fails if the caller's token has been revoked or rotated since it was authenticated.
func (a *Authenticator) Recheck(ctx context.Context, c *Caller) (err error) {
	if !c.isAdmin() {
		_, err = a.lookUp(ctx, c.token)
	}
	return err
}

// ForgetIdleTokens frees the rate limiters of tokens that are not in use.
func (a *Authenticator) ForgetIdleTokens() { a.rates.forgetIdle() }

func (a *Authenticator) lookUp(ctx context.Context, token identity.TokenHash) (identity.Bearer, error) {
	bearer, known, err := a.lookUps.find(ctx, token)
	if err == nil && !known {
		err = UnknownToken()
	}
	return bearer, err
}

// UnknownToken is the refusal of a token that never was, or has ended.
func UnknownToken() *problem.Error {
	return problem.New(wire.CodeUnauthenticated,
		"the token is not known here, or has been revoked; ask an operator for a new one")
}
