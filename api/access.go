package api

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"

	"example.com/reeve/actors/spec"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence/identity"
)

// audience is who may use a route.
type audience string

const (
	operators audience = "operator"
	// tenants includes the operators, for whom the route reaches across tenants.
	tenants audience = "tenant"
)

// adminName is the admin token's name among the operator tokens.
const adminName = "admin"

// caller is whose token a request carries.
type caller struct {
	identity.Bearer
	// token is kept for the requests that outlast their first check. It is empty for the admin token.
	token spec.Secret
}

func unauthenticated(detail string) *problem { return newProblem(wire.CodeUnauthenticated, detail) }

func (s *Server) authenticate(ctx context.Context, r *http.Request) (caller, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if token = strings.TrimSpace(token); token == "" || !strings.EqualFold(scheme, "Bearer") {
		return caller{}, unauthenticated("the request has no token; send one as Authorization: Bearer TOKEN")
	}
	given, admin := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(s.options.AdminToken))
	if subtle.ConstantTimeCompare(given[:], admin[:]) == 1 {
		return caller{Bearer: identity.Bearer{Name: adminName}}, nil
	}
	// Before the look-up, so that a token that is over its rate costs no query.
	if err := s.rates.spend(given); err != nil {
		return caller{}, err
	}
	release, ok := s.lookups.take("", 1)
	if !ok {
		return caller{}, overloaded()
	}
	defer release()
	c := caller{token: spec.Secret(token)}
	var err error
	if c.Bearer, err = s.bearerOf(ctx, c.token); err != nil {
		return caller{}, err
	}
	s.rates.track(given)
	return c, nil
}

func (s *Server) bearerOf(ctx context.Context, token spec.Secret) (identity.Bearer, error) {
	bearer, known, err := s.store.Identity.Bearer(ctx, token)
	if err == nil && !known {
		err = unauthenticated("the token is not known here, or has been revoked; ask an operator for a new one")
	}
	return bearer, err
}

// recheckToken fails once the caller's token has ended.
func (s *Server) recheckToken(ctx context.Context, c *call) (err error) {
	if c.token != "" {
		_, err = s.bearerOf(ctx, c.token)
	}
	return err
}

func (c *caller) authorize(r *route) error {
	switch {
	case c.Tenant && r.who != tenants:
		return newProblem(wire.CodeForbidden, "this route is for operators, and the token is a tenant's")
	case c.ReadOnly && r.method != http.MethodGet:
		return newProblem(wire.CodeForbidden, "the token is read-only; use a full operator token")
	}
	return nil
}

func (c *caller) role() wire.Role {
	switch {
	case c.Tenant:
		return wire.RoleTenant
	case c.ReadOnly:
		return wire.RoleReadOnly
	}
	return wire.RoleOperator
}

// confinedTo is the one tenant that the caller may see, and empty for an operator.
func (c *caller) confinedTo() string {
	if c.Tenant {
		return c.Name
	}
	return ""
}

// noTenant is a name that no tenant can have.
const noTenant = "-"

// narrow gives the tenant to filter by. A tenant that asks for another finds nothing, whether or not there is one.
func (c *caller) narrow(asked string) string {
	switch {
	case !c.Tenant:
		return asked
	case asked != "" && asked != c.Name:
		return noTenant
	}
	return c.Name
}

// actingFor gives the tenant that a new instance belongs to.
func (c *caller) actingFor(asked string) (string, error) {
	switch {
	case c.Tenant && asked != "" && asked != c.Name:
		return "", fieldProblem(wire.CodeForbidden, "tenant", "can name only the token's own tenant, "+c.Name)
	case c.Tenant:
		return c.Name, nil
	case asked == "":
		return identity.DefaultTenant, nil
	}
	return asked, nil
}
