//go:build e2e

package compat

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/reeve/bmc/sim"
	"example.com/reeve/e2e/rig"
)

func TestTheCommandLineOfTheReleaseWorksAgainstTheNewServer(t *testing.T) {
	forEachRelease(t, func(t *testing.T, b binaries) {
		// The walk against the release's own server shows that it asks for nothing new, and makes every metric appear.
		released := takeWalk(t, b.released, b.released)
		reportEach(t, "commands of the release that the walk leaves out", released.leftOut())
		reportEach(t, "documented metrics of the release that the walk does not bring out",
			b.documentedMetrics(t).missingFrom(released.metrics.names()))

		current := takeWalk(t, b.released, b.current)
		reportEach(t, "metrics that are gone or changed", released.metrics.shapes().missingFrom(current.metrics.shapes()))
		reportEach(t, "gone from what a machine is served", released.served.missingFrom(current.served))
	})
}

func TestAScriptForTheReleaseWorksWithTheNewCommandLine(t *testing.T) {
	forEachRelease(t, func(t *testing.T, b binaries) { takeWalk(t, b.current, b.current) })
}

// walk is an operator and a tenant who use every client command on a small site.
type walk struct {
	t                *testing.T
	node             *rig.Node
	images           string
	operator, tenant shell
	// worker takes the installs and updates. Running has an OS already, and silent never asks to boot.
	worker, running, silent *sim.Machine

	metrics scrape
	// served has the variables of a served script and the keys of its meta-data.
	served features
}

func takeWalk(t *testing.T, client, server string) *walk {
	w := &walk{t: t, images: rig.ServeImages(t), served: features{}}
	w.node = rig.Run(t, rig.Options{Binary: server, Settings: shortPauses})
	w.operator = newShell(t, client, w.node)
	w.manageTokens()
	w.registerHosts()
	w.installAndReboot()
	w.repairAnInstall()
	w.updateFirmware()
	w.lookAfterHosts()
	w.pauseTheSite()
	w.cleanUp()
	w.metrics = scrapeNode(t, w.node)
	return w
}

// serverless are the commands that call no API.
var serverless = []string{"serve", "demo", "simulate", "bmc", "backup", "restore", "version", "completion", "help"}

func (w *walk) leftOut() []string {
	var missed []string
	for command, page := range helpPages(w.t, w.operator.binary) {
		used := slices.ContainsFunc(*w.operator.history, func(line string) bool {
			return strings.HasPrefix("reeve "+line+" ", command+" ")
		})
		if !used && len(page.subcommands) == 0 && !slices.Contains(serverless, strings.Fields(command)[1]) {
			missed = append(missed, command)
		}
	}
	return missed
}

func (w *walk) manageTokens() {
	operator := w.operator
	operator.shows("whoami", `{"role": "operator"}`)

	first := operator.remote(w.node, operator.run("tenant create acme --host-quota 1"))
	first.shows("whoami", `{"name": "acme", "role": "tenant"}`)
	w.tenant = operator.remote(w.node, operator.run("tenant rotate-token acme"))
	first.exits(exitDenied, "whoami")
	w.tenant.exits(exitDenied, "host list")
	operator.exits(exitConflict, "tenant create acme")
	operator.run("tenant update acme --host-quota 2")
	w.tenant.shows("tenant show acme", `{"hostQuota": 2, "instances": 0, "hasToken": true}`)
	operator.run("tenant list", "acme", "default")

	reader := operator.remote(w.node, operator.run("token create viewer --read-only"))
	reader.shows("token list", `{"items": [{"name": "viewer", "readOnly": true}]}`)
	reader.exits(exitDenied, "site pause")
	rotated := operator.remote(w.node, operator.run("token rotate viewer"))
	reader.exits(exitDenied, "whoami")
	rotated.run("whoami", "viewer")
	operator.run("token revoke viewer")
	rotated.exits(exitDenied, "whoami")
}

func (w *walk) registerHosts() {
	operator, entry := w.operator, w.node.BootURL+"/boot.ipxe"
	w.worker = sim.New(sim.Config{Number: 1, EntryURL: entry, DPUs: 1})
	w.silent = sim.New(sim.Config{Number: 2})
	w.running = sim.New(sim.Config{Number: 3, EntryURL: entry, On: true, OS: "older-os"})
	network := rig.Network(w.t, sim.NetworkConfig{TLS: true})
	attach := func(machine *sim.Machine) string {
		addresses, err := network.Attach(machine)
		must(w.t, err)
		return addresses.Host
	}

	attach(w.worker)
	attach(w.silent)
	var inventory strings.Builder
	must(w.t, network.WriteInventory(&inventory))
	operator.write("inventory.csv", inventory.String())
	operator.shows("host import inventory.csv --dry-run", `{"dryRun": true}`)
	operator.shows("host list", `{"items": []}`)
	operator.run("host import inventory.csv --wait")

	mac := w.running.MACs()[0]
	fetch(w.t, w.node.BootURL+"/api/v0/pxe/boot?mac="+mac)
	operator.comesToShow("host unknown", fmt.Sprintf(`{"items": [{"mac": %q}]}`, mac))
	operator.write("password", sim.DefaultPassword)
	operator.run("host add sim-3 --wait --label rack=a --mac " + mac + " --bmc-address " + attach(w.running) +
		" --bmc-username admin --bmc-password-file password --bmc-tls trust-on-first-use")
	operator.run("host update sim-1 --label gpu=h100")
	operator.shows("host list", `{"items": [
		{"name": "sim-1", "state": "Ready", "powerState": "Off", "labels": {"gpu": "h100"}, "dpus": [{}]},
		{"name": "sim-2", "state": "Ready", "powerState": "Off", "maintenance": false},
		{"name": "sim-3", "state": "Ready", "powerState": "On", "maintenance": true, "labels": {"rack": "a"}}]}`)
	operator.shows("host list --selector gpu=h100 --state Ready", `{"items": [{"name": "sim-1"}]}`)
	operator.run("host list -o wide", "sim-1", "sim-2", "sim-3")
	operator.run("host show sim-3", mac)
	operator.exits(exitNotFound, "host show sim-4")
}

