package sim

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"example.com/reeve/boot/agent/protocol"
)

// agentServer is Reeve's side of the agent's protocol, in the types that the real agent uses.
type agentServer struct {
	job protocol.Job
	// answers has the status for each report of a phase. StatusOK stands for a hold.
	answers map[protocol.Phase]int
	hello   protocol.Hello
	reports []protocol.Report
}

func (b *rig) serveAgent(w http.ResponseWriter, r *http.Request) {
	decode := func(message any) {
		decoder := json.NewDecoder(r.Body)
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(message); err != nil || r.Method != http.MethodPost {
			b.t.Errorf("%s %s: %v", r.Method, r.URL, err)
		}
	}
	if r.URL.Path == "/agent/"+protocol.JobPath {
		decode(&b.agent.hello)
		_ = json.NewEncoder(w).Encode(b.agent.job)
		return
	}
	var report protocol.Report
	decode(&report)
	expect(b, "the report's run", report.Run, b.agent.hello.Run)
	b.agent.reports = append(b.agent.reports, report)
	status, set := b.agent.answers[report.Phase]
	if set {
		w.WriteHeader(status)
	}
	_ = json.NewEncoder(w).Encode(protocol.Verdict{Hold: set})
}

func (b *rig) imageJob() protocol.Job {
	job := b.eraseJob()
	job.Erase, job.Image = nil, &protocol.ImageJob{SeedURL: site + "/seed/"}
	job.Image.URL, job.Image.Checksum = OSImage(site, "new")
	return job
}

func (b *rig) eraseJob() protocol.Job {
	return protocol.Job{Version: protocol.Version, MACs: b.MACs()[:1], HeartbeatMillis: 1000, Erase: &protocol.EraseJob{}}
}

func (b *rig) bootAgent(job protocol.Job) {
	b.put("/boot.ipxe", "#!ipxe\nkernel vmlinuz initrd=initrd.img "+protocol.URLParameter+"="+site+"/agent/ "+
		protocol.InterfaceParameter+"=01-${netX/mac:hexhyp}\ninitrd initrd.img\nboot\n")
	b.put("/seed/meta-data", "instance-id: i-1\npublic-keys: [first key, second key]\n")
	b.put("/seed/user-data", "phone_home: {url: "+site+"/signal/home}\n")
	b.lock.Lock()
	b.agent.job = job
	b.lock.Unlock()
	b.netBoot()
}

func (b *rig) answer(answers map[protocol.Phase]int) {
	b.lock.Lock()
	defer b.lock.Unlock()
	b.agent.answers = answers
}

func (b *rig) reports() []protocol.Report {
	b.lock.Lock()
	defer b.lock.Unlock()
	return slices.Clone(b.agent.reports)
}

func (b *rig) lastReport() protocol.Report {
	reports := b.reports()
	return reports[len(reports)-1]
}

// phases gives those that were reported, with a failure's cause in place of its phase.
func (b *rig) phases() string {
	var phases []string
	for _, report := range b.reports() {
		if report.Failure != nil {
			report.Phase = protocol.Phase(report.Failure.Cause)
		}
		phases = append(phases, string(report.Phase))
	}
	return strings.Join(slices.Compact(phases), " ")
}

func (b *rig) reportsIn(wait time.Duration) int {
	before := len(b.reports())
	time.Sleep(wait)
	return len(b.reports()) - before
}

// contents gives each drive as OS/data.
func (b *rig) contents() string {
	var drives []string
	for _, drive := range b.Drives() {
		drives = append(drives, drive.OS+"/"+drive.Data)
	}
	return strings.Join(drives, " ")
}
