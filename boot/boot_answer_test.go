package boot

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"example.com/reeve/actors/lifecycle"
)

func TestBootAnswers(t *testing.T) {
	const urls = `set phone-home-url http://example.com/api/v0/attempts/r1-n1/t0ken/phone-home
set installed-url http://example.com/api/v0/attempts/r1-n1/t0ken/installed
set failed-url http://example.com/api/v0/attempts/r1-n1/t0ken/failed
set cloudinit-url http://example.com/api/v0/attempts/r1-n1/t0ken/cloud-init/
set progress-url http://example.com/api/v0/attempts/r1-n1/t0ken/progress
set files-url http://example.com/files/
`
	serve := func(script lifecycle.Script) lifecycle.BootAnswer {
		return lifecycle.BootAnswer{Kind: lifecycle.RunScript, Host: "r1-n1", Token: "t0ken", Script: script}
	}
	for name, c := range map[string]struct {
		answer lifecycle.BootAnswer
		script string
	}{
		"script":               {serve("#!ipxe\nkernel k ${x}\nboot"), "#!ipxe\n" + urls + "kernel k ${x}\nboot"},
		"CRLF":                 {serve("#!gpxe\r\nboot\r\n"), "#!gpxe\r\n" + urls + "boot\r\n"},
		"only a first line":    {serve("#!ipxe"), "#!ipxe\n" + urls},
		"continued first line": {serve("#!ipxe \\\nboot\n"), "#!ipxe \n" + urls + "boot\n"},
		"override": {lifecycle.BootAnswer{Kind: lifecycle.RunOverride, Script: "#!ipxe\nshell\n"},
			"#!ipxe\nshell\n"},
		"wait": {lifecycle.BootAnswer{Kind: lifecycle.AskAgain, Host: "r1-n1", Note: "free", Delay: 1500 * time.Millisecond},
			`#!ipxe
echo Reeve: r1-n1: free
sleep 2
set reeve-next ask
isset ${reeve-entry} || chain --replace --autofree http://example.com/boot.ipxe
`},
		"disk": {lifecycle.BootAnswer{Kind: lifecycle.GoToDisk, Note: "a\nreboot ; ${x} && y || z # é\\"}, `#!ipxe
echo Reeve: a reboot , ?{x} ?? y ?? z ? ??
set reeve-next disk
iseq ${platform} pcbios && sanboot --no-describe --drive 0x80 ||
exit 1
`},
	} {
		t.Run(name, func(t *testing.T) {
			want(t, ask(Options{Fleet: &fakeFleet{answer: c.answer}}, http.MethodGet, bootPath, ""), http.StatusOK, c.script)
		})
	}
}

func TestConsoleTextIsAlwaysOnePlainLine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := consoleText(string(rapid.SliceOfN(rapid.Byte(), 0, 600).Draw(t, "text")))
		if strings.ContainsAny(text, "$&|;#\\") || strings.ContainsFunc(text, func(r rune) bool {
			return r < ' ' || r > '~'
		}) ||
			len(text) > maxConsoleText {
			t.Fatalf("%q", text)
		}
	})
}

func TestEntryScriptIsFilledIn(t *testing.T) {
	script := ask(Options{BootURL: "http://boot.example/reeve/", RetryDelay: 30 * time.Second}, http.MethodGet,
		"/boot.ipxe", "").Body.String()
	lines := strings.Split(script, "\n")
	for _, line := range []string{
		"set reeve-delay:int32 30",
		"iseq ${reeve-delay} 240 || inc reeve-delay ${reeve-delay}",
		"sleep 10",
		"iseq ${reeve-tries} 13 || goto ask",
		"chain --autofree --timeout 10000 http://boot.example/reeve/api/v0/pxe/boot?mac=${reeve-mac}&uuid=${uuid}" +
			"&platform=${platform}&buildarch=${buildarch}&serial=${serial:uristring} || set reeve-errno ${errno}",
	} {
		if !slices.Contains(lines, line) {
			t.Errorf("no line %q", line)
		}
	}
	if lines[0] != "#!ipxe" || strings.Contains(script, "@") {
		t.Errorf("script:\n%s", script)
	}
}

