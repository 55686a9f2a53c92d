package inspect

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/outline"
	"github.com/vcdebug/vcdebug/trace"
)

// maxScannedSessions bounds the sessions whose events are searched for overtakers.
const maxScannedSessions = 500

// addOvertakers finds the younger jobs that were given what this one waits for.
func (d *diagnosis) addOvertakers(history *History, binding []trace.Summary) {
	contested := d.contested()
	if contested == nil || len(binding) == 0 {
		return
	}
	if len(binding) > maxScannedSessions {
		binding, history.Sampled = binding[len(binding)-maxScannedSessions:], true
	}
	earliest, err := d.in.log.Session(binding[0].ID)
	if err != nil {
		history.Sampled = true
		return
	}
	seen := map[string]bool{d.w.Group: true}
	for _, summary := range binding {
		session, err := d.in.log.Events(summary.ID)
		if err != nil {
			history.Sampled = true
			continue
		}
		for i := range outline.Steps(session) {
			e := &session.Events[i]
			if e.Kind != trace.KindAllocate || seen[e.Job] || !contested(e) {
				continue
			}
			seen[e.Job] = true
			if !d.isOlderThan(e.Job, earliest.Input.Cluster) {
				continue
			}
			history.Overtaken++
			if len(history.Overtakers) < maxObjects {
				history.Overtakers = append(history.Overtakers, Overtaker{d.in.refAsOf(summary.ID, e.Job), summary.ID, summary.Time})
			}
		}
	}
}

// isOlderThan reports whether this job was made before another. One that is
// gone, and was not in an earlier cluster, came in between.
func (d *diagnosis) isOlderThan(job string, earlier *cluster.Cluster) bool {
	for _, c := range []*cluster.Cluster{d.in.cluster, earlier} {
		if group := c.PodGroups().Named(job); group != nil {
			return group.CreationTimestamp.After(d.w.Created())
		}
	}
	return true
}

// refAsOf finds the owner of a job that may have gone since an earlier session.
func (in *Inspector) refAsOf(id uint64, job string) Object {
	key := cluster.KindPodGroup.Named(job)
	if in.cluster.Get(key) == nil {
		if session, err := in.log.Session(id); err == nil {
			return in.at(session).Ref(key)
		}
	}
	return in.Ref(key)
}

// contested returns the test for a bind that takes what the root cause says is
// lacking, or nil if the job does not compete for anything.
func (d *diagnosis) contested() func(*trace.Event) bool {
	takes := func(e *trace.Event, resource corev1.ResourceName) bool {
		step, ok := e.Detail.(*trace.Step)
		return ok && step.Request.Of(resource) > 0
	}
	switch root := d.answer.Root(); {
	case root.is(shortage):
		unselected := map[string]bool{}
		if root.Nodes.Survey != nil {
			bySelector := func(r trace.Reason) bool { return r.Code == trace.CodeNodeSelector }
			for _, node := range root.Nodes.Survey.Nodes {
				unselected[node.Node.Name] = slices.ContainsFunc(node.Reasons, bySelector)
			}
		}
		return func(e *trace.Event) bool { return takes(e, corev1.ResourceName(root.Subject)) && !unselected[e.Node] }
	case root.is(sharedLimit):
		return func(e *trace.Event) bool {
			within := root.Code == ClusterOvercommitted || slices.Contains(d.in.chainOf(e.Queue), root.Subject)
			return within && slices.ContainsFunc(root.Limits, func(l Limit) bool { return takes(e, l.Resource) })
		}
	}
	return nil
}
