package wire

import "time"

// Site is the whole installation.
type Site struct {
	Version  string         `json:"version" doc:"Of the node that answered."`
	Paused   bool           `json:"paused"`
	PausedBy string         `json:"pausedBy,omitempty"`
	PausedAt *time.Time     `json:"pausedAt,omitempty"`
	Format   int            `json:"format" doc:"The format in which hosts are stored: the newest that every node reads." example:"2"`
	Hosts    map[string]int `json:"hosts" doc:"How many hosts are in each state."`
	Warnings []Warning      `json:"warnings" nullable:"false"`
}

// Warning is a risk, which lasts until an operator removes its cause, or a recent incident.
type Warning struct {
	Code    string `json:"code" example:"no-boot-addresses"`
	Message string `json:"message"`
}

// Node is one Reeve process.
type Node struct {
	Name      string    `json:"name"`
	URL       string    `json:"url"`
	StartedAt time.Time `json:"startedAt"`
	RenewedAt time.Time `json:"renewedAt"`
	Alive     bool      `json:"alive" doc:"Its lease has not run out."`
	Leaving   bool      `json:"leaving" doc:"It is handing its hosts over."`
	Shards    int       `json:"shards"`
	Hosts     int       `json:"hosts"`
	Format    int       `json:"format" doc:"The newest format of a stored host that it reads." example:"2"`
}

// UnknownMachine is a MAC that asked what to boot and belongs to no host.
type UnknownMachine struct {
	MAC       string    `json:"mac" example:"02:00:00:00:00:09"`
	Address   string    `json:"address" example:"198.51.100.9"`
	FirstSeen time.Time `json:"firstSeen"`
	LastSeen  time.Time `json:"lastSeen"`
	Requests  int64     `json:"requests"`
	UUID      string    `json:"uuid" doc:"What the machine has said of itself, like serial. Empty if nothing."`
	Serial    string    `json:"serial"`
	Host      string    `json:"host" doc:"The one host whose system has this UUID or serial; empty if there is none." example:"r1-n1"`
	Command   string    `json:"command" doc:"Gives that host this MAC too. A machine can claim any UUID, so check first." example:"reeve host update r1-n1 --mac 02:00:00:00:00:01,02:00:00:00:00:09"`
}