func TestMACSpellings(t *testing.T) {
	for _, query := range []string{
		"mac=02:00:00:00:00:AB", "uuid=&xmac=1&mac=02%3A00%3a00%3A00%3A00%3Aab&platform=efi", "mac=01-02-00-00-00-00-ab",
	} {
		fleet := &fakeFleet{}
		if ask(Options{Fleet: fleet}, http.MethodGet, "/api/v0/pxe/boot?"+query, ""); fleet.mac != "02:00:00:00:00:ab" {
			t.Errorf("%s gave %q", query, fleet.mac)
		}
	}
}

func TestAMachineSaysItsUUIDAndSerial(t *testing.T) {
	for query, want := range map[string]lifecycle.MachineID{
		"&uuid=4c4c4544-0001&platform=efi&serial=A+B%20C;1": {UUID: "4c4c4544-0001", Serial: "A+B C;1"},
		"&uuid=&xserial=1&serial=%zz":                       {},
		"&serial=first&serial=second":                       {Serial: "first"},
	} {
		fleet := &fakeFleet{}
		if ask(Options{Fleet: fleet}, http.MethodGet, bootPath+query, ""); fleet.request.Machine != want {
			t.Errorf("%s gave %+v", query, fleet.request.Machine)
		}
	}
}

func TestRequestsThatCannotBeAnsweredNeverReachTheHost(t *testing.T) {
	for _, c := range []struct{ path, host, names string }{
		{"/api/v0/pxe/boot", "a", "mac"}, {"/api/v0/pxe/boot?mac=%zz", "a", "mac"}, {bootPath + "0", "a", "mac"},
		{bootPath, "", "Host"}, {bootPath, "a&&reboot", "Host"}, {"/boot.ipxe", "$a", "Host"},
		{attemptPath + "cloud-init/user-data", "a'b", "Host"},
	} {
		fleet := &fakeFleet{}
		reply := ask(Options{Fleet: fleet}, http.MethodGet, c.path, "", func(r *http.Request) { r.Host = c.host })
		if reply.Code != http.StatusBadRequest || !strings.Contains(reply.Body.String(), c.names) || fleet.calls != 0 {
			t.Errorf("%+v: %d %s after %d calls", c, reply.Code, reply.Body, fleet.calls)
		}
	}
}

func TestHEADChangesNothing(t *testing.T) {
	fleet := &fakeFleet{answer: lifecycle.BootAnswer{Kind: lifecycle.RunScript}}
	want(t, ask(Options{Fleet: fleet}, http.MethodHead, bootPath, ""), http.StatusOK, "")
	if reply := ask(Options{Fleet: fleet}, http.MethodHead, attemptPath+"phone-home",
		""); reply.Code != http.StatusMethodNotAllowed {
		t.Errorf("HEAD of a signal: %d", reply.Code)
	}
	if !fleet.request.Peek || fleet.calls != 1 {
		t.Errorf("the fleet was asked %+v, in %d calls", fleet.request, fleet.calls)
	}
}

func TestForwardedHeadersAreBelievedOnlyFromProxies(t *testing.T) {
	proxies := []netip.Prefix{netip.MustParsePrefix("10.0.0.0/24")}
	for _, c := range []struct {
		peer      string
		forwarded []string
		source    string
	}{
		{"192.0.2.1:1", []string{"198.51.100.7"}, "192.0.2.1"},
		{"[fe80::1%eth0]:1", nil, "fe80::1"},
		{"10.0.0.1:1", nil, "10.0.0.1"},
		{"[::ffff:10.0.0.1]:1", []string{"198.51.100.7:4000"}, "198.51.100.7"},
		{"10.0.0.1:1", []string{"203.0.113.9, 198.51.100.7, 10.0.0.2"}, "198.51.100.7"},
		{"10.0.0.1:1", []string{"203.0.113.9", "2001:db8::7"}, "2001:db8::7"},
		{"10.0.0.1:1", []string{"203.0.113.9, unknown"}, "invalid IP"},
	} {
		fleet := &fakeFleet{answer: lifecycle.BootAnswer{Kind: lifecycle.AskAgain}}
		reply := ask(Options{Fleet: fleet, TrustedProxies: proxies}, http.MethodGet, bootPath, "", func(r *http.Request) {
			r.RemoteAddr, r.Header["X-Forwarded-For"] = c.peer, c.forwarded
			r.Header.Set("X-Forwarded-Proto", "https")
		})
		if fleet.request.Source.String() != c.source ||
			strings.Contains(reply.Body.String(), "https:") != strings.Contains(c.peer, "10.0.0.1") {
			t.Errorf("%+v: source %s, script:\n%s", c, fleet.request.Source, reply.Body)
		}
	}
}
