// Package metrics exports the scheduler's figures under Volcano's names and
// units, and those of the trace and the shadow under its own.
package metrics

import (
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/daemon/dispatch"
	"github.com/vcdebug/vcdebug/scheduler/daemon/record"
	"github.com/vcdebug/vcdebug/trace"
)

// Metrics is safe for concurrent use, but Session takes one caller at a time.
type Metrics struct {
	registry *prometheus.Registry
	latest   atomic.Pointer[snapshot]

	sessionTime, openTime, jobTime prometheus.Observer
	taskTime, stageTime            *prometheus.HistogramVec
	attempts, decisions            *prometheus.CounterVec
	preemptions                    prometheus.Counter
	victims                        prometheus.Gauge

	// Comparisons counts a shadow's comparisons by decision and verdict.
	Comparisons *prometheus.CounterVec
	// Reseeded counts the sessions in which another tie order placed a gang.
	Reseeded prometheus.Counter
}

// New returns the metrics of one scheduler. What a shadow decides does not
// happen, so it uses none of Volcano's names.
func New(shadow bool) *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	prefix := "volcano_"
	if shadow {
		prefix = "vcdebug_shadow_"
	}
	asVolcano := prometheus.WrapRegistererWithPrefix(prefix, m.registry)
	asVolcano.MustRegister(sessionCollector{&m.latest})
	factory := promauto.With(asVolcano)
	histogram := func(name, help string, least, most float64, buckets int, labels ...string) *prometheus.HistogramVec {
		bounds := prometheus.ExponentialBucketsRange(least, most, buckets)
		return factory.NewHistogramVec(prometheus.HistogramOpts{Name: name + "_milliseconds", Help: help, Buckets: bounds}, labels)
	}
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	m.sessionTime = histogram("e2e_scheduling_latency", "Length of a session, reading the cache included.", 1, 5000, 20).With(nil)
	m.openTime = histogram("open_session_duration", "Time to take in the cluster's changes before a session.", 1, 5000, 20).With(nil)
	m.jobTime = histogram("e2e_job_scheduling_latency", "Age of a job in each session that places pods of it.", 100, 120000, 30).With(nil)
	m.taskTime = histogram("task_scheduling_latency", "Age of a pod when it reaches a stage.", 50, 60000, 30, "stage")
	m.stageTime = histogram("scheduling_stage_duration", "Time from deciding a bind to its success.", 0.1, 500, 20, "stage")
	m.attempts = counter("schedule_attempts_total", "Pods that were bound, failed to bind or fitted no node.", "result")
	m.preemptions = counter("total_preemption_attempts", "Nodes searched for victims.").With(nil)
	m.victims = factory.NewGauge(prometheus.GaugeOpts{Name: "pod_preemption_victims", Help: "Pods evicted by the last session to evict."})

	factory = promauto.With(m.registry)
	m.decisions = counter("vcdebug_dispatched_total", "Binds and evictions that have ended.", "decision", "result")
	m.Comparisons = counter("vcdebug_shadow_comparisons_total", "Decisions compared with Volcano's.", "decision", "verdict")
	m.Reseeded = counter("vcdebug_reseeded_sessions_total", "Sessions in which another tie order placed a gang.").With(nil)
	return m
}

// Handler serves the metrics.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// Gauge exports what read returns at each scrape.
func (m *Metrics) Gauge(name, help string, read func() int) {
	promauto.With(m.registry).NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(read()) })
}

// Trace exports a recorder's figures.
func (m *Metrics) Trace(stats func() record.Stats) {
	m.Gauge("vcdebug_trace_segments", "Segments in the trace folder.", func() int { return stats().Segments })
	m.Gauge("vcdebug_trace_failing", "1 while the trace cannot be written.", func() int { return lists.OneIf(stats().Failing) })
	factory := promauto.With(m.registry)
	factory.NewGaugeFunc(prometheus.GaugeOpts{Name: "vcdebug_trace_bytes", Help: "Size of the trace folder."},
		func() float64 { return float64(stats().Bytes) })
	counter := func(name, help string, read func() float64) {
		factory.NewCounterFunc(prometheus.CounterOpts{Name: name, Help: help}, read)
	}
	counter("vcdebug_trace_written_bytes_total", "Bytes written to the trace.", func() float64 { return float64(stats().Written) })
	counter("vcdebug_trace_sessions_total", "Sessions recorded.", func() float64 { return float64(stats().Recorded) })
	counter("vcdebug_trace_lost_sessions_total", "Sessions lost to a full or slow disk, or deleted with the trace's files.",
		func() float64 { return float64(stats().Lost) })
}

// Session accounts for a session that took total, of which opening came first.
func (m *Metrics) Session(result *scheduler.Result, opening, total time.Duration) {
	m.openTime.Observe(milliseconds(opening))
	m.sessionTime.Observe(milliseconds(total))
	now := result.Session.Input.Now
	assumed := m.taskTime.WithLabelValues("Assumed")
	for _, bind := range result.Binds {
		assumed.Observe(milliseconds(now.Sub(bind.Pod.CreationTimestamp.Time)))
	}
	if len(result.Evictions) > 0 {
		m.victims.Set(float64(len(result.Evictions)))
	}
	for i := range result.Session.Events {
		if result.Session.Events[i].Kind == trace.KindAttempt {
			m.preemptions.Inc()
		}
	}
	unfit := m.attempts.WithLabelValues("unschedulable")
	for i := range result.Jobs {
		for _, waiting := range result.Jobs[i].Waiting {
			if len(waiting.Refused) > 0 {
				unfit.Inc()
			}
		}
	}
	m.latest.Store(m.snapshotOf(result))
}

// Dispatched accounts for the end of a bind or an eviction.
func (m *Metrics) Dispatched(outcome dispatch.Outcome) {
	result := "success"
	if outcome.Error != "" {
		result = "error"
	}
	if outcome.Kind == trace.KindEvict {
		m.decisions.WithLabelValues("evict", result).Inc()
		return
	}
	m.decisions.WithLabelValues("bind", result).Inc()
	if outcome.Error != "" {
		m.attempts.WithLabelValues("error").Inc()
		return
	}
	m.attempts.WithLabelValues("scheduled").Inc()
	m.stageTime.WithLabelValues("Bind").Observe(milliseconds(outcome.Took))
	m.taskTime.WithLabelValues("Bound").Observe(milliseconds(outcome.Time.Sub(outcome.Subject.CreationTimestamp.Time)))
}

func milliseconds(d time.Duration) float64 { return float64(max(d, 0)) / float64(time.Millisecond) }
