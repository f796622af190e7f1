package redfish

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"example.com/reeve/actors/driver"
	"example.com/reeve/bmc/sim"
)

func (p *plain) resetsSent() string {
	return strings.NewReplacer(`{"ResetType":"`, "", `"}`, "").Replace(strings.Join(p.written(), " "))
}

func TestResetTypeChoice(t *testing.T) {
	for _, row := range []struct {
		action         driver.Command
		power, offered string
		sent           string
		fault          driver.BMCErrorKind
	}{
		{driver.PowerOn, "Off", "", "On", ""},
		{driver.PowerOn, "On", "", "", ""},
		{driver.PowerOn, "Off", "PushPowerButton ForceOn", "ForceOn", ""},
		{driver.PowerOn, "Off", "PushPowerButton", "PushPowerButton", ""},
		{driver.PowerOn, "PoweringOn", "PushPowerButton", "", driver.Temporary},
		{driver.GracefulOff, "On", "On Off ForceOff", "Off", ""},
		{driver.GracefulOff, "On", "On ForceOff", "", driver.Unsupported},
		{driver.GracefulOff, "Off", "PushPowerButton", "", ""},
		{driver.ForceOff, "PoweringOff", "Off ForceOff", "ForceOff", ""},
		{driver.ForceOff, "Paused", "", "ForceOff", ""},
		{driver.ForceOff, "", "", "ForceOff", ""},
		{driver.ForceOff, "On", "PushPowerButton", "", driver.Unsupported},
		{driver.WarmRestart, "On", "GracefulRestart ForceRestart", "ForceRestart", ""},
		{driver.WarmRestart, "On", "GracefulRestart PowerCycle", "GracefulRestart", ""},
		{driver.WarmRestart, "On", "PowerCycle", "", driver.Unsupported},
		{driver.WarmRestart, "Off", "ForceRestart", "", driver.Temporary},
	} {
		t.Run(fmt.Sprint(row), func(t *testing.T) {
			p := newPlain(t)
			p.system(row.power, "", strings.Fields(row.offered)...)
			if err := errorOf(p.Reset(t.Context(), p.access, row.action)); row.fault == "" {
				ok(t, err)
			} else {
				wantError(t, err, row.fault, "")
			}
			equal(t, "sent", p.resetsSent(), row.sent)
		})
	}
}

func TestRefusedResetTypeGivesWayToTheNext(t *testing.T) {
	p := newPlain(t)
	p.on("POST "+resetPath, refuse(400, "ActionParameterUnknown", "Not that."))
	wantError(t, errorOf(p.Reset(t.Context(), p.access, driver.WarmRestart)), driver.Unsupported, "Not that.")
	equal(t, "sent", p.resetsSent(), "ForceRestart GracefulRestart")
}

func TestRefusalIsSuccessOnlyIfAFreshReadAgrees(t *testing.T) {
	for _, status := range []int{400, 409, 500} {
		p := newPlain(t)
		p.on("POST "+resetPath, func(w http.ResponseWriter, _ *http.Request) {
			p.system("Off", "")
			w.WriteHeader(status)
		})
		ok(t, errorOf(p.Reset(t.Context(), p.access, driver.ForceOff)))
		equal(t, "sent", p.resetsSent(), "ForceOff")
	}
	p := newPlain(t)
	p.on("POST "+resetPath, refuse(409, "PSU501", "The server is already powered off."))
	wantError(t, errorOf(p.Reset(t.Context(), p.access, driver.ForceOff)), driver.Temporary, "already")
}

func TestResetGivesItsTask(t *testing.T) {
	for _, row := range []struct {
		answer http.HandlerFunc
		task   string
	}{
		{respond(202, "", "Location", "/m/1"), "/m/1"},
		{respond(200, `{"@odata.id": "/t/1", "TaskState": "Running"}`), "/t/1"},
		{respond(204, "", "Location", "/Jobs/1"), "/Jobs/1"},
		{respond(204, "", "Location", systemPath), ""},
		{respond(202, ""), ""},
	} {
		p := newPlain(t)
		p.on("POST "+resetPath, row.answer)
		task, err := p.Reset(t.Context(), p.access, driver.WarmRestart)
		ok(t, err)
		equal(t, "task", task, row.task)
	}
	p := newPlain(t)
	p.on("POST "+resetPath, respond(202, failedTask))
	wantError(t, errorOf(p.Reset(t.Context(), p.access, driver.WarmRestart)), driver.Refused, "says: It broke.")
	equal(t, "sent", p.resetsSent(), "ForceRestart")
}

const failedTask = `{"@odata.id": "/t/1", "TaskState": "Exception", "Messages": [{"Message": "It broke."}]}`

func TestPowerThroughFaults(t *testing.T) {
	for _, fault := range []sim.Fault{
		sim.AlreadyInState, sim.TransitionalState, sim.StaleState, sim.ResetTypeMissing, sim.ActionInfoOnly,
		sim.RestartWhileOff,
	} {
		t.Run(string(fault), func(t *testing.T) {
			t.Parallel()
			s := simulate(t, sim.Config{Faults: []sim.Fault{fault}})
			for _, action := range []driver.Command{driver.PowerOn, driver.PowerOn, driver.ForceOff, driver.GracefulOff} {
				ok(t, errorOf(s.Reset(t.Context(), s.access, action)))
				eventually(t, string(action), func() bool {
					reading, err := s.Read(t.Context(), s.access)
					return err == nil && reading.Power == action.Goal()
				})
			}
			equal(t, "writes", s.machine.BMC().Counts().Writes, 2)
		})
	}
}

func TestLostReplyIsNotRepeated(t *testing.T) {
	s := simulate(t, sim.Config{On: true, Faults: []sim.Fault{sim.LostReply}})
	equal(t, "unanswered", wantError(t, errorOf(s.Reset(t.Context(), s.access, driver.WarmRestart)), driver.Temporary,
		"dropped").Unanswered, true)
	equal(t, "writes", s.machine.BMC().Counts().Writes, 1)
}
