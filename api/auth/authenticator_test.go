package auth

import (
	"context"
	"crypto/sha256"
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"example.com/reeve/persistence/identity"
)

// directory stands in for the database, which cannot run in fake time. Its clock starts a day ahead of the node's.
type directory struct {
	mutex   sync.Mutex
	bearers map[identity.TokenHash]identity.Bearer
	ahead   time.Duration
	down    bool
	queries int
}

func newDirectory() *directory {
	return &directory{bearers: map[identity.TokenHash]identity.Bearer{}, ahead: 24 * time.Hour}
}

func (d *directory) with(change func()) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	change()
}

func (d *directory) add(tenant, name string, lifetime time.Duration) (token string) {
	token = "reeve_" + tenant + "/" + name
	bearer := identity.Bearer{Name: tenant, Tenant: true, TokenName: name}
	if lifetime != 0 {
		bearer.Expiry = &identity.Expiry{At: time.Now().Add(d.ahead + lifetime)}
	}
	d.with(func() { d.bearers[sha256.Sum256([]byte(token))] = bearer })
	return token
}

func (d *directory) revoke(token string) {
	d.with(func() { delete(d.bearers, sha256.Sum256([]byte(token))) })
}

func (d *directory) Bearers(
	_ context.Context, tokens []identity.TokenHash,
) (map[identity.TokenHash]identity.Bearer, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.queries++; d.down {
		return nil, errors.New("the database is down")
	}
	found := map[identity.TokenHash]identity.Bearer{}
	for _, token := range tokens {
		if bearer, known := d.bearers[token]; known {
			if expiry := bearer.Expiry; expiry != nil {
				bearer.Expiry = &identity.Expiry{At: expiry.At, Deadline: expiry.At.Add(-d.ahead)}
			}
			found[token] = bearer
		}
	}
	return found, nil
}

func authenticate(t *testing.T, a *Authenticator, token string) (Caller, error) {
	return a.Authenticate(t.Context(), &http.Request{Header: http.Header{"Authorization": {"Bearer " + token}}}, false)
}

func callerOf(t *testing.T, a *Authenticator, token string) *Caller {
	t.Helper()
	caller, err := authenticate(t, a, token)
	if err != nil {
		t.Fatal(err)
	}
	return &caller
}

func expectRefusal(t *testing.T, err error, want string) {
	t.Helper()
	if !isRefusal(err) || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want a refusal with %q", err, want)
	}
}

func TestAWatchEndsWhenItsTokenExpires(t *testing.T) {
	const lifetime = time.Hour + 3*time.Second
	for name, c := range map[string]struct {
		meanwhile func(*directory)
		ctx       time.Duration
	}{
		"on time":                           {func(*directory) {}, lifetime},
		"while the database is down":        {func(d *directory) { d.down = true }, lifetime},
		"after its clock is set ahead":      {func(d *directory) { d.ahead += time.Minute }, lifetime - time.Minute},
		"after its clock is set back":       {func(d *directory) { d.ahead -= time.Minute }, lifetime + time.Minute},
		"after its clock is set past a day": {func(d *directory) { d.ahead += 24 * time.Hour }, expiryRecheck},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				d, began := newDirectory(), time.Now()
				a, token := NewAuthenticator(d, "admin", 0), d.add("blue", "ci", lifetime)
				lasts, stop := a.Watch(callerOf(t, a, token))
				defer stop()
				d.with(func() { c.meanwhile(d) })
				<-lasts.Done()
				if got := time.Since(began); got != c.ctx {
					t.Errorf("it lasted %s, want %s", got, c.ctx)
				}
				expectRefusal(t, context.Cause(lasts), "the token ci expired at")
				d.with(func() { d.down = false })
				_, err := authenticate(t, a, token)
				expectRefusal(t, err, "the token ci expired at")
			})
		})
	}
}

func TestATokenIsWatchedUntilItsLastRequestEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDirectory()
		a := NewAuthenticator(d, "admin", 0)
		caller := callerOf(t, a, d.add("blue", "ci", time.Hour))
		_, stopFirst := a.Watch(caller)
		lasts, stopSecond := a.Watch(caller)
		stopFirst()
		if time.Sleep(time.Minute + time.Second); lasts.Err() != nil {
			t.Fatal("the end of one request has ended another")
		}
		stopSecond()
		var before, after int
		d.with(func() { before = d.queries })
		time.Sleep(time.Minute)
		if d.with(func() { after = d.queries }); after != before || len(a.watched.byToken) != 0 {
			t.Errorf("%d more queries, and %d watched tokens", after-before, len(a.watched.byToken))
		}
	})
}

func TestATenantsTokensShareOneRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDirectory()
		a := NewAuthenticator(d, "admin", 1)
		for i := range BurstSeconds {
			callerOf(t, a, d.add("blue", strings.Repeat("x", i), 0))
		}
		a.ForgetIdleTokens()
		another := d.add("blue", "another", 0)
		for range 5 {
			_, err := authenticate(t, a, another)
			expectRefusal(t, err, "the tenant's tokens together are over their limit")
		}
		if d.queries != BurstSeconds+1 {
			t.Errorf("%d queries, but only the first refusal needs one", d.queries)
		}
		callerOf(t, a, d.add("red", "", 0))
		time.Sleep(time.Second)
		callerOf(t, a, another)
	})
}

func TestAnEndedTokenCannotUseUpItsTenantsRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDirectory()
		a := NewAuthenticator(d, "admin", 1)
		revoked, expired := d.add("blue", "revoked", 0), d.add("blue", "expired", time.Second)
		callerOf(t, a, revoked)
		callerOf(t, a, expired)
		d.revoke(revoked)
		time.Sleep(time.Second)
		for range 2 * BurstSeconds {
			_, err := authenticate(t, a, revoked)
			expectRefusal(t, err, "revoked")
			_, err = authenticate(t, a, expired)
			expectRefusal(t, err, "expired at")
		}
		callerOf(t, a, d.add("blue", "", 0))
	})
}

func TestATenantMakesTokensAtALimitedRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDirectory()
		a := NewAuthenticator(d, "admin", 0)
		made := func(token string) (count int) {
			for caller := callerOf(t, a, token); count < 1000 && a.ChargeNewToken(caller) == nil; {
				count++
			}
			return count
		}
		blue := d.add("blue", "", 0)
		atOnce, byAnother, byAnOperator := made(blue), made(d.add("red", "", 0)), made("admin")
		time.Sleep(time.Minute)
		a.ForgetIdleTokens()
		if later := made(blue); atOnce != 100 || byAnother != 100 || byAnOperator != 1000 || later != 60 {
			t.Errorf("%d at once, %d a minute later, %d by another tenant and %d by an operator",
				atOnce, later, byAnother, byAnOperator)
		}
	})
}
