package sim

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

const (
	site   = "http://site"
	system = systemsPath + "/1"
)

// rig is one machine on fake time, with a boot server that serves script once.
type rig struct {
	*Machine
	t      *testing.T
	images Images

	lock    sync.Mutex
	files   map[string]string
	outages int // requests to phone home that get 503
	calls   []string
	// last is the query and the form of the last signal.
	last  url.Values
	agent agentServer
}

func onRig(t *testing.T, name string, config Config, test func(*rig)) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			b := &rig{t: t, files: map[string]string{}}
			config.EntryURL, config.Client = site+"/boot.ipxe", &http.Client{Transport: b}
			b.Machine = New(config)
			defer b.Close()
			test(b)
		})
	})
}

func (b *rig) RoundTrip(r *http.Request) (*http.Response, error) {
	b.lock.Lock()
	defer b.lock.Unlock()
	w := httptest.NewRecorder()
	body, found := b.files[r.URL.Path]
	switch signal, isSignal := strings.CutPrefix(r.URL.Path, "/signal/"); {
	case signal == "home" && b.outages > 0:
		b.outages--
		w.WriteHeader(http.StatusServiceUnavailable)
	case isSignal:
		_ = r.ParseForm()
		b.calls, b.last = append(b.calls, signal), r.Form
	case strings.HasPrefix(r.URL.Path, "/agent/"):
		b.serveAgent(w, r)
	case found:
		_, _ = io.WriteString(w, body)
		delete(b.files, "/boot.ipxe")
	default:
		b.images.ServeHTTP(w, r)
	}
	return w.Result(), nil
}

func (b *rig) put(path, body string) {
	b.lock.Lock()
	defer b.lock.Unlock()
	b.files[path] = body
}

func (b *rig) serve(script Script) {
	script.Images = site
	b.put("/boot.ipxe",
		fmt.Sprintf("#!ipxe\nset phone-home-url %[1]s/signal/home\nset installed-url %[1]s/signal/installed\n"+
			"set failed-url %[1]s/signal/failed\nset cloudinit-url %[1]s/seed/\n"+
			"set progress-url %[1]s/signal/progress\n%s", site, script))
}

func (b *rig) signals() string {
	b.lock.Lock()
	defer b.lock.Unlock()
	return strings.Join(b.calls, " ")
}

func (b *rig) lastForm() url.Values {
	b.lock.Lock()
	defer b.lock.Unlock()
	return b.last
}

type response struct {
	status int // zero when the connection was dropped
	header http.Header
	body   string
}

// field gives the value at a path of JSON keys, as text.
func (r response) field(keys ...string) string {
	var value any
	_ = json.Unmarshal([]byte(r.body), &value)
	for _, key := range keys {
		parent, _ := value.(map[string]any)
		value = parent[key]
	}
	return fmt.Sprint(value)
}

// send uses Basic authentication unless headers, given in pairs, say otherwise.
func (b *rig) send(bmc *BMC, method, path, body string, headers ...string) (got response) {
	r := httptest.NewRequestWithContext(b.t.Context(), method, path, strings.NewReader(body))
	r.SetBasicAuth(DefaultUsername, DefaultPassword)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	defer func() {
		if p := recover(); p != nil && p != any(http.ErrAbortHandler) {
			panic(p)
		}
	}()
	w := httptest.NewRecorder()
	bmc.ServeHTTP(w, r)
	return response{w.Code, w.Header(), w.Body.String()}
}

func (b *rig) get(path string) response { return b.send(b.bmc, http.MethodGet, path, "") }

func (b *rig) reset(kind string) int {
	target := b.get(system).field("Actions", "#ComputerSystem.Reset", "target")
	return b.send(b.bmc, http.MethodPost, target, `{"ResetType":"`+kind+`"}`).status
}

func (b *rig) patch(path, target, enabled string, headers ...string) int {
	body := fmt.Sprintf(`{"Boot":{"BootSourceOverrideTarget":%q,"BootSourceOverrideEnabled":%q}}`, target, enabled)
	return b.send(b.bmc, http.MethodPatch, path, body, headers...).status
}

// netBoot starts the machine from the network, and lets it get as far as it will.
func (b *rig) netBoot() {
	b.patch(system, "Pxe", "Once")
	b.reset("ForceRestart")
	settle()
}

func settle() { time.Sleep(time.Minute) }

func expect[T comparable](b *rig, what string, got, want T) {
	b.t.Helper()
	if got != want {
		b.t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}
