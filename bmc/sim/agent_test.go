package sim

import (
	"crypto/sha512"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"example.com/reeve/boot/agent/protocol"
)

const (
	allPhases = "preparing writing finishing installed"
	// What a used machine's drives hold before, during and after the write of an image to the first.
	untouched, halfWritten, written = "old/old /old", "/new /old", "new/new /old"
)

func TestAgentWritesAnImage(t *testing.T) {
	const other = "old/old new/new"
	with := func(fault Fault) Config { return Config{Faults: []Fault{fault}} }
	hints := func(hints protocol.RootDiskHints) func(*protocol.ImageJob) {
		return func(job *protocol.ImageJob) { job.RootDisk = hints }
	}
	lastOnSecond := func(erased bool) func(*protocol.ImageJob) {
		return func(job *protocol.ImageJob) {
			job.LastDisk, job.LastImageErased = &protocol.Disk{Serial: "SIM0000000000D1", WWN: "025e000000000001"}, erased
		}
	}
	second := hints(protocol.RootDiskHints{Serial: " sim0000000000d1"})
	for name, tt := range map[string]struct {
		config                  Config
		change                  func(*protocol.ImageJob)
		phases, drives, running string
	}{
		"plain":     {Config{}, nil, allPhases, written, "new"},
		"multi-nic": {with(MultiNIC), nil, allPhases, written, "new"},
		"sha512": {Config{}, func(job *protocol.ImageJob) {
			job.Checksum = fmt.Sprintf("sha512:%x", sha512.Sum512(osImage("new")))
		}, allPhases, written, "new"},
		"qcow2": {Config{}, func(job *protocol.ImageJob) { job.URL, job.Checksum = OSImage(site, "new.qcow2") },
			"preparing downloading writing finishing installed", written, "new"},
		"a hint under UEFI":        {Config{UEFI: true}, second, allPhases, other, "new"},
		"a BIOS starts the old OS": {Config{}, second, allPhases, other, "old"},
		"a WWN": {Config{UEFI: true}, hints(protocol.RootDiskHints{WWN: "0x025E000000000001", Model: "nvme"}),
			allPhases, other, "new"},
		"the smallest disk":            {Config{UEFI: true, DriveBytes: []int64{2e12}}, nil, allPhases, other, "new"},
		"one that has room":            {Config{DriveBytes: []int64{2e12, 512}}, nil, allPhases, written, "new"},
		"the last disk":                {Config{UEFI: true}, lastOnSecond(false), allPhases, other, "new"},
		"an erased last disk has gone": {with(DriveMissing), lastOnSecond(true), allPhases, written, "new"},

		"the last disk has gone": {with(DriveMissing), lastOnSecond(false), "preparing no-matching-disk", untouched, ""},
		"the last disk is small": {Config{DriveBytes: []int64{2e12, 512}}, lastOnSecond(false),
			"preparing disk-too-small", untouched, ""},
		"no match": {Config{}, hints(protocol.RootDiskHints{MinGiB: 900}), "preparing no-matching-disk", untouched, ""},
		"no room":  {Config{DriveBytes: []int64{512, 512}}, nil, "preparing disk-too-small", untouched, ""},
		"another architecture": {Config{ARM64: true}, func(job *protocol.ImageJob) { job.Arch = protocol.AMD64 },
			"preparing wrong-architecture", untouched, ""},
		"a 404": {Config{}, func(job *protocol.ImageJob) { job.URL = site + "/gone" },
			"preparing image-not-found", untouched, ""},
		"a web page": {Config{}, func(job *protocol.ImageJob) { job.URL = site + "/login" },
			"preparing not-a-disk-image", untouched, ""},
		"a qcow2's wrong digest": {Config{}, func(job *protocol.ImageJob) { job.URL += ".qcow2" },
			"preparing downloading wrong-digest", untouched, ""},
		"a wrong digest": {Config{}, func(job *protocol.ImageJob) { job.URL += "er" },
			"preparing writing wrong-digest", "/newer /old", ""},

		"agent-crashes":         {with(AgentCrashes), nil, "preparing writing", halfWritten, ""},
		"agent-without-network": {with(AgentWithoutNetwork), nil, "", untouched, ""},
		"agent-other-version":   {with(AgentOtherVersion), nil, "", untouched, ""},
		"agent-other-macs":      {with(AgentOtherMACs), nil, "preparing wrong-machine", untouched, ""},
		"agent-replies-lost":    {with(AgentRepliesLost), nil, allPhases, written, "new"},
		"download-cut":          {with(DownloadCut), nil, "preparing writing download-cut", halfWritten, ""},
		"disk-write-fails":      {with(DiskWriteFails), nil, "preparing writing disk-error", halfWritten, ""},
		"disk-does-not-boot":    {with(DiskDoesNotBoot), nil, allPhases, written, ""},
	} {
		tt.config.OS = "old"
		onRig(t, name, tt.config, func(b *rig) {
			b.put("/login", "<html>")
			job := b.imageJob()
			if tt.change != nil {
				tt.change(job.Image)
			}
			b.bootAgent(job)
			expect(b, "phases", b.phases(), tt.phases)
			expect(b, "drives", b.contents(), tt.drives)
			expect(b, "running", b.Status().Running, tt.running)
			expect(b, "phoned home", b.signals() == "home", tt.running == "new")
		})
	}
}

