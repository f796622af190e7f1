package ipmi

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bougou/go-ipmi/pkg/types"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/spec"
	"example.com/reeve/bmc/internal/lockout"
	"example.com/reeve/bmc/ipmi/ipmitest"
	"example.com/reeve/bmc/sim"
)

// Where the payload of a datagram begins, and where Open Session's request and response have their first algorithm.
const payloadAt, proposedAlgorithmAt, grantedAlgorithmAt = 16, 12, 16

func (r *rig) wantProposals(want ...int) {
	r.Helper()
	var proposed []int
	for _, request := range r.payloads(types.PayloadTypeRmcpOpenSessionRequest) {
		id := map[types.AuthAlg]int{types.AuthAlg_HMAC_SHA256: 17, types.AuthAlg_HMAC_SHA1: 3}
		proposed = append(proposed, id[types.AuthAlg(request[proposedAlgorithmAt])])
	}
	if !slices.Equal(proposed, want) {
		r.Errorf("the suites %v were proposed, want %v", proposed, want)
	}
}

func TestSuite17IsPreferred(t *testing.T) {
	inFakeTime(t, sim.Config{}, func(r *rig) {
		r.ok(r.poll())
		r.wantProposals(17)
	})
}

func TestSuite3IsRememberedUntilTheBMCRefusesIt(t *testing.T) {
	inFakeTime(t, sim.Config{Faults: []sim.Fault{sim.OnlySuite3}}, func(r *rig) {
		r.ok(r.poll())
		time.Sleep(time.Hour)
		r.ok(r.poll())
		r.wantProposals(17, 3, 3)
		r.machine.Clear(sim.OnlySuite3)
		r.machine.Inject(sim.OnlySuite17)
		for range 2 {
			r.idle()
			r.ok(r.poll())
		}
		r.wantProposals(17, 3, 3, 3, 17, 17)
	})
}

func TestLostDatagramsCostSuite17OnlyForAWhile(t *testing.T) {
	inFakeTime(t, sim.Config{}, func(r *rig) {
		r.lose(types.PayloadTypeRmcpOpenSessionRequest, 3)
		r.ok(r.poll())
		time.Sleep(afterIgnoredSuite)
		r.ok(r.poll())
		r.wantProposals(17, 17, 17, 3, 17)
	})
}

func TestNoWeakerSuiteIsTaken(t *testing.T) {
	inFakeTime(t, sim.Config{Faults: []sim.Fault{sim.OnlySuite0}}, func(r *rig) {
		r.wantError(r.poll(), driver.Unsupported, "neither cipher suite 17")
		r.wantProposals(17, 3)
	})
	for algorithm := range 3 {
		inFakeTime(t, sim.Config{}, func(r *rig) {
			r.filter(func(_ ipmitest.Direction, datagram []byte) bool {
				if kind, _ := kindOf(datagram); kind == types.PayloadTypeRmcpOpenSessionResponse {
					datagram[payloadAt+grantedAlgorithmAt+8*algorithm] = 0
				}
				return true
			})
			r.wantError(r.poll(), driver.Unsupported, "other algorithms")
			if named := r.payloads(types.PayloadTypeRAKPMessage1); len(named) > 0 {
				r.Error("the login went on without an algorithm")
			}
		})
	}
}

func TestLoginSurvivesTheLossOfAnyStep(t *testing.T) {
	for kind := types.PayloadTypeRmcpOpenSessionRequest; kind <= types.PayloadTypeRAKPMessage4; kind++ {
		for _, lost := range []int{1, 2, 3} {
			inFakeTime(t, sim.Config{}, func(r *rig) {
				r.lose(kind, lost)
				err := r.poll()
				r.client.Close(r.Context())
				if counts := r.counts(); err != nil || counts.OpenSessions != 0 {
					r.Errorf("with %d of payload 0x%x lost: %v, and the BMC has %+v", lost, uint8(kind), err, counts)
				}
			})
		}
	}
}

