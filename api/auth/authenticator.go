package auth

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence/identity"
)

// AdminName is the admin token's name among the operator tokens.
const AdminName = "admin"

// Authenticator checks tokens, and limits the request rate of each tenant and each operator token.
type Authenticator struct {
	admin   identity.TokenHash
	rates   *rates
	finder  tokenFinder
	watched watchedTokens
}

// NewAuthenticator allows each caller but the admin token rateLimit requests a second; zero is no limit.
func NewAuthenticator(directory Directory, adminToken string, rateLimit int) *Authenticator {
	return &Authenticator{
		admin: sha256.Sum256([]byte(adminToken)), rates: newRates(rateLimit), finder: tokenFinder{directory: directory},
		watched: watchedTokens{byToken: map[identity.TokenHash]*watchedToken{}},
	}
}

// Authenticate finds the caller by the request's bearer token, and counts the request against its rate.
// An urgent request is one that stops something.
func (a *Authenticator) Authenticate(ctx context.Context, r *http.Request, urgent bool) (Caller, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if token = strings.TrimSpace(token); token == "" || !strings.EqualFold(scheme, "Bearer") {
		return Caller{}, problem.New(wire.CodeUnauthenticated,
			"the request has no token; send one as Authorization: Bearer TOKEN")
	}
	given := sha256.Sum256([]byte(token))
	if subtle.ConstantTimeCompare(given[:], a.admin[:]) == 1 {
		return Caller{Bearer: identity.Bearer{Name: AdminName}}, nil
	}
	if !identity.MayBeToken(token) {
		return Caller{}, UnknownToken()
	}
	bearer, err := a.rates.spend(given, urgent, func() (identity.Bearer, error) { return a.lookUp(ctx, given) })
	if err != nil {
		return Caller{}, err
	}
	return Caller{Bearer: bearer, token: given}, nil
}

// Recheck fails if the caller's token has expired, or been revoked or rotated, since it was authenticated.
func (a *Authenticator) Recheck(ctx context.Context, c *Caller) (err error) {
	if !c.isAdmin() {
		_, err = a.lookUp(ctx, c.token)
	}
	return err
}

func (a *Authenticator) lookUp(ctx context.Context, token identity.TokenHash) (identity.Bearer, error) {
	bearer, known, err := a.finder.find(ctx, token)
	if err == nil {
		err = refusalOf(bearer, known)
	}
	return bearer, err
}

// refusalOf is nil for a token that is good.
func refusalOf(bearer identity.Bearer, known bool) error {
	switch {
	case !known:
		return UnknownToken()
	case bearer.Expiry != nil && bearer.Expiry.Left() <= 0:
		return expiredToken(bearer)
	}
	return nil
}

// isRefusal tells a token that has ended from a look-up that has failed.
func isRefusal(err error) bool {
	_, refused := errors.AsType[*problem.Error](err)
	return refused
}

func expiredToken(bearer identity.Bearer) *problem.Error {
	return problem.New(wire.CodeUnauthenticated, fmt.Sprintf(
		"the token %s expired at %s; make a new one with the tenant's first token, or ask an operator",
		bearer.TokenName, bearer.Expiry.At.UTC().Format(time.RFC3339)))
}

// UnknownToken is the refusal of a token that never was, or has ended.
func UnknownToken() *problem.Error {
	return problem.New(wire.CodeUnauthenticated,
		"the token is not known here, or has been revoked; ask an operator for a new one")
}
