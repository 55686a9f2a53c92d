package inspect

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// A future plays the cluster on: the jobs that run end, others take their place
// and end in turn. Jobs that are diagnosed together share it.
type future struct {
	in  *Inspector
	sim *simulation.Simulation
	// ends is the longest lifetime that passes. The job kept never ends, as its further pods are in question.
	ends lifetime
	kept string
	// lead is how many sessions may still run before any job ends, since jobs outlast many.
	lead int
	// sessions is how many this future and its branches may still run.
	sessions *int
	// denials holds those of sim by top owner, once they are asked for.
	denials map[cluster.Key][]simulation.Denial

	// gained counts, by job, the pods that were bound, less those evicted. Answers go by its
	// peak, so that they do not depend on how far another job's trial has played f.
	gained, peak map[string]int
	admitted     map[string]bool
	// owed holds, by job, the pods that an operator will create once a quota lets it.
	owed map[string][]*cluster.Pod
	// idle counts the sessions since a job last ended. A future is over once nothing more will happen.
	idle int
	over bool
}

// The work of all the trials for one job and for a list, in pods that a session goes through.
// A count, unlike a time, gives the same answer on any machine.
const (
	trialWork, listWork = 2_000_000, 500_000
	podsPerNode         = 10
	// An owner whose pods are refused makes them anew after every session.
	podsPerDenial                = 60
	fewestSessions, mostSessions = 32, 2_000
)

func (in *Inspector) sessionWork() int {
	return 1 + in.cluster.Pods().Len() + in.cluster.PodGroups().Len() + podsPerNode*in.cluster.Nodes().Len()
}

// trialSessions returns how many sessions a question is worth: fewer as the cluster grows.
func (in *Inspector) trialSessions(depth depth) int {
	work := listWork
	if depth == depthFull {
		work = trialWork
	}
	return min(max(work/in.sessionWork(), fewestSessions), mostSessions)
}

// costOfSession returns how many of those the next session of sim counts for.
func (in *Inspector) costOfSession(sim *simulation.Simulation) int {
	return 1 + podsPerDenial*len(sim.Denials())/max(in.sessionWork(), trialWork/mostSessions)
}

func newFuture(in *Inspector, kept string, sessions int) *future {
	return &future{
		in: in, sim: in.controllers.Start(in.scheduler), kept: kept, sessions: &sessions,
		gained: map[string]int{}, peak: map[string]int{}, admitted: map[string]bool{}, owed: in.owedPods(),
	}
}

// branch returns a future that goes on from f after edits.
func (f *future) branch(ends lifetime, edits ...simulation.Edit) *future {
	sim, err := f.sim.Fork(edits...)
	if err != nil {
		panic(err) // Only a configuration or a patch is ever refused.
	}
	return &future{
		in: f.in, sim: sim, ends: ends, kept: f.kept, sessions: f.sessions,
		gained: maps.Clone(f.gained), peak: maps.Clone(f.peak), admitted: maps.Clone(f.admitted), owed: maps.Clone(f.owed),
	}
}

// shows plays on until a job gets further than it did, and returns nothing if that is not decided in time.
func (f *future) shows(d *diagnosis) Prospect {
	// That is as far as a job with neither pods nor a template can be followed.
	seeksAdmission := len(d.waiting) == 0 && !d.admitted() && !d.hasPermanentCause()
	wanted := d.gainedBefore + d.podsToGain()
	for {
		switch {
		case f.peak[d.w.Group] >= wanted, seeksAdmission && f.admitted[d.w.Group]:
			return Helps
		case f.over:
			return NoHelp
		case *f.sessions <= 0 || f.idle >= simulation.MaxSessions || f.in.ctx.Err() != nil:
			return ""
		}
		f.step()
	}
}

// podsToGain returns how many pods must be bound for the job to get further than in the session.
func (d *diagnosis) podsToGain() int {
	if d.podsAreRefused() {
		return len(d.waiting)
	}
	// Without the gang plugin, pods are bound before there are enough.
	pods := d.answer.Pods
	return max(len(d.outcome.Bound)+1, min(pods.Minimum-pods.Running-pods.Starting-pods.Succeeded, len(d.waiting)))
}

