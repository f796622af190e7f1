package client

import (
	"net/url"
	"time"
)

// Period begins with From, and ends just before To. A zero time leaves its end open.
type Period struct{ From, To time.Time }

func (p Period) addTo(query url.Values) {
	for name, moment := range map[string]time.Time{"from": p.From, "to": p.To} {
		if !moment.IsZero() {
			query.Set(name, moment.UTC().Format(time.RFC3339Nano))
		}
	}
}
