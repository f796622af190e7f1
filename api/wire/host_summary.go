package wire

import "time"

// HostSummary is enough of a host to draw a whole fleet. What is empty is left out.
type HostSummary struct {
	Name         string            `json:"name" example:"r1-n1"`
	State        string            `json:"state" example:"Assigned/Ready"`
	Workflow     string            `json:"workflow" example:"none"`
	StateSince   time.Time         `json:"stateSince"`
	OverdueAt    time.Time         `json:"overdueAt,omitzero" doc:"When the host will have been in its state for longer than a healthy one is. No event tells of that."`
	PowerState   string            `json:"powerState" enum:"On,Off,Unknown"`
	Maintenance  bool              `json:"maintenance,omitempty"`
	Labels       map[string]string `json:"labels,omitempty" example:"{\"gpu\":\"h100\"}"`
	Tenant       string            `json:"tenant,omitempty" doc:"The instance's tenant."`
	InstanceName string            `json:"instanceName,omitempty" example:"web-1"`
	Problem      string            `json:"problem,omitempty" doc:"What is wrong now, in words."`

	Pool          string      `json:"pool" example:"default"`
	Availability  string      `json:"availability" doc:"free, or the first reason why the host cannot be allocated." example:"in-use"`
	DataOwner     string      `json:"dataOwner,omitempty" doc:"The tenant whose data is on the disks."`
	Phase         string      `json:"phase,omitempty" doc:"That of the host's progress." example:"writing"`
	Lock          *Lock       `json:"lock,omitempty"`
	Conditions    []Condition `json:"conditions,omitempty"`
	FailureCause  string      `json:"failureCause,omitempty" example:"ProvisioningFailed"`
	FailureReason string      `json:"failureReason,omitempty" example:"serve-budget"`
	ProblemSince  time.Time   `json:"problemSince,omitzero" doc:"When the part of problem that is not a condition began: the failure, or the boot that reported an error."`
}
