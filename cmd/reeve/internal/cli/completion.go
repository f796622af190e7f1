package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
)

// A shell must not hang on a slow server or a huge fleet.
const (
	completionTimeout = 3 * time.Second
	completionLimit   = 10_000
)

// nameLister asks the server for what an argument may be.
type nameLister func(*session) ([]string, error)

func namesOf[Item any](list wire.List[Item], err error, name func(Item) string) ([]string, error) {
	all := make([]string, len(list.Items))
	for i, item := range list.Items {
		all[i] = name(item)
	}
	return all, err
}

func hostNames(s *session) ([]string, error) {
	hosts, err := s.api.Hosts(s.ctx, client.HostFilter{Limit: completionLimit})
	return namesOf(hosts, err, func(h wire.Host) string { return h.Name })
}

func instanceNames(s *session) ([]string, error) {
	home, err := s.homeTenant()
	if err != nil {
		return nil, err
	}
	instances, err := s.api.Instances(s.ctx, client.InstanceFilter{Tenant: s.tenant(), Limit: completionLimit})
	return namesOf(instances, err, func(i wire.Instance) string { return when(i.Tenant != home, i.Tenant+"/") + i.Name })
}

func tenantNames(s *session) ([]string, error) {
	tenants, err := s.api.Tenants(s.ctx)
	return namesOf(tenants, err, func(t wire.Tenant) string { return t.Name })
}

func tokenNames(s *session) ([]string, error) {
	tokens, err := s.api.OperatorTokens(s.ctx)
	return namesOf(tokens, err, func(t wire.OperatorToken) string { return t.Name })
}

// complete offers nothing when the server cannot be asked: a shell has no place for the error.
func (ask nameLister) complete(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	if cmd.Flag("token-file").Value.String() == StandardStream {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	s, err := openSession(ctx, cmd)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	defer s.api.Close()
	all, _ := ask(s)
	return slices.DeleteFunc(all, func(name string) bool {
		return !strings.HasPrefix(name, typed) || slices.Contains(args, name) || name != plain(name)
	}), cobra.ShellCompDirectiveNoFileComp
}

// completing has the shell complete the command's first argument, or each where it may be repeated.
func completing(ask nameLister, cmd *cobra.Command) *cobra.Command {
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 && !strings.Contains(cmd.Use, "...") {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return ask.complete(cmd, args, typed)
	}
	return cmd
}

func suggest[Word ~string](cmd *cobra.Command, flag string, values ...Word) {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = string(value)
	}
	completeFlag(cmd, flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

func completeFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(flag, complete); err != nil {
		panic(err) // The flag's name is mistyped in this package.
	}
}
