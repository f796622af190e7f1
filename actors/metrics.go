package actors

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
)

// How the change of a password has ended.
const (
	passwordChanged    = "changed"
	passwordNotChanged = "not-changed"
)

// markedClean stands for the erase's method when an operator has said that a host is clean.
const markedClean = "mark-clean"

// metrics are kept up to date as things happen, so a scrape costs the same for any fleet.
type metrics struct {
	*mailboxMetrics
	agent    *agentMetrics
	actors   prometheus.Gauge
	restarts prometheus.Counter

	hosts, overdue, failed, holders, bmcProblems *prometheus.GaugeVec
	retrying, conditions                         *prometheus.GaugeVec
	powerProblems, blocked, locked               prometheus.Gauge
	stateTime, timeToReady                       *prometheus.HistogramVec

	commands, completions, failures, passwords     *prometheus.CounterVec
	erases, updates                                *prometheus.CounterVec
	drifts, serves, reportedFailures, unknownBoots prometheus.Counter
	flaps                                          prometheus.Counter
	recentDrifts                                   recentDrifts
	bmcLatency                                     *prometheus.HistogramVec
	bmcErrors                                      *prometheus.CounterVec
}

// metricFactory registers metrics under Reeve's prefix.
type metricFactory struct{ promauto.Factory }

func (f metricFactory) counters(name, help string, labels ...string) *prometheus.CounterVec {
	return f.NewCounterVec(prometheus.CounterOpts{Namespace: "reeve", Name: name, Help: help}, labels)
}

func (f metricFactory) gauges(name, help string, labels ...string) *prometheus.GaugeVec {
	return f.NewGaugeVec(prometheus.GaugeOpts{Namespace: "reeve", Name: name, Help: help}, labels)
}

func (f metricFactory) histograms(name, help string, buckets []float64, labels ...string) *prometheus.HistogramVec {
	return f.NewHistogramVec(prometheus.HistogramOpts{Namespace: "reeve", Name: name, Help: help, Buckets: buckets},
		labels)
}

func newMetrics(registerer prometheus.Registerer) *metrics {
	with := metricFactory{promauto.With(registerer)}
	counters, gauges, histograms := with.counters, with.gauges, with.histograms
	lifeBuckets := []float64{1, 5, 15, 30, 60, 120, 300, 600, 900, 1200, 1800, 2700, 3600, 7200, 86400}
	m := &metrics{
		mailboxMetrics: newMailboxMetrics(with),
		agent:          newAgentMetrics(with),
		actors:         gauges("actors", "Host actors alive on this node.").WithLabelValues(),
		restarts:       counters("actor_restarts_total", "Restarts of host actors after a panic.").WithLabelValues(),

		hosts: gauges("hosts", "Hosts on this node.", "state"),
		overdue: gauges("hosts_overdue", "Hosts that have been in their state for longer than its time budget.",
			"state"),
		retrying: gauges("hosts_retrying", "Hosts whose install or wipe is going round, and has not failed yet.",
			"reason"),
		failed:      gauges("hosts_failed", "Hosts in Failed.", "cause"),
		holders:     gauges("power_token_holders", "Hosts by the holder of their power token.", "holder"),
		bmcProblems: gauges("hosts_with_bmc_problem", "Hosts whose BMC cannot be read.", "kind"),
		powerProblems: gauges("hosts_with_power_problem", "Hosts that cannot be kept at their desired state, or held off.").
			WithLabelValues(),
		conditions: gauges("hosts_with_condition", "Hosts that have a condition.", "code", "blocking"),
		blocked:    gauges("hosts_blocked", "Hosts that have at least one blocking condition.").WithLabelValues(),
		locked:     gauges("hosts_locked", "Hosts that an operator has locked.").WithLabelValues(),
		stateTime: histograms("host_state_duration_seconds", "Time that hosts spent in a state, taken as they leave it.",
			lifeBuckets, "state"),
		timeToReady: histograms("time_to_ready_seconds", "Time from arming an attempt to Ready.", lifeBuckets, "evidence"),

		commands: counters("power_commands_total", "BMC writes: power, boot device, firmware and erase.", "holder",
			"action", "result"),
		drifts: counters("power_drifts_total",
			"Times that a host was found in the wrong power state and corrected.").WithLabelValues(),
		flaps: counters("power_flaps_total", "Drifts that were at least the third of their host in half an hour.").
			WithLabelValues(),
		serves: counters("serves_total", "Scripts served and counted.").WithLabelValues(),
		reportedFailures: counters("reported_failures_total",
			"Failures that machines reported of a served script.").WithLabelValues(),
		unknownBoots: counters("unknown_boot_requests_total",
			"Boot requests from MACs that no host has.").WithLabelValues(),
		completions: counters("completions_total", "Attempts that became Ready.", "evidence"),
		failures:    counters("failures_total", "Workflows that ended in Failed.", "cause", "reason"),
		passwords:   counters("password_changes_total", "Changes of a BMC's password that have ended.", "result"),
		erases:      counters("erases_total", "Hosts that have become clean.", "method"),
		updates:     counters("firmware_updates_total", "Firmware updates that have ended on a host.", "result"),
		bmcLatency: histograms("bmc_request_duration_seconds", "Time of one operation on a BMC.",
			prometheus.ExponentialBuckets(0.005, 2.5, 11), "operation"),
		bmcErrors: counters("bmc_errors_total", "Operations on a BMC that failed.", "kind"),
	}
	m.startAtZero()
	return m
}

