package actors

import (
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/reeve/actors/lifecycle"
)

// How a job of the agent has ended. One that is retried is booted again, and ends once more.
const (
	jobDone    = "done"
	jobRetried = "retried"
	jobFailed  = "failed"
)

// agentPhases are those in which a job can be found. The others end it.
var agentPhases = map[lifecycle.AgentJob][]lifecycle.Phase{
	lifecycle.ImageJob: {lifecycle.PhaseStarting, lifecycle.PhasePreparing, lifecycle.PhaseDownloading,
		lifecycle.PhaseWriting, lifecycle.PhaseFinishing, lifecycle.PhaseInstalled},
	lifecycle.EraseJob:   {lifecycle.PhaseStarting, lifecycle.PhasePreparing, lifecycle.PhaseErasing},
	lifecycle.InspectJob: {lifecycle.PhaseStarting, lifecycle.PhasePreparing, lifecycle.PhaseInspecting},
}

// What an agent reports is a machine's word, so neither a label nor a size is taken as it comes.
const (
	otherDiskMethod = "other"
	maxCountedBytes = 1 << 48
)

var diskMethods = []string{"nvme-sanitize", "nvme-format", "ata-secure-erase", "overwrite", otherDiskMethod}

// agentMetrics call a job's kind its purpose, because Prometheus has the label job for itself.
type agentMetrics struct {
	running                   *prometheus.GaugeVec
	ended, bytes, erasedDisks *prometheus.CounterVec
	phaseTime                 *prometheus.HistogramVec
	writeSpeed                prometheus.Observer
}

func newAgentMetrics(with metricFactory) *agentMetrics {
	m := &agentMetrics{
		running: with.gauges("agent_jobs", "Hosts whose attempt boots the agent.", "purpose", "phase"),
		ended:   with.counters("agent_jobs_ended_total", "Jobs of the agent that have ended.", "purpose", "result"),
		bytes: with.counters("agent_bytes_total", "Size of the images written and the disks erased, as each ends well.",
			"purpose"),
		erasedDisks: with.counters("erased_disks_total", "Disks of the agent's erases that have ended well.", "method"),
		phaseTime: with.histograms("agent_phase_duration_seconds", "Time of the agent's phases that have ended well.",
			[]float64{1, 5, 15, 30, 60, 120, 300, 600, 1200, 3600, 14400, 43200, 86400, 259200}, "purpose", "phase"),
		writeSpeed: with.histograms("agent_write_speed_bytes_per_second",
			"An image's unpacked size, divided by the time of the phase that wrote it.",
			prometheus.ExponentialBuckets(1<<20, 2, 14)).WithLabelValues(),
	}
	for job, phases := range agentPhases {
		for _, phase := range phases {
			m.running.WithLabelValues(string(job), string(phase))
			m.phaseTime.WithLabelValues(string(job), string(phase))
		}
		for _, result := range []string{jobDone, jobRetried, jobFailed} {
			m.ended.WithLabelValues(string(job), result)
		}
	}
	m.bytes.WithLabelValues(string(lifecycle.ImageJob))
	m.bytes.WithLabelValues(string(lifecycle.EraseJob))
	for _, method := range diskMethods {
		m.erasedDisks.WithLabelValues(method)
	}
	return m
}

// agentWorkOf is zero for a host whose attempt does not boot the agent.
func agentWorkOf(host *lifecycle.Host) (lifecycle.AgentJob, lifecycle.Phase) {
	attempt := host.RunningAttempt()
	switch {
	case attempt == nil || attempt.Agent.Job == "":
		return "", ""
	case host.Progress().Phase == lifecycle.PhaseStarting:
		return attempt.Agent.Job, lifecycle.PhaseStarting
	}
	return attempt.Agent.Job, attempt.Progress.Phase
}

// count follows a committed turn. phaseSince is when the host's phase began, and is zero if that was on another node.
func (m *agentMetrics) count(
	before *lifecycle.Host, message lifecycle.Message, outcome *lifecycle.Outcome, phaseSince *time.Time,
) {
	was, is := before.RunningAttempt(), outcome.Host.RunningAttempt()
	if was == nil || was.Agent.Job == "" {
		return
	}
	job, now := string(was.Agent.Job), time.Now()
	endPhase := func(phase lifecycle.Phase, since time.Time) (took time.Duration) {
		if *phaseSince = now; !since.IsZero() {
			took = max(now.Sub(since), 0)
			m.phaseTime.WithLabelValues(job, string(phase)).Observe(took.Seconds())
		}
		return took
	}
	report, reported := message.(lifecycle.AgentReport)
	switch failure := eventOf(outcome, lifecycle.EventFailed); {
	case failure != nil:
		// Once its image is installed, the agent has done its part.
		if !was.Installed && failure.Reason != lifecycle.ReasonAborted {
			m.ended.WithLabelValues(job, jobFailed).Inc()
		}
	case was.Installed:
		if eventOf(outcome, lifecycle.EventReady) != nil {
			endPhase(lifecycle.PhaseInstalled, *phaseSince)
		}
	case was.Serves > 0 && eventOf(outcome, lifecycle.EventServed) != nil:
		m.ended.WithLabelValues(job, jobRetried).Inc()
	case was.Agent.Run == "":
		if is != nil && is.Agent.Run != "" {
			endPhase(lifecycle.PhaseStarting, was.LastServedAt)
		}
	case reported && report.Phase != was.Progress.Phase && report.Phase != lifecycle.PhaseFailed &&
		(is == nil || is.Progress.Phase == report.Phase):
		m.countNewPhase(job, &report, endPhase(was.Progress.Phase, *phaseSince))
	}
}

// countNewPhase takes the time of the phase before, which is zero if it is not known.
func (m *agentMetrics) countNewPhase(job string, report *lifecycle.AgentReport, took time.Duration) {
	countable := func(bytes int64) float64 { return float64(min(max(bytes, 0), maxCountedBytes)) }
	switch report.Phase {
	case lifecycle.PhaseFinishing:
		m.bytes.WithLabelValues(job).Add(countable(report.ImageBytes))
		if took > 0 && report.ImageBytes > 0 {
			m.writeSpeed.Observe(countable(report.ImageBytes) / took.Seconds())
		}
	case lifecycle.PhaseErased:
		for _, erasure := range report.Erasures {
			if !slices.Contains(diskMethods, erasure.Method) {
				erasure.Method = otherDiskMethod
			}
			m.erasedDisks.WithLabelValues(erasure.Method).Inc()
			m.bytes.WithLabelValues(job).Add(countable(erasure.Disk.Bytes))
		}
		m.ended.WithLabelValues(job, jobDone).Inc()
	case lifecycle.PhaseInstalled, lifecycle.PhaseInspected:
		m.ended.WithLabelValues(job, jobDone).Inc()
	default:
	}
}

// eventOf gives nil if the turn has no event of the kind.
func eventOf(outcome *lifecycle.Outcome, kind lifecycle.EventKind) *lifecycle.Event {
	for i := range outcome.Events {
		if outcome.Events[i].Kind == kind {
			return &outcome.Events[i]
		}
	}
	return nil
}
