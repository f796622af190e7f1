package usage

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Cursor is how far a list has come.
type Cursor struct {
	// AsOf is when the list began. Every page shows the records as they were then.
	AsOf time.Time
	// The last record that has been listed; zero before the first.
	startedAt  time.Time
	instanceID string
}

// Begin starts a list now, by the clock that the records go by.
func (r *Records) Begin(ctx context.Context) (cursor Cursor, err error) {
	if err := r.pool.QueryRow(ctx, `SELECT statement_timestamp()`).Scan(&cursor.AsOf); err != nil {
		return Cursor{}, fmt.Errorf("reading the database's clock: %w", err)
	}
	return cursor, nil
}

// String is what [ParseCursor] reads. It has no spaces.
func (c *Cursor) String() string {
	return fmt.Sprintf("%d,%d,%s", c.AsOf.UnixMicro(), c.startedAt.UnixMicro(), c.instanceID)
}

// ParseCursor says whether the text is a cursor.
func ParseCursor(text string) (Cursor, bool) {
	parts := strings.Split(text, ",")
	if len(parts) != 3 {
		return Cursor{}, false
	}
	asOf, asOfFits := parseMicroseconds(parts[0])
	startedAt, startFits := parseMicroseconds(parts[1])
	return Cursor{AsOf: asOf, startedAt: startedAt, instanceID: parts[2]}, asOfFits && startFits
}

func parseMicroseconds(text string) (time.Time, bool) {
	const lastYear = 9999
	microseconds, err := strconv.ParseInt(text, 10, 64)
	moment := time.UnixMicro(microseconds).UTC()
	return moment, err == nil && microseconds >= 0 && moment.Year() <= lastYear
}