// podsAreRefused reports whether the job's pods stand in for ones that a quota would not let be created.
func (d *diagnosis) podsAreRefused() bool {
	return d.synthesized && slices.ContainsFunc(d.answer.Causes, func(c Cause) bool { return c.Code == NamespaceQuota && c.Stage == StagePods })
}

func (f *future) step() {
	f.denials = nil
	var ending []cluster.Object
	if f.lead--; f.lead < 0 || f.sim.Settled() {
		f.lead, ending = 0, f.ending()
	}
	changed := len(ending) > 0
	if changed {
		f.idle = 0
		f.apply(simulation.End(ending...))
	}
	if changed = f.createOwed() || changed; !changed && f.sim.Settled() {
		f.over = true
		return
	}
	f.idle, *f.sessions = f.idle+1, *f.sessions-f.in.costOfSession(f.sim)
	result := f.sim.Step(scheduler.Options{Untraced: true})
	for _, bind := range result.Binds {
		f.gained[bind.Pod.Job()]++
	}
	for _, eviction := range result.Evictions {
		f.gained[eviction.Pod.Job()]--
	}
	for _, bind := range result.Binds {
		job := bind.Pod.Job()
		f.peak[job] = max(f.peak[job], f.gained[job])
	}
	for i := range result.Jobs {
		if job := &result.Jobs[i]; workload.IsAdmitted(job.Phase) && !workload.IsAdmitted(job.PodGroup.Status.Phase) {
			f.admitted[job.Name] = true
		}
	}
}

func (f *future) apply(edit simulation.Edit) {
	if err := f.sim.Apply(edit); err != nil {
		panic(err) // As in branch.
	}
}

// ending returns the pods and PodGroups whose time is up.
func (f *future) ending() (objects []cluster.Object) {
	if f.ends == timeless {
		return nil
	}
	c := f.sim.Cluster()
	stays := func(pod *cluster.Pod) bool { return lifetimeOf(c, pod, f.in.now()) > f.ends }
	for pod := range c.Pods().All() {
		// Such a pod is in no gang, or waits for a PodGroup that is not there.
		loose := c.PodGroups().Get(pod.Namespace, pod.Group()) == nil && (pod.Node != "" || f.in.isForeign(pod))
		if (loose || pod.DeletionTimestamp != nil) && !pod.Finished() && !stays(pod) {
			objects = append(objects, pod)
		}
	}
	drivers := idleDrivers(c)
	for group := range c.PodGroups().All() {
		job := cluster.NameOf(group)
		pods := f.podsOf(job)
		// Nothing is known of the pods that it gets next, so it is taken to run.
		ends := len(pods) == 0 && f.admitted[job] && !simulation.Modelled(c, c.TopOwner(group))
		if placed := lists.Filter(pods, (*cluster.Pod).Placed); len(placed) > 0 {
			// A service that lacks its minimum can be scaled down all the same.
			ends = !slices.ContainsFunc(placed, stays) && (stallOf(group, pods, drivers) == "" || lifetimeOf(c, placed[0], f.in.now()) == serving)
		}
		if ends && job != f.kept {
			objects = append(objects, f.objectsOf(job)...)
		}
	}
	return objects
}

// podsOf returns a job's pods, with those that it is owed.
func (f *future) podsOf(job string) []*cluster.Pod {
	pods := f.sim.Scheduler().JobPods(job)
	if len(f.owed[job]) > 0 && f.lacksPods(job) {
		return slices.Concat(pods, f.owed[job])
	}
	return pods
}

// objectsOf returns what goes when a job ends or is deleted.
func (f *future) objectsOf(job string) []cluster.Object {
	objects := []cluster.Object{f.sim.Cluster().PodGroups().Named(job)}
	for _, pod := range f.sim.Scheduler().JobPods(job) {
		if !simulation.Overdue(pod, f.in.now()) {
			objects = append(objects, pod)
		}
	}
	return objects
}

