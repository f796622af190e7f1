package actors

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"example.com/reeve/actors/driver"
	"example.com/reeve/actors/lifecycle"
)

// Why a request was refused.
const (
	refusedPerHost = "host-limit"
	refusedOverall = "node-limit"
	refusedLate    = "caller-gone"
)

// How the change of a password has ended.
const (
	passwordChanged    = "changed"
	passwordNotChanged = "not-changed"
)

// metrics are kept up to date as things happen, so a scrape costs the same for any fleet.
type metrics struct {
	actors                   prometheus.Gauge
	messages                 *prometheus.CounterVec
	messagesByKind           sync.Map
	mailboxTime, handlerTime prometheus.Observer
	refusals                 *prometheus.CounterVec
	restarts                 prometheus.Counter

	hosts, overdue, failed, holders, bmcProblems *prometheus.GaugeVec
	retrying                                     *prometheus.GaugeVec
	powerProblems                                prometheus.Gauge
	stateTime, timeToReady                       *prometheus.HistogramVec

	commands, completions, failures, passwords     *prometheus.CounterVec
	drifts, serves, reportedFailures, unknownBoots prometheus.Counter
	flaps                                          prometheus.Counter
	recentDrifts                                   recentDrifts
	bmcLatency                                     *prometheus.HistogramVec
	bmcErrors                                      *prometheus.CounterVec
}

func newMetrics(registerer prometheus.Registerer) *metrics {
	with := promauto.With(registerer)
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Namespace: "reeve", Name: name, Help: help}, labels)
	}
	gauges := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return with.NewGaugeVec(prometheus.GaugeOpts{Namespace: "reeve", Name: name, Help: help}, labels)
	}
	histograms := func(name, help string, buckets []float64, labels ...string) *prometheus.HistogramVec {
		return with.NewHistogramVec(prometheus.HistogramOpts{Namespace: "reeve", Name: name, Help: help, Buckets: buckets},
			labels)
	}
	turnBuckets := prometheus.ExponentialBuckets(0.00001, 4, 11)
	lifeBuckets := []float64{1, 5, 15, 30, 60, 120, 300, 600, 900, 1200, 1800, 2700, 3600, 7200, 86400}
	m := &metrics{
		actors:   gauges("actors", "Host actors alive on this node.").WithLabelValues(),
		messages: counters("actor_messages_total", "Messages handled by host actors.", "kind"),
		mailboxTime: histograms("actor_mailbox_wait_seconds", "Time that a message waits in its mailbox.",
			turnBuckets).WithLabelValues(),
		handlerTime: histograms("actor_handler_duration_seconds",
			"Time that an actor takes over a message, its commit included.", turnBuckets).WithLabelValues(),
		refusals: counters("actor_refusals_total", "Requests turned away before an actor handled them.", "reason"),
		restarts: counters("actor_restarts_total", "Restarts of host actors after a panic.").WithLabelValues(),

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
	for _, reason := range []string{refusedPerHost, refusedOverall, refusedLate} {
		m.refusals.WithLabelValues(reason)
	}
}

// overloaded counts a request that was turned away, and gives its error.
func (m *metrics) overloaded(reason string) error {
	m.refusals.WithLabelValues(reason).Inc()
	return ErrOverloaded
}

func (m *metrics) handled(kind string, posted, began time.Time) {
	counter, known := m.messagesByKind.Load(kind)
	if !known {
		counter, _ = m.messagesByKind.LoadOrStore(kind, m.messages.WithLabelValues(kind))
	}
	counter.(prometheus.Counter).Inc()
	m.mailboxTime.Observe(began.Sub(posted).Seconds())
	m.handlerTime.Observe(time.Since(began).Seconds())
}

func (m *metrics) count(event *lifecycle.Event) {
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