// startAtZero makes the series of rare events exist, because a rate misses a series' first event.
func (m *metrics) startAtZero() {
	for _, state := range lifecycle.States() {
		m.hosts.WithLabelValues(string(state))
		m.overdue.WithLabelValues(string(state))
		m.stateTime.WithLabelValues(string(state))
	}
	results := []string{commandResult(nil), commandResult(&driver.BMCError{Unanswered: true})}
	for _, kind := range []driver.BMCErrorKind{driver.Temporary, driver.Credentials, driver.Unsupported, driver.Refused} {
		m.bmcProblems.WithLabelValues(string(kind))
		m.bmcErrors.WithLabelValues(string(kind))
		results = append(results, commandResult(&driver.BMCError{Kind: kind}))
	}
	for _, holder := range lifecycle.Holders() {
		m.holders.WithLabelValues(string(holder))
		if holder == lifecycle.HolderNone {
			continue
		}
		for _, action := range []driver.Command{driver.PowerOn, driver.GracefulOff, driver.ForceOff, driver.WarmRestart,
			driver.BootNetwork, driver.BootDisk, driver.StartUpdate, driver.EraseDrive} {
			for _, result := range results {
				m.commands.WithLabelValues(string(holder), string(action), result)
			}
		}
	}
	for _, evidence := range []lifecycle.Evidence{
		lifecycle.EvidencePhoneHome, lifecycle.EvidenceQuiet, lifecycle.EvidenceNone, lifecycle.EvidenceManual,
	} {
		m.completions.WithLabelValues(string(evidence))
		m.timeToReady.WithLabelValues(string(evidence))
	}
	for _, cause := range []lifecycle.Cause{lifecycle.ProvisioningFailed, lifecycle.ReprovisioningFailed,
		lifecycle.ReleaseFailed, lifecycle.InspectionFailed,
		lifecycle.RebootFailed, lifecycle.RegistrationFailed, lifecycle.NeverBoots} {
		m.failed.WithLabelValues(string(cause))
		for _, reason := range []lifecycle.Reason{lifecycle.ReasonServeBudget, lifecycle.ReasonNeverBooted,
			lifecycle.ReasonDeadline,
			lifecycle.ReasonBMC, lifecycle.ReasonDPU, lifecycle.ReasonAborted, lifecycle.ReasonUpdate, lifecycle.ReasonVersion,
			lifecycle.ReasonPoweredOn, lifecycle.ReasonErase, lifecycle.ReasonEvidenceWithdrawn} {
			m.failures.WithLabelValues(string(cause), string(reason))
		}
	}
	for _, reason := range lifecycle.AgentReasons() {
		m.failures.WithLabelValues(string(lifecycle.ProvisioningFailed), string(reason))
		m.failures.WithLabelValues(string(lifecycle.ReleaseFailed), string(reason))
		m.failures.WithLabelValues(string(lifecycle.InspectionFailed), string(reason))
	}
	m.passwords.WithLabelValues(passwordChanged)
	m.passwords.WithLabelValues(passwordNotChanged)
	m.retrying.WithLabelValues(retryingLooping)
	m.retrying.WithLabelValues(retryingSilent)
	for _, code := range conditionCodes {
		m.hostsWith(code)
	}
	for _, method := range []lifecycle.EraseMode{
		lifecycle.EraseAgent, lifecycle.EraseRedfish, lifecycle.EraseScript, markedClean,
	} {
		m.erases.WithLabelValues(string(method))
	}
	for _, result := range []lifecycle.UpdateResult{lifecycle.UpdateInstalled, lifecycle.UpdateNotNeeded,
		lifecycle.UpdateUnsuitable, lifecycle.UpdateDropped, lifecycle.UpdateWithdrawn, lifecycle.UpdateFailed} {
		m.updates.WithLabelValues(string(result))
	}
}

// countTurn follows a commit, for what its events alone do not tell.
func (m *metrics) countTurn(
	before *lifecycle.Host, message lifecycle.Message, outcome *lifecycle.Outcome, counted *countedHost,
) {
	m.agent.count(before, message, outcome, &counted.phaseSince)
	if eventOf(outcome, lifecycle.EventErased) != nil {
		m.erases.WithLabelValues(eraseMethodOf(before, message)).Inc()
	}
}

// eraseMethodOf says how a host has come to be clean.
func eraseMethodOf(before *lifecycle.Host, message lifecycle.Message) string {
	switch _, marked := message.(lifecycle.MarkClean); {
	case marked:
		return markedClean
	case before.State == lifecycle.ReleasingErasingDrives:
		return string(lifecycle.EraseRedfish)
	case before.Wipe.Agent.Job == lifecycle.EraseJob:
		return string(lifecycle.EraseAgent)
	}
	return string(lifecycle.EraseScript)
}

func (m *metrics) count(event *lifecycle.Event) {
	if event.Result != "" {
		m.updates.WithLabelValues(string(event.Result)).Inc()
	}
	switch event.Kind {
	case lifecycle.EventStateChanged:
		m.stateTime.WithLabelValues(string(event.From)).Observe(event.Took.Seconds())
	case lifecycle.EventServed:
		m.serves.Inc()
	case lifecycle.EventFailureReported:
		m.reportedFailures.Inc()
	case lifecycle.EventPowerDrift:
		m.drifts.Inc()
	case lifecycle.EventReady:
		m.completions.WithLabelValues(string(event.Evidence)).Inc()
		m.timeToReady.WithLabelValues(string(event.Evidence)).Observe(event.Took.Seconds())
	case lifecycle.EventPasswordChanged:
		m.passwords.WithLabelValues(passwordChanged).Inc()
	case lifecycle.EventPasswordNotChanged:
		m.passwords.WithLabelValues(passwordNotChanged).Inc()
	case lifecycle.EventFailed:
		m.failures.WithLabelValues(string(event.Cause), string(event.Reason)).Inc()
	default:
		// The other kinds have no metric.
	}
}
