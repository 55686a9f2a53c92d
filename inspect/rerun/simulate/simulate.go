// Package simulate runs the sessions of the simulate command, and reports them.
package simulate

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/source"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
)

// Options says how long to run, and what to keep.
type Options struct {
	// Sessions is 0 to run until nothing changes.
	Sessions   int
	Scores     bool
	Unabridged bool
	// Record, if set, is given each session.
	Record func(*trace.Session) error
}

// Run is the outcome of a simulation.
type Run struct {
	Source   inspect.Source `json:"source"`
	Sessions []Session      `json:"sessions"`
	// Settled is set if another session would repeat the last.
	Settled bool `json:"settled"`
	// Refusals says why owners lack pods at the end.
	Refusals []simulation.Denial `json:"refusals,omitempty"`
	// Warnings says what the sessions ignored or do not model.
	Warnings []string `json:"warnings,omitempty"`
	Seconds  Overhead `json:"seconds"`

	// waiting holds the jobs that the last session left waiting.
	waiting []string
	// gaveUp is set if the run was to settle and did not.
	gaveUp bool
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

	deeds []deed
}

// Do simulates a view's input.
func Do(ctx context.Context, view *source.Source, o Options) (*Run, error) {
	began := time.Now()
	prepared, err := view.Scheduler()
	if err != nil {
		return nil, err
	}
	sim := simulation.Start(prepared)
	run := &Run{Source: SourceOf(view), Seconds: Overhead{Index: time.Since(began).Seconds()}}
	run.warnOfOperators(view.Input().Cluster)
	options := simulation.Options{Sessions: o.Sessions}
	if o.Scores || o.Unabridged {
		options.RowLimit = -1
	}
	var errRecord error
	err = sim.Run(ctx, options, func(result *scheduler.Result) bool {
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
	run.Settled = sim.Settled()
	run.Refusals, run.gaveUp = sim.Denials(), o.Sessions == 0 && !run.Settled
	return run, nil
}

// warnOfOperators names the hand-written objects whose pods nothing here creates.
func (r *Run) warnOfOperators(c *cluster.Cluster) {
	var written []cluster.Key
	owns := map[cluster.Key]bool{}
	for o := range c.All() {
		if _, unmodelled := o.(*cluster.Owner); unmodelled && cluster.HandWritten(o) {
			written = append(written, cluster.KeyOf(o))
		}
		if owner, owned := cluster.NamedOwner(o); owned {
			owns[owner] = true
		}
	}
	var idle []string
	for _, key := range written {
		if !owns[key] {
			idle = append(idle, key.String())
		}
	}
	if len(idle) > 0 {
		r.Warnings = append(r.Warnings, "no controller is simulated for "+text.List(idle, maxNames)+", so no pods come of it")
	}
}

// simulated keeps a simulation's trace from passing for a real scheduler's.
func simulated(origin cluster.Origin) cluster.Origin {
	if origin.Kind.Recorded() {
		origin.Version = ""
	}
	origin.Kind, origin.SchedulerDown = cluster.FromFiles, ""
	return origin
}

func (r *Run) add(result *scheduler.Result, scores bool) {
	began := time.Now()
	trace.EncodeEvents(result.Session)
	took := result.Session.Timing.Total + time.Since(began)

	session := sessionOf(result)
	session.Seconds = took.Seconds()
	if scores {
		session.Scores = scoresOf(result.Session, session.Binds)
	}
	r.Sessions, r.waiting = append(r.Sessions, session), waitingAfter(result)
	r.addWarnings(result.Session)
}

func (r *Run) addWarnings(s *trace.Session) {
	const most = 20
	for i := range s.Events {
		if w, ok := s.Events[i].Detail.(*trace.Warning); ok && len(r.Warnings) < most && !slices.Contains(r.Warnings, w.Message) {
			r.Warnings = append(r.Warnings, w.Message)
		}
	}
}

func sessionOf(result *scheduler.Result) Session {
	s := Session{
		Binds: make(map[string]string, len(result.Binds)), Pipelined: map[string]string{}, Evictions: []string{},
		PodGroups: make(map[string]vcscheduling.PodGroupPhase, len(result.Jobs)),
		Deserved:  map[string]map[corev1.ResourceName]float64{},
		deeds:     deedsOf(result),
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
			if delete(scores, e.Pod); bound[e.Pod] == "" || detail.Unscored {
				continue
			}
			scores[e.Pod] = totalsOf(s.Table(filter))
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

// SourceOf describes sessions that are run here, from the input of a view.
func SourceOf(view *source.Source) inspect.Source {
	source := inspect.SourceOf(view.Input(), view.Origin())
	source.Rerun = true
	return source
}
