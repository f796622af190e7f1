//go:build e2e

package manual

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"

	"example.com/reeve/api/wire"
	"example.com/reeve/bmc/sim"
)

func TestRegistration(t *testing.T) {
	t.Parallel()
	s := newSite(t, nil)
	s.rack(".", sim.Config{DPUs: 2, On: true, OS: "old"})
	bmc := s.bmcs[0]
	s.write("password", "\ufeff"+sim.DefaultPassword+"\r\n")
	add := fmt.Sprintf("reeve host add one --mac %s --bmc-address %s --bmc-tls trust-on-first-use --bmc-username "+
		"admin --bmc-password-file - "+
		"--dpu %s --dpu left=%s --dpu-username admin --dpu-password-file password --label rack=r1,gpu=h100 --label "+
		"'note=a, b' --wait < password",
		s.machines[0].MACs()[0], bmc.Host, bmc.DPUs[0], bmc.DPUs[1])
	s.run(add, "is Ready, in maintenance")
	s.exits(4, add)
	s.exits(2, "reeve host add two --mac 02:00 --bmc-address 127.0.0.1:0", "--mac: ")
	s.exits(3, "reeve host show two")
	s.run("reeve host show one", "DPU dpu0:", "DPU left:", "pinned", "note=a, b")

	s.run("reeve host update one --label rack=r2 --remove-label note --remove-dpu dpu0 --boot-address 127.0.0.0/8")
	s.run("reeve host update one --dpu left --dpu-tls insecure --boot-address ''")
	host := decoded[wire.Host](s, "reeve host show one")
	if !maps.Equal(host.Labels, map[string]string{"rack": "r2", "gpu": "h100"}) || len(host.BootAddresses) != 0 ||
		len(host.DPUs) != 1 || host.DPUs[0].BMC.Address != bmc.DPUs[1] || host.DPUs[0].BMC.TLS != "insecure" {
		t.Errorf("after the updates: %+v", host)
	}
	s.run("reeve host update one --dpu-username admin --dpu-password-file password --dpu " + bmc.DPUs[0])
	s.run("reeve host show one", "DPU left:", "DPU dpu1:")
	s.exits(2, "reeve host update one --label rack="+strings.Repeat("x", 256), "--label rack: must be one line")
	s.exits(2, "reeve host update one", "no flag says what to change")

	s.run("reeve host adopt one --name db", "instance db")
	s.exits(4, "reeve host remove one", "with --force")
	s.exits(2, "reeve host remove one --force", "--yes")
	s.run("reeve host remove one --force --yes")
	if writes := s.machines[0].BMC().Writes(); len(writes) > 0 {
		t.Errorf("a running server was written to: %+v", writes)
	}

	response, err := http.Get(s.BootURL + "/api/v0/pxe/boot?mac=02:00:00:00:00:99")
	must(t, err)
	must(t, response.Body.Close())
	s.await("reeve host unknown", "02:00:00:00:00:99")
}

func TestImport(t *testing.T) {
	t.Parallel()
	s := newSite(t, nil)
	s.rack(".", sim.Config{DPUs: 2}, sim.Config{On: true})
	s.run("{ cat inventory.csv; echo 'sim-3,2.00E+10,127.0.0.1:0'; echo 'sim-4,02:00:00:00:00:04,127.0.0.1:'; } > bad.csv")
	s.exits(2, "reeve host import bad.csv", "bad.csv:4: mac: was turned into scientific",
		"bad.csv:5: sim-4: bmc_address: ends in a colon")
	s.run("reeve host list", "No hosts yet")
	s.run("tr , ';' < inventory.csv | iconv -t UTF-16 | reeve host import - --available --wait", "2 new",
		"2 of 2 BMCs answered")
	s.run("reeve host import inventory.csv --available", "0 new, 0 updated, 2 unchanged")
	s.run("reeve host list -l simulated=true --state Ready | awk '$1 == \"sim-2\" {print $4, $5}'", "On free")

	s.write("some.csv", "name,label.rack,dpu1_bmc_username\nsim-1,r9,root\nsim-2,,\n")
	s.exits(2, "reeve host import some.csv", "--update")
	s.run("reeve host import some.csv --update --dry-run", "labels.rack", "dpus.dpu1.bmc.username",
		"1 updated, 1 unchanged")
	s.run("reeve host import some.csv --update", "1 updated, 1 unchanged")
	s.run("reeve host import some.csv --update", "0 updated, 2 unchanged")
	host := decoded[wire.Host](s, "reeve host show sim-1")
	if len(host.Labels) != 2 || len(host.DPUs) != 2 || host.DPUs[0].BMC.Username != "admin" ||
		host.DPUs[1].BMC.Username != "root" {
		t.Errorf("after the update: %+v", host)
	}
	s.write("excel.csv", "name;label.site\r\nsim-2;Plze\xf2\r\n")
	s.exits(2, "reeve host import excel.csv --update", "excel.csv:2: label.site: is not UTF-8", "--encoding")
	s.run("reeve host import excel.csv --update --encoding windows-1250 --wait", "1 updated")
	s.run("reeve host show sim-2", "Plzeň")
	s.write("hosts.json", `{"hosts": [{"name": "sim-2", "bmc": {"password": "`+sim.DefaultPassword+`-2"}}]}`)
	s.run("reeve host import hosts.json --update --dry-run", "bmc.password", "(hidden)")
}

