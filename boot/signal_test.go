package boot

import (
	"context"
	"net/http"
	"net/netip"
	"reflect"
	"strings"
	"testing"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

func TestSignalsReachTheHost(t *testing.T) {
	long := strings.Repeat("x", 1<<20) + "the end"
	for _, c := range []struct {
		method, path, body string
		want               lifecycle.Signal
	}{
		{http.MethodGet, "phone-home", "", lifecycle.Signal{What: lifecycle.SignalPhoneHome}},
		{http.MethodPost, "phone-home?errno=1", "pub_key_rsa=N%2FA", lifecycle.Signal{What: lifecycle.SignalPhoneHome}},
		{http.MethodPost, "installed", long, lifecycle.Signal{What: lifecycle.SignalInstalled}},
		{http.MethodGet, "failed?errno=0x410c613c&stale=ok", "", lifecycle.Signal{
			What: lifecycle.SignalFailed, Errno: "0x410c613c",
		}},
		{http.MethodPost, "failed", long, lifecycle.Signal{What: lifecycle.SignalFailed, Log: long[len(long)-logWindow:]}},
	} {
		fleet := &fakeFleet{}
		hungUp := func(r *http.Request) {
			ctx, cancel := context.WithCancel(r.Context())
			cancel()
			*r = *r.WithContext(ctx)
		}
		want(t, ask(Options{Fleet: fleet}, c.method, attemptPath+c.path, c.body, hungUp), http.StatusOK, "stored\n")
		c.want.Token, c.want.Source = "t0ken", netip.MustParseAddr("192.0.2.1")
		if fleet.host != "r1-n1" || !reflect.DeepEqual(fleet.signal, c.want) {
			t.Errorf("%s: host %q got %.200v", c.path, fleet.host, fleet.signal)
		}
	}
}

func TestAStaleTokenIsRefused(t *testing.T) {
	for _, code := range []spec.Code{spec.CodeStaleToken, spec.CodeNotFound} {
		options := Options{Fleet: &fakeFleet{err: &spec.RequestError{Code: code}}}
		for _, path := range []string{"phone-home?stale=ok", "installed", "failed?errno=1", "cloud-init/user-data"} {
			want(t, ask(options, http.MethodGet, attemptPath+path, ""), http.StatusForbidden,
				"this URL does not belong to the host's current attempt\n")
		}
		want(t, ask(options, http.MethodGet, attemptPath+"failed?errno=1&stale=ok", ""), http.StatusOK,
			"dropped: the attempt is over\n")
	}
	early := Options{Fleet: &fakeFleet{err: &spec.RequestError{Code: spec.CodeWrongState, Message: "not served yet"}}}
	want(t, ask(early, http.MethodGet, attemptPath+"phone-home", ""), http.StatusConflict, "not served yet\n")
}
