package shadow

import (
	"cmp"
	"slices"

	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// group returns a job's PodGroup as it was when the round began, or else as it was seen before or since.
func (r *round) group(job string, now *cluster.Cluster) *vcscheduling.PodGroup {
	return cmp.Or(r.cluster.PodGroups().Named(job), now.PodGroups().Named(job), r.previous.PodGroups().Named(job))
}

// onto returns c with all of the round's moves, and with the PodGroups and nodes
// that Volcano must have known by then.
func (r *round) onto(c, now *cluster.Cluster) *cluster.Cluster {
	var delta cluster.Delta
	for a, objects := range r.moves {
		if group := r.group(a.job, now); group != nil {
			delta.Put = append(delta.Put, group)
		}
		for _, o := range objects {
			pod, isPod := o.(*cluster.Pod)
			if !isPod {
				continue
			}
			delta.Put = append(delta.Put, pod)
			if node := now.Nodes().Get("", pod.Node); node != nil && c.Nodes().Get("", pod.Node) == nil {
				delta.Put = append(delta.Put, node)
			}
		}
	}
	return c.Apply(delta)
}

func followOf(bound, evicted []*cluster.Pod) (follow []cluster.Move) {
	for i, pod := range slices.Concat(bound, evicted) {
		follow = append(follow, cluster.Move{Pod: cluster.NameOf(pod), Node: pod.Node, Evicted: i >= len(bound)})
	}
	return follow
}

// following returns s on another cluster, where it follows Volcano's moves.
func following(s *scheduler.Scheduler, c *cluster.Cluster, follow []cluster.Move) (*scheduler.Scheduler, error) {
	in := s.Input()
	in.Cluster, in.Seed, in.Follow = c, 0, follow
	return s.Fork(in)
}

// nearerView returns s on the cluster where it makes the most of Volcano's moves,
// or nil if that is the one that gave result. Volcano's view may lag the shadow's, or lead it.
func (j *Judge) nearerView(s *scheduler.Scheduler, result *scheduler.Result, r *round, acts []act, now *cluster.Cluster,
) (nearest *scheduler.Scheduler, _ error) {
	in := s.Input()
	fewest := missed(result)
	if fewest == 0 {
		return nil, nil
	}
	earlier, later := r.moves.undo(r.onto(r.previous, now), acts), r.moves.undo(r.onto(now, now), acts)
	for _, view := range append(j.views(in, r.moves, in.Cluster)[1:], earlier, later) {
		trial, err := following(s, view, in.Follow)
		if err != nil {
			return nil, err
		}
		if n := missed(j.decide(trial)); n < fewest {
			nearest, fewest = trial, n
		}
		if fewest == 0 {
			break
		}
	}
	return nearest, nil
}

// missed counts the moves that a session was to follow, and did not make.
func missed(result *scheduler.Result) int {
	made := map[cluster.Move]bool{}
	for _, bind := range result.Binds {
		made[cluster.Move{Pod: cluster.NameOf(bind.Pod), Node: bind.Node}] = true
	}
	for _, eviction := range result.Evictions {
		made[cluster.Move{Pod: cluster.NameOf(eviction.Pod), Node: eviction.Pod.Node, Evicted: true}] = true
	}
	return len(lists.Filter(result.Session.Input.Follow, func(m cluster.Move) bool { return !made[m] }))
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
		return now.Now.Sub(o.GetCreationTimestamp().Time) < j.Grace && m[act{trace.TopicBind, job}] == nil
	}
	var delta cluster.Delta
	for group := range c.PodGroups().All() {
		if job := cluster.NameOf(group); cluster.Unadmitted(group) && m[act{trace.TopicAdmit, job}] == nil && unseen(group, job) {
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
