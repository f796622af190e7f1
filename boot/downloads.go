package boot

import (
	"net/http"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// stallTimeout ends a download that makes no progress. One that does may take any time.
	stallTimeout = time.Minute
	// crowdedStallTimeout replaces it when another download needs the place.
	crowdedStallTimeout = 5 * time.Second
)

// downloads are the files that are being sent. Each holds a descriptor besides its connection's.
type downloads struct {
	// limit is zero for any number.
	limit int

	mu       sync.Mutex
	running  map[*download]struct{}
	bySource map[netip.Addr]int
}

func newDownloads(limit int) *downloads {
	return &downloads{limit: limit, running: map[*download]struct{}{}, bySource: map[netip.Addr]int{}}
}

// begin returns nil if there is no room, and no download that may be cut to make some.
func (all *downloads) begin(w http.ResponseWriter, source netip.Addr) *download {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.limit > 0 && len(all.running) >= all.limit {
		victim := all.victimFor(source)
		if victim == nil {
			return nil
		}
		all.remove(victim)
		victim.cut()
	}
	d := &download{ResponseWriter: w, control: http.NewResponseController(w), source: source}
	now := time.Now()
	d.progress.Store(&now)
	all.running[d] = struct{}{}
	all.bySource[source]++
	return d
}

// victimFor finds the download that has stalled longest, or else the slowest of the address that has the most,
// if that leaves it no fewer than the newcomer.
func (all *downloads) victimFor(newcomer netip.Addr) *download {
	var slowest, greediest *download
	most := all.bySource[newcomer] + 2
	for d := range all.running {
		if d.isBehind(slowest) {
			slowest = d
		}
		if count := all.bySource[d.source]; count > most || count == most && d.isBehind(greediest) {
			most, greediest = count, d
		}
	}
	if time.Since(*slowest.progress.Load()) >= crowdedStallTimeout {
		return slowest
	}
	return greediest
}

func (all *downloads) end(d *download) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if _, running := all.running[d]; running {
		all.remove(d)
	}
}

func (all *downloads) remove(d *download) {
	delete(all.running, d)
	if all.bySource[d.source]--; all.bySource[d.source] == 0 {
		delete(all.bySource, d.source)
	}
}

// download extends the write deadline at each write, so that it times out only if it stalls.
// Setting a deadline fails only on a connection that has gone, which the next write finds out.
type download struct {
	http.ResponseWriter
	control  *http.ResponseController
	source   netip.Addr
	progress atomic.Pointer[time.Time]

	mu     sync.Mutex
	wasCut bool
}

func (d *download) Write(p []byte) (int, error) {
	now := time.Now()
	d.progress.Store(&now)
	d.mu.Lock()
	if !d.wasCut {
		_ = d.control.SetWriteDeadline(now.Add(stallTimeout))
	}
	d.mu.Unlock()
	return d.ResponseWriter.Write(p)
}

func (d *download) cut() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.wasCut = true
	_ = d.control.SetWriteDeadline(time.Now().Add(-time.Second))
}

func (d *download) isBehind(other *download) bool {
	return other == nil || d.progress.Load().Before(*other.progress.Load())
}
