package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
)

// hostSelection is the flag by which a command takes many hosts in place of a NAME.
type hostSelection struct{ labels pairsFlag }

func (f *hostSelection) add(cmd *cobra.Command) {
	cmd.Flags().VarP(&f.labels, "selector", "l", "Change every host with these labels.")
}

// hosts gives those of the selector, which must match some. A host that is named is not read, and has only its name.
func (f *hostSelection) hosts(s *session, named []string) (wire.List[wire.Host], error) {
	if (len(named) == 0) == (len(f.labels) == 0) {
		return wire.List[wire.Host]{}, misuse(s.cmd, errors.New("give either a host's NAME or --selector"))
	}
	if len(named) > 0 {
		return wire.List[wire.Host]{Items: []wire.Host{{Name: named[0]}}}, nil
	}
	hosts, err := s.api.Hosts(s.ctx, client.HostFilter{Labels: f.labels})
	if err == nil && len(hosts.Items) == 0 {
		err = exitf(exitNotFound, "no host has the labels %s; see: reeve host list -o wide", &f.labels)
	}
	return hosts, err
}

func hostNamesIn(hosts []wire.Host) []string {
	return linesOf(hosts, func(h wire.Host) string { return h.Name })
}

// changeHosts leaves in the list the hosts that were changed, as they are now.
func (s *session) changeHosts(hosts *wire.List[wire.Host], change func(name string) (wire.Host, error)) (err error) {
	names := hostNamesIn(hosts.Items)
	hosts.Items, err = changeEach(s, names, func(i int) (wire.Host, error) { return change(names[i]) })
	return err
}

func (s *session) updateHosts(hosts *wire.List[wire.Host], fields wire.HostFields) error {
	return s.changeHosts(hosts, func(name string) (wire.Host, error) {
		return s.api.UpdateHost(s.ctx, name, wire.HostUpdate{HostFields: fields})
	})
}
