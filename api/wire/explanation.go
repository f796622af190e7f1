package wire

import "time"

// Explanation says in words what a host or an instance is doing.
type Explanation struct {
	Host         string     `json:"host"`
	InstanceID   string     `json:"instanceId,omitempty"`
	Status       Status     `json:"status,omitempty"`
	State        string     `json:"state"`
	Workflow     string     `json:"workflow"`
	StateSince   time.Time  `json:"stateSince"`
	Overdue      bool       `json:"overdue" doc:"The host has been in its state for longer than a healthy one is."`
	PowerToken   PowerToken `json:"powerToken"`
	BootProgress string     `json:"bootProgress,omitempty" doc:"What the BMC last said of the boot, in its own word. For hosts only."`
	Summary      string     `json:"summary"`
	Deferred     []string   `json:"deferred" nullable:"false" doc:"What has been asked for and cannot happen yet."`
	Waits        []Wait     `json:"waits" nullable:"false" doc:"What Reeve waits for, the most telling first."`
	LastError    string     `json:"lastError"`
	WaysOut      []WayOut   `json:"waysOut" nullable:"false" doc:"Commands that would be carried out right now."`

	Console        string `json:"console,omitempty" doc:"The last lines on the serial console, of the attempt that runs or has failed."`
	ConsoleProblem string `json:"consoleProblem,omitempty" doc:"Why the serial console cannot be reached. For hosts only."`
}

// Wait is something that Reeve is waiting for.
type Wait struct {
	Code  string     `json:"code" doc:"The stable name of what is waited for. Later releases add codes." example:"quiet-window"`
	For   string     `json:"for"`
	Until *time.Time `json:"until,omitempty" doc:"When Reeve stops waiting."`
	Then  string     `json:"then" doc:"What it does next."`
}

// WayOut is an action that moves a host on.
type WayOut struct {
	Action  string `json:"action" doc:"The stable name of the action. Later releases add names." example:"recover"`
	Command string `json:"command" example:"reeve host recover r1-n1"`
	Effect  string `json:"effect"`
}
