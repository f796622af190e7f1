//go:build e2e && linux

package vm

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"sync/atomic"
	"testing"
	"time"
)

// mirrorURL is also known to testdata/init.
const mirrorURL = "http://" + serverIP + ":8080"

// mirror is the tenant's web server. The guest also reports to it.
type mirror struct {
	// forbid is how many fetches of the kernel get a 403.
	forbid atomic.Int32
	// stall has the download of cloud.img stand still before its end.
	stall atomic.Bool
	// reports has the body of each report. The guest is held until the test sends on resume.
	reports chan string
	resume  chan struct{}
}

func startMirror(t *testing.T) *mirror {
	t.Helper()
	m := &mirror{reports: make(chan string), resume: make(chan struct{})}
	hold := func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		select {
		case m.reports <- r.URL.Path + " " + string(body):
		case <-t.Context().Done():
		}
		select {
		case <-m.resume:
		case <-t.Context().Done():
		}
	}
	routes := http.NewServeMux()
	routes.Handle("/", http.FileServer(http.Dir(asset(""))))
	routes.HandleFunc("/os-is-up", hold)
	routes.HandleFunc("/image-is-up", hold)
	routes.HandleFunc("/kernel-line", hold)
	routes.HandleFunc("/pause", hold)
	routes.HandleFunc("/cloud.img", func(w http.ResponseWriter, r *http.Request) {
		if !m.stall.Load() {
			http.ServeFile(w, r, asset("cloud.img"))
			return
		}
		image, _ := os.ReadFile(asset("cloud.img"))
		w.Header().Set("Content-Length", strconv.Itoa(len(image)))
		_, _ = w.Write(image[:len(image)*3/4])
		<-r.Context().Done()
	})
	routes.HandleFunc("/vmlinuz", func(w http.ResponseWriter, r *http.Request) {
		if m.forbid.Add(-1) >= 0 {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		http.ServeFile(w, r, asset("vmlinuz"))
	})
	serveAt(t, serverIP+":8080", routes)
	return m
}

func serveAt(t *testing.T, address string, routes http.Handler) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: routes, ReadHeaderTimeout: patience}}
	server.Start()
	t.Cleanup(server.Close)
	// A machine whose power is cut closes none.
	t.Cleanup(server.CloseClientConnections)
}

// holdGuest runs check while the guest stands still at its next report.
func (m *mirror) holdGuest(t *testing.T, check func(report string)) {
	t.Helper()
	select {
	case report := <-m.reports:
		check(report)
		m.resume <- struct{}{}
	case <-time.After(patience):
		t.Fatal("gave up waiting for the guest's OS")
	}
}

// installScript boots the test installer, which writes image to the disk.
func installScript(kernel, image string) string {
	return "#!ipxe\nkernel " + mirrorURL + "/" + kernel + " initrd=initrd.img console=ttyS0 quiet panic=1 role=installer" +
		" image=" + mirrorURL + "/" + image + " seed=${cloudinit-url} installed=${installed-url} failed=${failed-url}\n" +
		"initrd " + mirrorURL + "/initrd.img\nboot\n"
}
