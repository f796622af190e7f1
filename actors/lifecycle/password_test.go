package lifecycle_test

import (
	"regexp"
	"slices"
	"testing"
	"time"

	"example.com/reeve/actors/driver"
	. "example.com/reeve/actors/lifecycle"
	"example.com/reeve/actors/spec"
)

const nextPassword spec.Secret = "password-1"

func (s *scene) rotates(password spec.Secret) {
	s.t.Helper()
	s.free()
	if err := s.rotate(spec.Optional[spec.Secret]{Set: password != "", Value: password}); err != nil {
		s.t.Fatal(err)
	}
}

// endsWith waits until the host has one password for each BMC, and checks that of its own.
func (s *scene) endsWith(password spec.Secret) time.Duration {
	s.t.Helper()
	took := s.await("the end of the change", func() bool { return s.stored.PasswordChanges == nil })
	equal(s, string(s.stored.Spec.BMC.Password), string(password))
	equal(s, string(s.password(spec.HostTarget)), string(password))
	return took
}

func (s *scene) changeFares(fate writeFate) { s.nextChange = func() writeFate { return fate } }

func typePassword(password spec.Secret) Message {
	return Configure{spec.HostFields{BMC: spec.EndpointFields{Password: spec.Some(password)}}}
}

func TestRotatingAPassword(t *testing.T) {
	play(t, []scenario{
		{"each BMC gets a random one of its own, under an instance and with no refused login", func(s *scene) {
			s.dpus = 2
			s.running()
			s.rotates("")
			s.about(s.await("the end", func() bool { return s.stored.PasswordChanges == nil }), 0)
			alike(s, s.stored.Passwords(), s.passwords[:3])
			equal(s, s.passwords[0] != s.passwords[1] && s.passwords[1] != s.passwords[2], true)
			equal(s, regexp.MustCompile(`^[A-Za-z][\w-]{15}$`).MatchString(string(s.passwords[0])), true)
			equal(s, s.count(EventPasswordChanged), 3)
			equal(s, s.refusedOnce, 0)
			s.wrote()
			s.is(AssignedReady)
		}},
		{"a password that the BMC rejects changes nothing, and gives its words", func(s *scene) {
			s.changeFares(writeFate{fault: weakPassword})
			s.rotates(nextPassword)
			s.about(s.endsWith(firstPassword), 0)
			s.says(s.stored.Problem(), "was not changed: the password is too simple")
			equal(s, s.stored.Availability(), Free)
			equal(s, [2]int{s.changes, s.refusedOnce}, [2]int{1, 0})
			s.nextChange = nil
			s.rotates(nextPassword)
			s.endsWith(nextPassword)
			equal(s, s.stored.Problem(), "")
		}},
		{"a lost reply is settled by a login, and not sent again", func(s *scene) {
			s.changeFares(writeFate{fault: silence})
			s.rotates(nextPassword)
			s.endsWith(nextPassword)
			equal(s, s.changes, 1)
		}},
		{"a change that comes late is waited for", func(s *scene) {
			s.changeFares(writeFate{lands: 40 * time.Minute})
			s.rotates(nextPassword)
			s.pass(10 * time.Minute)
			s.says(s.stored.Problem(), "keeps both for an hour")
			s.endsWith(nextPassword)
			equal(s, s.stored.Problem(), "")
			equal(s, s.refusedOnce <= 4, true)
		}},
		{"one that is accepted and ignored is given up after three tries and an hour", func(s *scene) {
			s.changeFares(writeFate{ignored: true})
			s.rotates(nextPassword)
			equal(s, s.endsWith(firstPassword) > time.Hour, true)
			equal(s, [2]int{s.changes, s.refusedOnce}, [2]int{3, 3})
			s.says(s.stored.Problem(), "still takes the old one")
		}},
		{"a BMC that goes away after the write has both kept for as long as it takes", func(s *scene) {
			s.rotates(nextPassword)
			s.await("the write", func() bool { return s.changes == 1 })
			s.readFault = busy
			s.pass(20 * time.Hour)
			s.says(s.stored.Problem(), "Reeve keeps both")
			s.refuses(Remove{}, spec.CodeWrongState)
			s.says(s.rotate(spec.Some[spec.Secret]("third")).Error(), "which of two passwords")
			s.readFault = nil
			s.endsWith(nextPassword)
		}},
		{"a DPU that is away fails alone", func(s *scene) {
			s.dpus = 1
			s.free()
			s.bmcFaults[1] = busy
			s.rotates(nextPassword)
			s.about(s.endsWith(nextPassword), s.StepTimeout)
			alike(s, s.stored.Passwords(), []spec.Secret{nextPassword, firstPassword})
			s.says(s.stored.Problem(), "the password of the BMC of dpu0 was not changed: the BMC is busy")
		}},
		{"it waits out a pause and a flash, however long", func(s *scene) {
			s.free()
			s.taskTime = 20 * time.Minute
			s.do(Reprovision{Update: update(UpdateHost, "2")})
			s.awaitWrite(driver.StartUpdate)
			s.rotates(nextPassword)
			s.await("the update", func() bool { return s.stored.State == Ready })
			s.setPaused(true)
			changes := s.changes
			s.pass(5 * time.Hour)
			equal(s, s.changes, changes)
			s.setPaused(false)
			s.endsWith(nextPassword)
		}},
		{"it waits for a flash that somebody else has started", func(s *scene) {
			s.free()
			s.flashBehindReevesBack()
			s.pass(time.Second)
			s.rotates(nextPassword)
			s.await("the write", func() bool { return s.changes == 1 })
			equal(s, s.tasks[foreignSlot].state == driver.TaskRunning, false)
			s.endsWith(nextPassword)
		}},
		{"a backup from before the write keeps both, though the BMC is away when it is restored", func(s *scene) {
			s.free()
			s.pauseAsRestored()
			s.rotates(nextPassword)
			s.passwords[0], s.readFault = nextPassword, busy
			s.pass(time.Minute)
			s.setPaused(false)
			s.pass(5 * time.Hour)
			s.readFault = nil
			s.endsWith(nextPassword)
			equal(s, s.changes, 0)
		}},
		{"the login cannot be edited meanwhile, but the rest can", func(s *scene) {
			s.rotates(nextPassword)
			s.refuses(typePassword("other"), spec.CodeWrongState)
			s.do(Configure{spec.HostFields{Labels: spec.Some(spec.Labels{"rack": "r1"})}})
			s.endsWith(nextPassword)
		}},
		{"an old inventory cannot undo it, and an operator's own change is taken", func(s *scene) {
			s.rotates("")
			s.pass(soon)
			rotated := s.passwords[0]
			s.do(typePassword(firstPassword))
			s.do(typePassword("mistyped"))
			s.endsWith(rotated)
			s.says(s.stored.Problem(), "refuses the password that was given")
			s.passwords[0] = nextPassword
			s.do(typePassword(nextPassword))
			s.endsWith(nextPassword)
			equal(s, s.stored.Problem(), "")
			equal(s, s.changes, 1)
		}},
		{"nor can it in a doubt, until the BMC has refused both", func(s *scene) {
			s.rotates("")
			s.pass(soon)
			s.changeFares(writeFate{ignored: true})
			s.rotates(nextPassword)
			s.await("the doubt", func() bool { return s.stored.HasRaised(PasswordInDoubt) })
			s.refuses(typePassword(firstPassword), spec.CodeWrongState)
			s.passwords[0], s.overruled = "set-by-hand", true
			s.pass(5 * time.Minute)
			s.do(typePassword("set-by-hand"))
			s.endsWith("set-by-hand")
		}},
		{"nor can a mistyped user name", func(s *scene) {
			s.rotates("")
			s.pass(soon)
			for _, user := range []string{"Admin", "admin"} {
				s.bmcFaults[0] = map[string]*driver.BMCError{"Admin": badPassword}[user]
				login := spec.EndpointFields{Username: spec.Some(user), Password: spec.Some(firstPassword)}
				s.do(Configure{spec.HostFields{BMC: login}})
				s.pass(time.Minute)
			}
			s.endsWith(s.passwords[0])
		}},
		{"a password stays with its BMC when DPUs change places or names", func(s *scene) {
			s.dpus = 2
			s.rotates("")
			s.pass(soon)
			swapped := dpuFields(2)
			slices.Reverse(swapped.Value)
			swapped.Value[1].Name = "renamed"
			s.passwords[1], s.passwords[2] = s.passwords[2], s.passwords[1]
			s.do(Configure{spec.HostFields{DPUs: swapped}})
			s.endsWith(s.passwords[0])
			alike(s, s.stored.Passwords(), s.passwords[:3])
		}},
		{"a BMC that refuses its login is left alone, unless it wants a new password", func(s *scene) {
			s.free()
			s.bmcFaults[0] = badPassword
			s.pass(5 * time.Minute)
			s.says(s.rotate(spec.Some(nextPassword)).Error(), "refuses the password on record")
			s.bmcFaults[0] = &driver.BMCError{Kind: driver.Credentials, WantsNewPassword: true, Message: "change it"}
			s.pass(5 * time.Minute)
			s.says(s.rotate(spec.Some(firstPassword)).Error(), "demands to have replaced")
			s.rotates(nextPassword)
			s.await("the write", func() bool { return s.changes == 1 })
			s.bmcFaults[0] = nil
			s.endsWith(nextPassword)
			s.pass(soon)
			equal(s, s.stored.Availability(), Free)
		}},
		{"bad requests change nothing", func(s *scene) {
			s.free()
			for _, bad := range []spec.Secret{"", "a\nb", spec.Secret(make([]byte, 513))} {
				s.says(s.rotate(spec.Some(bad)).Error(), "1 to 512 bytes")
			}
			s.serial = "other"
			s.pass(5 * time.Minute)
			s.says(s.rotate(spec.Some(nextPassword)).Error(), "may be another machine's")
			equal(s, s.stored.PasswordChanges, nil)
		}},
	})
}