func TestPowerAndFirmware(t *testing.T) {
	t.Parallel()
	s := newSite(t, nil)
	s.rack(".", sim.Config{DPUs: 1}, sim.Config{})
	s.run("reeve host import inventory.csv --available --wait")
	const desire, powers = "reeve host power-options update --desired-power-state ", "reeve host list -o json | jq -c " +
		"'[.items[].powerState]'"
	s.run(desire+"on --selector simulated=true", "sim-1 is on", "sim-2 is on")
	s.await(powers, `["On","On"]`)
	s.exits(2, desire+"off --selector simulated=true", "--yes", "switches off 2 hosts")
	s.exits(3, desire+"off --selector simulated=no")
	s.exits(2, desire+"off", "NAME or --selector")
	s.run(desire + "off sim-2")
	s.await(powers, `["On","Off"]`)

	update := "reeve host reprovision sim-1 --kind dpu --version DPU_NIC=9.9 --image-uri " +
		sim.FirmwareURL(s.images, sim.DPUFirmware, "9.9")
	const inventory = " --target redfish/v1/UpdateService/FirmwareInventory/"
	s.exits(2, update+" --target DPU_NIC", "--target: must be a path")
	s.exits(7, update+inventory+"TOASTER --wait", "Targets names no firmware")
	s.run(update+inventory+"DPU_NIC --wait", "PowerDown", "Host sim-1 is Ready.")
	s.machines[0].DPUs()[0].Inject(sim.UpdateFails)
	update = "reeve host reprovision sim-1 --kind dpu --version DPU_NIC=10.0 --image-uri " +
		sim.FirmwareURL(s.images, sim.DPUFirmware, "10.0")
	s.exits(7, update+" --wait", "ReprovisioningFailed")
	s.run("reeve host list --problem", "sim-1")
	s.wayOut("sim-1", "host recover", " --wait")

	s.run("reeve instance create web --host sim-1 --ipxe-script install.ipxe --completion phone-home --wait")
	s.run(update+" --wait", "waits for the tenant")
	s.run("reeve host reprovision sim-1 --withdraw")
	s.run("reeve instance show web -o json | jq .updatePending", "false")
	s.run(update)
	s.wayOut("sim-1", "--apply-updates", " --wait")
	if version := s.machines[0].DPUs()[0].Firmware()[sim.DPUFirmware]; version != "10.0" ||
		s.machines[0].Disk().Installs != 1 {
		t.Errorf("the DPU runs %s, and the disk is %+v", version, s.machines[0].Disk())
	}
}

func TestATaskThatNeverEndsHasAWayOut(t *testing.T) {
	t.Parallel()
	s := newSite(t, map[string]string{"reprovisioning_step_timeout": "12s"})
	s.rack(".", sim.Config{Faults: []sim.Fault{sim.UpdateHangs}})
	s.run("reeve host import inventory.csv --available --wait")
	s.exits(7, "reeve host reprovision sim-1 --wait --kind host --version BIOS=9.9 --image-uri "+
		sim.FirmwareURL(s.images, sim.HostFirmware, "9.9"), "timed out")
	s.exits(4, "reeve host recover sim-1", "forget-tasks")
	s.exits(2, "reeve host forget-tasks sim-1", "--yes")
	s.wayOut("sim-1", "host forget-tasks", " --yes")
	s.wayOut("sim-1", "host recover", " --wait")
}

func TestWaysOutWorkAsPrinted(t *testing.T) {
	t.Parallel()
	s := newSite(t, nil)
	s.rack(".", sim.Config{})
	machine := s.machines[0]
	s.run("reeve host import inventory.csv --available --wait")
	s.run("reeve host maintenance sim-1 on", "in maintenance")
	s.wayOut("sim-1", "host maintenance", "")
	s.run("reeve host boot-override sim-1 --ipxe-script live.ipxe --once")
	s.wayOut("sim-1", "host boot-override", "")
	s.run("reeve site pause && reeve site status", "paused by")
	s.wayOut("sim-1", "site resume", "")
	machine.Inject(sim.SerialSwapped)
	s.wayOut("sim-1", "host accept-hardware", "")
	s.await("reeve host list", " free")

	machine.InjectTimes(sim.InstallerHangs, sim.Always)
	s.exits(8, "reeve instance create web --ipxe-script install.ipxe --completion phone-home --timeout 1s",
		"reeve instance wait web")
	s.wayOut("sim-1", "host abort", "")
	s.wayOut("sim-1", "host power-cycle", "")
	s.await("reeve host show sim-1 -o json | jq .state", "Failed")
	s.wayOut("sim-1", "--custom-ipxe", " --yes")
	s.wayOut("sim-1", "instance delete", " --yes --wait")
	s.exits(2, "reeve host mark-clean sim-1", "--yes")
	s.wayOut("sim-1", "host mark-clean", " --yes")
	s.run("reeve host events sim-1 --last 1", "disks-clean")
	s.run("reeve node list", "alive")
}
