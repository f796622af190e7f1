package actors

import (
	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
)

// Why an attempt counts as retrying. An install has most of an hour before it is overdue, and
// these tell of trouble much sooner.
const (
	retryingLooping = "looping"
	retryingSilent  = "no-boot-request"

	// loopingServes lets one failed download pass unremarked.
	loopingServes = 3
)

// census is what one host adds to the gauges.
type census struct {
	state                 lifecycle.State
	holder                lifecycle.Holder
	cause                 lifecycle.Cause
	bmcProblem            driver.BMCErrorKind
	retrying              string
	overdue, powerProblem bool
}

func censusOf(host *lifecycle.Host, overdue bool) census {
	return census{state: host.State, holder: host.Holder(), cause: host.Failure.Cause, bmcProblem: host.BMCErrorKind(),
		retrying: retryingOf(host), overdue: overdue,
		powerProblem: host.HasRaised(lifecycle.PowerNotKept) || host.HasRaised(lifecycle.LockNotKept)}
}

func retryingOf(host *lifecycle.Host) string {
	switch attempt := host.RunningAttempt(); {
	case attempt == nil, attempt.Installed, host.State == lifecycle.AssignedRescue && attempt.Serves > 0:
		return ""
	case attempt.Serves >= loopingServes:
		return retryingLooping
	case attempt.Restarts > 0 && !attempt.ServeValid:
		return retryingSilent
	}
	return ""
}

func (m *metrics) recount(counted *census, now census) {
	if *counted != now {
		m.add(*counted, -1)
		m.add(now, 1)
		*counted = now
	}
}

func (m *metrics) add(c census, n float64) {
	if c.state == "" {
		return
	}
	m.hosts.WithLabelValues(string(c.state)).Add(n)
	m.holders.WithLabelValues(string(c.holder)).Add(n)
	if c.overdue {
		m.overdue.WithLabelValues(string(c.state)).Add(n)
	}
	if c.retrying != "" {
		m.retrying.WithLabelValues(c.retrying).Add(n)
	}
	if c.state == lifecycle.Failed {
		m.failed.WithLabelValues(string(c.cause)).Add(n)
	}
	if c.bmcProblem != "" {
		m.bmcProblems.WithLabelValues(string(c.bmcProblem)).Add(n)
	}
	if c.powerProblem {
		m.powerProblems.Add(n)
	}
}
