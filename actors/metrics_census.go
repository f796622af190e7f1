package actors

import (
	"slices"
	"strconv"
	"time"
	"unique"

	"github.com/prometheus/client_golang/prometheus"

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

// conditionCodes gives each code its bit in a census.
var conditionCodes = lifecycle.ConditionCodes()

// census is what one host adds to the gauges.
type census struct {
	state      lifecycle.State
	holder     lifecycle.Holder
	cause      lifecycle.Cause
	bmcProblem driver.BMCErrorKind
	retrying   string
	agentJob   lifecycle.AgentJob
	agentPhase lifecycle.Phase
	conditions uint64

	overdue, powerProblem, blocked, locked bool
}

// countedHost is what the metrics remember of a host.
type countedHost struct {
	// census is shared by the hosts that are alike. It is zero before the first count.
	census unique.Handle[census]
	// version is that of the stored record from which the census was taken.
	version int64
	// phaseSince is when this node saw the agent's phase begin.
	phaseSince time.Time
}

func (c *countedHost) last() census {
	if c.census == (unique.Handle[census]{}) {
		return census{}
	}
	return c.census.Value()
}

// outdate has the next count look at the host whatever its version, which may repeat in a database that lost commits.
func (c *countedHost) outdate() { c.version, c.phaseSince = -1, time.Time{} }

func censusOf(host *lifecycle.Host, overdue bool) census {
	c := census{state: host.State, holder: host.Holder(), cause: host.Failure.Cause, bmcProblem: host.BMCErrorKind(),
		retrying: retryingOf(host), overdue: overdue, locked: host.Lock != nil,
		powerProblem: host.HasRaised(lifecycle.PowerNotKept) || host.HasRaised(lifecycle.LockNotKept)}
	c.agentJob, c.agentPhase = agentWorkOf(host)
	for _, condition := range host.Conditions() {
		// A later release may have stored a code that this one does not know.
		if bit, known := slices.BinarySearch(conditionCodes, condition.Code); known {
			c.conditions |= 1 << bit
		}
		c.blocked = c.blocked || condition.Blocking()
	}
	return c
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

// recount costs next to nothing after a turn that has stored nothing, as most are.
func (m *metrics) recount(counted *countedHost, host *lifecycle.Host, version int64, overdue bool) {
	before := counted.last()
	if before.state != "" && counted.version == version && before.overdue == overdue {
		return
	}
	counted.version = version
	if now := censusOf(host, overdue); before != now {
		m.add(before, -1)
		m.add(now, 1)
		counted.census = unique.Make(now)
	}
}

// uncount takes a host out of the gauges.
func (m *metrics) uncount(counted *countedHost) {
	m.add(counted.last(), -1)
	*counted = countedHost{}
}

func (m *metrics) hostsWith(code lifecycle.ConditionCode) prometheus.Gauge {
	return m.conditions.WithLabelValues(string(code), strconv.FormatBool(lifecycle.Condition{Code: code}.Blocking()))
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
	if c.blocked {
		m.blocked.Add(n)
	}
	if c.locked {
		m.locked.Add(n)
	}
	if c.agentJob != "" {
		m.agent.running.WithLabelValues(string(c.agentJob), string(c.agentPhase)).Add(n)
	}
	for bit, code := range conditionCodes {
		if c.conditions&(1<<bit) != 0 {
			m.hostsWith(code).Add(n)
		}
	}
}
