package metrics

import (
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
)

// A snapshot is what scrapes read of the last session. Series end with the
// queue or job that they describe.
type snapshot struct {
	cluster *cluster.Cluster
	jobs    []scheduler.JobOutcome
	queues  []scheduler.QueueOutcome
	history map[types.UID]jobHistory
}

type jobHistory struct {
	lastPlaced time.Time
	// retries counts the sessions that left the gang short.
	retries int
}

func (m *Metrics) snapshotOf(result *scheduler.Result) *snapshot {
	var before map[types.UID]jobHistory
	if last := m.latest.Load(); last != nil {
		before = last.history
	}
	placed := map[string]bool{}
	for _, bind := range result.Binds {
		placed[bind.Pod.Job()] = true
	}
	in := result.Session.Input
	s := &snapshot{in.Cluster, result.Jobs, result.Queues, make(map[types.UID]jobHistory, len(before))}
	for i := range result.Jobs {
		job := &result.Jobs[i]
		history := before[job.PodGroup.UID]
		if placed[job.Name] {
			history.lastPlaced = in.Now
			m.jobTime.Observe(milliseconds(in.Now.Sub(job.PodGroup.CreationTimestamp.Time)))
		}
		if job.Condition == vcscheduling.PodGroupUnschedulableType {
			history.retries++
		}
		if history != (jobHistory{}) {
			s.history[job.PodGroup.UID] = history
		}
	}
	return s
}

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

var (
	queueShare    = describe("queue_share", "The largest ratio of allocated to deserved.", "queue_name")
	queueWeight   = describe("queue_weight", "The queue's weight.", "queue_name")
	queueOverused = describe("queue_overused", "1 if the queue is skipped as overused.", "queue_name")

	queueAllocated    = describeAmounts("allocated", "What the queue's pods hold")
	queueRequest      = describeAmounts("request", "What the queue's pods hold or wait for")
	queueDeserved     = describeAmounts("deserved", "The queue's share")
	queueCapacity     = describeAmounts("capacity", "The queue's spec.capability")
	queueRealCapacity = describeAmounts("real_capacity", "The most that the queue may hold")

	shortJobs  = describe("unschedule_job_count", "Jobs that are short of their minimum.")
	shortTasks = describe("unschedule_task_count", "Pods by which jobs of this name are short.", "job_id")
	jobRetries = describe("job_retry_counts", "Sessions that left jobs of this name short.", "job_id")

	jobLabels    = []string{"job_name", "queue", "job_namespace"}
	jobDuration  = describe("e2e_job_scheduling_duration", "Milliseconds from a job's creation to its last placement.", jobLabels...)
	jobStartTime = describe("e2e_job_scheduling_start_time", "When the job was created.", jobLabels...)
	jobLastTime  = describe("e2e_job_scheduling_last_time", "When a pod of the job was last placed.", jobLabels...)
)

type amounts struct{ cpu, memory, scalars *prometheus.Desc }

func describeAmounts(name, help string) amounts {
	return amounts{
		describe("queue_"+name+"_milli_cpu", help+", in millicores.", "queue_name"),
		describe("queue_"+name+"_memory_bytes", help+", in bytes.", "queue_name"),
		describe("queue_"+name+"_scalar_resources", help+", in thousandths; pods are whole.", "queue_name", "resource"),
	}
}

type scrape chan<- prometheus.Metric

func (s scrape) gauge(desc *prometheus.Desc, value float64, labels ...string) {
	s <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}

func (s scrape) amounts(a amounts, queue string, resources cluster.Resources) {
	s.gauge(a.cpu, 1000*resources.Of(corev1.ResourceCPU), queue)
	s.gauge(a.memory, resources.Of(corev1.ResourceMemory), queue)
	for _, amount := range resources {
		switch amount.Name {
		case corev1.ResourceCPU, corev1.ResourceMemory:
		case corev1.ResourcePods:
			s.gauge(a.scalars, amount.Value, queue, string(amount.Name))
		default:
			s.gauge(a.scalars, 1000*amount.Value, queue, string(amount.Name))
		}
	}
}

type sessionCollector struct{ latest *atomic.Pointer[snapshot] }

// Describe names nothing, as the series depend on the cluster.
func (sessionCollector) Describe(chan<- *prometheus.Desc) {}

func (c sessionCollector) Collect(out chan<- prometheus.Metric) {
	if s := c.latest.Load(); s != nil {
		s.collectQueues(out)
		s.collectJobs(out)
	}
}

func (s *snapshot) collectQueues(out scrape) {
	for i := range s.queues {
		queue := &s.queues[i]
		out.amounts(queueAllocated, queue.Name, queue.Allocated)
		out.amounts(queueRequest, queue.Name, queue.Request)
		out.amounts(queueDeserved, queue.Name, queue.Deserved)
		out.amounts(queueRealCapacity, queue.Name, queue.Limit)
		out.gauge(queueShare, queue.Share, queue.Name)
		out.gauge(queueOverused, float64(lists.OneIf(queue.Overused)), queue.Name)
		if object := s.cluster.Queues().Get("", queue.Name); object != nil {
			out.gauge(queueWeight, float64(object.Spec.Weight), queue.Name)
			out.amounts(queueCapacity, queue.Name, cluster.ResourcesOf(object.Spec.Capability))
		}
	}
}

// collectJobs sums over namespaces where Volcano's labels leave them out.
func (s *snapshot) collectJobs(out scrape) {
	short, missing, retries := 0, map[string]int32{}, map[string]int{}
	for i := range s.jobs {
		job := &s.jobs[i]
		group, history := job.PodGroup, s.history[job.PodGroup.UID]
		if job.Condition == vcscheduling.PodGroupUnschedulableType {
			short++
			missing[group.Name] += max(job.Gang.Minimum-job.Gang.Ready, 0)
		}
		if history.retries > 0 {
			retries[group.Name] += history.retries
		}
		if !history.lastPlaced.IsZero() {
			labels := []string{group.Name, job.Queue, group.Namespace}
			out.gauge(jobDuration, milliseconds(history.lastPlaced.Sub(group.CreationTimestamp.Time)), labels...)
			out.gauge(jobStartTime, float64(group.CreationTimestamp.Unix()), labels...)
			out.gauge(jobLastTime, float64(history.lastPlaced.Unix()), labels...)
		}
	}
	out.gauge(shortJobs, float64(short))
	for name, count := range retries {
		out.gauge(shortTasks, float64(missing[name]), name)
		out <- prometheus.MustNewConstMetric(jobRetries, prometheus.CounterValue, float64(count), name)
	}
}
