package wire

// BaselineFields is the firmware that the hosts with some labels should run.
type BaselineFields struct {
	Reprovision
	Selector      map[string]string `json:"selector,omitzero" doc:"Labels that pick the hosts. Without any, all hosts are picked." example:"{\"gpu\":\"h100\"}"`
	MaxConcurrent *int              `json:"maxConcurrent,omitzero" minimum:"1" maximum:"10000" doc:"How many free hosts are updated at a time. The default is 1."`
	MaxFailures   *int              `json:"maxFailures,omitzero" minimum:"1" maximum:"10000" doc:"How many failed hosts halt the roll-out. The default is 1."`
	Canary        int               `json:"canary,omitzero" minimum:"0" maximum:"10000" doc:"How many free hosts must take the image, and boot, before any other host or tenant is offered it."`
	StageBy       string            `json:"stageBy,omitzero" doc:"A label's key. The roll-out goes through its values one at a time, and takes hosts without it last." example:"rack"`
	Paused        *bool             `json:"paused,omitzero" doc:"Only an explicit false resumes a paused or halted roll-out. Another image also ends a halt."`
}

// Baseline is a firmware baseline and its progress.
type Baseline struct {
	Tagged
	Name string `json:"name" example:"nic"`
	Reprovision
	ImageURIDigest string            `json:"imageUriDigest,omitempty" doc:"sha256: and the digest of the whole imageUri. Only in the answer to a GET of this one baseline, for a token that may change it."`
	Selector       map[string]string `json:"selector" example:"{\"gpu\":\"h100\"}"`
	MaxConcurrent  int               `json:"maxConcurrent" example:"1"`
	MaxFailures    int               `json:"maxFailures" example:"1"`
	Canary         int               `json:"canary" example:"0"`
	StageBy        string            `json:"stageBy" example:"rack"`
	Paused         bool              `json:"paused"`

	DryRun       bool             `json:"dryRun" doc:"Nothing was stored, and the progress is what the BMCs say now."`
	Phase        string           `json:"phase" enum:"rolling,waiting,complete,paused,halted"`
	Halted       bool             `json:"halted" doc:"As many hosts have failed as maxFailures allows. It stays so until it is resumed."`
	Failures     int              `json:"failures" doc:"The hosts that have failed since it was last resumed, whatever came of them."`
	CanariesLeft int              `json:"canariesLeft" doc:"How many more hosts must take the image before the others may."`
	Stage        *string          `json:"stage,omitempty" doc:"The value of stageBy that the roll-out is at; empty for the hosts without the label." example:"r1"`
	Progress     BaselineProgress `json:"progress"`
	Hosts        []BaselineHost   `json:"hosts" nullable:"false" doc:"Up to 1000 of the hosts that are not up to date, failed ones first. Empty in lists."`
	Stages       []BaselineStage  `json:"stages,omitempty" doc:"With stageBy: up to 1000 stages in their order, around the one that the roll-out is at. Left out of lists and dry runs."`
}

// BaselineStage is a baseline's hosts that have one value of its stageBy label.
type BaselineStage struct {
	Value    string           `json:"value" doc:"Empty for the hosts without the label." example:"r1"`
	Progress BaselineProgress `json:"progress"`
}

// BaselineProgress counts a baseline's hosts by verdict.
type BaselineProgress struct {
	Selected         int `json:"selected" doc:"All hosts that the selector picks."`
	UpToDate         int `json:"upToDate"`
	BootUnseen       int `json:"bootUnseen" doc:"Those of upToDate that nothing has shown to boot after their update."`
	Updating         int `json:"updating"`
	Pending          int `json:"pending" doc:"They differ, and wait for a slot."`
	WaitingForTenant int `json:"waitingForTenant" doc:"They differ, and wait for a reboot with applyUpdatesOnReboot."`
	Failed           int `json:"failed"`
	Withdrawn        int `json:"withdrawn" doc:"An operator has taken the update back from them, until the baseline is resumed."`
	Unchecked        int `json:"unchecked" doc:"Their versions have not been asked for yet."`
	Unread           int `json:"unread" doc:"Their versions could not be read."`
	Unsuitable       int `json:"unsuitable" doc:"The update cannot work on them."`
	Disputed         int `json:"disputed" doc:"Another baseline wants other versions of them, so none touches them."`
}

// BaselineHost is how one host stands against a baseline.
type BaselineHost struct {
	Name    string `json:"name" example:"r1-n1"`
	Verdict string `json:"verdict" enum:"updating,pending,waiting-for-tenant,failed,withdrawn,unchecked,unread,unsuitable,disputed"`
	Message string `json:"message"`
}
