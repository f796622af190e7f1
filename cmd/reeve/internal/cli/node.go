package cli

import (
	"github.com/spf13/cobra"

	"example.com/reeve/api/wire"
)

func nodeCommand() *cobra.Command {
	list := command("list", "List the Reeve processes, and how many hosts each runs", func(s *session, _ []string) error {
		nodes, err := s.api.Nodes(s.ctx)
		if err != nil {
			return err
		}
		listing(s, nodes, []column[wire.Node]{
			{title: "NAME", value: func(n wire.Node) string { return n.Name }},
			{title: "STATUS", value: nodeStatus},
			{title: "SHARDS", value: func(n wire.Node) string { return number(n.Shards) }},
			{title: "HOSTS", value: func(n wire.Node) string { return number(n.Hosts) }},
			{title: "FORMAT", value: func(n wire.Node) string { return number(n.Format) }, wide: true},
			{title: "AGE", value: func(n wire.Node) string { return age(n.StartedAt) }},
			{title: "RENEWED", value: func(n wire.Node) string { return age(n.RenewedAt) }},
			{title: "URL", value: func(n wire.Node) string { return n.URL }},
		}, "No nodes.")
		return nil
	})
	return Group(&cobra.Command{Use: "node", Aliases: []string{"nodes"},
		Short: "See the Reeve processes of the site (operators)"}, aliased(list, "ls"))
}

func nodeStatus(n wire.Node) string {
	switch {
	case !n.Alive:
		return "lost"
	case n.Leaving:
		return "leaving"
	}
	return "alive"
}
