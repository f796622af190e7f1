package cli

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"example.com/reeve/api/sshkey"
	"example.com/reeve/api/wire"
)

func sshKeyCommand() *cobra.Command {
	cmd := Group(&cobra.Command{
		Use: "ssh-key", Aliases: []string{"ssh-keys"}, Short: "Name the public SSH keys that instances are given",
		Long: "Name the public SSH keys that instances are given.\n\n" + whoseEntries,
	}, sshKeyAddCommand(), sshKeyListCommand(), sshKeyShowCommand(), sshKeyDeleteCommand())
	addTenantFlag(cmd)
	return cmd
}

func sshKeyNames(s *session) ([]string, error) {
	keys, err := s.api.SSHKeys(s.tenant()).List(s.ctx)
	all, err := namesOf(keys, err, func(k wire.SSHKey) string { return k.Name })
	return slices.Compact(all), err
}

func sshKeyAddCommand() *cobra.Command {
	cmd := command("add NAME FILE", "Store a public key, or replace it", func(s *session, args []string) error {
		if err := sshkey.CheckNotPrivate(args[0]); err != nil {
			return usagef("NAME: %v", err)
		}
		keys, err := s.readPublicKeys("FILE", args[1])
		if err != nil {
			return err
		}
		if len(keys) > 1 {
			return usagef("FILE: holds %d keys, and a name stands for one; store each under a name of its own, "+
				"or give the whole file to an instance with --ssh-key", len(keys))
		}
		s.useIdempotencyKey()
		key, err := s.api.SSHKeys(s.tenant()).Put(s.ctx, args[0], wire.SSHKeyFields{PublicKey: keys[0]})
		if err == nil {
			done(s, key, "SSH key %s of %s is %s: %s", key.Name, ownerInWords(key.Tenant),
				cmp.Or(when(key.UpdatedAt.After(key.CreatedAt), "replaced"), "stored"), key.Fingerprint)
		}
		return err
	})
	cmd.Long = "Store a public key, or replace it.\n\nFILE may be - for standard input, or the key itself."
	cmd.Example = "  reeve ssh-key add laptop ~/.ssh/id_ed25519.pub"
	cmd.ValidArgsFunction = func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		if len(args) == 1 {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	addIdempotencyFlag(cmd)
	return aliased(cmd, "create")
}

func sshKeyListCommand() *cobra.Command {
	return aliased(command("list", "List SSH keys", func(s *session, _ []string) error {
		keys, err := s.api.SSHKeys(s.tenant()).List(s.ctx)
		if err != nil {
			return err
		}
		listing(s, keys, []column[wire.SSHKey]{
			{title: "NAME", value: func(k wire.SSHKey) string { return k.Name }},
			ownerColumn(func(k wire.SSHKey) string { return k.Tenant }),
			{title: "TYPE", value: func(k wire.SSHKey) string { return k.Type }},
			{title: "FINGERPRINT", value: func(k wire.SSHKey) string { return k.Fingerprint }},
			{title: "AGE", value: func(k wire.SSHKey) string { return age(k.UpdatedAt) }},
			{title: "COMMENT", value: func(k wire.SSHKey) string { return k.Comment }, optional: true},
		}, "No SSH keys. Add one with: reeve ssh-key add NAME FILE")
		return nil
	}), "ls")
}

func sshKeyShowCommand() *cobra.Command {
	return aliased(completing(sshKeyNames, command("show NAME", "Print a public key, as a line of authorized_keys",
		func(s *session, args []string) error {
			key, err := s.api.SSHKeys(s.tenant()).Get(s.ctx, args[0])
			if err == nil {
				done(s, key, "%s", key.PublicKey)
			}
			return err
		})), "get")
}

func sshKeyDeleteCommand() *cobra.Command {
	return aliased(completing(sshKeyNames, command("delete NAME", "Delete an SSH key; the instances that have it keep it",
		func(s *session, args []string) error {
			err := s.api.SSHKeys(s.tenant()).Delete(s.ctx, args[0])
			if err == nil {
				done(s, removal{Name: args[0], Removed: true}, "SSH key %s is deleted.", args[0])
				s.hint("It still opens the instances that were given it.")
			}
			return err
		})), "rm", "remove")
}
