package lifecycle_test

import (
	"fmt"

	. "example.com/reeve/actors/lifecycle"
)

// brokenPromise is what the referee panics with.
type brokenPromise struct {
	number int
	how    string
}

func (b brokenPromise) Error() string {
	return fmt.Sprintf("promise %d is broken: %s", b.number, b.how)
}

func promise(number int, kept bool, how string) {
	if !kept {
		panic(brokenPromise{number, how})
	}
}

// referee keeps its own account of what was asked for and of what the machine did, and holds the
// rules to it: 1, Ready is an observed fact; 2, one owner of power; 3, no silent loops;
// 4, acknowledged means stored; 5, disks are safe; 6, one host's trouble stays there. Each part of the account has a
// referee_*_test.go file.
type referee struct {
	installAccount
	powerAccount
	diskAccount
	updateAccount
	operatorAccount
	rescueAccount
	ipmiAccount
}

// checkTurn judges an outcome before anything of it is stored.
func (r *referee) checkTurn(w *world, message Message, outcome *Outcome) {
	host := &outcome.Host
	if !outcome.Changed {
		same := host.Spec == w.stored.Spec && host.Status == w.stored.Status && host.Instance == w.stored.Instance
		promise(4, same && len(outcome.Events) == 0 && outcome.Write == nil,
			"a turn changed something and asked for no commit")
	}
	if outcome.Err != nil || outcome.Removed {
		return
	}
	promise(3, host.Live.Wake.After(w.now()), "a turn left the host without a timer")
	deadline := host.StateProgress.Deadline
	unbounded := atRest(host.State) || host.State == AssignedRescue && host.Rescue.Serves > 0
	promise(3, unbounded || !deadline.IsZero(), "a workflow runs without a deadline")
	promise(3, unbounded || host.OverdueAt(&w.Settings).Before(deadline),
		"a host would fail before it is overdue")
	r.checkOverride(w, message, outcome.Boot)
}

func atRest(state State) bool { return state == Ready || state == AssignedReady || state == Failed }

// checkChange judges what is about to be stored.
func (r *referee) checkChange(w *world, message Message, outcome *Outcome) {
	r.hearOfInstall(w, message, outcome)
	r.hearOfPower(w, message, outcome)
	r.hearOfDisks(w, message, outcome)
	r.hearOfAgent(w, message, outcome)
	r.hearOfRescue(w, message, outcome)
	r.hearOfUpdates(w, message)
	r.hearOfOperator(w, message)
	if outcome.Removed {
		return
	}
	r.checkInstall(w, message, outcome)
	r.checkFacts(w, outcome)
	r.checkLogins(w, message, &outcome.Host)
	for i := range outcome.Events {
		r.checkPowerDown(w, &outcome.Events[i])
		r.checkUpdateEvent(w, outcome, &outcome.Events[i])
		r.checkDeadline(w, &outcome.Events[i])
	}
	promise(2, !r.halfFlashed || outcome.Host.Availability() != Free, "a host that may be half flashed is free")
}

// checkWrite judges a write as it leaves.
func (r *referee) checkWrite(w *world, message Message, write *Write) {
	observed, _ := message.(Observed)
	promise(2, len(observed.BMCs) > 0, "a write left without a fresh reading")
	r.checkToken(w, write, observed.BMCs)
	r.checkOperatorsStops(w, write)
	r.checkFlash(w, write, observed.BMCs)
	r.checkShutdown(w, write)
	r.checkErase(w, write)
	r.checkIPMI(w, write)
}
