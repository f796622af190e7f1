package cli

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"example.com/reeve/api/wire"
)

const noQuota = "none"

func tenantCommand() *cobra.Command {
	return Group(&cobra.Command{
		Use: "tenant", Aliases: []string{"tenants"}, Short: "Manage tenants, their tokens, quotas and pools (operators)",
	},
		tenantCreateCommand(), tenantListCommand(), tenantShowCommand(), tenantUpdateCommand(),
		tenantRotateCommand(), tenantRevokeCommand(), tenantTokenCommand(), tenantDeleteCommand())
}

func addQuotaFlag(cmd *cobra.Command) {
	cmd.Flags().String("host-quota", noQuota, "Let the tenant have at most `N` hosts; none is no limit.")
}

func (s *session) quota() (*int, error) {
	text := s.flag("host-quota")
	if text == noQuota {
		return nil, nil
	}
	hosts, err := strconv.Atoi(text)
	if err != nil || hosts < 0 {
		return nil, usagef("--host-quota: %q is neither a number of hosts nor none", text)
	}
	return &hosts, nil
}

func quotaInWords(t wire.Tenant) string {
	if t.HostQuota == nil {
		return noQuota
	}
	return number(*t.HostQuota)
}

func addPoolsFlag(cmd *cobra.Command, pools *[]string, usage string) {
	cmd.Flags().StringSliceVar(pools, "pools", nil,
		"Let the tenant rent from the pools `NAME,...` and no others; '' is none."+usage)
}

func tenantPoolsInWords(t wire.Tenant) string { return cmp.Or(strings.Join(t.Pools, ", "), "none") }

func tokenInWords(t wire.Tenant) string { return cmp.Or(when(t.HasToken, "active"), "none") }

func namedTokensInWords(t wire.Tenant) string { return when(t.NamedTokens > 0, number(t.NamedTokens)) }

// revokedInWords is empty if no named token has ended with the first one.
func revokedInWords(t wire.Tenant) string {
	return when(len(t.RevokedTokens) > 0, "These named tokens are revoked too: "+strings.Join(t.RevokedTokens, ", ")+".")
}

// revealToken prints a new token alone on standard output, so that a script can keep it.
func revealToken[Document any](s *session, document Document, token, owner string) {
	result(s, document, func() {
		s.log.say("This is the token of %s. It is shown only now.", owner)
		s.out.say("%s", token)
	})
}

func tenantCreateCommand() *cobra.Command {
	var pools []string
	cmd := command("create NAME", "Create a tenant, and print its token once", func(s *session, args []string) error {
		quota, err := s.quota()
		if err != nil {
			return err
		}
		tenant, err := s.api.CreateTenant(s.ctx, wire.NewTenant{Name: args[0], HostQuota: quota, Pools: pools})
		if err == nil {
			revealToken(s, tenant, tenant.Token, "the new tenant "+tenant.Name)
		}
		return err
	})
	cmd.Example = "  reeve tenant create blue --host-quota 100 > blue.token"
	addQuotaFlag(cmd)
	addPoolsFlag(cmd, &pools, " Without it, the pool named default.")
	return aliased(cmd, "add")
}

func tenantListCommand() *cobra.Command {
	return aliased(command("list", "List tenants", func(s *session, _ []string) error {
		tenants, err := s.api.Tenants(s.ctx)
		if err != nil {
			return err
		}
		listing(s, tenants, []column[wire.Tenant]{
			{title: "NAME", value: func(t wire.Tenant) string { return t.Name }},
			{title: "INSTANCES", value: func(t wire.Tenant) string { return number(t.Instances) }},
			{title: "QUOTA", value: quotaInWords},
			{title: "TOKEN", value: tokenInWords},
			{title: "AGE", value: func(t wire.Tenant) string { return age(t.CreatedAt) }},
			{title: "POOLS", value: func(t wire.Tenant) string { return strings.Join(t.Pools, ",") }},
			{title: "NAMED-TOKENS", value: namedTokensInWords, optional: true},
		}, "No tenants. Make one with: reeve tenant create NAME")
		return nil
	}), "ls")
}

func tenantShowCommand() *cobra.Command {
	return aliased(completing(tenantNames,
		command("show NAME", "Show a tenant's quota, pools and use; a tenant may see its own",
			func(s *session, args []string) error {
				t, err := s.api.Tenant(s.ctx, args[0])
				if err != nil {
					return err
				}
				result(s, t, func() {
					printFields(s.out, field("Name", t.Name), field("Instances", number(t.Instances)),
						field("Host quota", quotaInWords(t)), field("Pools", tenantPoolsInWords(t)),
						field("Token", tokenInWords(t)), field("Named tokens", namedTokensInWords(t)),
						field("Created", moment(t.CreatedAt)))
				})
				return nil
			})), "get")
}

func tenantUpdateCommand() *cobra.Command {
	var pools []string
	cmd := command("update NAME", "Change a tenant's quota or pools; this ends no instance",
		func(s *session, args []string) error {
			quota, err := s.quota()
			if err != nil {
				return err
			}
			var tenant wire.Tenant
			var changes []string
			// The server may refuse the pools, and nothing has changed then.
			if s.given("pools") {
				if tenant, err = s.api.SetPools(s.ctx, args[0], pools); err != nil {
					return err
				}
				changes = append(changes, "The pools of tenant "+tenant.Name+" are: "+tenantPoolsInWords(tenant)+".")
			}
			if s.given("host-quota") {
				if tenant, err = s.api.SetQuota(s.ctx, args[0], quota); err != nil {
					return err
				}
				changes = append(changes, "The host quota of tenant "+tenant.Name+" is "+quotaInWords(tenant)+".")
			}
			if changes == nil {
				return misuse(s.cmd, errors.New("--host-quota or --pools is required"))
			}
			done(s, tenant, "%s It has %s.", strings.Join(changes, " "), count(tenant.Instances, "instance"))
			return nil
		})
	cmd.Example = "  reeve tenant update blue --pools default,h100\n  reeve tenant update blue --host-quota 16"
	addQuotaFlag(cmd)
	addPoolsFlag(cmd, &pools, "")
	return completing(tenantNames, cmd)
}

func tenantRotateCommand() *cobra.Command {
	return completing(tenantNames, command("rotate-token NAME",
		"Print a new first token for a tenant, and end its old one and the named ones made with that",
		func(s *session, args []string) error {
			tenant, err := s.api.RotateTenantToken(s.ctx, args[0])
			if err != nil {
				return err
			}
			revealToken(s, tenant, tenant.Token, "tenant "+tenant.Name+", in place of its old one")
			if revoked := revokedInWords(tenant); revoked != "" && s.format != formatJSON {
				s.log.say("%s", revoked)
				s.hint("To make one again: reeve tenant token create %s NAME", tenant.Name)
			}
			return nil
		}))
}

func tenantRevokeCommand() *cobra.Command {
	return completing(tenantNames, command("revoke-token NAME",
		"Leave a tenant without any token, named or not; its instances run on",
		func(s *session, args []string) error {
			tenant, err := s.api.RevokeTenantToken(s.ctx, args[0])
			if err == nil {
				done(s, tenant, "%s", join(" ", "The token of tenant "+tenant.Name+" is revoked.", revokedInWords(tenant)))
				s.hint("For a new one: reeve tenant rotate-token %s", tenant.Name)
			}
			return err
		}))
}

func tenantDeleteCommand() *cobra.Command {
	return deleteCommand("Tenant", "Delete a tenant that has no instance, and no data on any host", tenantNames,
		func(s *session, name string) error { return s.api.DeleteTenant(s.ctx, name) })
}
