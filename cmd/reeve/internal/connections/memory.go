package connections

import (
	"cmp"
	"net/http"
	"slices"
)

const (
	// memoryBudget is what the requests on a listener's unkept connections may take beyond their allowances.
	memoryBudget = 64 << 20
	// memoryPerByte is what a byte of a header can take once it is parsed, if the header has many short fields.
	memoryPerByte = 24
	// memoryPerStream is an HTTP/2 request's goroutine and buffers.
	memoryPerStream = 32 << 10
	// The allowances cover an ordinary request, and a handshake, which so touch no shared counter.
	plainAllowance = 512 * memoryPerByte
	tlsAllowance   = 3072 * memoryPerByte
)

// intake estimates the memory that a connection's input takes. A header is charged as it arrives, because
// no handler sees one that never ends.
type intake struct {
	memory int64
	// inRequest is set from the end of a header, after which input is body, until the connection is idle.
	inRequest bool
	// unexplained is the input since the connection was idle, less the bodies that were announced.
	unexplained int64
	lastRead    int64
}

func (in *intake) read(n int) {
	in.lastRead = int64(n)
	in.unexplained += in.lastRead
	if !in.inRequest {
		in.memory += in.lastRead * memoryPerByte
	}
}

// request replaces the estimate for a header with its size.
func (in *intake) request(r *http.Request, header int64) {
	if !in.inRequest {
		in.memory, in.inRequest = 0, true
	}
	body := max(r.ContentLength, 0)
	in.unexplained -= body
	if r.ProtoMajor > 1 {
		if r.ContentLength < 0 {
			body = receiveWindow
		}
		in.memory += memoryPerStream + min(body, receiveWindow)
	}
	in.memory += header
}

// idle goes on charging for the last read, which may have brought the start of the next header.
func (in *intake) idle() {
	in.unexplained = min(max(in.unexplained, 0), in.lastRead)
	in.memory, in.inRequest = in.unexplained*memoryPerByte, false
}

// closeCostliest frees a quarter of the budget, so that it is not needed again at the next read.
func (l *listener) closeCostliest() {
	l.freeing.Lock()
	defer l.freeing.Unlock()
	if l.charged.Load() <= memoryBudget {
		return
	}
	l.warnings.Do(func() {
		l.log.Warn("requests that have not been admitted take too much memory, so the largest are dropped",
			"listener", l.Addr().String())
	})
	charged := slices.DeleteFunc(l.candidates(), func(c candidate) bool { return c.charged == 0 })
	slices.SortFunc(charged, func(a, b candidate) int { return cmp.Compare(b.charged, a.charged) })
	for _, c := range charged {
		if l.charged.Load() <= memoryBudget*3/4 {
			return
		}
		c.conn.closeIf(func() bool { return c.conn.charged > 0 })
	}
}
