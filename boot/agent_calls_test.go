package boot

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"net/http"
	"net/netip"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
	"example.com/reeve/boot/agent/protocol"
	"example.com/reeve/boot/agentfiles"
)

const (
	jobPath    = attemptPath + "agent/job"
	reportPath = attemptPath + "agent/report"
)

func TestTheAgentsScript(t *testing.T) {
	fleet := &fakeFleet{answer: lifecycle.BootAnswer{
		Kind: lifecycle.RunScript, Agent: true, Host: "r1-n1", Token: "t0ken", Note: "serve 1 of 4",
	}}
	reply := ask(Options{Fleet: fleet, AgentKernelArgs: " console=ttyS1  nomodeset"}, http.MethodGet, bootPath, "")
	want(t, reply, http.StatusOK, `#!ipxe
set failed-url http://example.com/api/v0/attempts/r1-n1/t0ken/failed
echo Reeve: r1-n1: booting the agent, serve 1 of 4
set reeve-arch amd64
set reeve-serial ttyS0
iseq ${buildarch} arm64 && set reeve-arch arm64 ||
iseq ${buildarch} arm64 && set reeve-serial ttyAMA0 ||
kernel http://example.com/agent/${reeve-arch}/vmlinuz initrd=initrd.img `+
		`reeve.url=http://example.com/api/v0/attempts/r1-n1/t0ken/agent/ BOOTIF=01-${netX/mac:hexhyp} edd=on panic=10 `+
		`quiet console=tty0 console=${reeve-serial},115200 console=ttyS1 nomodeset
initrd http://example.com/agent/${reeve-arch}/initrd.img
boot
`)
}

func TestABIOSIsSentToTheImagesDisk(t *testing.T) {
	fleet := &fakeFleet{answer: lifecycle.BootAnswer{Kind: lifecycle.GoToDisk, BIOSDrive: 0x8a}}
	if script := ask(Options{Fleet: fleet}, http.MethodGet, bootPath, "").Body.String(); !strings.Contains(script,
		"sanboot --no-describe --drive 0x8a ||") {
		t.Error(script)
	}
}

func TestOnlyTheAgentsBootFilesAreServed(t *testing.T) {
	options := Options{Fleet: &fakeFleet{}, AgentFiles: agentfiles.Folder(t.TempDir())}
	if err := options.AgentFiles.InstallSimulated(protocol.AMD64); err != nil {
		t.Fatal(err)
	}
	want(t, ask(options, http.MethodGet, "/agent/amd64/vmlinuz", ""), http.StatusOK, "a simulated kernel\n")
	for _, name := range []string{"arm64/vmlinuz", "amd64/manifest.json", "amd64/../amd64/vmlinuz", "amd64"} {
		want(t, ask(options, http.MethodGet, "/agent/"+name, ""), http.StatusNotFound,
			"agent_dir holds no such boot file; run: reeve agent build\n")
	}
}

func TestAHelloGetsItsJob(t *testing.T) {
	disk := lifecycle.Disk{Name: "sda", Path: "p", Serial: "s", WWN: "w", Model: "m", Bytes: 9, Removable: true}
	fleet := &fakeFleet{agent: lifecycle.AgentAnswer{Task: &lifecycle.AgentTask{
		Job: lifecycle.ImageJob, MACs: []spec.MAC{"02:00:00:00:00:01"}, Heartbeat: time.Second, LastDisk: &disk,
		Image:    &lifecycle.Image{URL: "http://images.example/a?b", Checksum: "sha256:c", Arch: "arm64"},
		RootDisk: lifecycle.RootDiskHints{Model: "m", MinGiB: 2, Rotational: spec.Some(false)},
	}}}
	reply := ask(Options{Fleet: fleet}, http.MethodPost, jobPath, `{"version": 1, "run": "r",
		"macs": ["02:00:00:00:00:0A", "80:00:02:08:fe:80:00:00:00:00:00:00:00:02:c9:03:00:0a:0b:0c"], "disks": [
		{"name": "sda", "path": "p", "serial": "s", "wwn": "w", "model": "m", "bytes": 9, "removable": true}]}`)
	hello := lifecycle.AgentHello{
		Token: "t0ken", Source: netip.MustParseAddr("192.0.2.1"), Run: "r", MACs: []spec.MAC{"02:00:00:00:00:0a"},
		Disks: []lifecycle.Disk{disk},
	}
	if !reflect.DeepEqual(fleet.message, hello) {
		t.Errorf("the host got %+v", fleet.message)
	}
	var job protocol.Job
	if err := json.Unmarshal(reply.Body.Bytes(), &job); err != nil || job.Time.IsZero() {
		t.Fatal(err, reply.Body)
	}
	wanted := protocol.Job{
		Version: 1, Time: job.Time, MACs: []string{"02:00:00:00:00:01"}, HeartbeatMillis: 1000,
		Image: &protocol.ImageJob{
			URL: "http://images.example/a?b", Checksum: "sha256:c", Arch: protocol.ARM64, LastDisk: new(sentDisk(disk)),
			RootDisk: protocol.RootDiskHints{Model: "m", MinGiB: 2, Rotational: new(false)},
			SeedURL:  "http://example.com" + attemptPath + "cloud-init/",
		},
	}
	if !reflect.DeepEqual(job, wanted) {
		t.Errorf("the agent got %s", reply.Body)
	}
}

