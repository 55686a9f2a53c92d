package shadow

import (
	"fmt"
	"maps"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/daemon/podgroup"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// Review judges what Volcano has done since the last session. If the two
// differed, evidence is a session on the cluster as it was before.
func (j *Judge) Review(now *scheduler.Scheduler) (comparisons []Comparison, evidence *trace.Session, err error) {
	if j.previous == nil {
		return nil, nil, nil
	}
	m, calm := movesBetween(j.previous, now.Input()), j.calm
	acts := slices.SortedFunc(maps.Keys(m), compareActs)
	j.calm = !slices.ContainsFunc(acts, func(a act) bool { return a.decision == Bind })
	if len(acts) == 0 {
		return nil, nil, nil
	}
	before, err := variant(now, m.undo(now.Input().Cluster, acts), 0)
	if err != nil {
		return nil, nil, err
	}
	result := before.Run(j.Run)
	ours := actsOf(result)
	var doubted []act
	for _, a := range acts {
		if m.matched(a, ours) || j.foresaw(a, m) {
			comparisons = append(comparisons, Comparison{Decision: a.decision, Verdict: Agreed, Subject: a.job})
		} else {
			doubted = append(doubted, a)
		}
	}
	judged, err := j.judgeDoubted(now, before, m, doubted)
	comparisons = slices.Concat(comparisons, judged, j.compareNodes(before, result, m, acts, calm))
	if slices.ContainsFunc(comparisons, func(c Comparison) bool { return c.Verdict == Differed }) {
		evidence = result.Session
	}
	return comparisons, evidence, err
}

// matched takes any eviction for any other: Volcano picks its victims in map order.
func (m moves) matched(theirs act, ours map[act]int) bool {
	if theirs.decision != Evict {
		return ours[theirs] >= len(m[theirs])
	}
	for a := range ours {
		if a.decision == Evict {
			return true
		}
	}
	return false
}

// foresaw reports whether the last session decided likewise.
func (j *Judge) foresaw(theirs act, m moves) bool {
	if theirs.decision != Evict {
		e := j.expected[theirs]
		return e != nil && e.count >= len(m[theirs])
	}
	for a := range j.expected {
		if a.decision == Evict {
			return true
		}
	}
	return false
}

// judgeDoubted looks for a way in which the shadow could have done the same:
// from before all of Volcano's moves or after the undisputed ones, under other
// tie orders, and without the rivals that Volcano may not yet have seen.
func (j *Judge) judgeDoubted(now, before *scheduler.Scheduler, m moves, doubted []act) ([]Comparison, error) {
	var comparisons []Comparison
	starts := [...]*cluster.Cluster{m.undo(now.Input().Cluster, doubted), before.Input().Cluster}
	for trial := uint64(0); trial < 2*seeds && len(doubted) > 0; trial++ {
		start := starts[trial%2]
		if trial/2%2 == 1 {
			start = j.withoutNewcomers(start, now.Input(), m)
		}
		s, err := variant(now, start, trial/2)
		if err != nil {
			return nil, err
		}
		ours := actsOf(j.decide(s))
		doubted = slices.DeleteFunc(doubted, func(a act) bool {
			explained := m.matched(a, ours)
			if explained {
				comparisons = append(comparisons, Comparison{Decision: a.decision, Verdict: Chance, Subject: a.job})
			}
			return explained
		})
	}
	for _, a := range doubted {
		comparisons = append(comparisons, Comparison{a.decision, Differed, a.job, m.unforeseen(a)})
	}
	return comparisons, nil
}

// withoutNewcomers removes the young jobs and waiting pods that Volcano has not
// touched.
func (j *Judge) withoutNewcomers(c *cluster.Cluster, now cluster.Input, m moves) *cluster.Cluster {
	unseen := func(o cluster.Object, job string) bool {
		return now.Now.Sub(o.GetCreationTimestamp().Time) < j.Grace && m[act{Admit, job}] == nil && m[act{Bind, job}] == nil
	}
	var delta cluster.Delta
	for group := range c.PodGroups().All() {
		if podgroup.Pending(group) && unseen(group, cluster.NameOf(group)) {
			delta.Remove = append(delta.Remove, cluster.KeyOf(group))
		}
	}
	for pod := range c.Pods().All() {
		if pod.Waiting() && unseen(pod, podgroup.Of(pod)) {
			delta.Remove = append(delta.Remove, cluster.KeyOf(pod))
		}
	}
	return c.Apply(delta)
}

func (m moves) unforeseen(a act) string {
	pods := text.Count(len(m[a]), "pod")
	switch a.decision {
	case Admit:
		return fmt.Sprintf("Volcano admitted %s, which the shadow would have left Pending", a.job)
	case Evict:
		return fmt.Sprintf("Volcano evicted %s of %s, where the shadow would have evicted none", pods, a.job)
	}
	return fmt.Sprintf("Volcano bound %s of %s, more than the shadow would have", pods, a.job)
}
