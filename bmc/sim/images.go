package sim

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Images is an image server, ready at its zero value. It serves
//
//	/vmlinuz and /initrd.img
//	/flaky/N/KEY/vmlinuz, which gives 403 to the first N fetches under each KEY
//	/firmware/ID/VERSION, a [FirmwareImage]
//	/os/NAME, an [OSImage]
type Images struct {
	mu      sync.Mutex
	fetches map[string]int
}

// FirmwareURL is where the image server at base has a version of a component.
func FirmwareURL(base, id, version string) string {
	return base + "/firmware/" + url.PathEscape(id) + "/" + url.PathEscape(version)
}

const (
	// osImageHead is in the first line of a simulated disk image, before the name of its OS.
	osImageHead = "simulated disk image of "
	qcow2Magic  = "QFI\xfb"
)

// OSImage gives the URL and the checksum of a disk image that holds an OS of any name, on the image server at base.
// With the ending .qcow2, which is no part of the OS's name, it begins as such a file does.
func OSImage(base, name string) (address, checksum string) {
	return base + "/os/" + url.PathEscape(name), fmt.Sprintf("sha256:%x", sha256.Sum256(osImage(name)))
}

func osImage(name string) []byte {
	head := osImageHead
	name, qcow2 := strings.CutSuffix(name, ".qcow2")
	if qcow2 {
		head = qcow2Magic + head
	}
	return append([]byte(head+name+"\n"), make([]byte, 64<<10)...)
}

// ServeImages runs an image server on a port of 127.0.0.1, until stop; zero picks a free one.
func ServeImages(port int) (base string, stop func(), err error) {
	listener, err := net.Listen("tcp4", "127.0.0.1:"+strconv.Itoa(port))
	if err != nil {
		return "", nil, fmt.Errorf("listening for the simulated image server: %w", err)
	}
	server := &http.Server{Handler: &Images{}, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // It returns at stop.
	return "http://" + listener.Addr().String(), func() { _ = server.Close() }, nil
}

func (s *Images) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var image []byte
	switch parts := strings.Split(strings.TrimPrefix(r.URL.Path, "/"), "/"); {
	case len(parts) == 4 && parts[0] == "flaky" && s.refuses(r.URL.Path, parts[1]):
		http.Error(w, "forbidden", http.StatusForbidden)
		return
	case len(parts) == 2 && parts[0] == "os":
		image = osImage(parts[1])
	case parts[len(parts)-1] == "vmlinuz":
		image = []byte("MZ simulated kernel\n")
	case parts[len(parts)-1] == "initrd.img":
		image = []byte("simulated initrd\n")
	case len(parts) == 3 && parts[0] == "firmware":
		image = FirmwareImage(parts[1], parts[2])
	default:
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(image))
}

func (s *Images) refuses(path, first string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fetches == nil {
		s.fetches = map[string]int{}
	}
	s.fetches[path]++
	limit, err := strconv.Atoi(first)
	return err != nil || s.fetches[path] <= limit
}
