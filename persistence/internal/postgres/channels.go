package postgres

// The channels of LISTEN and NOTIFY. Notifications only hurry things up: whoever listens also polls.
const (
	// EventsChannel says that events were committed, or that a token was revoked.
	EventsChannel = "reeve_events"
	// SiteChannel says that nodes, shards, reservations or the pause have changed.
	SiteChannel = "reeve_site"
)

// NotifySite is the statement that notifies [SiteChannel].
const NotifySite = `NOTIFY ` + SiteChannel
