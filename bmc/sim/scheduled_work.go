package sim

import "context"

// awaitBoot holds a scheduled task's work until [Machine.runScheduled] lets it go on. The lock must not be held.
func (t *task) awaitBoot(ctx context.Context) {
	select {
	case <-t.booted:
	case <-ctx.Done():
	}
}

func (m *Machine) scheduledTasks() []*task {
	var found []*task
	for _, t := range m.bmc.front().tasks {
		if t.machine == m && t.phase == scheduled {
			found = append(found, t)
		}
	}
	return found
}

// runScheduled takes the place of a boot: the firmware does the work, and then restarts the host by
// itself. A boot override is kept for that second start.
func (m *Machine) runScheduled(ctx context.Context, tasks []*task) {
	// The tasks still read as scheduled for a while after POST, which tempts a client to cycle again.
	sleep(ctx, m.config.Timing.POST+m.config.Timing.Glitch)
	started := m.do(ctx, func() {
		m.status.Stage = StageScheduledWork
		m.print("running scheduled jobs: do not switch off")
		for _, t := range tasks {
			t.phase = writing
			close(t.booted)
		}
	})
	if !started {
		return
	}
	for _, t := range tasks {
		<-t.done
	}
	m.do(ctx, m.restart)
}
