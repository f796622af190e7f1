package main

// hostMutations break the rules of one host. Their files are in actors/lifecycle.
var hostMutations = []mutation{
	{
		"an update starts under a tenant unasked", "resting.go",
		"\tt.disarmUnserved()\n\tnext :=",
		"\tif t.State == AssignedReady && t.Queue != nil && !t.StateProgress.Sequence.running() {\n" +
			"return t.beginUpdate(FirmwareJob{Update: t.dequeueUpdate()})\n}\n\tt.disarmUnserved()\n\tnext :=",
	},
	{
		"a wrong version is a success", "update_verify.go",
		"return t.mismatched(comparison)", "return t.verified()",
	},
	{
		"a withdrawal does nothing", "withdraw_updates.go",
		"t.setQueue(kept)", "_ = kept",
	},
	{
		"a later failure hides that a host is half flashed", "failure.go",
		"if t.Failure.Cause != ReprovisioningFailed {", "if true {",
	},
	{
		"a failed wipe is clean", "wipe.go",
		"return attempt.Reports == 0 && ", "return ",
	},
	{
		"an empty list of drives is clean", "erase_drives.go",
		"case erase.Done > 0 && !missing:", "case !missing:",
	},
	{
		"a drive without secure erase is clean", "erase_drives.go",
		"\tcase unerasable >= 0:\n", "\tcase unerasable >= 0:\n\t\treturn t.erased(\"\")\n\tcase false:\n",
	},
	{
		"a pause voids no serve", "serve.go",
		"if attempt.Installed && t.env.Paused {", "if t.env.Paused {",
	},
	{
		"a pause stops no deadline", "hold.go",
		"\tt.stopClock()\n\tt.BMCRestart", "\tt.BMCRestart",
	},
	{
		"a host in maintenance is allocated", "availability.go",
		"case h.Maintenance:", "case false:",
	},
	{
		"a host with a boot override is allocated", "availability.go",
		"case h.Override != nil:\n\t\treturn Overridden", "case false:\n\t\treturn Overridden",
	},
	{
		"a boot override is never served", "boot_answer.go",
		"case t.Override != nil:", "case false:",
	},
	{
		"a host that is Off is adopted", "reservation.go",
		"case t.Power != driver.On:", "case false:",
	},
	{
		"an adopted host is switched off", "reservation.go",
		"if t.DesiredPower == spec.DesiredOff {", "if false {",
	},
	{
		"a script with completion none stays armed", "resting.go",
		"t.Instance.Attempt.Armed = false", "",
	},
	{
		"a script with completion none is served again", "resting.go",
		"t.Instance.Attempt.Armed = false", "defer func() { t.Instance.Attempt.AwaitingSince = t.now }()",
	},
	{
		"a quiet window is half as long", "quiet_window.go",
		"start.Add(t.env.QuietWindow)", "start.Add(t.env.QuietWindow / 2)",
	},
	{
		"a quiet window passes in firmware setup", "quiet_window.go",
		"!= driver.ProgressSetup", "!= \"never\"",
	},
	{
		"a quiet window passes while Reeve is away", "quiet_window.go",
		"t.listeningSince())", "time.Time{})",
	},
	{
		"a failure after a quiet Ready is ignored", "contradicted_evidence.go",
		"\t\tt.withdrawEvidence()\n", "",
	},
	{
		"a boot loop after a quiet Ready goes unsaid", "resting.go",
		"t.countDiskBoot()", "",
	},
	{
		"a machine that is turned away counts as quiet", "serve.go",
		"return h.Instance.Attempt.MACRemoved || source.IsValid() && !h.Spec.BootsFrom(source)",
		"return source.IsValid() && false",
	},
	{
		"a step of the clock counts as time", "clock_step.go",
		"t.moveTimers(by)", "_ = by",
	},
	{
		"a pause stops no workflow", "hold.go",
		"return t.env.Paused || t.awaitsUpgrade()", "return t.awaitsUpgrade()",
	},
	{
		"power is cut while firmware is written", "pending_write.go",
		"return !command.InterruptsFlash() || t.confirmNothingIsWritten()", "return true",
	},
	{
		"a write leaves before the last one has shown", "pending_write.go",
		"if t.PendingWrite.ID != 0 && !overtakes {", "if false && !overtakes {",
	},
	{
		"a shutdown is forgotten once it is sent", "pending_shutdown.go",
		"t.ShutdownAt = t.now", "",
	},
	{
		"an update forces a running OS off", "update_end.go",
		"return job.PowerBefore != driver.Off || h.BootProgress.Stage.InOS()", "return false",
	},
	{
		"an update leaves a host On that was Off", "update_end.go",
		"if t.HasInstance() || job.PowerBefore", "if true || job.PowerBefore",
	},
	{
		"a lock does not stop the workflow", "step.go",
		"case t.Lock != nil:", "case false:",
	},
	{
		"a lock does not switch the host off", "lock_off.go",
		"if t.Lock.Off {", "if false {",
	},
	{
		"a lock from a backup switches off before the resume", "lock.go",
		" && (env.RestoredAt.IsZero() || l.AfterRestore.Equal(env.RestoredAt))", "",
	},
	{
		"a lock without off ends an earlier off", "lock.go",
		"if m.Off.Set {", "if true {",
	},
	{
		"a locked host is allocated", "availability.go",
		"case h.Lock != nil:", "case false:",
	},
	{
		"drives are listed before POST has ended", "drive_list.go",
		"case t.postHasEnded():", "case true:",
	},
	{
		"a drive that was seen before is not missed", "erase_drives.go",
		"case erase.Done > 0 && !missing:", "case erase.Done > 0:",
	},
	{
		"another machine's MACs block nothing", "identity_doubt.go",
		"if h.showsOtherMACs() {", "if false {",
	},
	{
		"a host with another tenant's data is rented out", "reservation.go",
		"if t.DataOwner != \"\" && t.DataOwner != instance.Tenant {", "if false {",
	},
	{
		"a removed host's data is forgotten", "left_data.go",
		"if t.DataOwner == \"\" {", "if true {",
	},
	{
		"a host with a boot override is adopted", "reservation.go",
		"case t.Override != nil:", "case false:",
	},
	{
		"a failed host keeps its slot", "update_queue.go",
		"case h.State.updating():\n\t\treturn h.FirmwareJob",
		"case h.FirmwareJob.Update != nil:\n\t\treturn h.FirmwareJob",
	},
	{
		"an image is sent without its baseline's word", "update_permission.go",
		"case t.seen != nil && t.seen.Standing != \"\" && !t.seen.Standing.allows(job):", "case false:",
	},
	{
		"an operator's withdrawal does not stop a retry", "update_permission.go",
		"case job.Withdrawn:", "case false:",
	},
	{
		"a host that does not boot counts as updated", "update_boot.go",
		"if job.ColdCycles == 0 || job.Booted {", "if true {",
	},
	{
		"the agent writes under a pause or a lock", "agent_report.go",
		"t.agent.Hold = m.Phase.needsPermission() && t.held() ||", "t.agent.Hold =",
	},
	{
		"the agent of an ended attempt goes on", "agent_report.go",
		"case !t.jobStands(attempt):\n\t\tt.dismissReporter()", "case !t.jobStands(attempt):",
	},
	{
		"the agent works on another machine", "agent.go",
		"return slices.Contains(t.Spec.MACs, mac) }", "return mac != \"\" }",
	},
	{
		"an image is Ready under completion none before it is written", "attempt.go",
		"a.Completion == CompletionNone && !a.bootsAgent()", "a.Completion == CompletionNone",
	},
	{
		"a quiet window passes while the agent is at work", "quiet_window.go",
		" || attempt.awaitsAgent()", "",
	},
	{
		"a half-written image can be accepted", "instance_requests.go",
		"t.Instance.Attempt.Agent.RootDisk == RootDiskOverwritten", "false",
	},
	{
		"a running attempt takes the next one's image", "agent_image.go",
		"cmp.Or(s.ArmedImage, s.Image)", "cmp.Or(s.Image, s.ArmedImage)",
	},
	{
		"a disk that the agent has skipped is clean", "agent_erase.go",
		"case len(failed) > 0:", "case false:",
	},
	{
		"a disk that the agent no longer sees is clean", "agent_erase.go",
		"case t.missingDrives() != \"\":", "case false:",
	},
	{
		"a reboot that fails ends a rescue", "rescue.go",
		"if t.Rescue.Serves > 0 {", "if false {",
	},
	{
		"a reading before the end of POST shows a loss", "facts.go",
		"if short && !complete {", "if false {",
	},
	{
		"a host that has lost hardware is free", "availability.go",
		" || h.HasRaised(HardwareLost) ||", " ||",
	},
	{
		"a busy node reads known facts again", "facts_reading.go",
		" || t.env.FactsBusy", "",
	},
	{
		"an IPMI host is started on boot flags that may have expired", "ipmi.go",
		" || t.Live.ReadStartedAt.Sub(t.Live.BootSetAt) > maxBootFlagsAge", "",
	},
	{
		"an IPMI host is switched off without a look at its serial", "ipmi.go",
		"t.Live.ReadQuery.Activity || ", "",
	},
	{
		"a password is dropped while its change may still land", "password_answers.go",
		"case t.now.Before(change.MayLandUntil):", "case false:",
	},
	{
		"a password whose answer was lost with its node was never sent", "password_calls.go",
		"change.Expires.Add(passwordLateness), time.Time{}", "time.Time{}, time.Time{}",
	},
	{
		"a password is sent while the site is paused", "password_calls.go",
		"t.env.Paused || t.firmwareMayChange()", "t.firmwareMayChange()",
	},
	{
		"a typed password replaces a rotated one unchecked", "password_edits.go",
		"if spare != is && ", "if false && ",
	},
}