func (w *walk) expectDisk(os string, installs int) {
	w.t.Helper()
	if disk := w.worker.Disk(); disk.OS != os || disk.Installs != installs {
		w.t.Fatalf("the disk is %+v, in place of %s after %d installs", disk, os, installs)
	}
}

func (w *walk) installAndReboot() {
	tenant := w.tenant
	tenant.write("first.ipxe", sim.Script{Images: w.images, OS: firstOS, CloudInit: true}.String())
	tenant.write("second.ipxe", sim.Script{Images: w.images, OS: secondOS}.String())
	tenant.write("user-data", userData)
	tenant.exits(exitUsage, "instance create web --ipxe-script user-data")
	tenant.exits(exitConflict, "instance create many --count 3 --ipxe-script first.ipxe")

	const create = "instance create web --host sim-2 --ipxe-script first.ipxe --user-data user-data " +
		"--completion phone-home --idempotency-key once"
	tenant.run(create)
	tenant.run(create)
	tenant.run("instance create db --selector gpu=h100 --ipxe-script first.ipxe --completion phone-home --wait")
	tenant.shows("instance show db", `{"host": "sim-1", "status": "Ready", "evidence": "phone-home", "attempt": 1}`)
	tenant.run("instance update db --label tier=gold")
	tenant.shows("instance list --selector tier=gold --status Ready", `{"items": [{"name": "db"}]}`)
	w.operator.run("instance list", "acme", "db", "web")

	before := w.worker.Status().Boots
	installs := w.worker.Disk().Installs
	tenant.run("instance reboot db --wait")
	if w.worker.Status().Boots == before {
		w.t.Fatal("the machine was not rebooted")
	}
	w.expectDisk(firstOS, installs)
	tenant.exits(exitUsage, "instance reboot db --custom-ipxe")
	tenant.run("instance reboot db --custom-ipxe --ipxe-script second.ipxe --yes")
	tenant.run("instance wait db")
	tenant.shows("instance show db", `{"status": "Ready", "attempt": 2}`)
}

var (
	scriptVariable = regexp.MustCompile(`(?m)^set (\S+) (\S+)`)
	metaDataKey    = regexp.MustCompile(`([\w-]+)"?: ?"`)
)

// repairAnInstall takes the instance whose machine never asks to boot through Failed.
func (w *walk) repairAnInstall() {
	operator, tenant := w.operator, w.tenant
	operator.comesToShow("host show sim-2", `{"state": "Assigned/WaitingForProvisioningComplete"}`)
	tenant.exits(exitTimeout, "instance wait web --timeout 1s")
	w.bootByHand()
	operator.run("host explain sim-2", "Assigned/WaitingForProvisioningComplete", "provisioning", "reeve host abort")

	operator.run("host abort sim-2")
	tenant.exits(exitFailed, "instance wait web")
	tenant.shows("instance show web", `{"failure": {"cause": "ProvisioningFailed", "reason": "aborted"}}`)
	operator.shows("host list --problem", `{"items": [{"name": "sim-2", "state": "Failed"}]}`)
	tenant.run("instance explain web", "reeve instance accept", "reeve instance reboot", "reeve instance delete")
	operator.exits(exitConflict, "host recover sim-2")
	operator.exits(exitConflict, "host forget-tasks sim-2 --yes")
	tenant.run("instance accept web")
	tenant.shows("instance show web", `{"status": "Ready", "evidence": "manual"}`)
	tenant.run("instance events web -o json", "instance-created", "attempt-armed", "script-served", "instance-ready")
	tenant.run("instance show web", "sim-2", "manual")
}

// bootByHand asks in the silent machine's place, and notes what a script and cloud-init are given.
func (w *walk) bootByHand() {
	variables := map[string]string{}
	script := fetch(w.t, w.node.BootURL+"/api/v0/pxe/boot?mac="+w.silent.MACs()[0])
	for _, line := range scriptVariable.FindAllStringSubmatch(script, -1) {
		variables[line[1]] = line[2]
		w.served["the script variable "+line[1]] = true
	}
	metaData := fetch(w.t, variables["cloudinit-url"]+"meta-data")
	for _, key := range metaDataKey.FindAllStringSubmatch(metaData, -1) {
		w.served["the meta-data key "+key[1]] = true
	}
	if !w.served["the meta-data key instance-id"] {
		w.t.Fatalf("the meta-data is %q", metaData)
	}
	fetch(w.t, variables["failed-url"])
}

