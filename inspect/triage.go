package inspect

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/vector"
	"github.com/vcdebug/vcdebug/trace"
)

// Triage is what a list of waiting jobs is grouped and ordered by.
type Triage struct {
	Actor Actor `json:"actor,omitempty"`
	// Priority is that of the PodGroup, or nil if there is none.
	Priority *int32 `json:"priority,omitempty"`
	// Request is what the pods that have no node ask for, created or not.
	Request cluster.Resources `json:"request,omitempty"`
	// Podless is set if there were neither pods nor a template to test the nodes with.
	Podless bool `json:"podless,omitempty"`
}

// Actor is who must act for a job to run.
type Actor string

// The actors.
const (
	// Owner must change the job, or something else in its namespace.
	Owner Actor = "owner"
	// Admin must change nodes, queues, the scheduler or other people's jobs.
	Admin Actor = "admin"
	// Nobody need act: the job waits for its turn.
	Nobody Actor = "nobody"
	// Undecided means that too little is known to tell.
	Undecided Actor = "unknown"
)

// Actors returns every actor, in the order in which a list shows them.
func Actors() []Actor { return []Actor{Owner, Admin, Undecided, Nobody} }

// LongestWait orders answers by how long their jobs have waited, with those last of which that is not known.
func LongestWait(a, b *JobAnswer) int {
	if a.Since.IsZero() || b.Since.IsZero() {
		return b.Since.Compare(a.Since)
	}
	return a.Since.Compare(b.Since)
}

func (d *diagnosis) triage() {
	a := d.answer
	if d.shared.depth == depthCauses || !slices.Contains([]State{Pending, Schedulable, Starting, Unknown}, a.State) {
		return
	}
	a.Actor, a.Request, a.Podless = d.actor(), d.request(), d.waits() && len(d.waiting) == 0
	if d.w.PodGroup != nil {
		a.Priority = new(d.in.scheduler.JobPriority(d.w.Group))
	}
}

func (d *diagnosis) actor() Actor {
	a, actor := d.answer, Nobody
	switch {
	case a.State == Unknown:
		return Undecided
	case a.Deadlock != nil:
		return Admin
	case a.Root() != nil:
		actor = d.actorFor(a.Root())
	}
	switch {
	case actor != Nobody:
		return actor
	case a.Waiting == NoHelp:
		// What holds it now will end, and it will be no better off.
		if c, found := lists.Find(a.Causes, func(c Cause) bool { return c.Waiting == NoHelp && !c.minor && !c.aside }); found {
			return d.actorFor(&c)
		}
		return Admin
	case a.Doubt != "" || d.outlastsOthers:
		// A fault that was found stands, but that there is none needs the whole input.
		return Undecided
	}
	return Nobody
}

// actorFor refines the actor of a cause's definition by what was found.
func (d *diagnosis) actorFor(c *Cause) Actor {
	usual := c.def.actor
	switch {
	case usual == Undecided:
		return usual
	case c.Waiting == Helps, c.Waiting != NoHelp && (usual == Nobody || len(c.Limits) > 0):
		return Nobody
	case c.misqueued, usual == Nobody && c.asksTooMuch(), d.isOwnMistake(c):
		return Owner
	case usual == Nobody, d.isClusterFault(c):
		return Admin
	}
	return usual
}

// asksTooMuch reports whether the job would not fit a limit, or its nodes, even if it were alone.
func (c *Cause) asksTooMuch() bool {
	if c.is(shortage) {
		return c.Nodes != nil && c.Pod.After+c.Pod.Needed > c.Nodes.Large.Slots
	}
	return slices.ContainsFunc(c.Limits, func(l Limit) bool { return l.Basis != trace.BasisGuarantees && c.need(l) > l.Bound+tolerance })
}

// isOwnMistake reports whether the job brings on itself what is usually the cluster's fault.
func (d *diagnosis) isOwnMistake(c *Cause) bool {
	if c.Code != ResourceNotOffered {
		return c.Rule == trace.CodeTreeJobInParent && c.Subject == d.w.Group
	}
	// With a resource like it on the nodes, it is not a device plugin that is missing.
	return slices.ContainsFunc(d.in.outline().Total, func(offered cluster.Amount) bool {
		name, vendor := string(offered.Name), path.Dir(c.Subject)
		return offered.Value > 0 && (vendor != "." && vendor == path.Dir(name) || len(text.Near(c.Subject, []string{name})) > 0)
	})
}

// isClusterFault reports whether the cluster is to blame for what is usually the job's mistake.
func (d *diagnosis) isClusterFault(c *Cause) bool {
	switch {
	case c.Code == PodGroupMissing: // Volcano's controller makes those of its Jobs, and of pods that name none.
		return c.Subject == "" || d.in.VolcanoJobOf(d.w) != nil
	case c.Code == QueueMissing:
		return c.Subject == d.in.session.Input.Setup.QueueOr("")
	case c.Code == NodeTaint:
		return strings.HasPrefix(c.Subject, cluster.ConditionTaintPrefix)
	case c.Rule == trace.CodeClaimUnbound:
		return c.Waiting != NoHelp // Its class exists, and provisions nothing.
	}
	return c.Rule == trace.CodeVolumeMissing || c.Rule == trace.CodeNoVolumeToBind
}

// request sums the pods that wait or are refused, and those that an operator makes after them. Where more of the gang have
// yet to be created, it goes by minResources, and for a Volcano Job that has not got as far as a PodGroup, by its tasks.
func (d *diagnosis) request() cluster.Resources {
	sum, pods := corev1.ResourceList{}, d.waiting
	if !d.synthesized && d.w.PodGroup != nil && d.has(NamespaceQuota, AdmissionRefused) {
		for _, denial := range d.denials() {
			pods = slices.Concat(pods, denial.Refused)
		}
	}
	if d.in.VolcanoJobOf(d.w) == nil {
		pods = slices.Concat(pods, d.podsToCome())
	}
	for _, pod := range pods {
		cluster.AddTo(sum, pod.Requests(), 1)
	}
	if job := d.in.VolcanoJobOf(d.w); job != nil && d.w.PodGroup == nil && len(d.waiting)+len(d.w.Pods) == 0 {
		for _, task := range job.Spec.Tasks {
			pod := d.in.cluster.WithDefaults(cluster.NewPod(&corev1.Pod{Spec: task.Template.Spec})).(*cluster.Pod)
			cluster.AddTo(sum, pod.Requests(), task.Replicas)
		}
	}
	placed := lists.Filter(d.w.Pods, (*cluster.Pod).Placed)
	if d.described != nil && !d.described.MakesVolcanoJobs() && !d.w.HasOtherGroups() && len(placed) == 0 && len(pods) > 0 {
		cluster.AddTo(sum, d.in.controllers.PlanFor(d.described).LaterRequests(), 1)
	}
	if group := d.w.PodGroup; group != nil && group.Spec.MinResources != nil && len(pods)+len(placed) < max(d.answer.Pods.Minimum, 1) {
		lacking := group.Spec.MinResources.DeepCopy()
		for _, pod := range placed {
			cluster.AddTo(lacking, pod.Requests(), -1)
		}
		for name, amount := range lacking {
			if amount.Cmp(sum[name]) > 0 {
				sum[name] = amount
			}
		}
	}
	return slices.DeleteFunc(cluster.ResourcesOf(sum), func(a cluster.Amount) bool {
		return a.Value <= 0 || a.Name == corev1.ResourcePods || !vector.Counted(a.Name) || strings.HasPrefix(string(a.Name), "limits.")
	})
}
