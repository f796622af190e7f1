package ipxe

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// files is a web server. A path that is a number answers with that status.
type files map[string]string

func (f files) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	status, notStatus := strconv.Atoi(r.URL.Path[1:])
	switch body, found := f[r.URL.RequestURI()]; {
	case r.URL.Host != "boot":
		return nil, net.ErrClosed
	case r.URL.Path == "/busy":
		w.Header().Set("Retry-After", "5")
		w.WriteHeader(http.StatusServiceUnavailable)
	case notStatus == nil:
		w.WriteHeader(status)
	case found:
		_, _ = io.WriteString(w, body)
	default:
		w.WriteHeader(http.StatusNotFound)
	}
	return w.Result(), nil
}

func TestScripts(t *testing.T) {
	exited, failed := Outcome{Ending: Exited}, Outcome{Ending: Failed}
	tests := []struct {
		name, script string
		uefi         bool
		prints       string
		want         Outcome // the Detail of Stuck is a prefix
		takes        time.Duration
	}{
		{name: "built-in settings", script: "echo ${netX/mac:hexhyp} ${net0/mac} ${platform} ${buildarch} [${unset}]",
			prints: "02-00-00-00-00-0b 02:00:00:00:00:0a pcbios i386 []", want: exited},
		// Debian 12's iPXE printed these in QEMU, for the same UUID and serial.
		{name: "UUID", script: "echo ${uuid} ${uuid:hexraw}\necho ${uuid:uristring}", want: exited,
			prints: "5e1a2b00-0102-4304-8506-000000000041 002b1a5e020104438506000000000041|" +
				"%00+%1A^%02%01%04C%FFFFFF85%06%00%00%00%00%00A"},
		{name: "serial", script: "echo ${serial:uristring}", prints: "A%20b%26c%3Dd+e%2Ff%3Fg%23h%25i;j$k%3Al%40m",
			want: exited},
		{name: "UEFI settings", script: "echo ${platform} ${buildarch}", uefi: true, prints: "efi x86_64", want: exited},
		{name: "counting loop",
			script: "set n:int32 0\n:again\ninc n\niseq ${n} 3 || goto again\ninc n ${n}\ninc n -7\necho ${n}", prints: "-1",
			want: exited},
		{name: "inc of a string fails", script: "set n 0\ninc n", want: failed},
		{name: "types", script: "set a:hex 41:20:42\nset n:uint8 255\necho ${a:string} ${a:uristring} ${n} ${n:int8}",
			prints: "A B A%20B 0xff -1", want: exited},
		{name: "operators", script: "isset ${x} && echo no || echo a && echo b\niseq a b ||\niseq a b ; echo c # comment",
			prints: "a|b|c", want: exited},
		{name: "a value is no operator", script: "set op:hex 26:26\necho a ${op:string} exit 1", prints: "a && exit 1",
			want: exited},
		{name: "a failure ends the script", script: "iseq a b\necho no", want: failed},
		{name: "goto ends its line", script: "goto end || echo no\necho no\n:end echo yes", prints: "yes", want: exited},
		{name: "missing label", script: "goto nowhere", want: failed},
		{name: "CRLF and continuation", script: "echo a \\\r\n b\r\n", prints: "a b", want: exited},
		{name: "sleep is scaled", script: "sleep 30", takes: 3 * time.Second, want: exited},
		{name: "prompt times out", script: "prompt --timeout 2000 key || echo late", prints: "late",
			takes: 200 * time.Millisecond, want: exited},
		{name: "unknown command", script: "params || echo ${errno}", prints: "params: command not found|0x2e022001",
			want: exited},
		{
			name: "error codes",
			script: "imgfetch 403 || echo ${errno}\nimgfetch 404 || echo ${errno}\nimgfetch 401 || echo ${errno}\nimgfetch " +
				"410 || echo ${errno}\nimgfetch 500 || echo ${errno}\nimgfetch http://down/ || echo ${errno}\n" +
				"imgfetch https://boot/ || echo ${errno}\nimgfetch a?mac=${mac} || echo ${errno}",
			prints: "0x410c613c|0x2d0c613b|0x20c613c|0x1d0c643b|0x1d0c653b|0xf0a6095|0x3c092003|0x3c092003", want: exited,
		},
		{name: "Retry-After until the timeout", script: "chain --timeout 20000 busy || echo ${errno}", prints: "0x4c072035",
			takes: 2 * time.Second, want: exited},
		{name: "a chained failure is caught, and its variables stay",
			script: "chain --autofree sub/fails || echo ${errno} ${from}", prints: "0x410c613c sub", want: exited},
		{name: "a chained exit is success", script: "chain --autofree exits && echo back", prints: "back", want: exited},
		{name: "replace does not come back", script: "chain --replace exits\necho no", want: exited},
		{name: "endless chaining fails", script: "chain --autofree entry", want: failed},
		{name: "exit 1", script: "exit 1 || echo no", want: failed},
		{name: "kernel", script: "kernel vmlinuz a=${buildarch} b;c\ninitrd initrd\nboot",
			want: Outcome{Ending: BootedKernel, Detail: "a=i386 b;c"}},
		{name: "imgargs", script: "kernel --name k vmlinuz a\nimgargs k b\nboot k",
			want: Outcome{Ending: BootedKernel, Detail: "b"}},
		{name: "UEFI with initrd named", script: "kernel vmlinuz initrd=initrd\ninitrd initrd\nboot", uefi: true,
			want: Outcome{Ending: BootedKernel, Detail: "initrd=initrd"}},
		{name: "UEFI without it", script: "kernel vmlinuz\ninitrd initrd\nboot", uefi: true,
			want: Outcome{Ending: Stuck, Detail: "kernel panic"}},
		{name: "an image left loaded", script: "chain exits\nkernel vmlinuz\nboot",
			want: Outcome{Ending: Stuck, Detail: "kernel panic"}},
		{name: "imgfree", script: "chain exits\nimgfree\nchain vmlinuz a", want: Outcome{Ending: BootedKernel, Detail: "a"}},
		{name: "boot without a kernel", script: "boot", want: failed},
		{name: "BOM under BIOS", script: "chain bom || echo caught", want: Outcome{Ending: Stuck, Detail: "hung"}},
		{name: "BOM under UEFI", script: "chain bom || echo ${errno}", uefi: true, prints: "0x2e008001", want: exited},
		{name: "sanboot under BIOS", script: "sanboot --no-describe --drive 0x80", want: Outcome{Ending: BootedDisk}},
		{name: "sanboot under UEFI", script: "sanboot --no-describe --drive 0x80", uefi: true, want: failed},
		{name: "sanboot of a second drive", script: "sanboot --drive 0x81", want: Outcome{Ending: BootedDisk, Drive: 1}},
		{name: "sanboot of an empty drive", script: "sanboot --drive 130", want: failed},
		{name: "shell is not caught", script: "shell || echo no", want: Outcome{Ending: Stuck, Detail: "sitting"}},
		{name: "reboot", script: "reboot", want: Outcome{Ending: Rebooted}},
		{name: "poweroff", script: "poweroff", want: Outcome{Ending: PoweredOff}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var printed []string
				start := time.Now()
				got := Run(t.Context(), Machine{
					Client: &http.Client{Transport: files{
						"/entry": "#!ipxe\n" + tt.script, "/exits": "#!ipxe\nexit\necho no", "/bom": "\ufeff#!ipxe\n",
						"/sub/fails": "#!gpxe\nset from sub\nkernel ../403", "/vmlinuz": "MZ", "/initrd": "cpio",
					}},
					NICs: []net.HardwareAddr{{2, 0, 0, 0, 0, 10}, {2, 0, 0, 0, 0, 11}}, BootNIC: 1,
					UUID: "5e1a2b00-0102-4304-8506-000000000041", Serial: "A b&c=d+e/f?g#h%i;j$k:l@m",
					UEFI: tt.uefi, Second: 100 * time.Millisecond,
					Print:        func(line string) { printed = append(printed, line) },
					DiskBoots:    func(drive int) bool { return drive < 2 },
					RefuseKernel: func() bool { return false },
				}, "http://boot/entry")
				if got.Ending == Stuck && strings.HasPrefix(got.Detail, tt.want.Detail) {
					got.Detail = tt.want.Detail
				}
				describe := func(o Outcome, prints string, took time.Duration) string {
					return fmt.Sprintf("%v, printing %q, in %v", o, prints, took.Round(100*time.Millisecond))
				}
				if got, want := describe(got, strings.Join(printed, "|"), time.Since(start)), describe(tt.want, tt.prints,
					tt.takes); got != want {
					t.Errorf("got  %s\nwant %s", got, want)
				}
			})
		})
	}
}
