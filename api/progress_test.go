package api

import (
	"io"
	"net/http"
	"regexp"
	"testing"

	"example.com/reeve/api/client"
	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

func fetch(t *testing.T, address string) string {
	t.Helper()
	response, err := http.DefaultClient.Do(must(http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil))(t))
	check(t, err)
	defer response.Body.Close()
	return string(must(io.ReadAll(response.Body))(t))
}

// awaitScript asks what to boot, as a machine does, until the answer has a line that matches. It gives the submatch.
func (n *node) awaitScript(mac, line string) string {
	var found []string
	eventually(n.t, "a script with "+line, func() bool {
		found = regexp.MustCompile(line).FindStringSubmatch(fetch(n.t, n.bootURL+"/api/v0/pxe/boot?mac="+mac))
		return found != nil
	})
	return found[len(found)-1]
}

func TestOneInstanceOrHostIsReadWithThePercentOfTheMoment(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, Options{}), t.Context()
	machine, token := s.rack(1, sim.Config{})[0], s.newTenant("blue")
	second := s.startNode(t, "second")
	order := idle("web")
	order.IPXEScript = "#!ipxe\nimgfetch ${progress-url}\n"
	created := must(s.as(token).CreateInstance(ctx, order))(t)
	if created.Progress != nil {
		t.Errorf("a script that has not run has the progress %+v", created.Progress)
	}
	address := s.awaitScript(machine.MACs()[0], `http://\S+/progress`)

	want := wire.Progress{Phase: "copying", Percent: 60}
	// A host that moves to the second node meanwhile loses its percent.
	eventually(t, "both nodes to show the percent", func() bool {
		fetch(t, address+"?phase=copying&percent=5")
		fetch(t, address+"?phase=copying&percent=60")
		shown := 0
		for _, n := range []*node{s.node, second} {
			for _, got := range []*wire.Progress{
				must(n.as(token).Instance(ctx, created.ID))(t).Progress, must(n.admin.Host(ctx, created.Host))(t).Progress,
			} {
				if got != nil && *got == want {
					shown++
				}
			}
		}
		return shown == 4
	})
	listed := must(s.admin.Instances(ctx, client.InstanceFilter{}))(t).Items[0].Progress
	if listed == nil || listed.Phase != want.Phase {
		t.Errorf("the list has %+v", listed)
	}
}