func TestAnotherVersionIsToldToTheHostUnread(t *testing.T) {
	for _, path := range []string{jobPath, reportPath} {
		fleet := &fakeFleet{agent: lifecycle.AgentAnswer{Stop: "stale"}}
		reply := ask(Options{Fleet: fleet}, http.MethodPost, path, `{"version": 2, "run": {}}`)
		want(t, reply, http.StatusForbidden, "stale\n")
		if !reflect.DeepEqual(fleet.message, lifecycle.AgentHello{Token: "t0ken", OtherProtocol: true}) {
			t.Errorf("the host got %+v", fleet.message)
		}
	}
}

func TestReportsAreAnswered(t *testing.T) {
	const report = `{"version": 1, "run": "r", "phase": "writing"}`
	for _, c := range []struct {
		fleet  fakeFleet
		body   string
		status int
	}{
		{fakeFleet{}, report, http.StatusOK},
		{fakeFleet{err: &spec.RequestError{Code: spec.CodeWrongState}}, report, http.StatusConflict},
		{fakeFleet{err: &spec.RequestError{Code: spec.CodeStaleToken}}, report, http.StatusForbidden},
		{fakeFleet{agent: lifecycle.AgentAnswer{Stop: "ended", Restart: true}}, report, http.StatusConflict},
		{fakeFleet{}, `{"erasures": [{}` + strings.Repeat(",{}", 80_000) + "]}", http.StatusRequestEntityTooLarge},
		{fakeFleet{}, "<html>", http.StatusBadRequest},
		{fakeFleet{}, `{"version": 1}`, http.StatusBadRequest},
		{fakeFleet{}, `{"version": 1, "run": "r", "disks": [{}` + strings.Repeat(",{}", protocol.MaxDisks) + "]}",
			http.StatusBadRequest},
		{fakeFleet{}, strings.Repeat(" ", protocol.MaxBodyBytes) + report, http.StatusRequestEntityTooLarge},
	} {
		if reply := ask(Options{Fleet: &c.fleet}, http.MethodPost, reportPath, c.body); reply.Code != c.status {
			t.Errorf("%.50q: got %d %s, want %d", c.body, reply.Code, reply.Body, c.status)
		}
	}
	held := &fakeFleet{agent: lifecycle.AgentAnswer{Hold: true}}
	want(t, ask(Options{Fleet: held}, http.MethodPost, reportPath, report), http.StatusOK, `{"hold":true}`)
}

func TestTheLongestReportIsTaken(t *testing.T) {
	disk := protocol.Disk{
		Name: "sdaa", Path: "pci-0000:00:17.0-sas-phy12-lun-0", Serial: "ZL2ABCDE0000C1234567", WWN: "5000c500a1b2c3d4",
		Model: "ST20000NM007D-3DJ103", Bytes: 20e12, SectorSize: 512, Rotational: true, Removable: true,
	}
	erasure := protocol.Erasure{Disk: disk, Method: protocol.Overwrite, Marks: 256, Note: strings.Repeat("a reason, ", 8)}
	body, _ := json.Marshal(protocol.Report{
		Version: 1, Run: "r", Phase: protocol.Erased, Disks: slices.Repeat([]protocol.Disk{disk}, protocol.MaxDisks),
		Erasures: slices.Repeat([]protocol.Erasure{erasure}, protocol.MaxDisks),
	})
	want(t, ask(Options{Fleet: &fakeFleet{}}, http.MethodPost, reportPath, string(body)), http.StatusOK, "{}")
}

func TestALargeBodyIsReadOnlyForAToken(t *testing.T) {
	body := strings.NewReader(strings.Repeat(" ", protocol.MaxBodyBytes))
	fleet := &fakeFleet{err: &spec.RequestError{Code: spec.CodeStaleToken}}
	reply := ask(Options{Fleet: fleet}, http.MethodPost, reportPath, "", func(r *http.Request) {
		r.Body, r.ContentLength = io.NopCloser(body), body.Size()
	})
	if reply.Code != http.StatusForbidden || int64(body.Len()) != body.Size() {
		t.Errorf("got %d, with %d bytes unread", reply.Code, body.Len())
	}
}

// The rules cannot import the protocol, so this reads its source for what they must know.
func TestTheRulesKnowEveryCauseOfTheProtocol(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "agent/protocol/report.go", nil, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	causes := []lifecycle.Reason{lifecycle.ReasonAgentVersion}
	for node := range ast.Preorder(file) {
		if constant, ok := node.(*ast.ValueSpec); ok && types.ExprString(constant.Type) == "Cause" {
			cause, _ := strconv.Unquote(types.ExprString(constant.Values[0]))
			causes = append(causes, lifecycle.Reason(cause))
		}
	}
	if known := lifecycle.AgentReasons(); !slices.Equal(slices.Sorted(slices.Values(causes)),
		slices.Sorted(slices.Values(known))) {
		t.Errorf("the protocol has %v, and the rules %v", causes, known)
	}
}
