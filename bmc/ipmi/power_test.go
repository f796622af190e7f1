package ipmi

import (
	"errors"
	"testing"
	"time"

	"github.com/bougou/go-ipmi/pkg/types"

	"example.com/reeve/actors/driver"
	"example.com/reeve/bmc/ipmi/ipmitest"
	"example.com/reeve/bmc/sim"
)

var running = sim.Config{OS: "linux", On: true}

func TestEveryRestartIsReportedTrulyWithATenthLost(t *testing.T) {
	inFakeTime(t, running, func(r *rig) {
		r.ok(r.poll())
		r.filter(ipmitest.LoseATenth(1))
		type outcome struct {
			accepted, unanswered bool
			writes               int
		}
		seen := map[outcome]int{}
		for range 500 {
			before := r.counts().Writes
			failure, _ := errors.AsType[*driver.BMCError](r.reset(driver.WarmRestart))
			time.Sleep(30 * time.Second)
			seen[outcome{failure == nil, failure != nil && !failure.Harmless(), r.counts().Writes - before}]++
		}
		delete(seen, outcome{})
		done, lostRequests := seen[outcome{true, false, 1}], seen[outcome{false, true, 0}]
		if lostReplies := seen[outcome{false, true, 1}]; len(seen) != 3 || done < 350 || lostRequests*lostReplies == 0 {
			r.Errorf("the outcomes are %+v", seen)
		}
	})
}

func TestWantedStateIsSuccessWithoutAWrite(t *testing.T) {
	inFakeTime(t, sim.Config{}, func(r *rig) {
		r.ok(r.reset(driver.GracefulOff))
		r.ok(r.reset(driver.ForceOff))
		r.wantError(r.reset(driver.WarmRestart), driver.Temporary, "not On")
		if writes := r.counts().Writes; writes > 0 {
			r.Errorf("the BMC got %d writes", writes)
		}
	})
}

func TestRefusalIsSuccessIfTheStateIsReachedAnyway(t *testing.T) {
	inFakeTime(t, running, func(r *rig) {
		r.rewrite(map[types.Command]replyFunc{types.CommandChassisControl: func([]byte, reply) reply {
			return reply{byte(types.CodeNotSupported)}
		}, types.CommandGetChassisStatus: func(_ []byte, original reply) reply {
			if len(r.machine.BMC().Writes()) > 0 {
				return reply{0, 0, 0, 0}
			}
			return original
		}})
		r.ok(r.reset(driver.ForceOff))
	})
}

func TestCompletionCodesAreSorted(t *testing.T) {
	for code, want := range map[types.CompletionCode]driver.BMCError{
		types.CodeNodeBusy:                           {Kind: driver.Temporary},
		types.CodeCannotProvideResponseBMCInitialize: {Kind: driver.Temporary},
		types.CodeNotSupported:                       {Kind: driver.Temporary},
		types.CodeProcessTimeout:                     {Kind: driver.Temporary, Unanswered: true},
		types.CodeUnspecifiedError:                   {Kind: driver.Temporary, Unanswered: true},
		types.CodeInvalidCommand:                     {Kind: driver.Unsupported},
		types.CodeRequestDataFieldInvalid:            {Kind: driver.Unsupported},
		types.CodeInsufficientPrivilege:              {Kind: driver.Refused},
		0x80:                                         {Kind: driver.Refused},
	} {
		inFakeTime(t, running, func(r *rig) {
			r.rewrite(map[types.Command]replyFunc{types.CommandChassisControl: always(byte(code))})
			if got := r.wantError(r.reset(driver.WarmRestart), want.Kind, "Chassis Control"); got.Unanswered != want.Unanswered {
				r.Errorf("0x%x gives %+v", uint8(code), got)
			}
		})
	}
}

func TestShortStatusIsNotTakenForOff(t *testing.T) {
	inFakeTime(t, running, func(r *rig) {
		r.rewrite(map[types.Command]replyFunc{types.CommandGetChassisStatus: always(0)})
		r.wantError(r.poll(), driver.Refused, "only 0 bytes")
	})
}

func TestBMCIsReachedAgainAfterItsReset(t *testing.T) {
	inFakeTime(t, running, func(r *rig) {
		r.ok(r.poll())
		r.machine.BMC().EndSessions()
		r.ok(r.client.ResetBMC(r.Context(), r.access))
		time.Sleep(time.Minute)
		began := time.Now()
		if r.ok(r.poll()); time.Since(began) > 0 || r.counts().Writes != 1 {
			r.Errorf("the poll took %s, and the BMC counts %+v", time.Since(began), r.counts())
		}
	})
}
