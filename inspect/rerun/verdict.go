package rerun

import (
	"cmp"
	"fmt"
	"slices"

	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// Applied is where a workload that the scenario adds or changes ends up.
type Applied struct {
	// Job is the "namespace/name" of its top owner, and PodGroup that of its gang.
	Job      string        `json:"job"`
	PodGroup string        `json:"podGroup,omitempty"`
	State    inspect.State `json:"state"`
	// Why is set unless it is known to start.
	Why string `json:"why,omitempty"`
}

// doubt says why the simulation may not be the cluster, for any job.
func (s *staging) doubt() string {
	doubts := lists.Filter(SourceOf(s.unchanged.Scheduler().Input(), s.origin).Doubts, cluster.Doubt.AboutAll)
	unseen, found := lists.Find(doubts, cluster.Doubt.AboutObjects)
	switch operators := s.unsimulated(); {
	case s.origin.IsUnread(cluster.KindNode) && s.sim.Cluster().Nodes().Len() == 0:
		return cluster.Doubt{Code: cluster.DoubtUnread, Kind: cluster.KindNode}.Reason()
	case len(operators) > 0:
		const most = 3
		return "no controller is simulated for " + text.List(operators, most) + ", so the pods that would come of it are missing"
	case found:
		return unseen.Reason()
	case len(doubts) > 0:
		return doubts[0].Reason()
	case s.origin.SchedulerDown != "":
		return "the scheduler is not running: " + s.origin.SchedulerDown
	}
	return ""
}

// unmade is the doubt about a job that is admitted just now, whose pods an owner that was not read is about to make.
// A capture has no owners at all, so there it holds for any admitted job without pods.
func (s *staging) unmade(unchanged *side) string {
	const most = 3
	var jobs []string
	base := s.unchanged.Scheduler()
	c := base.Input().Cluster
	for group := range c.PodGroups().All() {
		name := cluster.NameOf(group)
		owner, owned := c.OwnerOf(group)
		fresh := group.Status.Phase != vcscheduling.PodGroupInqueue || s.origin.Kind == cluster.FromProcess
		if owned && fresh && c.Get(owner) == nil && s.origin.IsUnread(owner.Kind) && unchanged.phase(name) == vcscheduling.PodGroupInqueue &&
			len(base.JobPods(name)) == 0 && s.sim.Cluster().Get(cluster.KeyOf(group)) != nil {
			jobs = append(jobs, ownerName(c, group))
		}
	}
	if len(jobs) == 0 {
		return ""
	}
	return "the pods of " + text.List(jobs, most) + " are yet to be made, and what makes them was not read"
}

// unsimulated names the edited workloads of other kinds that own nothing.
func (s *staging) unsimulated() (names []string) {
	c := s.sim.Cluster()
	ownership := simulation.OwnershipIn(c)
	for _, key := range s.edited {
		// What a change of one does to the pods that it has is not known either.
		_, other := c.Get(key).(*cluster.Owner)
		if other && !slices.ContainsFunc(ownership.Owned(key), cluster.HandWritten) {
			names = append(names, key.String())
		}
	}
	return names
}

// inspect returns the inspector of a simulated session. Its origin is not live,
// since the real scheduler has had no time to act on the changes.
func (s *staging) inspect(result *scheduler.Result) (*inspect.Inspector, error) {
	session := result.Session
	session.Origin = simulated(s.origin.Rerun(session.Input.Setup))
	prepared, err := s.sim.Scheduler().Fork(session.Input)
	if err != nil {
		return nil, err
	}
	return inspect.New(session, inspect.Options{Scheduler: prepared})
}

// explain says where the edited workloads end up, and why each job that differs
// is left waiting or is in doubt.
func (a *WhatIf) explain(changed *staging, after *side) error {
	first, errFirst := changed.inspect(after.first)
	last, errLast := changed.inspect(after.last)
	if err := cmp.Or(errFirst, errLast); err != nil {
		return err
	}
	// What was not read shows while a job still waits, and no longer once it runs.
	began, ended := a.diagnose(first, changed), a.diagnose(last, changed)
	doubtOf := func(name string) string { return cmp.Or(doubtIn(ended[name]), doubtIn(began[name])) }
	// The same goes for a pod that fits no node, and that is made only once others have ended.
	for name, answer := range began {
		if end := ended[name]; end != nil && end.State == inspect.Running && answer.HoldsLaterPods() {
			ended[name] = answer
		}
	}
	for i := range a.Jobs {
		job := &a.Jobs[i]
		job.Doubt = doubtOf(job.name())
		if answer := ended[job.name()]; answer != nil && answer.Root() != nil && job.Doubt == "" {
			if job.Why != "" {
				job.Why += "; then "
			}
			job.Why += answer.Root().Headline + deadlineOf(answer)
			if o := last.DescribedOwner(answer.Workload); o != nil && job.Effect == Starts && answer.State == inspect.Pending {
				job.Partly = len(last.Controllers().PlanFor(o).LaterPods()) > 0
			}
			// It waits for pods that cannot be made.
			if job.gained() < 0 && !job.Effect.matters() || job.Effect == Differs && job.PhaseBefore == "" {
				job.Effect = Waits
			}
		}
	}
	a.sort()
	for _, w := range changed.workloads(last) {
		answer := ended[nameOf(w)]
		applied := Applied{Job: answer.Job, PodGroup: w.Group, State: answer.State, Why: answer.Verdict + deadlineOf(answer)}
		lucky := slices.ContainsFunc(a.Chances, func(c Chance) bool { return cmp.Or(c.PodGroup, c.Job) == nameOf(w) })
		switch doubt := cmp.Or(a.Doubt, doubtOf(nameOf(w))); {
		case doubt != "":
			applied.State, applied.Why = inspect.Unknown, doubt
		case lucky:
			applied.State, applied.Why = inspect.Unknown, "it depends on chance"
		case answer.State == inspect.Schedulable && !after.settled:
			applied.State, applied.Why = inspect.Unknown, fmt.Sprintf("it still has pods to start after %d sessions", after.sessions)
		case answer.State.Healthy():
			applied.Why = ""
		}
		a.Applied = append(a.Applied, applied)
	}
	return nil
}

// deadlineOf completes a job's cause, if that will end it. A simulation stops before then.
func deadlineOf(answer *inspect.JobAnswer) string {
	if !answer.IsBeingRetried() {
		return ""
	}
	return "; Volcano's controller terminates it within " + text.Age(simulation.RetryTime)
}

// nameOf is [JobDiff.name] for a workload.
func nameOf(w *workload.Workload) string {
	switch {
	case w.Group != "":
		return w.Group
	case len(w.Pods) > 0:
		return cluster.NameOf(w.Pods[0])
	}
	return w.Owner.String()
}

// workloads returns those that the edited objects are, or belong to.
func (s *staging) workloads(in *inspect.Inspector) (found []*workload.Workload) {
	seen := map[string]bool{}
	for _, key := range s.edited {
		if pod, ok := in.Session().Input.Cluster.Get(key).(*cluster.Pod); ok && seen[pod.Job()] {
			continue
		}
		if w := in.Of(key); w != nil && !seen[nameOf(w)] {
			seen[nameOf(w)], found = true, append(found, w)
		}
	}
	return found
}

// diagnose answers for the edited workloads and the jobs that differ, by name.
func (a *WhatIf) diagnose(in *inspect.Inspector, changed *staging) map[string]*inspect.JobAnswer {
	c, asked := in.Session().Input.Cluster, changed.workloads(in)
	for _, job := range a.Jobs {
		if pod := c.Pods().Named(job.Job); job.PodGroup == "" && pod != nil {
			asked = append(asked, in.WorkloadOf(pod))
		} else if c.PodGroups().Named(job.PodGroup) != nil {
			asked = append(asked, in.Group(job.PodGroup))
		}
	}
	answers := map[string]*inspect.JobAnswer{}
	for _, answer := range in.Diagnose(asked...) {
		answers[nameOf(answer.Workload)] = answer
	}
	return answers
}

// doubtIn returns why the cluster may treat a job otherwise. The answer may be nil.
func doubtIn(answer *inspect.JobAnswer) string {
	if answer == nil {
		return ""
	}
	if root := answer.Root(); root != nil && root.Code == inspect.OtherScheduler && answer.Workload.Group == "" {
		return root.Headline + ", and no other scheduler is simulated"
	}
	return answer.Doubt
}

// withhold makes unknown the effects that are in doubt: their own, or one that is common to all.
func (d *Diff) withhold(common string) {
	if d == nil {
		return
	}
	for i := range d.Jobs {
		job := &d.Jobs[i]
		if job.Effect == Gone { // No session decides that.
			job.Doubt = ""
		} else if job.Doubt = cmp.Or(common, job.Doubt); job.Doubt != "" {
			job.Simulated, job.Effect, job.DoubtIsCommon = job.Effect, Unknown, common != ""
		}
	}
}

func (a *WhatIf) isHealthy(changed *staging) bool {
	if len(a.Refused) > 0 || changed.blocked || a.Doubt != "" {
		return false
	}
	if len(a.Applied) > 0 {
		return !slices.ContainsFunc(a.Applied, func(w Applied) bool { return !w.State.Healthy() })
	}
	// A pod without a controller does not come back from a drain.
	vacates := func(pod PodDiff) bool { return slices.Contains(changed.vacated, pod.Before.Node) }
	harmed := func(job JobDiff) bool {
		return job.Effect.harms() || job.Doubt != "" || job.gained() < 0 && slices.ContainsFunc(job.Pods, vacates)
	}
	return !slices.ContainsFunc(a.Jobs, harmed) && !slices.ContainsFunc(a.Chances, func(c Chance) bool { return c.Effect.harms() })
}

func (e Effect) harms() bool { return e == LosesPods || e == Waits }
