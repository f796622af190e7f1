package sim

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

func (b *rig) update(bmc *BMC, imageURI string) response {
	return b.send(bmc, http.MethodPost, simpleUpdatePath, `{"ImageURI":"`+imageURI+`"}`)
}

func (b *rig) taskState(bmc *BMC, started response) string {
	return b.send(bmc, http.MethodGet, started.field("@odata.id"), "").field("TaskState")
}

func (b *rig) cycle(off time.Duration) {
	b.reset("ForceOff")
	time.Sleep(b.config.Timing.PowerChange + off)
	b.reset("On")
	settle()
}

func TestUpdateMethods(t *testing.T) {
	image := string(FirmwareImage(HostFirmware, "2.0"))
	part := func(name, body string) string {
		return "--x\r\nContent-Disposition: form-data; name=\"" + name + "\"\r\n\r\n" + body + "\r\n"
	}
	methods := map[UpdateMethod]func(*rig) response{
		SimpleUpdate: func(b *rig) response { return b.update(b.bmc, FirmwareURL(site, HostFirmware, "2.0")) },
		HTTPPush:     func(b *rig) response { return b.send(b.bmc, http.MethodPost, httpPushPath, image) },
		MultipartPush: func(b *rig) response {
			body := part("UpdateParameters", "{}") + part("UpdateFile", image) + "--x--"
			return b.send(b.bmc, http.MethodPost, multipartPushPath, body, "Content-Type", "multipart/form-data; boundary=x")
		},
	}
	for only := range methods {
		onRig(t, string(only), Config{On: true, OnlyUpdateMethod: only}, func(b *rig) {
			for method, send := range methods {
				if method != only {
					expect(b, string(method), send(b).status, 404)
				}
			}
			monitor := methods[only](b).header.Get("Location")
			expect(b, "running", b.get(monitor).status, 202)
			expect(b, "a second update", methods[only](b).status, 503)
			settle()
			expect(b, "done", b.get(monitor).field("TaskState"), "Completed")
			b.netBoot()
			b.cycle(time.Millisecond)
			expect(b, "after a restart and a short cycle", b.bmc.Firmware()[HostFirmware], FactoryHostVersion)
			b.cycle(time.Second)
			expect(b, "after a cold cycle", b.get(inventoryPath+"/BIOS").field("Version"), "2.0")
		})
	}
}

func TestDPUUpdate(t *testing.T) {
	good := FirmwareURL(site, DPUFirmware, "new")
	tests := []struct {
		name, image   string
		faults        []Fault
		task, version string
	}{
		{"good", good, nil, "Completed", "new"},
		{"missing image", site + "/missing", nil, "Exception", FactoryDPUVersion},
		{"not an image", site + "/vmlinuz", nil, "Exception", FactoryDPUVersion},
		{"another device's", FirmwareURL(site, HostFirmware, "new"), nil, "Exception", FactoryDPUVersion},
		{"update-fails", good, []Fault{UpdateFails}, "Exception", FactoryDPUVersion},
		{"update-hangs", good, []Fault{UpdateHangs}, "Running", FactoryDPUVersion},
		{"task-vanishes", good, []Fault{TaskVanishes}, "<nil>", "new"},
		{"cold-cycle-needed", good, []Fault{ColdCycleNeeded}, "Completed", FactoryDPUVersion},
	}
	for _, tt := range tests {
		onRig(t, tt.name, Config{On: true, DPUs: 2, Faults: tt.faults}, func(b *rig) {
			started := b.update(b.dpus[0], tt.image)
			settle()
			expect(b, "task", b.taskState(b.dpus[0], started), tt.task)
			b.cycle(time.Second)
			expect(b, "version", b.dpus[0].Firmware()[DPUFirmware], tt.version)
			expect(b, "the other DPU", b.dpus[1].Firmware()[DPUFirmware], FactoryDPUVersion)
		})
	}
	onRig(t, "the host's power is the DPU's", Config{On: true, DPUs: 1}, func(b *rig) {
		started := b.update(b.dpus[0], good)
		b.reset("ForceOff")
		settle()
		expect(b, "task", b.taskState(b.dpus[0], started), "Exception")
		expect(b, "update while off", b.update(b.dpus[0], good).status, 409)
		b.Inject(DPUBMCUnpowered)
		expect(b, "unpowered BMC", b.update(b.dpus[0], good).status, 0)
	})
	onRig(t, "bmc-reboots", running(BMCReboots), func(b *rig) {
		session := b.login(DefaultPassword)
		b.update(b.bmc, FirmwareURL(site, "BMC", "new"))
		time.Sleep(400 * time.Millisecond)
		expect(b, "away", b.use(session), 0)
		settle()
		expect(b, "back", b.use(session), 401)
	})
}

func TestSecureErase(t *testing.T) {
	onRig(t, "every drive must be erased", running(EraseFails), func(b *rig) {
		erase := func(drive string) string {
			target := b.get(system+"/Storage/1/Drives/"+drive).field("Actions", "#Drive.SecureErase", "target")
			started := b.send(b.bmc, http.MethodPost, target, "{}")
			settle()
			return b.taskState(b.bmc, started)
		}
		expect(b, "failing", erase("0"), "Exception")
		expect(b, "disk after it", b.Disk(), Disk{OS: "old"})
		expect(b, "first", erase("0"), "Completed")
		expect(b, "disk after one drive", b.Disk(), Disk{})
		expect(b, "second", erase("1"), "Completed")
		expect(b, "disk after both", b.Disk(), Disk{Blank: true})
	})
}

func TestMachineReachesOnlyLoopback(t *testing.T) {
	// The check comes before any socket is made, and an unknown network could not make one.
	for address, refused := range map[string]bool{
		"192.0.2.1:80": true, "example.invalid:80": true, "127.0.0.1:80": false,
	} {
		_, err := dialLoopback(t.Context(), "no-such-network", address)
		if got := strings.Contains(err.Error(), "only loopback"); got != refused {
			t.Errorf("%s: %v", address, err)
		}
	}
}
