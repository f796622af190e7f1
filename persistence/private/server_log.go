package private

import (
	"log/slog"
	"strings"
	"sync"
)

const keptLines = 6

// serverLog passes the server's output to Reeve's log, and keeps the end of it to explain an exit.
type serverLog struct {
	logger *slog.Logger

	mu      sync.Mutex
	partial string
	recent  string
}

func (l *serverLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	lines := strings.Split(l.partial+string(p), "\n")
	l.partial = lines[len(lines)-1]
	for _, line := range lines[:len(lines)-1] {
		l.recent = lastLines(l.recent + "\n" + line)
		if strings.HasPrefix(line, "PANIC:") || strings.HasPrefix(line, "WARNING:") ||
			strings.Contains(line, "terminated by signal") {
			l.logger.Warn("private PostgreSQL", "line", line)
		} else {
			l.logger.Debug("private PostgreSQL", "line", line)
		}
	}
	return len(p), nil
}

func (l *serverLog) tail() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.recent
}

func lastLines(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-keptLines):], "\n")
}
