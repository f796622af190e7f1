package wire

import "time"

// Event is one line of a host's or an instance's history.
type Event struct {
	ID      int64     `json:"id" doc:"Rises in the order of the commits." example:"1042"`
	Time    time.Time `json:"time"`
	Kind    string    `json:"kind" example:"script-served"`
	Message string    `json:"message"`
	Detail  string    `json:"detail,omitempty" doc:"Shown to operators only."`
	Log     string    `json:"log,omitempty" doc:"The end of an installer's log."`
	By      string    `json:"by,omitempty" doc:"Who asked. Empty when Reeve or the machine acted." example:"tenant:blue"`

	Host     string `json:"host" example:"r1-n1"`
	State    string `json:"state" doc:"The host's state after the event."`
	Holder   string `json:"holder" doc:"Who held the power token after the event."`
	Action   string `json:"action,omitempty" doc:"The command that was sent to a BMC. Shown to operators only."`
	Evidence string `json:"evidence,omitempty"`

	InstanceID string `json:"instanceId,omitempty"`
	Tenant     string `json:"tenant,omitempty"`
	Status     Status `json:"status,omitempty" doc:"The instance's status after the event. Its last event has Ended."`
}

// PositionComment starts the comment lines of the event stream. The rest of such a line is the id
// from which the stream can be resumed.
const PositionComment = ": position "

// StreamHeartbeat is the longest that the event stream stays silent.
const StreamHeartbeat = 15 * time.Second
