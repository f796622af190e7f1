package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
)

func tenantTokenCommand() *cobra.Command {
	return Group(&cobra.Command{
		Use: "token", Aliases: []string{"tokens"}, Short: "Manage a tenant's named tokens; a tenant may manage its own",
		Long: "Manage a tenant's named tokens, as an operator or with the tenant's first token.\n\n" +
			"A tenant may leave out TENANT. Revoking its first token ends all named ones, " +
			"and rotating it ends those that were made with it.",
	}, tenantTokenCreateCommand(), tenantTokenListCommand(), tenantTokenRevokeCommand())
}

func accessOf(readOnly bool) string { return cmp.Or(when(readOnly, "read-only"), "full") }

// ownTenant is for a command that names no tenant.
func (s *session) ownTenant(missing string) (string, error) {
	identity, err := s.api.WhoAmI(s.ctx)
	if err == nil && identity.Role != wire.RoleTenant {
		err = misuse(s.cmd, errors.New("an operator must give "+missing))
	}
	return identity.Name, err
}

// oneTokenCommand makes a command whose first argument, the tenant, may be left out.
func oneTokenCommand(verb, short string, action func(s *session, tenant, name string) error) *cobra.Command {
	cmd := command(verb+" [TENANT] NAME", short, func(s *session, args []string) error {
		if len(args) == 2 {
			return action(s, args[0], args[1])
		}
		tenant, err := s.ownTenant("both TENANT and NAME")
		if err != nil {
			return err
		}
		if args[0] == tenant {
			return misuse(s.cmd, fmt.Errorf("%s is the tenant, so NAME is missing; for a token of that name, write it twice",
				tenant))
		}
		return action(s, tenant, args[0])
	})
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) < 2 {
			return argumentsOf(verb+" NAME")(cmd, args)
		}
		return argumentsOf(cmd.Use)(cmd, args)
	}
	return completing(tenantNames, cmd)
}

func tenantTokenCreateCommand() *cobra.Command {
	var asked wire.NewTenantToken
	cmd := oneTokenCommand("create", "Make a token whose name stands in events, and print it once",
		func(s *session, tenant, name string) error {
			if _, err := wire.ParseExpiresIn(asked.ExpiresIn); err != nil && s.given("expires-in") {
				return usagef("--expires-in: %q %v", asked.ExpiresIn, err)
			}
			asked.Name = name
			s.useIdempotencyKey()
			token, err := s.api.CreateTenantToken(s.ctx, tenant, asked)
			if err == nil {
				traits := join(", ", accessOf(token.ReadOnly), when(token.ExpiresAt != nil, "until "+expiryInWords(token)))
				revealToken(s, token, token.Token, token.Tenant+"/"+token.Name+": "+traits)
			}
			return err
		})
	cmd.Example = "  reeve tenant token create blue ci --expires-in 30d > ci.token\n" +
		"  reeve tenant token create dashboard --read-only > dashboard.token"
	cmd.Flags().BoolVar(&asked.ReadOnly, "read-only", false, "Let it see what the tenant sees, and change nothing.")
	cmd.Flags().StringVar(&asked.ExpiresIn, "expires-in", "", "End it after `DURATION`, such as 90m, 12h or 30d.")
	addIdempotencyFlag(cmd)
	return aliased(cmd, "add")
}

func expiryInWords(t wire.TenantToken) string { return cmp.Or(optionalMoment(t.ExpiresAt), "never") }

var tenantTokenColumns = []column[wire.TenantToken]{
	{title: "NAME", value: func(t wire.TenantToken) string { return t.Name }},
	{title: "ACCESS", value: func(t wire.TenantToken) string { return accessOf(t.ReadOnly) }},
	{title: "STATUS", value: func(t wire.TenantToken) string { return cmp.Or(when(t.Expired, "expired"), "active") }},
	{title: "MADE-BY", value: func(t wire.TenantToken) string { return cmp.Or(when(t.ByTenant, "tenant"), "operator") }},
	{title: "AGE", value: func(t wire.TenantToken) string { return age(t.CreatedAt) }},
	{title: "EXPIRES", value: expiryInWords},
}

func tenantTokenListCommand() *cobra.Command {
	return aliased(completing(tenantNames, command("list [TENANT]", "List a tenant's named tokens",
		func(s *session, args []string) (err error) {
			var tenant string
			if len(args) == 1 {
				tenant = args[0]
			} else if tenant, err = s.ownTenant("TENANT"); err != nil {
				return err
			}
			tokens, err := s.api.TenantTokens(s.ctx, tenant)
			if err == nil {
				listing(s, tokens, tenantTokenColumns,
					"No named tokens. Make one with: reeve tenant token create "+tenant+" NAME")
			}
			return err
		})), "ls")
}

func tenantTokenRevokeCommand() *cobra.Command {
	cmd := oneTokenCommand("revoke", "End one named token", func(s *session, tenant, name string) error {
		err := s.api.RevokeNamedTenantToken(s.ctx, tenant, name)
		switch {
		case client.CodeOf(err) == wire.CodeNotFound:
			return exitf(exitNotFound, "%v; see: reeve tenant token list %s", err, tenant)
		case err == nil:
			done(s, removal{Name: name, Removed: true}, "Token %s of tenant %s is revoked.", name, tenant)
		}
		return err
	})
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		return nameLister(func(s *session) ([]string, error) { return revokeArguments(s, args) }).complete(cmd, nil, typed)
	}
	return aliased(cmd, "rm", "delete")
}

// revokeArguments gives what may follow args: a tenant for an operator, and then a token.
func revokeArguments(s *session, args []string) ([]string, error) {
	if len(args) > 1 {
		return nil, nil
	}
	tenant := strings.Join(args, "")
	if tenant == "" {
		var err error
		if tenant, err = s.ownTenant("TENANT"); err != nil {
			return tenantNames(s)
		}
	}
	tokens, err := s.api.TenantTokens(s.ctx, tenant)
	return namesOf(tokens, err, func(t wire.TenantToken) string { return t.Name })
}
