package wire

import "time"

// WebhookFields adds or replaces a webhook.
type WebhookFields struct {
	URL   string   `json:"url" doc:"An http or https URL. Only its scheme and host are read back. A user and password in it are sent as basic authentication." example:"https://hooks.example/reeve"`
	Kinds []string `json:"kinds,omitzero" maxItems:"200" doc:"The kinds of event to send. None is all. A host that has failed is failed." example:"[\"instance-ready\",\"failed\"]"`
}

// WebhookState says whether a webhook's messages get through.
type WebhookState string

// The states of a webhook.
const (
	WebhookActive   WebhookState = "active"
	WebhookFailing  WebhookState = "failing"
	WebhookDisabled WebhookState = "disabled"
	WebhookPaused   WebhookState = "paused"
)

// Webhook is a webhook as it is read.
type Webhook struct {
	Name         string    `json:"name" example:"pager"`
	URL          string    `json:"url" doc:"The scheme and the host only, because the rest may be a credential." example:"https://hooks.example"`
	URLHasSecret bool      `json:"urlHasSecret" doc:"The URL has a user, a path or a query, which is not shown."`
	Kinds        []string  `json:"kinds" nullable:"false" doc:"Empty for all."`
	CreatedAt    time.Time `json:"createdAt"`
	UpdatedAt    time.Time `json:"updatedAt"`

	Secret              string     `json:"secret,omitempty" doc:"Verifies the messages. Shown once, when it is made."`
	PreviousSecretUntil *time.Time `json:"previousSecretUntil,omitempty" doc:"Until then, messages are also signed with the secret from before the last rotation."`

	State       WebhookState `json:"state" enum:"active,failing,disabled,paused" doc:"failing: the last try has failed. disabled: the receiver has answered 410. paused: the site has not been resumed since a restore."`
	Position    int64        `json:"position" doc:"The event up to which nothing is left to send."`
	Pending     int          `json:"pending" doc:"The events that are left to send, among the 10,000 after the position."`
	MorePending bool         `json:"morePending" doc:"There are later events, which pending does not count."`
	LagSeconds  float64      `json:"lagSeconds" doc:"The age of the oldest event that is left to send."`
	DeliveredAt *time.Time   `json:"deliveredAt,omitempty" doc:"When the receiver last took a message other than a test."`

	Failures     int        `json:"failures" doc:"Failed tries in a row."`
	FailingSince *time.Time `json:"failingSince,omitempty"`
	NextTry      *time.Time `json:"nextTry,omitempty" doc:"When the back-off ends."`
	LastError    string     `json:"lastError,omitempty" doc:"It stays after the receiver has recovered."`
	LastErrorAt  *time.Time `json:"lastErrorAt,omitempty"`

	Gap       *WebhookGap `json:"gap,omitempty" doc:"The newest break in the events that the receiver gets."`
	GapToldAt *time.Time  `json:"gapToldAt,omitempty" doc:"When the receiver took the message about that gap."`
}

// WebhookRotation asks for a new secret.
type WebhookRotation struct {
	Overlap string `json:"overlap,omitzero" doc:"For how long the old secret signs too. The default is 24h, the most is 720h, and 0s ends it at once." example:"24h"`
}

// WebhookTestResult is the receiver's answer to a test message.
type WebhookTestResult struct {
	Delivered bool    `json:"delivered" doc:"The receiver has answered 2xx."`
	MessageID string  `json:"messageId" doc:"The header webhook-id."`
	Status    int     `json:"status,omitempty" doc:"The HTTP status, if there was an answer." example:"204"`
	Error     string  `json:"error,omitempty"`
	Seconds   float64 `json:"seconds" doc:"How long the request took."`
}

// WebhookMessage is the body of a request to a receiver. Data is an [Event], whose kind is then the type, a
// [WebhookGap] or a [WebhookTest].
type WebhookMessage[Data Event | WebhookGap | WebhookTest] struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      Data      `json:"data"`
	// Failure goes with the events of the kind failed.
	Failure *WebhookFailure `json:"failure,omitempty"`
}

// The types of message that are not events. Every webhook gets them, whatever its kinds.
const (
	WebhookGapType  = "webhook-gap"
	WebhookTestType = "webhook-test"
)

// WebhookFailure says which host has failed, why, and what can be done.
type WebhookFailure struct {
	Host   string `json:"host"`
	Cause  string `json:"cause"`
	Reason string `json:"reason"`
	// StillFailed says that the host has this failure as the message is sent. WaysOut is then what explain gives, and
	// otherwise what follows from the cause.
	StillFailed bool     `json:"stillFailed"`
	WaysOut     []WayOut `json:"waysOut"`
}

// GapReason is why a receiver cannot rely on having had every event.
type GapReason string

// The reasons for a gap.
const (
	GapRetention   GapReason = "retention"
	GapHistoryLost GapReason = "history-lost"
)

// WebhookGap is a break in the events that a receiver gets.
type WebhookGap struct {
	Reason  GapReason `json:"reason" enum:"retention,history-lost" doc:"retention: events were pruned before they could be sent. history-lost: the database was restored, or has lost commits."`
	After   int64     `json:"after" doc:"The last event before the gap."`
	Until   int64     `json:"until,omitempty" doc:"With retention: the last event that was missed."`
	Message string    `json:"message"`
}

// WebhookTest is the data of a test message.
type WebhookTest struct {
	Webhook string `json:"webhook"`
	By      string `json:"by"`
	Message string `json:"message"`
}
