//go:build e2e

package chaos

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
	"example.com/reeve/e2e/multinode"
	"example.com/reeve/e2e/rig"
)

func TestAConsoleWorksThroughAnyNodeAndOutlivesItsOwner(t *testing.T) {
	for protocol, name := range map[string]string{"IPMI": "sim-2", "Redfish": "sim-3"} {
		t.Run(protocol, func(t *testing.T) {
			// No install waits for its console to log in, which on busy cores can take longer than the usual POST.
			s := newSite(t, 3, lease, func(config *multinode.Config) { config.POST = 2 * time.Second })
			s.AwaitBalance()
			machine := s.Machines[name]
			instance, err := multinode.Insist(s.Site, "stuck", func(ctx context.Context) (wire.Instance, error) {
				return s.API.CreateInstance(ctx, wire.NewInstance{Name: "stuck", InstanceFields: wire.InstanceFields{
					Host: name, Completion: "phone-home", IPXEScript: sim.Script{Images: s.Images, Mode: sim.Panic}.String(),
				}})
			})
			s.Must(err)
			s.awaitRecording(instance, "---[ end "+sim.PanicLine)

			owner := s.ownerOf(name)
			other := s.Nodes[(owner+1)%len(s.Nodes)]
			s.typeThrough(other, instance, "before-the-kill")
			activations := machine.BMC().Counts().SOLActivations
			s.Nodes[owner].Kill()

			// Nothing but the new owner's own recording asks for the port, which the dead node's session still holds.
			s.Await("another node to take the serial port", func() bool {
				return machine.BMC().Counts().SOLActivations > activations
			})
			machine.WriteSerial([]byte("\r\nprinted after the kill\r\n"))
			log := s.awaitRecording(instance, "printed after the kill")
			if strings.Count(log, "---[ end "+sim.PanicLine) != 1 {
				t.Errorf("the recording does not have the panic once:\n%s", log)
			}
			successor := s.ownerOf(name)
			// The indexes of the three nodes add up to 3.
			s.typeThrough(s.Nodes[3-owner-successor], instance, "after-the-kill")
			if typed := string(machine.Typed()); typed != "echo before-the-kill\recho after-the-kill\r" {
				t.Errorf("the machine was typed %q", typed)
			}
		})
	}
}

func (s *site) ownerOf(name string) (node int) {
	if !s.Await(name+" to have an owner", func() bool {
		host, err := multinode.Insist(s.Site, name, func(ctx context.Context) (wire.Host, error) {
			return s.API.Host(ctx, name)
		})
		s.Must(err)
		node = slices.IndexFunc(s.Nodes, func(n *rig.Node) bool { return n.Settings["node_name"] == host.Node })
		return node >= 0
	}) {
		s.t.FailNow()
	}
	return node
}

func (s *site) awaitRecording(instance wire.Instance, words string) (log string) {
	if !s.Await("the recording to have "+words, func() bool {
		var err error
		log, err = multinode.Insist(s.Site, "log", func(ctx context.Context) (string, error) {
			return s.API.InstanceConsoleLog(ctx, instance.ID)
		})
		s.Must(err)
		return strings.Contains(log, words)
	}) {
		s.t.Fatalf("the recording is:\n%s", log)
	}
	return log
}

// typeThrough attaches at one node, and has the machine's shell say a word.
func (s *site) typeThrough(node *rig.Node, instance wire.Instance, word string) {
	ctx, cancel := context.WithTimeout(s.t.Context(), 4*time.Minute)
	defer cancel()
	api, err := client.New(client.Options{Server: node.APIURL, Token: node.Token()})
	s.Must(err)
	defer api.Close()
	terminal, err := api.AttachInstanceConsole(ctx, instance.ID, client.AttachOptions{})
	s.Must(err)
	defer terminal.Close()
	s.Must(terminal.Write(ctx, []byte("echo "+word+"\r")))
	for shown := ""; !strings.Contains(shown, "\r\n"+word+"\r\n"); {
		output, err := terminal.Read(ctx)
		if err != nil {
			s.t.Fatalf("%v, after %q", err, shown)
		}
		shown += string(output.Data)
	}
}
