package sim

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

func running(faults ...Fault) Config { return Config{On: true, OS: "old", Faults: faults} }

func faulty(faults ...Fault) Config { return Config{Faults: faults} }

func TestReset(t *testing.T) {
	tests := []struct {
		name, reset string
		config      Config
		status      int
		log         string
		boots       int
	}{
		{"on", "On", Config{}, 204, "PoweringOn On", 1},
		{"off", "ForceOff", running(), 204, "PoweringOff Off", 0},
		{"off when off", "ForceOff", Config{}, 204, "", 0},
		{"graceful", "GracefulShutdown", running(), 204, "PoweringOff Off", 0},
		{"graceful without an OS", "GracefulShutdown", Config{On: true}, 204, "", 0},
		{"a restart stays on", "GracefulRestart", running(), 204, "", 1},
		{"cycle", "PowerCycle", running(), 204, "PoweringOff Off PoweringOn On", 1},
		{"unknown type", "Nmi", running(), 400, "", 0},
		{"already-in-state", "ForceOff", faulty(AlreadyInState), 409, "", 0},
		{"accepted-but-ignored", "On", faulty(AcceptedButIgnored), 204, "", 0},
		{"reset-type-missing", "ForceRestart", running(ResetTypeMissing), 400, "", 0},
		{"actioninfo-only", "On", faulty(ActionInfoOnly), 204, "PoweringOn On", 1},
		{"graceful-ignored", "GracefulShutdown", running(GracefulIgnored), 204, "", 0},
		{"restart-while-off", "ForceRestart", faulty(RestartWhileOff), 500, "", 0},
		{"lost-reply", "On", faulty(LostReply), 0, "PoweringOn On", 1},
	}
	for _, tt := range tests {
		onRig(t, tt.name, tt.config, func(b *rig) {
			expect(b, "status", b.reset(tt.reset), tt.status)
			settle()
			var log []string
			for _, change := range b.bmc.PowerLog() {
				log = append(log, string(change.State))
				expect(b, "cause", change.Cause, tt.reset)
			}
			expect(b, "power log", strings.Join(log, " "), tt.log)
			expect(b, "boots", b.Status().Boots, tt.boots)
			expect(b, "logged write", b.bmc.Writes()[0].ResetType, tt.reset)
		})
	}
}

func TestReportedPower(t *testing.T) {
	onRig(t, "transitional-state", faulty(TransitionalState), func(b *rig) {
		b.reset("On")
		seen := map[string]bool{}
		for range 5 {
			time.Sleep(100 * time.Millisecond)
			seen[b.get(system).field("PowerState")] = true
		}
		expect(b, "readings", fmt.Sprint(seen), "map[<nil>:true Paused:true PoweringOn:true Reset:true Unknown:true]")
	})
	onRig(t, "stale-state", faulty(StaleState), func(b *rig) {
		b.reset("On")
		time.Sleep(300 * time.Millisecond)
		expect(b, "truth", b.Status().Power, On)
		expect(b, "reading", b.get(system).field("PowerState"), "Off")
		settle()
		expect(b, "later reading", b.get(system).field("PowerState"), "On")
	})
	onRig(t, "late-write", faulty(LateWrite), func(b *rig) {
		sent := time.Now()
		b.reset("On")
		expect(b, "delay", b.bmc.Writes()[0].At.Sub(sent), 2*time.Second)
	})
}

func TestOverride(t *testing.T) {
	onRig(t, "etag-dialects", faulty(ETagDialects), func(b *rig) {
		weak := b.get(system).header.Get("ETag")
		zipped := b.send(b.bmc, http.MethodGet, system, "", "Accept-Encoding", "gzip").header.Get("ETag")
		expect(b, "no tag", b.patch(system, "Pxe", "Once"), 428)
		for _, tag := range []string{weak, zipped[2:], "*"} {
			expect(b, tag, b.patch(system, "Pxe", "Once", "If-Match", tag), 412)
		}
		expect(b, "strong", b.patch(system, "Pxe", "Once", "If-Match", weak[2:]), 204)
		expect(b, "used", b.patch(system, "Pxe", "Once", "If-Match", weak[2:]), 412)
	})
	onRig(t, "settings-required", running(SettingsRequired), func(b *rig) {
		expect(b, "system", b.patch(system, "Pxe", "Once"), 400)
		expect(b, "settings", b.patch(b.get(system).field("@Redfish.Settings", "SettingsObject", "@odata.id"), "Pxe", "Once"),
			204)
		b.serve(Script{})
		b.Reboot()
		settle()
		expect(b, "installs", b.Disk().Installs, 1)
	})
	onRig(t, "settings-decoy", faulty(SettingsDecoy), func(b *rig) {
		expect(b, "settings", b.patch(system+"/Settings", "Pxe", "Once"), 400)
		expect(b, "system", b.patch(system, "Pxe", "Once"), 204)
	})
	onRig(t, "refused-during-post", running(RefusedDuringPOST), func(b *rig) {
		b.Reboot()
		expect(b, "in POST", b.patch(system, "Pxe", "Once"), 400)
		settle()
		expect(b, "after it", b.patch(system, "Pxe", "Once"), 204)
	})
	onRig(t, "once-vs-continuous", faulty(OnceVsContinuous), func(b *rig) {
		expect(b, "continuous", b.patch(system, "Pxe", "Continuous"), 400)
		b.netBoot()
		expect(b, "target", b.get(system).field("Boot", "BootSourceOverrideTarget"), "Pxe")
		expect(b, "enabled", b.get(system).field("Boot", "BootSourceOverrideEnabled"), "Disabled")
	})
}
