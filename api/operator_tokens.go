package api

import (
	"context"
	"net/http"

	"example.com/reeve/api/auth"
	"example.com/reeve/api/problem"
	"example.com/reeve/api/wire"
	"example.com/reeve/persistence"
	"example.com/reeve/persistence/identity"
)

// operatorTokenService serves operator tokens.
type operatorTokenService struct{ *service }

func (s *operatorTokenService) addRoutes(rt *router) {
	handle(rt, route{
		id: "whoAmI", method: http.MethodGet, path: "/whoami",
		permission: auth.ReadIdentity,
		summary:    "Say whose token this is",
	}, whoAmI)
	handle(rt, route{
		id: "createOperatorToken", method: http.MethodPost, path: "/operator-tokens",
		permission: auth.ChangeAccess, status: http.StatusCreated, takesKey: true,
		summary:     "Make a named operator token, full or read-only",
		description: "The answer shows the token, this once.",
	}, s.createOperatorToken)
	handle(rt, route{
		id: "listOperatorTokens", method: http.MethodGet, path: "/operator-tokens",
		permission: auth.ReadAccess, heavy: unlessNamed,
		summary: "List operator tokens by name",
	}, s.listOperatorTokens)
	handle(rt, route{
		id: "rotateOperatorToken", method: http.MethodPost, path: "/operator-tokens/{name}/rotate",
		urgent:     true,
		permission: auth.ChangeAccess, takesKey: true,
		summary: "Give an operator token a new secret, and end its old one",
	}, s.rotateOperatorToken)
	handleRaw(rt, route{
		id: "revokeOperatorToken", method: http.MethodDelete, path: "/operator-tokens/{name}",
		urgent:     true,
		permission: auth.ChangeAccess, status: http.StatusNoContent,
		summary: "Revoke an operator token",
	}, s.revokeOperatorToken)
}

func whoAmI(_ context.Context, c *call, _ *struct{}) (wire.Identity, error) {
	shown := wire.Identity{Role: c.Role(), Name: c.Name, TokenName: c.TokenName, ReadOnly: c.ReadOnly}
	if c.Expiry != nil {
		shown.ExpiresAt = showTime(c.Expiry.At)
	}
	return shown, nil
}

func showOperatorToken(t identity.OperatorToken) wire.OperatorToken {
	return wire.OperatorToken{Name: t.Name, ReadOnly: t.ReadOnly, CreatedAt: t.CreatedAt.UTC(), Token: string(t.Token)}
}

func (s *operatorTokenService) createOperatorToken(
	ctx context.Context, c *call, in *posted[wire.NewOperatorToken],
) (wire.OperatorToken, error) {
	if in.Body.Name == auth.AdminName {
		return wire.OperatorToken{}, problem.ForField(wire.CodeTaken, "name",
			auth.AdminName+" is the name of the admin_token setting's token; choose another")
	}
	token, err := onceAnswered(ctx, s.service, c, func() (identity.OperatorToken, error) {
		return s.store.Identity.CreateOperatorToken(ctx, c.asCaller(), in.Body.Name, in.Body.ReadOnly)
	})
	return showOperatorToken(token), err
}

func (s *operatorTokenService) listOperatorTokens(
	ctx context.Context, _ *call, in *listingByName,
) (wire.List[wire.OperatorToken], error) {
	if err := checkFilters("name", in.Name); err != nil {
		return wire.List[wire.OperatorToken]{}, err
	}
	return page(ctx, s.service, "operator-tokens", in.Paging,
		func(page persistence.Page, _ int64) ([]wire.OperatorToken, string, error) {
			tokens, next, err := s.store.Identity.OperatorTokens(ctx, in.Name, page)
			return each(tokens, showOperatorToken), next, err
		})
}

func (s *operatorTokenService) rotateOperatorToken(
	ctx context.Context, c *call, in *named,
) (wire.OperatorToken, error) {
	token, err := onceAnswered(ctx, s.service, c, func() (identity.OperatorToken, error) {
		return s.store.Identity.RotateOperatorToken(ctx, c.asCaller(), in.Name)
	})
	return showOperatorToken(token), err
}

func (s *operatorTokenService) revokeOperatorToken(ctx context.Context, c *call, in *named) (*noContent, error) {
	return nil, s.store.Identity.RevokeOperatorToken(ctx, c.asCaller(), in.Name)
}
