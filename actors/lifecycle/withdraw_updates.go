package lifecycle

import "example.com/reeve/actors/spec"

// WithdrawUpdates takes back updates that have not begun. With a name it is a roll-out that takes back its own.
// Without, it is an operator who takes back all, and whom neither a baseline nor a tenant's retry may overrule.
type WithdrawUpdates struct{ Baseline string }

// Kind names the message.
func (WithdrawUpdates) Kind() string { return "withdraw-updates" }

func (m WithdrawUpdates) apply(t *turn) *spec.RequestError {
	var kept, withdrawn UpdateQueue
	for _, update := range t.Queue.List() {
		if update.Begun || m.Baseline != "" && update.Rollout.Baseline != m.Baseline {
			kept = append(kept, update)
		} else {
			withdrawn = append(withdrawn, update)
		}
	}
	t.setQueue(kept)
	t.leavesRollouts = m.Baseline == ""
	if m.Baseline == "" && t.jobCanBeWithdrawn() {
		t.FirmwareJob.Withdrawn, withdrawn = true, append(withdrawn, t.FirmwareJob.Update)
	}
	for _, update := range withdrawn {
		event := Event{
			Kind: EventUpdateWithdrawn, Message: "a pending firmware update was withdrawn", Detail: update.describe(),
		}
		if m.Baseline == "" {
			event.Rollout, event.Result = update.Rollout, UpdateWithdrawn
		}
		t.emitForTenant(event)
	}
	return nil
}

// jobCanBeWithdrawn is true of an update that has failed, and of one that has yet to send its image.
func (t *turn) jobCanBeWithdrawn() bool {
	job := &t.FirmwareJob
	if job.Update == nil || job.Withdrawn || !t.env.CanStore(FormatConditions) {
		return false
	}
	return !t.State.updating() || job.Started == 0 && !job.Update.Staged && job.Result == ""
}
