package sim

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestEveryLinkResolves(t *testing.T) {
	links := regexp.MustCompile(`"(?:@odata.id|@Redfish.ActionInfo)":"([^"]+)"`)
	faults := []Fault{ActionInfoOnly, SettingsRequired, VersionMatching, BaseMACOnDPU}
	onRig(t, "hosts and a DPU", Config{DPUs: 1, GPUs: 2, Faults: faults}, func(b *rig) {
		for i, listing := range []GPUListing{GPUsOnBaseboard, GPUsAsPCIeDevices} {
			defer New(Config{Number: 1 + i, Beside: b.Machine, GPUs: 2, GPUListing: listing}).Close()
		}
		for _, bmc := range b.bmcs() {
			seen := map[string]bool{}
			for queue := []string{rootPath}; len(queue) > 0; queue = queue[1:] {
				got := b.send(bmc, http.MethodGet, queue[0], "")
				expect(b, queue[0], got.status, 200)
				for _, match := range links.FindAllStringSubmatch(got.body, -1) {
					if !seen[match[1]] {
						seen[match[1]], queue = true, append(queue, match[1])
					}
				}
			}
			expect(b, "reached the action info", seen[bmc.systemPath()+"/ResetActionInfo"], true)
		}
	})
}

func TestFaultChangesAResource(t *testing.T) {
	tests := []struct {
		fault      Fault
		path, sign string
	}{
		{SeveralSystems, systemsPath, `[{"@odata.id":"/redfish/v1/Systems/HGX_Baseboard_0"}`},
		{UnusableIdentity, system, `"SKU":"SIM0000000000"`},
		{UnusableIdentity, system + "/EthernetInterfaces/NIC2", "Not Available"},
		{SerialSwapped, system, "SIM1000000000"},
		{MACSpellings, system + "/EthernetInterfaces/NIC1", "02-5E-00-00-00-00"},
		{BlueFieldDialect, system, `"LastStateTime":"1970-01-01T00:00:42Z","OemLastState":"OsIsRunning"`},
		{BlueFieldDialect, system + "/Bios", "InternalError"},
		{VersionMatching, inventoryPath, "Previous-159-0.9.0__BIOS"},
		{NoSessionService, sessionsPath, "ResourceMissingAtURI"},
		{PasswordChangeRequired, system, "PasswordChangeRequired"},
	}
	for _, tt := range tests {
		onRig(t, string(tt.fault), running(), func(b *rig) {
			shows := func() bool { return strings.Contains(b.get(tt.path).body, tt.sign) }
			expect(b, "before", shows(), false)
			b.Inject(tt.fault)
			expect(b, "with the fault", shows(), true)
			b.Clear(tt.fault)
			expect(b, "cleared", shows(), false)
		})
	}
}

func (b *rig) login(password string) response {
	return b.send(b.bmc, http.MethodPost, sessionsPath, `{"UserName":"admin","Password":"`+password+`"}`)
}

func (b *rig) use(session response) int {
	return b.send(b.bmc, http.MethodGet, system, "", "Authorization", "", "X-Auth-Token",
		session.header.Get("X-Auth-Token")).status
}

func TestSessions(t *testing.T) {
	onRig(t, "log in and out", Config{}, func(b *rig) {
		expect(b, "wrong password", b.login("wrong").status, 401)
		session := b.login(DefaultPassword)
		expect(b, "logged in", b.use(session), 200)
		b.send(b.bmc, http.MethodDelete, session.header.Get("Location"), "")
		expect(b, "logged out", b.use(session), 401)
		expect(b, "counts", b.bmc.Counts(), Counts{Requests: 5, Reads: 2, Logins: 1, FailedLogins: 1})
	})
	for places, config := range map[int]Config{maxSessions: {}, 1: faulty(SessionExhaustion)} {
		onRig(t, "the table fills and idles out", config, func(b *rig) {
			for range places {
				expect(b, "login", b.login(DefaultPassword).status, 201)
			}
			expect(b, "one more", b.login(DefaultPassword).status, 503)
			time.Sleep(20 * time.Minute)
			expect(b, "later", b.login(DefaultPassword).status, 201)
		})
	}
	onRig(t, "session-expiry", faulty(SessionExpiry), func(b *rig) {
		session := b.login(DefaultPassword)
		for range shortSessionUses {
			expect(b, "early", b.use(session), 200)
		}
		expect(b, "late", b.use(session), 401)
	})
	onRig(t, "lockout", faulty(Lockout), func(b *rig) {
		for range lockoutThreshold {
			expect(b, "locked early", b.bmc.Locked() || b.bmc.WasLocked(), false)
			b.login("wrong")
		}
		for range 2 {
			time.Sleep(4 * time.Minute)
			expect(b, "each try restarts the wait", b.login(DefaultPassword).status, 401)
		}
		time.Sleep(5 * time.Minute)
		expect(b, "unlocked", b.login(DefaultPassword).status, 201)
		expect(b, "remembered", b.bmc.WasLocked(), true)
	})
	onRig(t, "a new password", faulty(PasswordChangeRequired), func(b *rig) {
		b.bmc.SetPassword("new")
		expect(b, "old", b.get(system).status, 401)
		expect(b, "new", b.use(b.login("new")), 200)
	})
}

func TestTransport(t *testing.T) {
	onRig(t, "not-ready", faulty(NotReady), func(b *rig) {
		expect(b, "first", b.get(systemsPath).header.Get("Retry-After"), "1")
		expect(b, "second", b.get(systemsPath).status, 400)
		expect(b, "third", b.get(systemsPath).status, 504)
		expect(b, "fourth", b.get(systemsPath).field("Members@odata.count"), "0")
		expect(b, "then", b.get(systemsPath).field("Members@odata.count"), "1")
	})
	onRig(t, "hang-or-reset", faulty(HangOrReset), func(b *rig) {
		expect(b, "first", b.get(system).status, 0)
		ended := make(chan int, 2)
		go func() { ended <- b.get(system).status }()
		synctest.Wait()
		go func() { ended <- b.reset("On") }()
		settle()
		expect(b, "answered", len(ended), 0)
		expect(b, "the write landed", b.Status().Power, On)
		b.Close()
		expect(b, "both dropped", <-ended+<-ended, 0)
	})
}

func TestTwoHostsBehindOneBMC(t *testing.T) {
	onRig(t, "each has its own power", Config{}, func(b *rig) {
		second := New(Config{Number: 2, Beside: b.Machine})
		defer second.Close()
		expect(b, "systems", b.get(systemsPath).field("Members@odata.count"), "2")
		b.send(second.BMC(), http.MethodPost, systemsPath+"/2/Actions/ComputerSystem.Reset", `{"ResetType":"On"}`)
		settle()
		expect(b, "first", b.Status().Power, Off)
		expect(b, "second", second.Status().Power, On)
		expect(b, "writes in the one log", len(b.bmc.Writes()), 1)
	})
}
