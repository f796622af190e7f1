package webhooks

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/reeve/actors/lifecycle"
	stored "example.com/reeve/persistence/webhooks"
)

// These tests call pure functions, and dial nothing.

func TestForbiddenAddresses(t *testing.T) {
	for text, want := range map[string]bool{
		"169.254.0.1": true, "::ffff:169.254.0.1": true, "fe80::1%eth0": true, "224.0.0.1": true, "ff02::1": true,
		awsMetadataIPv6.String(): true, alibabaMetadata.String(): true,
		"127.0.0.1": false, "::1": false, "10.0.0.1": false, "fd00::1": false, "192.0.2.1": false,
	} {
		address := netip.MustParseAddr(text)
		if refused := checkDial("tcp", netip.AddrPortFrom(address, 80).String(), nil) != nil; refused != want {
			t.Errorf("%s is refused: %t", text, refused)
		}
	}
}

func TestURLs(t *testing.T) {
	for url, want := range map[string]string{
		"https://me:hush@hooks.example:8443/hush?hush": "", "HTTP://[::1]/hush": "", "http://localhost": "",

		"": "http or https", "hooks.example/hush": "http or https", "ftp://hooks.example/hush": "http or https",
		"http:///hush": "http or https", "http://hooks.example/hush%zz": "http or https",
		"http://hooks.example/hush hush": "a space", "http://hooks.example/hush\n": "control character",
		"http://hooks.example/#hush": "%23", "http://hooks.example:0/hush": "port", "http://hooks.example:65536/hush": "port",
		"http://169.254.0.1/hush": "link-local", "http://[fe80::1%25eth0]/hush": "link-local",
		"http://hooks.example/" + strings.Repeat("hush", MaxURLBytes/4): "limit",
	} {
		switch refusal := CheckURL(url); {
		case (refusal == nil) != (want == ""):
			t.Errorf("%.60q gives %v", url, refusal)
		case refusal != nil && (!strings.Contains(refusal.Message, want) || strings.Contains(refusal.Message, "hush")):
			t.Errorf("%.60q is refused with %q, want %q and none of the URL", url, refusal.Message, want)
		}
	}
}

func TestKinds(t *testing.T) {
	kinds, refusal := ParseKinds([]string{"instance-ready", "failed", "instance-ready"})
	if refusal != nil || !slices.Equal(kinds, []lifecycle.EventKind{"failed", "instance-ready"}) {
		t.Errorf("got %v, %v", kinds, refusal)
	}
	for typed, want := range map[string]string{
		"instance-redy": "instance-ready", "instance.ready": "instance-ready", "READY": "instance-ready",
		"host-failed": "failed", "host.failed": "failed", "instance-failed": "failed", "Failed": "failed",
		"update_failed": "update-failed", "host-regsitered": "host-registered",
	} {
		_, refusal := ParseKinds([]string{"failed", typed})
		if refusal == nil || !strings.Contains(refusal.Message, "the nearest is "+want+",") {
			t.Errorf("%s gives %v, want %s", typed, refusal, want)
		}
	}
}

func TestBackOffGrowsToItsCapWithJitter(t *testing.T) {
	for failures, longest := range map[int]time.Duration{
		1: 100 * time.Millisecond, 3: 225 * time.Millisecond, 21: maxBackOff, 1 << 30: maxBackOff,
	} {
		waits := map[time.Duration]bool{}
		for range 100 {
			wait := backOff(failures, 0)
			if waits[wait] = true; wait < longest/2 || wait > longest {
				t.Fatalf("after %d failures the wait is %s", failures, wait)
			}
		}
		if len(waits) == 1 {
			t.Errorf("after %d failures there is no jitter", failures)
		}
	}
	if wait := backOff(1, time.Minute); wait != time.Minute {
		t.Errorf("a receiver that asks for a minute gets %s", wait)
	}
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for header, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-5": 0, "120": 2 * time.Minute, "86400": time.Hour, "99999999999999999999999": time.Hour,
		now.Add(time.Minute).Format(http.TimeFormat):    time.Minute,
		now.Add(-time.Minute).Format(http.TimeFormat):   0,
		now.AddDate(1000, 0, 0).Format(http.TimeFormat): time.Hour,
	} {
		if got := parseRetryAfter(header, now); got != want {
			t.Errorf("%q gives %s, want %s", header, got, want)
		}
	}
}

func TestOnlyAWebhookThatMayWantAnEventSearchesTheLog(t *testing.T) {
	seen := newEvents{after: 100, until: 9000, newest: map[lifecycle.EventKind]int64{"failed": 150, "progress": 9000}}
	for _, c := range []struct {
		position int64
		kinds    []lifecycle.EventKind
		want     bool
	}{
		{100, []lifecycle.EventKind{"recovered"}, false},
		{99, []lifecycle.EventKind{"recovered"}, true},
		{149, []lifecycle.EventKind{"recovered", "failed"}, true},
		{150, []lifecycle.EventKind{"recovered", "failed"}, false},
		{8999, nil, true},
		{9000, nil, false},
	} {
		if got := seen.mayConcern(&stored.Progress{Position: c.position, Kinds: c.kinds}); got != c.want {
			t.Errorf("%+v gives %t", c, got)
		}
	}
}
