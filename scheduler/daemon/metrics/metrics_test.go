package metrics

import (
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/demo"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/daemon/dispatch"
	"github.com/vcdebug/vcdebug/scheduler/daemon/record"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// Dashboards and alerts rely on these: lines may be added, but not changed.
const released = `
vcdebug_dispatched_total decision result
vcdebug_reseeded_sessions_total
vcdebug_shadow_comparisons_total decision verdict
vcdebug_trace_bytes
vcdebug_trace_failing
vcdebug_trace_lost_sessions_total
vcdebug_trace_segments
vcdebug_trace_sessions_total
vcdebug_trace_written_bytes_total
volcano_e2e_job_scheduling_duration job_name job_namespace queue
volcano_e2e_job_scheduling_last_time job_name job_namespace queue
volcano_e2e_job_scheduling_latency_milliseconds
volcano_e2e_job_scheduling_start_time job_name job_namespace queue
volcano_e2e_scheduling_latency_milliseconds
volcano_job_retry_counts job_id
volcano_open_session_duration_milliseconds
volcano_pod_preemption_victims
volcano_queue_allocated_memory_bytes queue_name
volcano_queue_allocated_milli_cpu queue_name
volcano_queue_allocated_scalar_resources queue_name resource
volcano_queue_capacity_memory_bytes queue_name
volcano_queue_capacity_milli_cpu queue_name
volcano_queue_deserved_memory_bytes queue_name
volcano_queue_deserved_milli_cpu queue_name
volcano_queue_deserved_scalar_resources queue_name resource
volcano_queue_overused queue_name
volcano_queue_real_capacity_memory_bytes queue_name
volcano_queue_real_capacity_milli_cpu queue_name
volcano_queue_real_capacity_scalar_resources queue_name resource
volcano_queue_request_memory_bytes queue_name
volcano_queue_request_milli_cpu queue_name
volcano_queue_request_scalar_resources queue_name resource
volcano_queue_share queue_name
volcano_queue_weight queue_name
volcano_schedule_attempts_total result
volcano_scheduling_stage_duration_milliseconds stage
volcano_task_scheduling_latency_milliseconds stage
volcano_total_preemption_attempts
volcano_unschedule_job_count
volcano_unschedule_task_count job_id
`

func TestSeriesKeepTheirNamesAndLabels(t *testing.T) {
	in, _, err := cluster.ReadFS(demo.FS, "cluster.yaml")
	if err != nil {
		t.Fatal(err)
	}
	first, err := scheduler.Prepare(in)
	if err != nil {
		t.Fatal(err)
	}
	m, sim := New(false), simulation.Start(first)
	m.Trace(func() record.Stats { return record.Stats{} })
	m.Comparisons.WithLabelValues("bind", "agreed").Inc()
	m.Dispatched(dispatch.Outcome{Subject: &cluster.Pod{}})
	for range 3 {
		m.Session(sim.Step(scheduler.Options{}), 0, 0)
	}
	families, err := m.registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	var series []string
	for _, family := range families {
		words := []string{family.GetName()}
		for _, label := range family.GetMetric()[0].GetLabel() {
			words = append(words, label.GetName())
		}
		series = append(series, strings.Join(words, " "))
	}
	for line := range strings.SplitSeq(strings.TrimSpace(released), "\n") {
		if !slices.Contains(series, line) {
			t.Errorf("%q is not among\n%s", line, strings.Join(series, "\n"))
		}
	}
}