func TestAgentObeysItsAnswers(t *testing.T) {
	for phase, drives := range map[protocol.Phase]string{
		protocol.Writing: untouched, protocol.Finishing: halfWritten, protocol.Installed: written,
	} {
		for _, status := range []int{http.StatusOK, http.StatusTooManyRequests, http.StatusBadGateway} {
			onRig(t, fmt.Sprint("waits before ", phase, " on ", status), Config{OS: "old"}, func(b *rig) {
				b.answer(map[protocol.Phase]int{phase: status})
				b.bootAgent(b.imageJob())
				expect(b, "drives", b.contents(), drives)
				expect(b, "boots", b.Status().Boots, 1)
				b.answer(nil)
				// The OS has its seed on the disk.
				b.put("/seed/user-data", "")
				settle()
				expect(b, "signals", b.signals(), "home")
			})
		}
		for status, boots := range map[int]int{http.StatusGone: 1, http.StatusConflict: 2} {
			onRig(t, fmt.Sprint("stops before ", phase, " on ", status), Config{OS: "old"}, func(b *rig) {
				b.answer(map[protocol.Phase]int{phase: status})
				b.bootAgent(b.imageJob())
				b.answer(nil)
				expect(b, "reports", b.reportsIn(time.Minute), 0)
				expect(b, "drives", b.contents(), drives)
				expect(b, "boots", b.Status().Boots, boots)
			})
		}
	}
	onRig(t, "a refused heartbeat ends a write", Config{OS: "old", Faults: []Fault{AgentStalls}}, func(b *rig) {
		b.bootAgent(b.imageJob())
		expect(b, "heartbeats", b.reportsIn(10*time.Second), 10)
		expect(b, "percent", b.lastReport().Percent, 50)
		b.answer(map[protocol.Phase]int{protocol.Writing: http.StatusGone})
		settle()
		b.Clear(AgentStalls)
		settle()
		expect(b, "drives", b.contents(), halfWritten)
	})
	onRig(t, "agent-hangs", Config{Faults: []Fault{AgentHangs}}, func(b *rig) {
		b.bootAgent(b.imageJob())
		expect(b, "heartbeats", b.reportsIn(time.Minute), 0)
		expect(b, "status", b.Status(), Status{Power: On, Stage: StageInstalling, Boots: 1})
	})
}

func TestAgentErases(t *testing.T) {
	for fault, want := range map[Fault]struct {
		drives string
		// listed are the drives of the BMC, and then those that the agent shows and that it erases.
		listed string
	}{
		MultiNIC:     {"/ /", "2 D0 D1 D0 D1"},
		DriveSlow:    {"/ /", "2 D0 D0 D1"},
		EraseFails:   {"/ /old", "2 D0 D1 D0"},
		DriveUnseen:  {"/ /old", "2 D0 D0"},
		DriveMissing: {"/ /old", "1 D0 D0"},
		AgentCrashes: {"/old /old", "2 D0 D1"},
	} {
		onRig(t, string(fault), Config{OS: "old", Faults: []Fault{fault}}, func(b *rig) {
			b.bootAgent(b.eraseJob())
			expect(b, "drives", b.contents(), want.drives)
			listed := b.get(system + "/Storage/1").field("Drives@odata.count")
			erasures := b.lastReport().Erasures
			for _, disk := range b.agent.hello.Disks {
				listed += " " + disk.Serial
			}
			for _, erasure := range erasures {
				if erasure.Marks > 0 && erasure.Error == "" {
					listed += " " + erasure.Disk.Serial
				}
			}
			serial := b.get(system + "/Storage/1/Drives/0").field("SerialNumber")
			expect(b, "listed", strings.ReplaceAll(listed, strings.TrimSuffix(serial, "D0"), ""), want.listed)
			expect(b, "power", b.Status().Power, On)
		})
	}
}
