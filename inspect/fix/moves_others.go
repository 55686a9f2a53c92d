package fix

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix/internal/draft"
	"github.com/vcdebug/vcdebug/internal/controllers"
	"github.com/vcdebug/vcdebug/internal/text"
)

// deleteStuck deletes the jobs that reserve a limit and can never start.
func (s *situation) deleteStuck(c *inspect.Cause) []move {
	var stuck []*inspect.Workload
	empty := true
	for _, l := range c.Limits {
		for _, holder := range l.Holders {
			if holder.Stuck != "" && holder.Others == 0 {
				stuck = s.withOther(stuck, s.in.Group(holder.Job.String()))
				empty = empty && holder.Stuck == inspect.PodsMissing
			}
		}
	}
	if len(stuck) == 0 {
		return nil
	}
	return []move{dialled(len(stuck), 1, func(n int) move {
		why := ", which cannot start as it is"
		if n > 1 {
			why = ", which cannot start as they are"
		}
		if empty && !slices.ContainsFunc(stuck[:n], func(w *inspect.Workload) bool { return len(w.Pods) > 0 }) {
			why = ", for which there are no pods"
		}
		return s.deleting("stuck "+stuck[0].Group, stuck[:n], why, costLeftover)
	})}
}

// stopHolders deletes running jobs until a limit has room, the smallest that
// is enough if there is one.
func (s *situation) stopHolders(c *inspect.Cause) []move {
	if len(c.Limits) == 0 {
		return nil
	}
	need := excess(c, c.Limits[0])
	holders := filter(c.Limits[0].Holders, func(h inspect.Holder) bool {
		return h.Others == 0 && h.Held > 0 && len(s.withOther(nil, s.in.Group(h.Job.String()))) > 0
	})
	if enough := filter(holders, func(h inspect.Holder) bool { return h.Held+tolerance >= need }); len(enough) > 0 {
		holders = []inspect.Holder{slices.MinFunc(enough, func(a, b inspect.Holder) int { return cmp.Compare(a.Held, b.Held) })}
	}
	var jobs []*inspect.Workload
	for _, holder := range first(holders, maxStopped) {
		if jobs, need = s.withOther(jobs, s.in.Group(holder.Job.String())), need-holder.Held; need <= tolerance {
			return s.stopping(jobs)
		}
	}
	return nil
}

// stopOccupants deletes the jobs whose pods a cause names as being in the way.
func (s *situation) stopOccupants(c *inspect.Cause) []move {
	var jobs []*inspect.Workload
	for _, o := range c.Objects {
		if pod, ok := s.cluster().Get(o.Key()).(*cluster.Pod); ok && pod.Node != "" && c.Stage == inspect.StageNodes {
			jobs = s.withOther(jobs, s.in.WorkloadOf(pod))
		}
	}
	return s.stopping(jobs)
}

// maxStopped is the most running jobs that a fix may delete.
const maxStopped = 3

func (s *situation) stopping(jobs []*inspect.Workload) []move {
	if len(jobs) == 0 || len(jobs) > maxStopped {
		return nil
	}
	return []move{dialled(len(jobs), 1, func(n int) move { return s.deleting("stop "+jobs[0].Owner.String(), jobs[:n], "", 0) })}
}

// withOther adds a job to a list, unless it is there, is the job in question,
// or is part of the cluster itself.
func (s *situation) withOther(jobs []*inspect.Workload, w *inspect.Workload) []*inspect.Workload {
	system := w.Owner.Namespace == metav1.NamespaceSystem || w.Owner.Kind.Name() == "DaemonSet" ||
		slices.ContainsFunc(w.Pods, func(pod *cluster.Pod) bool { return strings.HasPrefix(pod.Spec.PriorityClassName, "system-") })
	own := w.Owner == s.goal.workload.Owner || s.goal.owners[w.Owner] || w.Group != "" && w.Group == s.answer.Workload.Group
	if system || own || slices.ContainsFunc(jobs, func(known *inspect.Workload) bool { return known.Owner == w.Owner }) {
		return jobs
	}
	return append(jobs, w)
}

