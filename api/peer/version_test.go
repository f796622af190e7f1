package peer

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"reflect"
	"testing"

	"example.com/reeve/actors"
	"example.com/reeve/actors/lifecycle"
)

// 0.1.0 lacks Agent, BIOSDrive, SSHKeys and HostKeys. It misses nothing by that, because no instance can have any of
// them while the site has such a node. Machine is used only by the node that the machine has asked.
func TestWhatCrossesReleasesKeepsItsShape(t *testing.T) {
	for _, c := range []struct {
		value reflect.Type
		want  string
	}{
		{reflect.TypeFor[request](), "{SentAt Time, Errand {Host string, Purpose string, Message interface, Token string}, " +
			"Version string, Envelope []uint8}"},
		{reflect.TypeFor[response](), "{Refusal {Code string, Field string, Message string}, Failure string, " +
			"Answer {Boot {Kind string, Host string, Script string, Token string, Agent bool, BIOSDrive uint8, " +
			"Delay int64, Note string}, " +
			"Seed {InstanceID string, Hostname string, UserData string, NetworkConfig string, PhoneHome bool, " +
			"SSHKeys []string, Tenant string}}, Reply []uint8}"},
		{reflect.TypeFor[lifecycle.BootRequest](), "{Source Addr, Peek bool, Machine {UUID string, Serial string}}"},
		{reflect.TypeFor[lifecycle.Signal](), "{What string, Token string, Source Addr, Errno string, Log string, " +
			"HostKeys []string}"},
	} {
		if got := shapeOf(c.value); got != c.want {
			t.Errorf("%s has changed, and other releases would drop the difference:\n got %s\nwant %s", c.value, got, c.want)
		}
	}
}

func TestARequestOfAnotherVersionReachesNoHost(t *testing.T) {
	abort := &actors.Envelope{Host: "h", Kind: actors.KindAsk, Message: lifecycle.Abort{}}
	newer, err := newRequest(abort)
	if err != nil {
		t.Fatal(err)
	}
	newer.Version = "another"
	for name, r := range map[string]*request{
		"a later release": newer,
		"0.1.0":           {Errand: &stableEnvelope{Host: "h", Purpose: abort.Kind, Message: abort.Message}},
	} {
		fleet := &recorder{}
		sealed, err := (&handler{fleet: fleet, key: key(siteKey)}).answer(t.Context(), "id", r)
		if err != nil {
			t.Fatal(err)
		}
		response, err := open[response](key(siteKey), "id", responseLabel, sealed)
		if err != nil {
			t.Fatal(err)
		}
		if reply, _ := response.reply(); !errors.Is(reply.Err, actors.ErrOtherRelease) || len(fleet.envelopes) > 0 {
			t.Errorf("an abort from %s gets %v, and %d envelopes were delivered", name, reply.Err, len(fleet.envelopes))
		}
	}
}

func TestOnlyAMachinesRequestsGoToANodeThatChecksNoVersion(t *testing.T) {
	fleet := &recorder{answer: actors.Reply{Boot: lifecycle.BootAnswer{Kind: lifecycle.GoToDisk}}}
	mux := http.NewServeMux()
	mux.Handle(stablePath, NewHandler(fleet, siteKey))
	server, client := httptest.NewServer(mux), NewClient(siteKey, connections)
	defer server.Close()
	defer client.Close()

	reply, err := forwardTo(t, client, server.URL, &actors.Envelope{Kind: actors.KindAsk, Message: lifecycle.Abort{}})
	if err != nil || !errors.Is(reply.Err, actors.ErrOtherRelease) || len(fleet.envelopes) > 0 {
		t.Errorf("an abort gets %v, %v", reply.Err, err)
	}
	boot := &actors.Envelope{Kind: actors.KindMachine, Message: lifecycle.BootRequest{}}
	if reply, err = forwardTo(t, client, server.URL, boot); err != nil || reply.Boot != fleet.answer.Boot {
		t.Errorf("a boot request gets %+v, %v", reply, err)
	}
}
