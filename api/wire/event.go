package wire

import "time"

// Event is one line of the history of a host, an instance or the site.
type Event struct {
	ID      int64     `json:"id" doc:"Rises in the order of the commits." example:"1042"`
	Time    time.Time `json:"time"`
	Kind    string    `json:"kind" example:"script-served"`
	Subject string    `json:"subject" doc:"What the event is about: host:NAME, baseline:NAME, image:NAME, ssh-key:NAME or site. Later releases add kinds." example:"host:r1-n1"`
	Message string    `json:"message"`
	Detail  string    `json:"detail,omitempty" doc:"Shown to operators only."`
	Log     string    `json:"log,omitempty" doc:"The end of an installer's log."`
	Console string    `json:"console,omitempty" doc:"When an attempt has failed: the last lines on the machine's serial console."`
	By      string    `json:"by,omitempty" doc:"Who asked. Empty when Reeve or the machine acted." example:"tenant:blue"`

	Data EventData `json:"data,omitzero"`

	Host     string `json:"host" doc:"Empty, as state and holder are, when the subject is not a host." example:"r1-n1"`
	State    string `json:"state" doc:"The host's state after the event."`
	Workflow string `json:"workflow,omitempty" doc:"The workflow of that state."`
	Holder   string `json:"holder" doc:"Who held the power token after the event."`
	Action   string `json:"action,omitempty" doc:"The command that was sent to a BMC. Shown to operators only."`
	Evidence string `json:"evidence,omitempty"`

	InstanceID string `json:"instanceId,omitempty"`
	Tenant     string `json:"tenant,omitempty"`
	Status     Status `json:"status,omitempty" doc:"The instance's status after the event. Its last event has Ended."`
}

// EventData is the facts that only some kinds of event have.
type EventData struct {
	PreviousState string `json:"previousState,omitempty" doc:"On state-changed: the state that was left."`
	Cause         string `json:"cause,omitempty" doc:"On failed: as in the host's failure." example:"ProvisioningFailed"`
	Reason        string `json:"reason,omitempty" doc:"On failed: as in the host's failure." example:"serve-budget"`
}

// PositionComment starts the comment lines of the event stream. The rest of such a line is the id
// from which the stream can be resumed.
const PositionComment = ": position "

// StreamHeartbeat is the longest that the event stream stays silent.
const StreamHeartbeat = 15 * time.Second