// deleting returns the move that deletes whole jobs by their top owners, since
// a controller would bring anything less back.
func (s *situation) deleting(id string, jobs []*inspect.Workload, why string, price cost) move {
	m := move{id: id, cost: price + cost(len(jobs)-1)/10}
	m.words = "delete " + text.List(mapped(jobs, func(w *inspect.Workload) string { return w.Owner.String() }), maxNames) + why
	if len(jobs) == 1 && jobs[0].Owner.Kind == cluster.KindPodGroup && len(jobs[0].Pods) > 0 {
		m.words = fmt.Sprintf("delete %s with %s%s", jobs[0].Owner, its(len(jobs[0].Pods), "pod"), why)
	}
	for _, w := range jobs {
		if running := s.runningPods(w); running > 0 {
			m.cost += costStop + cost(running)/10
			m.harm = append(m.harm, fmt.Sprintf("%s loses %s", nameOf(w.Owner), its(running, "running pod")))
		}
	}
	if m.harm == nil {
		m.harm = []string{"removes " + text.Count(len(jobs), "waiting job") + "; no running pod stops"}
	}
	m.apply = func(d *draft.Draft) {
		for _, w := range jobs {
			s.deleteWorkload(d, w)
		}
	}
	return m
}

// runningPods counts those that deleting a job's owner stops, in any of its gangs.
func (s *situation) runningPods(w *inspect.Workload) int {
	running := map[string]bool{}
	pods := slices.Clone(w.Pods)
	for _, group := range w.OtherGroups {
		pods = append(pods, s.in.Scheduler().JobPods(group)...)
	}
	if w.Group == "" {
		for _, o := range controllers.Dependents(s.cluster(), w.Owner) {
			if pod, ok := o.(*cluster.Pod); ok {
				pods = append(pods, pod)
			}
		}
	}
	for _, pod := range pods {
		if read := s.input.Cluster.Pods().Get(pod.Namespace, pod.Name); read != nil && read.Node != "" && !read.Finished() {
			running[pod.Name] = true
		}
	}
	return len(running)
}

func (s *situation) deleteWorkload(d *draft.Draft, w *inspect.Workload) {
	parts := map[cluster.Key][]cluster.Key{w.Owner: nil}
	for _, pod := range w.Pods {
		top := topOf(s.in, pod)
		parts[top] = append(parts[top], cluster.KeyOf(pod))
	}
	if w.PodGroup != nil {
		top := cluster.KeyOf(w.PodGroup)
		if len(w.PodGroup.OwnerReferences) > 0 {
			top = w.Owner
		}
		parts[top] = append(parts[top], cluster.KeyOf(w.PodGroup))
	}
	for _, top := range sortedKeys(slices.Collect(maps.Keys(parts))) {
		d.Delete(top, parts[top]...)
	}
}

// clearTerminating forces out the pods that should long be gone.
func (s *situation) clearTerminating(c *inspect.Cause) []move {
	var overdue []*cluster.Pod
	for _, o := range c.Objects {
		if pod, ok := s.cluster().Get(o.Key()).(*cluster.Pod); ok && controllers.Overdue(pod, s.input.Now) {
			overdue = append(overdue, pod)
		}
	}
	if len(overdue) == 0 {
		return nil
	}
	names := text.List(mapped(overdue, func(pod *cluster.Pod) string { return cluster.NameOf(pod) }), maxNames)
	return []move{{
		id: "clear " + names, words: "force the deletion of " + names, cost: costOthersDue,
		harm: []string{"containers may go on running on the node, and no finalizer does its work"},
		apply: func(d *draft.Draft) {
			for _, pod := range overdue {
				key := cluster.KeyOf(pod)
				d.Delete(key)
				d.Run(key, "delete", "--force", "--grace-period", "0", "--wait=false")
				if len(pod.Finalizers) > 0 {
					d.Run(key, "patch", "-p", `{"metadata":{"finalizers":null}}`)
				}
			}
		},
	}}
}
