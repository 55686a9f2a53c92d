package daemon

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/daemon/status"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture/hook"
)

// finishPartialGangs gives the gangs that a crash or a failed bind left half bound a
// session to themselves. In a usual one they would come after the jobs that
// hold nothing, lose their room, and keep the rest for no use. One whose
// binds keep failing thus holds its minimum, as it would if it ran.
func (a *activeRole) finishPartialGangs(s *scheduler.Scheduler) error {
	in := s.Input()
	gangs := halfBound(in)
	if len(gangs) == 0 {
		return nil
	}
	in.Cluster = onlyWaiting(in.Cluster, gangs)
	s, err := s.Fork(in)
	if err != nil {
		return err
	}
	_, result, err := a.decide(s)
	// Evicting is for a session that sees every job.
	if err != nil || len(result.Binds) == 0 || len(result.Evictions) > 0 {
		return err
	}
	words := fmt.Sprintf("finishing %s left half bound, with no other waiting job in view: %s",
		text.Count(len(gangs), "gang"), text.List(slices.Sorted(maps.Keys(gangs)), 5))
	a.note(trace.NoteScheduler, a.host, words)
	result.Session.Synthetic = trace.SyntheticRescue
	a.keep(result.Session, "this session was "+words)
	for _, group := range gangs {
		status.AssumePhase(&a.cache, group, vcscheduling.PodGroupInqueue)
	}
	a.dispatcher.Submit(result)
	hook.SessionEnded(result.Session)
	return nil
}

// gangs holds PodGroups by "namespace/name".
type gangs map[string]*vcscheduling.PodGroup

// halfBound returns the jobs that have some of their minimum on nodes and pods
// enough for the rest, and were admitted or never ran.
func halfBound(in cluster.Input) gangs {
	bound, waiting := map[string]int32{}, map[string]int32{}
	for pod := range in.Cluster.Pods().All() {
		switch {
		case pod.Group() == "" || pod.DeletionTimestamp != nil || !in.Setup.Schedules(pod.Spec.SchedulerName):
		case pod.Waiting():
			waiting[pod.Job()]++
		case pod.Node != "" && pod.Status.Phase != corev1.PodFailed:
			bound[pod.Job()]++
		}
	}
	found := gangs{}
	for job, pods := range bound {
		group := in.Cluster.PodGroups().Named(job)
		if group == nil || pods >= group.Spec.MinMember || pods+waiting[job] < group.Spec.MinMember {
			continue
		}
		ran := func(c vcscheduling.PodGroupCondition) bool { return c.Type == vcscheduling.PodGroupScheduled }
		if group.Status.Phase == vcscheduling.PodGroupInqueue || !slices.ContainsFunc(group.Status.Conditions, ran) {
			found[job] = group
		}
	}
	return found
}

// onlyWaiting leaves no job waiting but the given ones, which it admits:
// their admission may not have been written, and a second one would count
// their bound pods twice.
func onlyWaiting(c *cluster.Cluster, kept gangs) *cluster.Cluster {
	var delta cluster.Delta
	for pod := range c.Pods().All() {
		if pod.Waiting() && kept[pod.Job()] == nil {
			delta.Remove = append(delta.Remove, cluster.KeyOf(pod))
		}
	}
	for group := range c.PodGroups().All() {
		if kept[cluster.NameOf(group)] != nil {
			delta.Put = append(delta.Put, cluster.InPhase(group, vcscheduling.PodGroupInqueue))
		} else if cluster.Unadmitted(group) {
			delta.Remove = append(delta.Remove, cluster.KeyOf(group))
		}
	}
	return c.Apply(delta)
}