func TestCutShortRepliesOfALoginAreErrors(t *testing.T) {
	for _, kind := range []types.PayloadType{
		types.PayloadTypeRmcpOpenSessionResponse, types.PayloadTypeRAKPMessage2, types.PayloadTypeRAKPMessage4,
	} {
		for length := range byte(20) {
			inFakeTime(t, sim.Config{}, func(r *rig) {
				r.filter(func(_ ipmitest.Direction, datagram []byte) bool {
					if found, _ := kindOf(datagram); found == kind {
						datagram[payloadAt-2] = length
					}
					return true
				})
				// What cannot be told from a stray datagram counts as lost, and a session may work without its last step.
				if err := r.poll(); err == nil && (kind != types.PayloadTypeRAKPMessage4 || length >= 8) {
					r.Errorf("logged in with %d bytes of payload 0x%x", length, uint8(kind))
				}
			})
		}
	}
}

func TestCredentialsThatIPMICannotCarryAreRefused(t *testing.T) {
	password := strings.Repeat("p", spec.MaxIPMIPassword)
	inFakeTime(t, sim.Config{Username: strings.Repeat("u", 16), Password: password}, func(r *rig) {
		r.access.Username, r.access.Password = strings.Repeat("u", 17), spec.Secret(password)
		r.wantError(r.poll(), driver.Credentials, "username of at most 16 bytes")
		r.access.Username, r.access.Password = strings.Repeat("u", 16), spec.Secret(password+"p")
		r.wantError(r.poll(), driver.Credentials, "password of at most 20 bytes")
		if requests := r.counts().Requests; requests > 0 {
			r.Errorf("the BMC got %d requests", requests)
		}
		r.access.OtherPassword = spec.Secret(password)
		r.ok(r.poll())
	})
}

func (r *rig) wantFailedLogins(want int) {
	r.Helper()
	if failed := r.counts().FailedLogins; failed != want {
		r.Fatalf("the BMC counts %d failed logins, want %d", failed, want)
	}
}

func TestWrongPasswordHasOneTryInEachPause(t *testing.T) {
	inFakeTime(t, sim.Config{Faults: []sim.Fault{sim.Lockout}}, func(r *rig) {
		r.access.Password = "wrong"
		for try, minutes := range []int{15, 30, 60, 120, 240, 240} {
			for range minutes {
				r.wantError(r.poll(), driver.Credentials, "the next try is at")
				r.wantError(errorOf(r.client.OpenConsole(r.Context(), r.access, driver.KeepBacklog)), driver.Credentials, "")
				time.Sleep(time.Minute)
			}
			r.wantFailedLogins(try + 1)
		}
		r.access.Password = sim.DefaultPassword
		r.ok(r.poll())
	})
}

func TestUnansweredLoginsDoNotMultiplyTheTries(t *testing.T) {
	inFakeTime(t, sim.Config{}, func(r *rig) {
		r.access.Password = "wrong"
		r.lose(types.PayloadTypeRAKPMessage2, unlimited)
		for range 14 {
			r.wantError(r.poll(), driver.Temporary, "")
			time.Sleep(time.Minute)
		}
		r.wantFailedLogins(maxUnanswered)
		r.wantError(r.poll(), driver.Temporary, "stops answering a login")
		time.Sleep(lockout.Pause)
		before := len(r.payloads(types.PayloadTypeRAKPMessage1))
		r.wantError(r.poll(), driver.Temporary, "did not answer")
		if named := len(r.payloads(types.PayloadTypeRAKPMessage1)) - before; named != 1 {
			r.Errorf("the next try named the account %d times", named)
		}
	})
}

func TestLossHoldsNoProvenPasswordBack(t *testing.T) {
	inFakeTime(t, sim.Config{}, func(r *rig) {
		r.ok(r.poll())
		r.idle()
		r.lose(types.PayloadTypeRAKPMessage2, unlimited)
		r.wantError(r.poll(), driver.Temporary, "did not answer")
		r.setTamper(nil)
		r.ok(r.poll())
	})
}

func TestOperatorMayAskForAnotherTry(t *testing.T) {
	inFakeTime(t, sim.Config{}, func(r *rig) {
		r.access.Password = "soon-right"
		r.wantError(r.poll(), driver.Credentials, "another password")
		r.machine.BMC().SetPassword("soon-right")
		r.wantError(r.poll(), driver.Credentials, "another password")
		r.access.RetryLogin = true
		r.ok(r.poll())
	})
}

