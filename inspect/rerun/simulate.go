package rerun

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
)

// SimulateOptions says how long to run, and what to keep.
type SimulateOptions struct {
	// Sessions is 0 to run until nothing changes.
	Sessions   int
	Scores     bool
	Unabridged bool
	// Record, if set, is given each session.
	Record func(*trace.Session) error
}

// Simulation is what the simulate command reports.
type Simulation struct {
	Source   inspect.Source `json:"source"`
	Sessions []Session      `json:"sessions"`
	// Settled is set if another session would repeat the last.
	Settled bool `json:"settled"`
	// Denials says why owners lack pods at the end.
	Denials []simulation.Denial `json:"refusals,omitempty"`
	// Warnings says what the sessions ignored or do not model.
	Warnings []string `json:"warnings,omitempty"`
	Seconds  Overhead `json:"seconds"`

	// Waiting holds the jobs that the last session left waiting.
	Waiting []string `json:"-"`
	// Unseen holds, in a clause each, the workloads that no session considered for want of a PodGroup, and why.
	Unseen []string `json:"-"`
	// GaveUp is set if the run was to settle and did not.
	GaveUp bool `json:"-"`
}

// Overhead is the time, in seconds, spent outside the sessions.
type Overhead struct {
	Read  float64 `json:"read"`
	Index float64 `json:"index"`
	// Record is for writing the inputs and events to the trace.
	Record float64 `json:"record,omitempty"`
}

// Session is one session's decisions. Pods and PodGroups are "namespace/name".
type Session struct {
	Binds     map[string]string                     `json:"binds"`
	Pipelined map[string]string                     `json:"pipelined"`
	Evictions []string                              `json:"evictions"`
	PodGroups map[string]vcscheduling.PodGroupPhase `json:"podGroups"`
	// Scores holds, for each bound pod, the total of each node that was scored.
	Scores map[string]map[string]float64 `json:"scores,omitempty"`
	// Deserved is in cores, bytes and devices.
	Deserved map[string]map[corev1.ResourceName]float64 `json:"deserved"`
	// Seconds runs from opening the session until its events are encoded.
	Seconds float64 `json:"seconds"`

	// ByJob holds the same decisions in the order made, alike ones together.
	ByJob []JobDecision `json:"-"`
}

// JobDecision is a job's new Phase or, if that is empty, what became of some of its pods.
type JobDecision struct {
	Job   string
	Phase vcscheduling.PodGroupPhase
	State State
	// Pods and Nodes are parallel.
	Pods, Nodes []string
}

// Simulate plays the input of base on.
func Simulate(ctx context.Context, base *scheduler.Scheduler, origin cluster.Origin, o SimulateOptions) (*Simulation, error) {
	began := time.Now()
	sim := simulation.Start(base)
	run := &Simulation{Source: SourceOf(base.Input(), origin), Seconds: Overhead{Index: time.Since(began).Seconds()}}
	options := simulation.Options{Sessions: o.Sessions}
	if o.Scores || o.Unabridged {
		options.RowLimit = -1
	}
	var errRecord error
	var last *trace.Session
	err := sim.Run(ctx, options, func(result *scheduler.Result) bool {
		last = result.Session
		run.add(result, o.Scores)
		if o.Record != nil {
			began := time.Now()
			result.Session.Origin = simulated(run.Source.Origin)
			errRecord = o.Record(result.Session)
			run.Seconds.Record += time.Since(began).Seconds()
		}
		return errRecord == nil
	})
	if errRecord != nil {
		return nil, fmt.Errorf("record session %d: %w", len(run.Sessions), errRecord)
	} else if err != nil {
		return nil, err
	}
	run.Settled, run.Denials = sim.Settled(), sim.Denials()
	run.GaveUp = o.Sessions == 0 && !run.Settled
	run.Unseen, err = unseenIn(last, simulated(run.Source.Origin), sim)
	return run, err
}

// unseenIn explains the workloads of a simulated session that have no PodGroup.
func unseenIn(session *trace.Session, origin cluster.Origin, sim *simulation.Simulation) ([]string, error) {
	c := session.Input.Cluster
	if c.VolcanoJobs().Len() == 0 && len(c.CustomKinds()) == 0 {
		return nil, nil
	}
	prepared, err := sim.Scheduler().Fork(session.Input)
	if err != nil {
		return nil, err
	}
	session.Origin = origin
	in, err := inspect.New(session, inspect.Options{Scheduler: prepared})
	if err != nil {
		return nil, err
	}
	var unseen []string
	denied := map[cluster.Key]bool{} // Those have been told of.
	for _, denial := range sim.Denials() {
		denied[in.Top(denial.Owner)] = !denial.Unexplained
	}
	bare := lists.Filter(in.Incomplete(func(*workload.Workload) bool { return false }), func(w *workload.Workload) bool { return w.PodGroup == nil })
	for _, a := range in.Causes(bare...) {
		if a.State == inspect.Pending && !denied[a.Workload.Owner] {
			unseen = append(unseen, a.Job+": "+a.Verdict)
		}
	}
	return unseen, nil
}

