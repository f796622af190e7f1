package webhooks

import (
	"errors"
	"math"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"
)

const (
	firstBackOff = 100 * time.Millisecond
	maxBackOff   = 5 * time.Minute
	// backOffGrowth is below 2 because one wait holds up all later events. With doubling, a receiver that fails half
	// its requests at random would wait without bound on average.
	backOffGrowth = 1.5
	maxRetryAfter = time.Hour
)

// backOff is the wait after some failures in a row. It is jittered by half, and no shorter than the receiver has asked.
func backOff(failures int, retryAfter time.Duration) time.Duration {
	full := time.Duration(min(float64(firstBackOff)*math.Pow(backOffGrowth, float64(failures-1)), float64(maxBackOff)))
	return max(full/2+rand.N(full/2), retryAfter)
}

// parseRetryAfter takes seconds or a date, and gives zero for anything else.
func parseRetryAfter(header string, now time.Time) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return min(time.Duration(seconds)*time.Second, maxRetryAfter)
	}
	if date, err := http.ParseTime(header); err == nil {
		return min(max(date.Sub(now), 0), maxRetryAfter)
	}
	return 0
}
