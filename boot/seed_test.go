package boot

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

func TestSeedDocuments(t *testing.T) {
	fleet := &fakeFleet{
		seed: lifecycle.Seed{InstanceID: "iid-1", Hostname: "web-1", UserData: "#!/bin/sh\r\n", PhoneHome: true},
	}
	const base = "http://example.com" + attemptPath
	for name, text := range map[string]string{
		"meta-data": "instance-id: \"iid-1\"\nlocal-hostname: \"web-1\"\nreeve_phone_home_url: \"" + base + "phone-home\"\n" +
			"reeve_installed_url: \"" + base + "installed\"\nreeve_failed_url: \"" + base + "failed\"\n" +
			"reeve_progress_url: \"" + base + "progress\"\n",
		"user-data": "#!/bin/sh\r\n",
		"vendor-data": "#cloud-config\nphone_home:\n  url: \"" + base +
			"phone-home\"\n  post:\n    - instance_id\n    - hostname\n" +
			"    - pub_key_ed25519\n    - pub_key_ecdsa\n    - pub_key_rsa\n  tries: 1200\n",
		"network-config": "",
	} {
		want(t, ask(Options{Fleet: fleet}, http.MethodGet, attemptPath+"cloud-init/"+name, ""), http.StatusOK, text)
	}
	if fleet.host != "r1-n1" || fleet.token != "t0ken" {
		t.Errorf("asked host %q with token %q", fleet.host, string(fleet.token))
	}
	if reply := ask(Options{Fleet: fleet}, http.MethodGet, attemptPath+"cloud-init/other",
		""); reply.Code != http.StatusNotFound {
		t.Errorf("another document: %d", reply.Code)
	}
}

// seedFleet answers for seeds with a function.
type seedFleet struct {
	Fleet
	answer func(context.Context) error
}

func (f seedFleet) Seed(ctx context.Context, _ string, _ spec.Secret) (lifecycle.Seed, error) {
	return lifecycle.Seed{UserData: "#!/bin/sh\n"}, f.answer(ctx)
}

func TestASeedWaitsOutAnOutageAndIsNever503(t *testing.T) {
	const givenUp = "Reeve cannot reach the seed now; try again\n"
	downFor := func(outage time.Duration) func(context.Context, time.Time) error {
		return func(_ context.Context, began time.Time) error {
			if time.Since(began) < outage {
				return errors.New("database at 10.0.0.1")
			}
			return nil
		}
	}
	for name, c := range map[string]struct {
		answer func(ctx context.Context, began time.Time) error
		status int
		body   string
		after  time.Duration
	}{
		"a brief outage": {downFor(5 * time.Second), http.StatusOK, "#!/bin/sh\n", 5 * time.Second},
		"a long outage":  {downFor(time.Hour), http.StatusGatewayTimeout, givenUp, seedTimeout},
		"a frozen owner": {func(ctx context.Context, _ time.Time) error { <-ctx.Done(); return ctx.Err() },
			http.StatusGatewayTimeout, givenUp, seedTimeout},
		"a stale token": {func(context.Context, time.Time) error { return &spec.RequestError{Code: spec.CodeStaleToken} },
			http.StatusForbidden, "this URL does not belong to the host's current attempt\n", 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				fleet := seedFleet{answer: func(ctx context.Context) error { return c.answer(ctx, began) }}
				want(t, ask(Options{Fleet: fleet}, http.MethodGet, attemptPath+"cloud-init/user-data", ""), c.status, c.body)
				if waited := time.Since(began); waited != c.after {
					t.Errorf("answered after %v, want %v", waited, c.after)
				}
			})
		})
	}
}
