package boot

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"example.com/reeve/actors/lifecycle"
)

const (
	// maxSignalBody and bodyTimeout bound what is read of a signal's body. Past them the signal still counts.
	maxSignalBody = 64 << 20
	bodyTimeout   = 30 * time.Second
	signalTimeout = 10 * time.Second
	// logWindow is more than the rules keep, so that they cut the log after removing the token from it.
	logWindow = 2 * lifecycle.MaxLogBytes
	// maxErrno is longer than any number that iPXE prints.
	maxErrno = 32
)

func (h *handler) signal(kind lifecycle.SignalKind) gin.HandlerFunc {
	return func(c *gin.Context) {
		r := c.Request
		signal := lifecycle.Signal{What: kind, Token: tokenOf(c), Source: h.TrustedProxies.Source(r)}
		body := bodyTail(c)
		if kind == lifecycle.SignalFailed {
			errno := queryValue(r.URL.RawQuery, "errno")
			signal.Errno, signal.Log = errno[:min(len(errno), maxErrno)], body
		}
		if kind == lifecycle.SignalPhoneHome {
			signal.HostKeys = hostKeysOf(body)
		}
		// The signal is stored even if the machine reboots, and drops the connection, before the reply.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), signalTimeout)
		defer cancel()
		switch err := h.Fleet.Signal(ctx, c.Param("host"), signal); {
		case err == nil:
			send(c, http.StatusOK, "stored\n")
		case kind == lifecycle.SignalFailed && isStale(err) && queryValue(r.URL.RawQuery, "stale") == "ok":
			// iPXE cannot tell a 403 from an outage, so the entry script would retry this report for ever.
			send(c, http.StatusOK, "dropped: the attempt is over\n")
		default:
			sendFleetError(c, err)
		}
	}
}

func bodyTail(c *gin.Context) string {
	if c.Request.ContentLength == 0 {
		return ""
	}
	_ = http.NewResponseController(c.Writer).SetReadDeadline(time.Now().Add(bodyTimeout))
	var end lastBytes
	// A small buffer, since anyone can make thousands of requests wait here. Half a log is better than none.
	_, _ = io.CopyBuffer(&end, io.LimitReader(c.Request.Body, maxSignalBody), make([]byte, 2<<10))
	return string(end)
}

// lastBytes keeps the last logWindow bytes written to it.
type lastBytes []byte

func (t *lastBytes) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	if excess := len(*t) - logWindow; excess > 0 {
		*t = (*t)[:copy(*t, (*t)[excess:])]
	}
	return len(p), nil
}
