//go:build bench

package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"time"
)

// statuses counts replies, as in "1×201 19×409".
func statuses(replies []reply) string {
	counts := map[int]int{}
	for _, r := range replies {
		counts[r.status]++
	}
	var words []string
	for _, status := range slices.Sorted(maps.Keys(counts)) {
		if status == unanswered {
			words = append(words, fmt.Sprintf("%d unanswered", counts[status]))
		} else {
			words = append(words, fmt.Sprintf("%d×%d", counts[status], status))
		}
	}
	return strings.Join(words, " ")
}

// slowestRefusal counts from before the connection is made, so a server gains nothing by leaving a body unread for a
// while. From refusals that came after a whole body, it takes off what sending those bodies to a bare server takes.
func slowestRefusal(ctx context.Context, replies []reply) (slowest time.Duration) {
	const worthMeasuring = 64 << 10
	var bodies [][]byte
	var afterUpload time.Duration
	for _, r := range replies {
		if r.refused() && len(r.uploaded) >= worthMeasuring {
			bodies, afterUpload = append(bodies, r.uploaded), max(afterUpload, r.took)
		} else if r.refused() {
			slowest = max(slowest, r.took)
		}
	}
	return max(slowest, afterUpload-uploadTime(ctx, bodies))
}

func uploadTime(ctx context.Context, bodies [][]byte) time.Duration {
	bare := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
	}))
	defer bare.Close()
	requests := numbered(len(bodies), func(i int) request {
		return request{address: bare.Listener.Addr().String(), method: http.MethodPost, path: "/", body: bodies[i]}
	})
	return timed(func() { sendAtOnce(ctx, requests) })
}

func rounded(d time.Duration) time.Duration {
	if d > 100*time.Millisecond {
		return d.Round(time.Millisecond)
	}
	return d.Round(10 * time.Microsecond)
}