func TestACrashAtEachStepOfARotation(t *testing.T) {
	const steps = 8
	var scenarios []scenario
	for step := range steps {
		for name, fate := range map[string]commitFate{"crash": committed, "failed": commitFailed, "unknown": commitUnknown} {
			scenarios = append(scenarios, scenario{name, func(s *scene) {
				s.dpus = 1
				s.free()
				s.pass(soon)
				s.rotates(nextPassword)
				commits := s.commits + step
				s.runUntil(soon, func() bool { return s.commits >= commits })
				if fate == committed {
					s.crash(time.Minute)
				}
				s.nextCommit = func() (commitFate, time.Duration) {
					s.nextCommit = nil
					return fate, time.Minute
				}
				s.endsWith(nextPassword)
				equal(s, s.password(1), nextPassword)
				equal(s, s.refusedOnce <= 1, true)
			}})
		}
	}
	play(t, scenarios)
}

func TestABMCThatHostsShare(t *testing.T) {
	shared := func(s *scene, end SenderState) {
		s.free()
		if err := s.shareRotation(nextPassword, 2*time.Hour, end); err != nil {
			s.t.Fatal(err)
		}
	}
	play(t, []scenario{
		{"a host that does not send keeps both until the sender has ended", func(s *scene) {
			shared(s, SenderHasChanged)
			equal(s, s.endsWith(nextPassword) > 2*time.Hour, true)
			equal(s, [2]int{s.changes, s.refusedOnce}, [2]int{0, 0})
		}},
		{"it keeps the old one if the sender has failed", func(s *scene) {
			shared(s, SenderHasNoSuccess)
			s.endsWith(firstPassword)
			s.says(s.stored.Problem(), "host n2, which shares it, did not succeed")
		}},
		{"it finds the new one if the sender is removed after its write", func(s *scene) {
			shared(s, SenderIsGone)
			s.endsWith(nextPassword)
		}},
		{"it says so if the sender is in doubt", func(s *scene) {
			shared(s, SenderHasChanged)
			s.otherSender = SenderInDoubt
			s.pass(time.Minute)
			s.says(s.stored.Problem(), "shared with host n2, which is in doubt")
			s.endsWith(nextPassword)
			equal(s, s.stored.Problem(), "")
		}},
		{"a sender that has ended cannot pass this host's wait off as a new change", func(s *scene) {
			shared(s, SenderHasNoSuccess)
			sender := &Host{Name: "n2", Spec: &spec.Host{BMC: s.stored.Spec.BMC}}
			_, refusal := PlanRotation(sender, []*Host{sender, &s.stored}, spec.Optional[spec.Secret]{}, s.env())
			s.says(refusal.Message, "host n1 has yet to see")
		}},
		{"what the sender's DPU has taken is no word on the BMC that is shared", func(s *scene) {
			shared(s, SenderHasNoSuccess)
			dpu := spec.DPU{Name: "dpu0", BMC: spec.Endpoint{Password: nextPassword}}
			sender := Host{Name: "n2", Spec: &spec.Host{BMC: s.stored.Spec.BMC, DPUs: []spec.DPU{dpu}}}
			equal(s, sender.SenderState(s.stored.PasswordChanges.List()[0]), SenderHasNoSuccess)
		}},
		{"a request for it joins the change", func(s *scene) {
			shared(s, SenderHasChanged)
			s.rotates("")
			s.rotates(nextPassword)
			s.endsWith(nextPassword)
			equal(s, s.changes, 0)
		}},
	})
}

