package shadow

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// settling is how long the nodes must have been left alone for both
// schedulers to have scored the same ones.
const settling = 3 * time.Second

// Review takes note of what Volcano has done since the last session. It returns
// the evidence on the decisions that have now been seen whole, with its comparisons.
func (j *Judge) Review(now *scheduler.Scheduler) (evidence []*trace.Session, err error) {
	if j.previous == nil {
		return nil, nil
	}
	in := now.Input()
	delta := j.previous.Diff(in.Cluster)
	next := &round{cluster: in.Cluster, previous: j.previous, settled: j.observe(in, delta), began: in.Now}
	j.gather(movesBetween(j.previous, in, delta), next)
	return j.judgeAll(now, j.due(in, false))
}

// Unfinished counts the sets of moves that are yet to be judged.
func (j *Judge) Unfinished() int { return len(j.rounds) }

// Finish is Review for a shadow that stops, and so cannot wait to see more. Each call judges the oldest few.
func (j *Judge) Finish(last *scheduler.Scheduler) (evidence []*trace.Session, err error) {
	return j.judgeAll(last, j.due(last.Input(), true))
}

func (j *Judge) judgeAll(now *scheduler.Scheduler, rounds []*round) (evidence []*trace.Session, err error) {
	for _, r := range rounds {
		session, err := j.judge(now, r)
		if err != nil {
			return nil, err
		}
		telling := func(c trace.Comparison) bool { return c.Topic != trace.TopicAdmit || c.Verdict == trace.Differed }
		if slices.ContainsFunc(session.Comparisons, telling) {
			session.Synthetic, evidence = trace.SyntheticEvidence, append(evidence, session)
		} else {
			j.unrecorded = append(j.unrecorded, session.Comparisons...)
		}
	}
	return evidence, nil
}

// judge returns the session that comes nearest to a round's moves.
func (j *Judge) judge(now *scheduler.Scheduler, r *round) (*trace.Session, error) {
	m, acts, seen := r.moves, slices.SortedFunc(maps.Keys(r.moves), compareActs), r.onto(r.cluster, now.Input().Cluster)
	bound := m.pods(trace.TopicBind, acts)
	follow := followOf(bound, m.pods(trace.TopicEvict, acts))
	before, err := following(now, m.undo(seen, acts), follow)
	if err != nil {
		return nil, err
	}
	result := before.Run(j.Run)
	j.decided.add(actsOf(result), now.Input().Now)
	decided := j.decided.counts()
	var comparisons []trace.Comparison
	var doubted []act
	for _, a := range acts {
		switch {
		case seen.PodGroups().Named(a.job) == nil: // It came and went unseen, so no session can tell.
		case m.matched(a, decided):
			comparisons = append(comparisons, a.judged(trace.Agreed, ""))
		default:
			doubted = append(doubted, a)
		}
	}
	start := before.Input().Cluster
	if nearer, err := j.nearerView(before, result, r, acts, now.Input().Cluster); err != nil {
		return nil, err
	} else if nearer != nil {
		before, result, r.settled = nearer, nearer.Run(j.Run), false
	}
	judged, err := j.judgeDoubted(now, m, doubted, actsOf(result), m.undo(seen, doubted), start)
	if err != nil {
		return nil, err
	}
	nodes, err := j.compareNodes(r, before, result, bound)
	result.Session.Comparisons = slices.Concat(comparisons, judged, nodes)
	return result.Session, err
}

// observe takes note of the cluster's changes, and reports whether the nodes
// had settled before the latest binds.
func (j *Judge) observe(in cluster.Input, delta cluster.Delta) (settled bool) {
	horizon := in.Now.Add(-j.Grace)
	j.decided.forget(horizon)
	j.possible.forget(horizon)
	j.departed = slices.DeleteFunc(j.departed, func(d departure) bool { return d.at.Before(horizon) })
	bound := false
	for _, key := range delta.Remove {
		if key.Kind == cluster.KindPod || key.Kind == cluster.KindPodGroup || key.Kind == cluster.KindNode {
			j.departed, j.nodesChanged = append(j.departed, departure{j.previous.Get(key), in.Now}), in.Now
		}
	}
	for _, o := range delta.Put {
		switch o := o.(type) {
		case *corev1.Node, *cluster.NodeMetrics:
			j.nodesChanged = in.Now
		case *cluster.Pod:
			was := j.previous.Pods().Get(o.Namespace, o.Name)
			switch {
			case o.Node == "":
			case o.Finished() || o.DeletionTimestamp != nil || !in.Setup.Schedules(o.Spec.SchedulerName):
				j.nodesChanged = in.Now
			case was == nil || was.Node == "":
				bound = true
			}
		}
	}
	settled = in.Now.Sub(j.nodesChanged) >= settling
	if bound {
		j.nodesChanged = in.Now
	}
	return settled
}

// matched takes any eviction for any other: Volcano picks its victims in map order.
func (m moves) matched(theirs act, ours map[act]int) bool {
	if theirs.decision != trace.TopicEvict {
		return ours[theirs] >= len(m[theirs])
	}
	for a := range ours {
		if a.decision == trace.TopicEvict {
			return true
		}
	}
	return false
}

// judgeDoubted looks for a way in which the shadow could have done the same.
// nearest holds what the evidence decided.
func (j *Judge) judgeDoubted(now *scheduler.Scheduler, m moves, doubted []act, nearest map[act]int, starts ...*cluster.Cluster,
) ([]trace.Comparison, error) {
	var comparisons []trace.Comparison
	explain := func(ours map[act]int) {
		doubted = slices.DeleteFunc(doubted, func(a act) bool {
			explained := m.matched(a, ours)
			if explained {
				// The rest of the same decision may show only in the next session.
				j.possible.add(map[act]int{a: max(ours[a], 1)}, now.Input().Now)
				comparisons = append(comparisons, a.judged(trace.Chance, ""))
			}
			return explained
		})
	}
	explain(nearest)
	explain(j.possible.counts())
	if len(doubted) == 0 {
		return comparisons, nil
	}
	views := j.views(now.Input(), m, starts...)
	for trial := 0; trial < seeds*len(views) && len(doubted) > 0; trial++ {
		s, err := variant(now, views[trial%len(views)], uint64(trial/len(views)))
		if err != nil {
			return nil, err
		}
		explain(actsOf(j.decide(s)))
	}
	for _, a := range doubted {
		comparisons = append(comparisons, a.judged(trace.Differed, m.describe(a)))
	}
	return comparisons, nil
}

func (m moves) describe(a act) string {
	pods := text.Count(len(m[a]), "pod")
	switch a.decision {
	case trace.TopicAdmit:
		return fmt.Sprintf("Volcano admitted %s, which the shadow would have left Pending", a.job)
	case trace.TopicEvict:
		return fmt.Sprintf("Volcano evicted %s of %s, where the shadow would have evicted none", pods, a.job)
	}
	return fmt.Sprintf("Volcano bound %s of %s, more than the shadow would have", pods, a.job)
}
