package run

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"example.com/reeve/boot/agent/console"
	"example.com/reeve/boot/agent/disk"
	"example.com/reeve/boot/agent/protocol"
)

const (
	mib       = 1 << 20
	token     = "0123456789abcdef-secret"
	mac       = "02:00:00:00:00:0a"
	heartbeat = 10 * time.Second
)

// usedDisk has no partition table, so that any change to it shows.
var usedDisk = bytes.Repeat([]byte("tenant's"), 16*mib/8)

// rawImage has boot code, and an MBR with one active partition.
var rawImage = func() []byte {
	image := bytes.Repeat([]byte("image..."), 4*mib/8)
	clear(image[:mib])
	copy(image, "\xeb\x63\x90")
	image[446], image[450], image[510], image[511] = 0x80, 0x83, 0x55, 0xaa
	binary.LittleEndian.PutUint32(image[454:], mib/512)
	binary.LittleEndian.PutUint32(image[458:], 3*mib/512)
	return image
}()

// site is a boot listener, a web server and a machine whose disks are files, in fake time.
type site struct {
	t       *testing.T
	machine Machine
	job     protocol.Job
	screen  bytes.Buffer
	clock   time.Time
	cabling cabling
	// intercept may answer any request itself, by the last part of its path. A report is named by its phase.
	intercept func(w http.ResponseWriter, name string) (answered bool)

	mu      sync.Mutex
	hello   protocol.Hello
	reports []protocol.Report
	times   []time.Time
}

func scenario(t *testing.T, name string, test func(s *site)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		synctest.Test(t, func(t *testing.T) { test(newSite(t)) })
	})
}

// newSite has the disks vda and vdb, and the job of writing an image to vdb.
func newSite(t *testing.T) *site {
	s := &site{t: t, intercept: func(http.ResponseWriter, string) bool { return false }}
	s.job = protocol.Job{
		Version: protocol.Version, Time: time.Unix(2e9, 0), MACs: []string{"02:00:00:00:00:ff", mac},
		HeartbeatMillis: int(heartbeat.Milliseconds()),
		Image: &protocol.ImageJob{
			URL: "http://user:secret@mirror/image?signature=secret", SeedURL: "http://reeve/seed/" + token + "/",
			Checksum: fmt.Sprintf("sha256:%x", sha256.Sum256(rawImage)), RootDisk: protocol.RootDiskHints{Serial: "S-vdb"},
		},
	}
	listener := &pipes{accepted: make(chan net.Conn)}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: s}}
	server.Start()
	t.Cleanup(server.Close)
	s.machine = Machine{
		Arch: protocol.AMD64, Firmware: protocol.BIOS, Disks: disk.System{Sys: t.TempDir(), Dev: t.TempDir()},
		MACs:       func() []string { return []string{"02:00:00:00:00:01", mac} },
		FreeMemory: func() int64 { return 64 * mib },
		SetClock: func(now time.Time) error {
			s.clock = now
			return nil
		},
		Network: &http.Transport{DialContext: listener.dial}, Console: console.New(&s.screen),
		Facts: s.facts, Switches: &s.cabling,
	}
	s.plug("vda")
	s.plug("vdb")
	return s
}

func (s *site) plug(name string) protocol.Disk {
	sys := s.machine.Disks.Sys
	device := filepath.Join(sys, "devices/pci0000:00/0000:00:0"+name[2:]+".0/virtio0")
	block := filepath.Join(device, "block", name)
	if err := errors.Join(
		os.WriteFile(filepath.Join(s.machine.Disks.Dev, name), usedDisk, 0o600),
		os.MkdirAll(block, 0o700), os.MkdirAll(filepath.Join(sys, "block"), 0o700),
		os.WriteFile(filepath.Join(block, "size"), fmt.Append(nil, len(usedDisk)/512), 0o600),
		os.WriteFile(filepath.Join(block, "serial"), []byte("S-"+name), 0o600),
		os.Symlink(device, filepath.Join(block, "device")), os.Symlink(block, filepath.Join(sys, "block", name)),
	); err != nil {
		s.t.Error(err)
	}
	return protocol.Disk{Name: name, Serial: "S-" + name}
}

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := path.Base(r.URL.Path)
	var err error
	s.mu.Lock()
	switch name {
	case protocol.JobPath:
		err = json.NewDecoder(r.Body).Decode(&s.hello)
	case protocol.ReportPath:
		var report protocol.Report
		err = json.NewDecoder(r.Body).Decode(&report)
		s.reports, s.times, name = append(s.reports, report), append(s.times, time.Now()), string(report.Phase)
	}
	s.mu.Unlock()
	switch {
	case err != nil:
		s.t.Error(err)
	case s.intercept(w, name):
	case name == "image":
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(rawImage))
	case name == protocol.JobPath:
		_ = json.NewEncoder(w).Encode(s.job)
	case r.Method == http.MethodGet:
		_, _ = fmt.Fprint(w, "the seed's ", name)
	default:
		_, _ = fmt.Fprint(w, "{}")
	}
}

// boot runs the agent, and checks what holds for every run.
func (s *site) boot(want Ending, phases ...protocol.Phase) (last protocol.Report) {
	s.t.Helper()
	ending := Job(s.t.Context(), s.machine, "http://reeve/agent/"+token+"/")
	synctest.Wait() // The server may still be at a report that the agent has given up.
	s.mu.Lock()
	defer s.mu.Unlock()
	var got []protocol.Phase
	for i, report := range s.reports {
		got, last = append(got, report.Phase), report
		if report.Run != s.hello.Run || report.Run == "" || report.Version != protocol.Version {
			s.t.Errorf("the report %+v does not follow %+v", report, s.hello)
		}
		if silence := s.times[i].Sub(s.times[max(i-1, 0)]); silence > heartbeat {
			s.t.Errorf("the agent was silent for %s before %s", silence, report.Phase)
		}
	}
	// The first report may be overtaken by the second before it is sent.
	got = slices.DeleteFunc(slices.Compact(got), func(phase protocol.Phase) bool { return phase == protocol.Preparing })
	if ending != want || !slices.Equal(got, phases) {
		s.t.Fatalf("got %s after %v, want %s after %v; the console:\n%s", ending, got, want, phases, &s.screen)
	}
	if sent, _ := json.Marshal(s.reports); strings.Contains(s.screen.String()+string(sent), "secret") {
		s.t.Errorf("a secret is in %s or %s", &s.screen, sent)
	}
	return last
}

func (s *site) content(name string) []byte {
	content, err := os.ReadFile(filepath.Join(s.machine.Disks.Dev, name))
	if err != nil {
		s.t.Error(err)
	}
	return content
}

func (s *site) untouched(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !bytes.Equal(s.content(name), usedDisk) })
}

func (s *site) bootable(name string) bool { return string(s.content(name)[510:512]) == "\x55\xaa" }

func (s *site) expect(holds bool, format string, args ...any) {
	s.t.Helper()
	if !holds {
		s.t.Errorf(format, args...)
	}
}

// pipes is a listener in memory, since fake time stands still while anything waits on a socket.
type pipes struct {
	accepted chan net.Conn
	closing  sync.Once
}

func (p *pipes) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	p.accepted <- far
	return near, nil
}

func (p *pipes) Accept() (net.Conn, error) {
	if conn, open := <-p.accepted; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p *pipes) Close() error {
	p.closing.Do(func() { close(p.accepted) })
	return nil
}

func (p *pipes) Addr() net.Addr { return &net.TCPAddr{} }
