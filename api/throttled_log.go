package api

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"golang.org/x/time/rate"
)

// throttledLog keeps an outage from flooding the log.
type throttledLog struct {
	log   *slog.Logger
	limit rate.Sometimes
}

func newThrottledLog(log *slog.Logger) *throttledLog {
	return &throttledLog{log: log, limit: rate.Sometimes{Interval: 5 * time.Second}}
}

// warn logs an error that is likely to repeat, unless it only says that the caller has left.
func (l *throttledLog) warn(message string, err error) {
	if !errors.Is(err, context.Canceled) {
		l.limit.Do(func() { l.log.Warn(message, "error", err) })
	}
}
