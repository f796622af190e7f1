package cli

import (
	"github.com/spf13/cobra"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/api/wire"
)

func eraseCommand() *cobra.Command {
	cmd := actionCommand(lifecycle.ActionErase, func(s *session, args []string) error {
		if err := s.confirm("This destroys all data on the disks of host %s.", args[0]); err != nil {
			return err
		}
		return s.startHostWork(args[0], func() (wire.Host, error) {
			return s.api.EraseHost(s.ctx, args[0], wire.Erase{Method: s.flag("method")})
		})
	})
	cmd.Example = "  reeve host erase r1-n1 --wait\n  reeve host erase r1-n1 --method agent"
	choice(cmd, "method", "The `METHOD` in place of the site's release_erase", string(lifecycle.EraseAgent),
		string(lifecycle.EraseRedfish), string(lifecycle.EraseScript))
	addWaitFlags(cmd, "the host is at rest")
	return cmd
}

func markCleanCommand() *cobra.Command {
	return actionCommand(lifecycle.ActionMarkClean, func(s *session, args []string) error {
		host, err := s.api.Host(s.ctx, args[0])
		if err != nil {
			return err
		}
		if host.DataOwner != "" && host.InstanceID == "" {
			if err := s.confirm("This releases host %s to any tenant, and erases nothing. Its disks held data of tenant %s.",
				host.Name, host.DataOwner); err != nil {
				return err
			}
		}
		if host, err = s.api.ActOnHost(s.ctx, host.Name, lifecycle.ActionMarkClean); err == nil {
			done(s, host, "Host %s is marked clean.", host.Name)
		}
		return err
	})
}
