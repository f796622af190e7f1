package boot

import (
	"time"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/boot/agent/protocol"
)

// The rules import nothing of the agent, so this file translates between their messages and its protocol.

// lldpListenTime spans two of the announcements that a switch makes every 30 seconds, so that one may be lost.
const lldpListenTime = 65 * time.Second

func helloMessage(hello protocol.Hello) lifecycle.AgentHello {
	message := lifecycle.AgentHello{Run: hello.Run, Disks: storedDisks(hello.Disks), Facts: storedFacts(hello.Facts)}
	for _, text := range hello.MACs {
		// An interface may have an address of another kind, such as InfiniBand's.
		if mac, err := spec.ParseMAC(text); err == nil {
			message.MACs = append(message.MACs, mac)
		}
	}
	return message
}

func reportMessage(report protocol.Report) lifecycle.AgentReport {
	message := lifecycle.AgentReport{
		Run: report.Run, Progress: lifecycle.Progress{Phase: lifecycle.Phase(report.Phase), Percent: report.Percent},
		Disks: storedDisks(report.Disks), BIOSDrive: report.BIOSDrive, Warnings: report.Warnings,
		Facts: storedFacts(report.Facts), ImageBytes: report.ImageBytes,
	}
	if report.RootDisk != nil {
		message.RootDisk = storedDisk(*report.RootDisk)
	}
	for _, erasure := range report.Erasures {
		message.Erasures = append(message.Erasures, lifecycle.Erasure{
			Disk: storedDisk(erasure.Disk), Method: string(erasure.Method), Marks: erasure.Marks,
			Error: erasure.Error, Note: erasure.Note,
		})
	}
	if failure := report.Failure; failure != nil {
		message.Failure = lifecycle.AgentFailure{
			Reason: lifecycle.Reason(failure.Cause), Message: failure.Message, Retryable: failure.Retryable,
			Log: report.Log[max(0, len(report.Log)-logWindow):],
		}
	}
	return message
}

func storedDisk(disk protocol.Disk) lifecycle.Disk {
	return lifecycle.Disk{
		Name: disk.Name, Path: disk.Path, Serial: disk.Serial, WWN: disk.WWN, Model: disk.Model, Bytes: disk.Bytes,
		Rotational: disk.Rotational, Removable: disk.Removable,
	}
}

func storedDisks(disks []protocol.Disk) (stored []lifecycle.Disk) {
	for _, disk := range disks {
		stored = append(stored, storedDisk(disk))
	}
	return stored
}

func sentDisk(disk lifecycle.Disk) protocol.Disk {
	return protocol.Disk{
		Name: disk.Name, Path: disk.Path, Serial: disk.Serial, WWN: disk.WWN, Model: disk.Model, Bytes: disk.Bytes,
		Rotational: disk.Rotational, Removable: disk.Removable,
	}
}

func jobOf(task *lifecycle.AgentTask, urls attemptURLs, now time.Time) protocol.Job {
	job := protocol.Job{
		Version: protocol.Version, Time: now.UTC(), MACs: textsOf(task.MACs),
		HeartbeatMillis: max(int(task.Heartbeat.Milliseconds()), 1),
	}
	var expected []protocol.Disk
	for _, disk := range task.Expected {
		expected = append(expected, sentDisk(disk))
	}
	if task.Job == lifecycle.InspectJob {
		job.Inspect = &protocol.InspectJob{ListenMillis: int(lldpListenTime.Milliseconds()), Expected: expected}
		return job
	}
	if task.Job == lifecycle.EraseJob {
		job.Erase = &protocol.EraseJob{Expected: append([]protocol.Disk{}, expected...)}
		return job
	}
	hints := task.RootDisk
	job.Image = &protocol.ImageJob{
		URL: string(task.Image.URL), Checksum: task.Image.Checksum, Arch: protocol.Arch(task.Image.Arch),
		SeedURL: urls.seed(), Expected: expected,
		RootDisk: protocol.RootDiskHints{Serial: hints.Serial, WWN: hints.WWN, Model: hints.Model, MinGiB: hints.MinGiB},
	}
	if hints.Rotational.Set {
		job.Image.RootDisk.Rotational = &hints.Rotational.Value
	}
	if task.LastDisk != nil {
		job.Image.LastDisk, job.Image.LastImageErased = new(sentDisk(*task.LastDisk)), task.LastImageErased
	}
	return job
}
