//go:build e2e && linux

package vm

import (
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
)

// cloud-init runs on this side of the bridge, where it needs no emulation.
func TestRealCloudInitReadsTheSeedAndPhonesHome(t *testing.T) {
	isolated(t, func(t *testing.T) {
		startNetwork(t)
		var ownCalls atomic.Int32
		own := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			ownCalls.Add(1)
			_, _ = io.WriteString(w, "#cloud-config\nfinal_message: included\nvendor_data: {enabled: false}\n")
		}))
		defer own.Close()
		s := startSeedSite(t)

		const config, vendorOff = "#cloud-config\nfinal_message: kept é\n", "vendor_data: {enabled: false}\n"
		ownCall := "phone_home: {url: '" + own.URL + "', tries: 1}\n"
		multipart := func(part string) string {
			return "Content-Type: multipart/mixed; boundary=b\nMIME-Version: 1.0\n\n--b\nContent-Type: text/cloud-config\n\n" +
				part + "\n--b--\n"
		}
		seen := map[string]bool{}
		for _, c := range []struct {
			name, userData, message string
			ownCalls                int32
		}{
			{"no user data", "", "", 0},
			{"cloud-config", config, "kept é", 0},
			{"shell script", "#!/bin/sh\npython3 -c 'import urllib.request as r; r.urlopen(\"" + own.URL + "\")'\n", "", 1},
			{"own phone_home", config + ownCall, "kept é", 1},
			{"vendor data off", config + vendorOff, "kept é", 0},
			{"both", config + vendorOff + ownCall, "kept é", 1},
			{"multipart", multipart("final_message: kept\n" + vendorOff), "kept", 0},
			{"jinja", "## template: jinja\n#cloud-config\nfinal_message: {{ ds.meta_data.reeve_failed_url[-7:] }}\n" + vendorOff,
				"/failed", 0},
			{"include", "#include\n" + own.URL + "\n", "included", 1},
			{"base64", encoded(config), "kept é", 0},
			{"base64 of gzip", encoded(gzipped(t, multipart("final_message: kept\n"+vendorOff))), "kept", 0},
			{"autoinstall", readFile(t, examplePath("ubuntu-autoinstall.yaml")), "", 0},
			{"autoinstall, values",
				"#cloud-config\nautoinstall:\n  user-data:\n    ssh_pwauth: no\n    final_message: >\n      a\n      b\n", "a b\n",
				0},
		} {
			t.Log(c.name)
			seedURL := s.install(object{"userData": c.userData, "completion": "phone-home"})
			got := runCloudInit(t, seedURL)
			if calls := ownCalls.Swap(0); got.Hostname != "web-1" || got.Message != c.message || seen[got.ID] ||
				calls != c.ownCalls {
				t.Errorf("cloud-init saw %+v and made %d of the tenant's own calls", got, calls)
			}
			seen[got.ID] = true
			if i := s.read(s.instance); i.Status != "Ready" || i.Evidence != "phone-home" {
				t.Fatalf("after cloud-init ran: %+v", i)
			}
		}
	})
}

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) + "\n" }

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	if _, err := io.WriteString(w, text); err != nil || w.Close() != nil {
		t.Fatal("cannot pack the text")
	}
	return packed.String()
}

// seedSite has a host that boots nothing, so that the test can take the machine's part.
type seedSite struct {
	*site
	booted   chan struct{}
	instance instance
}

func startSeedSite(t *testing.T) *seedSite {
	t.Helper()
	s := &seedSite{booted: make(chan struct{}, 16)}
	s.site = startSite(t, func(ctx context.Context, _ string) error {
		s.booted <- struct{}{}
		<-ctx.Done()
		return nil
	}, nil, serverIP)
	return s
}

// install starts an attempt, fetches its script, and returns the seed's URL.
func (s *seedSite) install(body object) (seedURL string) {
	t := s.t
	t.Helper()
	body["ipxeScript"] = "#!ipxe\nboot\n"
	if s.instance.ID == "" {
		s.instance = s.create(body)
	} else {
		body["rebootWithCustomIpxe"] = true
		s.call(http.MethodPatch, s.instance.path(), body, nil)
	}
	eventually(t, "power", func() bool { return len(s.booted) > 0 })
	<-s.booted
	eventually(t, "the script", func() bool {
		_, rest, served := strings.Cut(get(t, bootURL+"/api/v0/pxe/boot?mac="+guestMAC), "set cloudinit-url ")
		seedURL, _, _ = strings.Cut(rest, "\n")
		return served
	})
	if i := s.read(s.instance); i.Status != "Provisioning" {
		t.Fatalf("before cloud-init ran: %+v", i)
	}
	return seedURL
}

type cloudInitResult struct {
	Hostname, ID, Message string
	// Network and LateCommands are what Ubuntu's installer would be given.
	Network      json.RawMessage
	LateCommands []json.RawMessage
}

func runCloudInit(t *testing.T, seedURL string) (result cloudInitResult) {
	t.Helper()
	if err := json.Unmarshal(runPython(t, "testdata/cloud_init.py", seedURL, t.TempDir()), &result); err != nil {
		t.Fatal(err)
	}
	return result
}

// runPython runs a program that can import Debian's cloud-init, and returns its output.
func runPython(t *testing.T, args ...string) []byte {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var log strings.Builder
	python := exec.CommandContext(ctx, "/usr/bin/python3", args...)
	python.Env, python.Stderr = []string{"PYTHONPATH=" + asset("cloud-init"), "PATH=" + os.Getenv("PATH")}, &log
	output, err := python.Output()
	if err != nil {
		t.Fatalf("cloud-init: %v\n%s%s", err, output, &log)
	}
	return output
}

func get(t *testing.T, url string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("GET %s: %s, %v: %s", url, response.Status, err, body)
	}
	return string(body)
}