func TestRefusalsOfOneAccountAreBoundedTogether(t *testing.T) {
	inFakeTime(t, sim.Config{Faults: []sim.Fault{sim.Lockout}}, func(r *rig) {
		r.access.RetryLogin = true
		for try := range 10 {
			r.access.Password = spec.Secret(fmt.Sprint("wrong-", try%3))
			r.wantError(r.poll(), driver.Credentials, "")
		}
		r.wantFailedLogins(lockout.MaxRefusals)
		r.access.Password = sim.DefaultPassword
		r.wantError(r.poll(), driver.Credentials, "refused 4 logins in a row")
		time.Sleep(lockout.Pause)
		if r.ok(r.poll()); r.machine.BMC().WasLocked() {
			r.Error("the account was locked")
		}
	})
}

func TestEitherPasswordLogsInDuringARotation(t *testing.T) {
	inFakeTime(t, sim.Config{}, func(r *rig) {
		r.access.Password, r.access.OtherPassword = "the-new-one", sim.DefaultPassword
		for range 3 {
			r.ok(r.poll())
			r.idle()
		}
		r.wantFailedLogins(1)
		r.machine.BMC().SetPassword("the-new-one")
		for range 3 {
			r.ok(r.poll())
			r.idle()
		}
		r.wantFailedLogins(2)
	})
}

func TestPasswordThatARotationSettlesOnIsTriedAgain(t *testing.T) {
	inFakeTime(t, sim.Config{Password: "in-between"}, func(r *rig) {
		r.access.OtherPassword = "the-new-one"
		for range 3 {
			r.wantError(r.poll(), driver.Credentials, "")
		}
		r.wantFailedLogins(2)
		r.machine.BMC().SetPassword("the-new-one")
		r.access.Password, r.access.OtherPassword = "the-new-one", ""
		r.ok(r.poll())
	})
}

func TestLateChallengeIsNotAnswered(t *testing.T) {
	inFakeTime(t, sim.Config{}, func(r *rig) {
		var late [][]byte
		r.setTamper(func(_ ipmitest.Direction, datagram []byte) [][]byte {
			if kind, _ := kindOf(datagram); kind != types.PayloadTypeRAKPMessage2 {
				return [][]byte{datagram}
			}
			if late = append(late, datagram); len(late) == 1 {
				return nil
			}
			return late
		})
		r.ok(r.poll())
		r.wantFailedLogins(0)
	})
}

func TestRefusalWithoutATagIsHeard(t *testing.T) {
	inFakeTime(t, sim.Config{}, func(r *rig) {
		r.access.Username = "nobody"
		r.filter(func(_ ipmitest.Direction, datagram []byte) bool {
			if kind, _ := kindOf(datagram); kind == types.PayloadTypeRAKPMessage2 {
				clear(datagram[payloadAt:])
				datagram[payloadAt+1] = byte(types.RmcpStatusCodeUnauthorizedName)
			}
			return true
		})
		r.wantError(r.poll(), driver.Credentials, `refused the user "nobody"`)
		if named := len(r.payloads(types.PayloadTypeRAKPMessage1)); named != 1 {
			r.Errorf("the account was named %d times", named)
		}
	})
}

func TestLostChallengesStartNoPause(t *testing.T) {
	for lost := range 10 {
		inFakeTime(t, sim.Config{}, func(r *rig) {
			r.lose(types.PayloadTypeRAKPMessage2, lost)
			if err := r.poll(); err != nil {
				r.Errorf("with %d lost: %v", lost, err)
			}
		})
	}
}

func TestBMCThatIsSlowToCheckAUserIsLoggedInTo(t *testing.T) {
	inFakeTime(t, sim.Config{}, func(r *rig) {
		r.filter(func(_ ipmitest.Direction, datagram []byte) bool {
			if kind, _ := kindOf(datagram); kind != types.PayloadTypeRAKPMessage2 {
				return true
			}
			for _, client := range r.clients {
				time.AfterFunc(2500*time.Millisecond, func() { client.inbox <- arrival{r.server.address, datagram} })
			}
			return false
		})
		r.ok(r.poll())
	})
}
