package fix

import (
	"slices"
	"strings"

	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// A goal is the job that is to run. A fix may replace its pods and its
// PodGroup, so it is also known by its owners.
type goal struct {
	workload *workload.Workload
	// pods holds the names of its pods, and owners those top owners whose
	// controllers a simulation plays.
	pods   map[string]bool
	owners map[cluster.Key]bool
	// foreign is set if only another scheduler places its pods, and only if the
	// question is about one of them.
	foreign bool
	only    *cluster.Pod
	// podless is set for a job with neither pods nor a template.
	podless bool
	// staged is its operator's workload, if that makes some pods only after others.
	staged cluster.Key
	// rejecting names the nodes whose kubelets keep rejecting its pods. A simulation does
	// not play that, so the job runs only once it can no longer be given them.
	rejecting []string
}

func goalOf(in *inspect.Inspector, w *workload.Workload) *goal {
	input := in.Session().Input
	g := &goal{workload: w, rejecting: in.RejectingNodes(w), pods: map[string]bool{}, owners: map[cluster.Key]bool{}}
	tops := []cluster.Key{w.Owner}
	for _, pod := range w.Pods {
		g.pods[pod.Name], tops = true, append(tops, input.Cluster.TopOwner(pod))
	}
	for _, top := range tops {
		if simulation.Modelled(input.Cluster, top) && input.Cluster.Get(top) != nil {
			g.owners[top] = true
		}
	}
	if o := in.DescribedOwner(w); o != nil && len(in.Controllers().PlanFor(o).LaterPods()) > 0 {
		g.staged = cluster.KeyOf(o)
	}
	g.podless = len(g.owners) == 0 && !slices.ContainsFunc(w.Pods, (*cluster.Pod).Active)
	g.foreign = w.Group == "" && len(w.Waiting) > 0 &&
		!slices.ContainsFunc(w.Waiting, func(pod *cluster.Pod) bool { return input.Setup.Schedules(pod.Spec.SchedulerName) }) &&
		!meansVolcano(input, w.Waiting[0].Spec.SchedulerName)
	return g
}

// meansVolcano reports whether a schedulerName is a slip for Volcano's, or the name of its program,
// and no pod shows that there is such a scheduler.
func meansVolcano(input cluster.Input, name string) bool {
	if short := strings.TrimSuffix(name, "-scheduler"); !input.Setup.Schedules(short) && text.SlipFor(short, []string{volcanoName(input)}) == "" {
		return false
	}
	for pod := range input.Cluster.Pods().All() {
		if pod.Node != "" && pod.Spec.SchedulerName == name {
			return false
		}
	}
	return true
}

// volcanoName returns the schedulerName that gives a pod to Volcano.
func volcanoName(input cluster.Input) string {
	return append(slices.Clip(input.Setup.SchedulerNames), "volcano")[0]
}

func (g *goal) namespace() string { return g.workload.Owner.Namespace }

func (g *goal) includes(c *cluster.Cluster, pod *cluster.Pod) bool {
	return pod.Namespace == g.namespace() && (g.pods[pod.Name] || g.workload.Group != "" && pod.Job() == g.workload.Group || len(g.owners) > 0 && g.owners[c.TopOwner(pod)])
}

func (g *goal) includesGroup(c *cluster.Cluster, group *vcscheduling.PodGroup) bool {
	return group.Namespace == g.namespace() && (cluster.NameOf(group) == g.workload.Group || g.owners[c.TopOwner(group)])
}

// waitingIn returns the job's pods that lack a node.
func (g *goal) waitingIn(c *cluster.Cluster) []*cluster.Pod {
	var waiting []*cluster.Pod
	for pod := range c.Pods().In(g.namespace()).All() {
		if pod.Waiting() && g.includes(c, pod) {
			waiting = append(waiting, pod)
		}
	}
	return waiting
}

// reached says how far the job has come in a simulation. gang is the PodGroup
// of the last of its pods that was bound, if any was.
func (g *goal) reached(sim *simulation.Simulation, gang string) inspect.FixOutcome {
	c := sim.Cluster()
	if g.podless {
		if group := c.PodGroups().Named(g.workload.Group); group != nil && len(g.denials(sim)) == 0 &&
			(group.Status.Phase == vcscheduling.PodGroupInqueue || group.Status.Phase == vcscheduling.PodGroupRunning) {
			return inspect.Admitted
		}
		return ""
	}
	job, isVolcanoJob := c.Get(g.workload.Owner).(*vcbatch.Job)
	if isVolcanoJob && gang == "" && len(sim.Scheduler().JobPods(g.workload.Group)) == int(simulation.Replicas(job)) {
		gang = g.workload.Group // It needs no more pods than it had.
	}
	group := c.PodGroups().Named(gang)
	// A Volcano Job whose pods are still refused ends at the retry limit.
	if group == nil || isVolcanoJob && len(g.denials(sim)) > 0 || !isCordoned(c, g.rejecting) {
		return ""
	}
	if len(g.waitingIn(c)) == 0 && len(g.denials(sim)) == 0 {
		return inspect.Runs
	}
	placed := slices.DeleteFunc(sim.Scheduler().JobPods(gang), func(pod *cluster.Pod) bool { return pod.Node == "" })
	if len(placed) >= int(group.Spec.MinMember) {
		return inspect.Partial
	}
	return ""
}

// denials returns why the job lacks pods that it wants.
func (g *goal) denials(sim *simulation.Simulation) []simulation.Denial {
	c := sim.Cluster()
	return slices.DeleteFunc(sim.Denials(), func(r simulation.Denial) bool {
		owner := c.Get(r.Owner)
		return owner == nil || !g.owners[c.TopOwner(owner)] && r.Owner != cluster.KindPodGroup.Named(g.workload.Group)
	})
}

// standIn returns the waiting pod that best stands for the job: one that a fix
// has changed, else the one that was asked about, else any. It is nil if none waits.
func (g *goal) standIn(c *cluster.Cluster) *cluster.Pod {
	waiting, before := g.waitingIn(c), map[*cluster.PodSpec]bool{}
	for _, pod := range g.workload.Pods {
		before[pod.Spec] = true
	}
	for _, suits := range []func(*cluster.Pod) bool{
		func(pod *cluster.Pod) bool { return !before[pod.Spec] },
		func(pod *cluster.Pod) bool { return g.pods[pod.Name] && (g.only == nil || pod.Name == g.only.Name) },
		func(*cluster.Pod) bool { return true },
	} {
		if pod, found := lists.Find(waiting, suits); found {
			return pod
		}
	}
	return nil
}

// diagnose asks anew why the job waits, once a trial has failed.
func (g *goal) diagnose(in *inspect.Inspector) *inspect.JobAnswer {
	answer := g.explain(in)
	if answer != nil {
		// In a trial they did hold it up.
		answer.Causes = append(answer.Causes, answer.Doubtful...)
	}
	return answer
}

func (g *goal) explain(in *inspect.Inspector) *inspect.JobAnswer {
	c := in.Session().Input.Cluster
	if pod := g.standIn(c); pod != nil {
		if !g.foreign {
			return in.Diagnose(in.WorkloadOf(pod))[0]
		}
		if answer, err := in.ExplainPod(pod.Namespace, pod.Name); err == nil {
			return &answer.JobAnswer
		}
	}
	for group := range c.PodGroups().In(g.namespace()).All() {
		if g.includesGroup(c, group) {
			return in.Diagnose(in.Group(cluster.NameOf(group)))[0]
		}
	}
	if owner := g.workload.Owner; g.owners[owner] {
		return in.Diagnose(&workload.Workload{Owner: owner})[0]
	}
	return nil
}