func (w *walk) updateFirmware() {
	operator, tenant := w.operator, w.tenant
	update := func(kind, component string) string {
		return fmt.Sprintf(" --kind %s --image-uri %s --version %s=%s",
			kind, sim.FirmwareURL(w.images, component, newFirmware), component, newFirmware)
	}
	operator.run("host reprovision sim-1" + update("dpu", sim.DPUFirmware))
	tenant.shows("instance show db", `{"updatePending": true}`)
	operator.run("host reprovision sim-1 --withdraw")
	tenant.shows("instance show db", `{"updatePending": false}`)

	operator.run("firmware set nic --paused --selector gpu=h100" + update("dpu", sim.DPUFirmware))
	operator.shows("firmware list", `{"items": [{"name": "nic", "phase": "paused"}]}`)
	operator.run("firmware resume nic")
	tenant.comesToShow("instance show db", `{"updatePending": true}`)
	installs := w.worker.Disk().Installs
	tenant.run("instance reboot db --apply-updates --wait")
	if got := w.worker.DPUs()[0].Firmware()[sim.DPUFirmware]; got != newFirmware {
		w.t.Fatalf("the DPU runs %s", got)
	}
	w.expectDisk(secondOS, installs)
	operator.run("firmware show nic --wait", newFirmware)
	operator.run("firmware pause nic")
	operator.shows("firmware show nic", `{"paused": true, "progress": {"upToDate": 1}}`)
	operator.run("firmware delete nic")
	operator.exits(exitNotFound, "firmware show nic")
}

func (w *walk) lookAfterHosts() {
	operator := w.operator
	operator.run("host adopt sim-3 --name legacy")
	operator.shows("instance show legacy", `{"tenant": "default", "status": "Ready", "evidence": "adopted"}`)
	operator.run("host maintenance sim-3 off")
	operator.run("host boot-override sim-3 --ipxe-script first.ipxe --once")
	operator.shows("host show sim-3", `{"maintenance": false, "bootOverride": {"once": true}}`)
	operator.run("host boot-override sim-3 --clear")

	boots := w.running.Status().Boots
	operator.run("host power-cycle sim-3")
	operator.run("instance wait legacy")
	if w.running.Status().Boots == boots {
		w.t.Fatal("the machine was not power-cycled")
	}
	operator.run("host power-options update --selector rack=a --desired-power-state off --yes")
	operator.comesToShow("host show sim-3", `{"desiredPowerState": "off", "powerState": "Off"}`)
	operator.run("host events sim-3 -o json", "power-command", "power-manager")

	operator.exits(exitConflict, "host accept-hardware sim-3")
	w.running.Inject(sim.SerialSwapped)
	operator.comesToSucceed("host accept-hardware sim-3")
	operator.comesToShow("host show sim-3", `{"problem": "", "powerState": "Off"}`)

	// An open connection keeps the old certificate, so it takes a write to meet the new one.
	w.running.Inject(sim.SelfSigned)
	operator.run("host power-options update sim-3 --desired-power-state on")
	operator.comesToSucceed("host accept-certificate sim-3")
	operator.comesToShow("host show sim-3", `{"problem": "", "powerState": "On"}`)
}

func (w *walk) pauseTheSite() {
	operator := w.operator
	operator.run("site pause")
	operator.shows("site status", `{"paused": true}`)
	operator.exits(exitConflict, "instance create late --ipxe-script first.ipxe")
	operator.run("site resume")
	operator.shows("site status", `{"paused": false}`)
	operator.run("site status", "Assigned")
	operator.shows("node list", `{"items": [{"alive": true, "shards": 256}]}`)
}

func (w *walk) cleanUp() {
	operator, tenant := w.operator, w.tenant
	tenant.run("instance delete web db --yes --wait")
	tenant.exits(exitNotFound, "instance show db")
	tenant.follows("events --follow --after 0 --host sim-1 -o json",
		"instance-created", "script-served", "instance-ready", "update-finished", "delete-accepted", "instance-ended")

	operator.exits(exitConflict, "tenant delete acme")
	for _, host := range []string{"sim-1", "sim-2"} {
		operator.comesToShow("host show "+host, `{"state": "Ready", "dataOwner": "acme", "powerState": "Off"}`)
		operator.run("host mark-clean --yes " + host)
	}
	operator.run("tenant revoke-token acme")
	tenant.exits(exitDenied, "instance list")
	operator.run("tenant delete acme")
	operator.exits(exitNotFound, "tenant show acme")

	operator.exits(exitConflict, "host remove sim-3")
	operator.run("host remove sim-3 --force --yes")
	operator.shows("host list", `{"items": [{"name": "sim-1", "dataOwner": ""}, {"name": "sim-2"}]}`)
}