func TestARotationReachesEveryUserOfTheAccount(t *testing.T) {
	host := func(name, address, user, peer string) *Host {
		return &Host{
			Name: name, Spec: &spec.Host{BMC: spec.Endpoint{Address: address, Username: user, SystemID: name}},
			Status: Status{Hardware: &Hardware{{System: driver.System{Peer: peer}}}},
		}
	}
	hosts := []*Host{
		host("named", "https://bmc", "admin", "192.0.2.1:443"),
		host("same-address", "https://bmc", "admin", ""),
		host("other-name", "https://192.0.2.1", "admin", "192.0.2.1:443"),
		host("other-account", "https://bmc", "root", "192.0.2.1:443"),
		host("other-bmc", "https://192.0.2.2", "admin", ""),
	}
	plan, refusal := PlanRotation(hosts[0], hosts, spec.Optional[spec.Secret]{}, newWorld(1).env())
	if refusal != nil || len(plan) != 3 {
		t.Fatalf("got %v, %v", plan, refusal)
	}
	sent := plan["named"].Changes[0]
	for _, name := range []string{"same-address", "other-name"} {
		if got := plan[name].Changes[0]; got.Password != sent.Password || got.Sender != "named" || got.TriesLeft != 0 {
			t.Errorf("%s got %+v", name, got)
		}
	}
}
