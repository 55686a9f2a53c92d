package shadow

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// settling is how long the nodes must have been left alone for both
// schedulers to have scored the same ones.
const settling = 3 * time.Second

// Review judges what Volcano has done since the last session. If the two
// differed, evidence is a session on the cluster as it was before.
func (j *Judge) Review(now *scheduler.Scheduler) (comparisons []Comparison, evidence *trace.Session, err error) {
	if j.previous == nil {
		return nil, nil, nil
	}
	in := now.Input()
	delta := j.previous.Diff(in.Cluster)
	m := movesBetween(j.previous, in, delta.Put)
	settled := j.observe(in, delta)
	acts := slices.SortedFunc(maps.Keys(m), compareActs)
	if len(acts) == 0 {
		return nil, nil, nil
	}
	before, err := variant(now, m.undo(in.Cluster, acts), 0)
	if err != nil {
		return nil, nil, err
	}
	result := before.Run(j.Run)
	j.decided.add(actsOf(result), in.Now)
	decided := j.decided.counts()
	var doubted []act
	var bound []*cluster.Pod
	for _, a := range acts {
		if a.decision == Bind {
			bound = append(bound, lists.Map(m[a], func(o cluster.Object) *cluster.Pod { return o.(*cluster.Pod) })...)
		}
		if m.matched(a, decided) {
			comparisons = append(comparisons, a.judged(Agreed, ""))
		} else {
			doubted = append(doubted, a)
		}
	}
	judged, err := j.judgeDoubted(now, before, m, doubted)
	if err != nil {
		return nil, nil, err
	}
	nodes, evidence, err := j.compareNodes(before, result, bound, settled)
	comparisons = slices.Concat(comparisons, judged, nodes)
	if evidence == nil && slices.ContainsFunc(comparisons, func(c Comparison) bool { return c.Verdict == Differed }) {
		evidence = result.Session
	}
	return comparisons, evidence, err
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

// judgeDoubted looks for a way in which the shadow could have done the same.
func (j *Judge) judgeDoubted(now, before *scheduler.Scheduler, m moves, doubted []act) ([]Comparison, error) {
	var comparisons []Comparison
	explain := func(ours map[act]int) {
		doubted = slices.DeleteFunc(doubted, func(a act) bool {
			explained := m.matched(a, ours)
			if explained {
				// The rest of the same decision may show only in the next session.
				j.possible.add(map[act]int{a: max(ours[a], 1)}, now.Input().Now)
				comparisons = append(comparisons, a.judged(Chance, ""))
			}
			return explained
		})
	}
	explain(j.possible.counts())
	if len(doubted) == 0 {
		return comparisons, nil
	}
	views := j.views(now.Input(), m, m.undo(now.Input().Cluster, doubted), before.Input().Cluster)
	for trial := 0; trial < seeds*len(views) && len(doubted) > 0; trial++ {
		s, err := variant(now, views[trial%len(views)], uint64(trial/len(views)))
		if err != nil {
			return nil, err
		}
		explain(actsOf(j.decide(s)))
	}
	for _, a := range doubted {
		comparisons = append(comparisons, a.judged(Differed, m.describe(a)))
	}
	return comparisons, nil
}

// views returns the clusters that Volcano may have seen: each start as it is,
// without what has just come, and with what has just gone.
func (j *Judge) views(now cluster.Input, m moves, starts ...*cluster.Cluster) []*cluster.Cluster {
	var views []*cluster.Cluster
	for _, start := range starts {
		views = append(views, start, j.withoutNewcomers(start, now, m))
		if len(j.departed) > 0 {
			views = append(views, j.withDeparted(start))
		}
	}
	return views
}

// withoutNewcomers removes the young jobs and waiting pods that Volcano has not
// touched.
func (j *Judge) withoutNewcomers(c *cluster.Cluster, now cluster.Input, m moves) *cluster.Cluster {
	unseen := func(o cluster.Object, job string) bool {
		return now.Now.Sub(o.GetCreationTimestamp().Time) < j.Grace && m[act{Bind, job}] == nil
	}
	var delta cluster.Delta
	for group := range c.PodGroups().All() {
		if job := cluster.NameOf(group); cluster.Unadmitted(group) && m[act{Admit, job}] == nil && unseen(group, job) {
			delta.Remove = append(delta.Remove, cluster.KeyOf(group))
		}
	}
	for pod := range c.Pods().All() {
		if pod.Waiting() && unseen(pod, pod.Job()) {
			delta.Remove = append(delta.Remove, cluster.KeyOf(pod))
		}
	}
	return c.Apply(delta)
}

func (j *Judge) withDeparted(c *cluster.Cluster) *cluster.Cluster {
	var delta cluster.Delta
	for _, d := range j.departed {
		o := d.object
		if pod, isPod := o.(*cluster.Pod); isPod && evicted(pod) {
			o = unevicted(pod)
		} else if isPod && pod.Waiting() {
			o = unbound(pod)
		}
		if c.Get(cluster.KeyOf(o)) == nil {
			delta.Put = append(delta.Put, o)
		}
	}
	return c.Apply(delta)
}

func (m moves) describe(a act) string {
	pods := text.Count(len(m[a]), "pod")
	switch a.decision {
	case Admit:
		return fmt.Sprintf("Volcano admitted %s, which the shadow would have left Pending", a.job)
	case Evict:
		return fmt.Sprintf("Volcano evicted %s of %s, where the shadow would have evicted none", pods, a.job)
	}
	return fmt.Sprintf("Volcano bound %s of %s, more than the shadow would have", pods, a.job)
}