// owedPods returns [Inspector.owedTo] for each job that is owed any.
func (in *Inspector) owedPods() map[string][]*cluster.Pod {
	owed := map[string][]*cluster.Pod{}
	for group := range in.cluster.PodGroups().All() {
		if pods := in.owedTo(group); len(pods) > 0 {
			owed[cluster.NameOf(group)] = pods
		}
	}
	return owed
}

// owedTo returns the pods that an operator's gang lacks, if a quota keeps it below
// its minimum. They are taken to be like its last one.
func (in *Inspector) owedTo(group *vcscheduling.PodGroup) (owed []*cluster.Pod) {
	if group == nil || group.Spec.MinMember > maxTrialPods || in.cluster.ResourceQuotas().In(group.Namespace).Len() == 0 {
		return nil
	}
	pods := in.scheduler.JobPods(cluster.NameOf(group))
	active, counted := lists.Filter(pods, (*cluster.Pod).Active), podsInGang(pods)
	if len(active) == 0 || counted >= int(group.Spec.MinMember) {
		return nil
	}
	model := active[len(active)-1]
	owner, _ := cluster.NamedOwner(model)
	if why, _ := simulation.Admit(in.cluster, model); why.Quota.Name == "" || simulation.Modelled(in.cluster, owner) {
		return nil
	}
	for i := counted; i < int(group.Spec.MinMember); i++ {
		pod := &cluster.Pod{ObjectMeta: model.ObjectMeta, Spec: model.Spec, Status: corev1.PodStatus{Phase: corev1.PodPending}}
		pod.Name, pod.UID = fmt.Sprintf("%s-owed-%d", group.Name, i), ""
		owed = append(owed, pod)
	}
	return owed
}

// createOwed plays the operators, and reports whether a quota has let any pod through.
func (f *future) createOwed() (created bool) {
	for _, job := range slices.Sorted(maps.Keys(f.owed)) {
		for len(f.owed[job]) > 0 && f.lacksPods(job) {
			pod := f.owed[job][0]
			if _, admitted := simulation.Admit(f.sim.Cluster(), pod); !admitted {
				break
			}
			f.apply(simulation.Add(pod))
			f.owed[job], created = f.owed[job][1:], true
		}
	}
	return created
}

// lacksPods reports whether a job is still there, and below its minimum. The simulation plays some operators itself.
func (f *future) lacksPods(job string) bool {
	group := f.sim.Cluster().PodGroups().Named(job)
	return group != nil && podsInGang(f.sim.Scheduler().JobPods(job)) < int(group.Spec.MinMember)
}

// podsInGang counts the pods that an operator would not replace.
func podsInGang(pods []*cluster.Pod) int {
	return len(lists.Filter(pods, func(pod *cluster.Pod) bool { return pod.Active() || pod.Status.Phase == corev1.PodSucceeded }))
}

// follows reports whether sessions and controllers alone decide when a job runs, so
// that what f shows of it holds.
func (f *future) follows(d *diagnosis) bool {
	// The pods of a job that is yet to be admitted meet their quotas later.
	refused := len(f.owed[d.w.Group]) > 0 || d.synthesized && !d.w.Admitted()
	if f.denials == nil {
		f.denials = d.in.byTopOwner(f.sim.Denials())
	}
	for _, denial := range f.denials[d.w.Owner] {
		if denial.Unexplained {
			return false
		}
		refused = refused || denial.Quota.Name != ""
	}
	return !slices.ContainsFunc(d.answer.Causes, func(c Cause) bool {
		return c.isExternal() || c.Code == NamespaceQuota && c.Stage == StagePods && !refused
	})
}

// isExternal reports whether the cause holds the gang, and ends by nothing that a trial plays.
func (c *Cause) isExternal() bool {
	return c.is(external) && !c.aside && !c.Follows && c.Code != NamespaceQuota
}
