package cli

import (
	"github.com/spf13/cobra"

	"example.com/reeve/api/wire"
)

func tokenCommand() *cobra.Command {
	return Group(&cobra.Command{Use: "token", Aliases: []string{"tokens"}, Short: "Manage the named tokens of operators"},
		tokenCreateCommand(), tokenListCommand(), tokenRotateCommand(), tokenRevokeCommand())
}

func roleOf(t wire.OperatorToken) string {
	if t.ReadOnly {
		return string(wire.RoleReadOnly)
	}
	return string(wire.RoleOperator)
}

func tokenCreateCommand() *cobra.Command {
	var readOnly bool
	cmd := command("create NAME", "Make a token whose name stands in events, and print it once",
		func(s *session, args []string) error {
			token, err := s.api.CreateOperatorToken(s.ctx, wire.NewOperatorToken{Name: args[0], ReadOnly: readOnly})
			if err == nil {
				revealToken(s, token, token.Token, token.Name+" ("+roleOf(token)+")")
			}
			return err
		})
	cmd.Example = "  reeve token create dashboard --read-only > dashboard.token"
	cmd.Flags().BoolVar(&readOnly, "read-only", false, "Let it see everything, and change nothing.")
	return cmd
}

func tokenListCommand() *cobra.Command {
	return aliased(command("list", "List the named tokens", func(s *session, _ []string) error {
		tokens, err := s.api.OperatorTokens(s.ctx)
		if err != nil {
			return err
		}
		listing(s, tokens, []column[wire.OperatorToken]{
			{title: "NAME", value: func(t wire.OperatorToken) string { return t.Name }},
			{title: "ROLE", value: roleOf},
			{title: "AGE", value: func(t wire.OperatorToken) string { return age(t.CreatedAt) }},
		}, "No named tokens. Make one with: reeve token create NAME")
		return nil
	}), "ls")
}

func tokenRotateCommand() *cobra.Command {
	return completing(tokenNames, command("rotate NAME", "Print a new secret for a named token, and end its old one",
		func(s *session, args []string) error {
			token, err := s.api.RotateOperatorToken(s.ctx, args[0])
			if err == nil {
				revealToken(s, token, token.Token, token.Name+", in place of its old one")
			}
			return err
		}))
}

func tokenRevokeCommand() *cobra.Command {
	return completing(tokenNames, command("revoke NAME", "End a named token", func(s *session, args []string) error {
		err := s.api.RevokeOperatorToken(s.ctx, args[0])
		if err == nil {
			done(s, removal{Name: args[0], Removed: true}, "Token %s is revoked.", args[0])
		}
		return err
	}))
}

func whoAmICommand() *cobra.Command {
	return command("whoami", "Say which server the commands talk to, and as whom", func(s *session, _ []string) error {
		identity, err := s.api.WhoAmI(s.ctx)
		if err != nil {
			return err
		}
		result(s, identity, func() {
			printFields(s.out, field("Server", s.api.Server()), field("Name", identity.Name),
				field("Role", string(identity.Role)),
				field("Token", identity.TokenName), field("Access", when(identity.TokenName != "", accessOf(identity.ReadOnly))),
				field("Expires", optionalMoment(identity.ExpiresAt)), field("Token from", s.tokenSource))
		})
		return nil
	})
}