// simulated keeps a simulation's trace from passing for a real scheduler's.
func simulated(origin cluster.Origin) cluster.Origin {
	if origin.Kind.Recorded() {
		origin.Version = ""
	}
	origin.Kind, origin.SchedulerDown = cluster.FromFiles, ""
	return origin
}

func (r *Simulation) add(result *scheduler.Result, scores bool) {
	began := time.Now()
	trace.EncodeEvents(result.Session)
	took := result.Session.Timing.Total + time.Since(began)

	session := sessionOf(result)
	session.Seconds = took.Seconds()
	if scores {
		session.Scores = scoresOf(result.Session, session.Binds)
	}
	r.Sessions, r.Waiting = append(r.Sessions, session), waitingAfter(result)

	const most = 20
	for _, w := range warningsOf(result.Session) {
		if len(r.Warnings) < most && !slices.Contains(r.Warnings, w.Message) {
			r.Warnings = append(r.Warnings, w.Message)
		}
	}
}

func sessionOf(result *scheduler.Result) Session {
	s := Session{
		Binds: make(map[string]string, len(result.Binds)), Pipelined: map[string]string{}, Evictions: []string{},
		PodGroups: make(map[string]vcscheduling.PodGroupPhase, len(result.Jobs)),
		Deserved:  map[string]map[corev1.ResourceName]float64{},
		ByJob:     decisionsByJob(result),
	}
	for _, bind := range result.Binds {
		s.Binds[cluster.NameOf(bind.Pod)] = bind.Node
	}
	for _, promise := range result.Pipelined {
		s.Pipelined[cluster.NameOf(promise.Pod)] = promise.Node
	}
	for _, eviction := range result.Evictions {
		s.Evictions = append(s.Evictions, cluster.NameOf(eviction.Pod))
	}
	for i := range result.Jobs {
		s.PodGroups[result.Jobs[i].Name] = result.Jobs[i].Phase
	}
	for i := range result.Queues {
		queue := &result.Queues[i]
		if len(queue.Deserved) == 0 {
			continue
		}
		s.Deserved[queue.Name] = map[corev1.ResourceName]float64{}
		for _, amount := range queue.Deserved {
			s.Deserved[queue.Name][amount.Name] = min(amount.Value, math.MaxFloat64) // JSON has no infinity.
		}
	}
	return s
}

// scoresOf reads the table behind each bound pod's last choice of a node.
func scoresOf(s *trace.Session, bound map[string]string) map[string]map[string]float64 {
	scores := map[string]map[string]float64{}
	filter := 0
	for i := range s.Events {
		switch e := &s.Events[i]; detail := e.Detail.(type) {
		case *trace.Filter:
			filter = i
		case *trace.Choice:
			delete(scores, e.Pod)
			if bound[e.Pod] != "" && !detail.Unscored {
				scores[e.Pod] = totalsOf(s.Table(filter))
			}
		}
	}
	return scores
}

func totalsOf(table *trace.Table) map[string]float64 {
	scored := trace.FitsLater
	if slices.ContainsFunc(table.Rows, func(row trace.Row) bool { return row.Fit == trace.FitsIdle }) {
		scored = trace.FitsIdle
	}
	totals := map[string]float64{}
	for _, row := range table.Rows {
		if row.Fit == scored {
			totals[row.Node] = row.Total
		}
	}
	return totals
}

func decisionsByJob(result *scheduler.Result) []JobDecision {
	c := result.Session.Input.Cluster
	var all []JobDecision
	for i := range result.Jobs {
		if job := &result.Jobs[i]; job.Phase != cmp.Or(job.PodGroup.Status.Phase, vcscheduling.PodGroupPending) {
			all = append(all, JobDecision{Job: ownerName(c, job.PodGroup), Phase: job.Phase})
		}
	}
	at := map[[3]string]int{}
	add := func(state State, pod *cluster.Pod, node string) {
		key := [3]string{string(state), pod.Namespace, pod.Group()}
		if _, known := at[key]; !known {
			at[key], all = len(all), append(all, JobDecision{Job: jobName(c, pod), State: state})
		}
		d := &all[at[key]]
		d.Pods, d.Nodes = append(d.Pods, cluster.NameOf(pod)), append(d.Nodes, node)
	}
	for _, bind := range result.Binds {
		add(Bound, bind.Pod, bind.Node)
	}
	for _, eviction := range result.Evictions {
		add(Evicted, eviction.Pod, eviction.Pod.Node)
	}
	for _, pipelined := range result.Pipelined {
		add(Pipelined, pipelined.Pod, pipelined.Node)
	}
	return all
}

func jobName(c *cluster.Cluster, pod *cluster.Pod) string {
	if group := c.PodGroups().Get(pod.Namespace, pod.Group()); group != nil {
		return ownerName(c, group)
	}
	return ownerName(c, pod)
}

func waitingAfter(result *scheduler.Result) []string {
	var waiting []string
	for i := range result.Jobs {
		job := &result.Jobs[i]
		if len(job.Waiting) > 0 || job.Gang.Ready < job.Gang.Minimum && job.Phase != vcscheduling.PodGroupCompleted {
			waiting = append(waiting, ownerName(result.Session.Input.Cluster, job.PodGroup))
		}
	}
	return waiting
}
