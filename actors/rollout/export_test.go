package rollout

// The passes of a roller, for the simulation, which keeps the time itself.
var (
	CheckPass = (*Roller).check
	RollPass  = (*Roller).roll
)
