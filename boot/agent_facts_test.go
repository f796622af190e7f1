package boot

import (
	"encoding/json"
	"net/http"
	"reflect"
	"testing"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
	"example.com/reeve/boot/agent/protocol"
)

func TestFactsReachTheHost(t *testing.T) {
	for sent, wanted := range map[string]*driver.Facts{
		`null`:                          nil,
		`{"gpus": [], "unread": ["x"]}`: {GPUs: []driver.GPU{}, Unread: []string{"x"}},
		`{"cpus": 2, "cores": 96, "cpuModel": "Xeon", "arch": "amd64", "memoryMiB": 4096,
			"gpus": [{"id": "0000:18:00.0", "vendor": "NVIDIA", "model": "H100"}],
			"disks": [{"name": "sda", "model": "m", "serial": "s", "wwn": "w", "bytes": 9, "media": "ssd"},
				{"name": "sdb", "media": "tape"}],
			"nics": [{"name": "ib0", "mac": "80:00"}, {"name": "eth0", "mac": "02:00:00:00:00:0A", "model": "X710",
				"speedMbps": 10, "switch": {"name": "n", "chassisId": "c", "port": "p", "portDescription": "d", "vlan": 7}}],
			"firmware": [{"id": "BIOS", "name": "b", "version": "1"}]}`: {
			CPUs: 2, Cores: 96, CPUModel: "Xeon", Arch: "amd64", MemoryMiB: 4096,
			GPUs:  []driver.GPU{{ID: "0000:18:00.0", Vendor: "NVIDIA", Model: "H100"}},
			Disks: []driver.DiskFacts{{Name: "sda", Model: "m", Serial: "s", WWN: "w", Bytes: 9, Media: "ssd"}, {Name: "sdb"}},
			NICs: []driver.NIC{{Name: "ib0"}, {
				Name: "eth0", MAC: "02:00:00:00:00:0a", Model: "X710", SpeedMbps: 10,
				Switch: driver.SwitchPort{Name: "n", ChassisID: "c", Port: "p", PortDescription: "d", VLAN: 7},
			}},
			Firmware: []driver.Component{{ID: "BIOS", Name: "b", Version: "1"}},
		},
	} {
		fleet := &fakeFleet{agent: lifecycle.AgentAnswer{Task: &lifecycle.AgentTask{Job: lifecycle.InspectJob}}}
		body := `{"version": 1, "run": "r", "phase": "inspected", "facts": ` + sent + `}`
		ask(Options{Fleet: fleet}, http.MethodPost, jobPath, body)
		if hello, ok := fleet.message.(lifecycle.AgentHello); !ok || !reflect.DeepEqual(hello.Facts, wanted) {
			t.Errorf("a hello with %s gave %+v", sent, hello.Facts)
		}
		ask(Options{Fleet: fleet}, http.MethodPost, reportPath, body)
		report, _ := fleet.message.(lifecycle.AgentReport)
		if report.Progress.Phase != lifecycle.PhaseInspected || !reflect.DeepEqual(report.Facts, wanted) {
			t.Errorf("a report with %s gave %+v in %s", sent, report.Facts, report.Progress.Phase)
		}
	}
}

// An agent that knows only images and erases must find neither.
func TestAnInspectionIsNeitherAnImageNorAnErase(t *testing.T) {
	fleet := &fakeFleet{agent: lifecycle.AgentAnswer{Task: &lifecycle.AgentTask{
		Job: lifecycle.InspectJob, Expected: []lifecycle.Disk{{Name: "sda"}},
	}}}
	reply := ask(Options{Fleet: fleet}, http.MethodPost, jobPath, `{"version": 1, "run": "r"}`)
	var job protocol.Job
	if err := json.Unmarshal(reply.Body.Bytes(), &job); err != nil || job.Image != nil || job.Erase != nil ||
		job.Inspect == nil || job.Inspect.ListenMillis <= 60_000 || len(job.Inspect.Expected) != 1 {
		t.Errorf("the agent got %s: %v", reply.Body, err)
	}
}
