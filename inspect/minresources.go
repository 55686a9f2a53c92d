package inspect

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
	"github.com/vcdebug/vcdebug/scheduler/vector"
)

// minResources returns what the PodGroup asks enqueue for, of the resources
// that nodes offer.
func (d *diagnosis) minResources() cluster.Resources {
	return lists.Filter(statedBy(d.w), func(a cluster.Amount) bool {
		return a.Value > 0 && a.Name != corev1.ResourcePods && d.in.outline().Total.Of(a.Name) > 0
	})
}

func statedBy(w *workload.Workload) cluster.Resources {
	if w.PodGroup == nil || w.PodGroup.Spec.MinResources == nil {
		return nil
	}
	return cluster.ResourcesOf(*w.PodGroup.Spec.MinResources)
}

// gangUsage returns what each of a gang's pods counts for, under every name that
// minResources can have, or nil if too few exist to tell what its minimum needs.
func gangUsage(w *workload.Workload, pods []*cluster.Pod) []cluster.Resources {
	size := max(int(w.PodGroup.Spec.MinMember), 1)
	// The pods of an automatic PodGroup have one template, so any stands for those to come.
	if len(pods) == 0 || len(pods) < size && (size > maxPlainPods || !strings.HasPrefix(w.PodGroup.Name, vcbatch.PodgroupNamePrefix)) {
		return nil
	}
	bySpec := map[*cluster.PodSpec]cluster.Resources{}
	usage := make([]cluster.Resources, max(size, len(pods)))
	for i := range usage {
		pod := pods[min(i, len(pods)-1)]
		if bySpec[pod.Spec] == nil {
			bySpec[pod.Spec] = cluster.ResourcesOf(admission.Usage(&pod.Spec.PodSpec))
		}
		usage[i] = bySpec[pod.Spec]
	}
	return usage
}

// minimumNeeds returns the least and the most that a gang's minimum of pods can need of a resource.
func minimumNeeds(w *workload.Workload, usage []cluster.Resources, name corev1.ResourceName) (least, most float64) {
	amounts := lists.Map(usage, func(r cluster.Resources) float64 { return r.Of(name) })
	slices.Sort(amounts)
	for i := range max(int(w.PodGroup.Spec.MinMember), 1) {
		least, most = least+amounts[i], most+amounts[len(amounts)-1-i]
	}
	return least, most
}

// Overstated returns the entries of a PodGroup's minResources that are more than
// its minimum of pods can need, each with what those do need.
func (in *Inspector) Overstated(w *workload.Workload) cluster.Resources {
	stated := statedBy(w)
	if len(stated) == 0 {
		return nil
	}
	return in.overstated.get(w.Group, func(string) (needed cluster.Resources) {
		pods := lists.Filter(w.Pods, (*cluster.Pod).Active)
		if o := in.DescribedOwner(w); o != nil && len(w.Pods) == 0 && len(in.controllers.PlanFor(o).LaterPods()) == 0 {
			pods = in.controllers.PodsFor(w.PodGroup) // Its operator waits for admission.
		}
		usage := gangUsage(w, pods)
		// A driver's PodGroup rightly reserves for the pods that it is yet to create.
		if usage == nil || mayCreateItsPods(w) {
			return nil
		}
		for _, entry := range lists.Filter(stated, isOfPods) {
			if _, most := minimumNeeds(w, usage, entry.Name); entry.Value > most && !near(entry.Value, most) {
				needed = append(needed, cluster.Amount{Name: entry.Name, Value: most})
			}
		}
		return needed
	})
}

// isOfPods leaves out what only a quota counts, such as services and storage.
func isOfPods(entry cluster.Amount) bool {
	name, _ := admission.Counted(entry.Name)
	return name == "count/pods" || vector.Counted(name) && !strings.Contains(string(name), ".storageclass.")
}

// overstatedIn returns the first of the limits for which the job's minResources is too large, and what its pods need.
func (d *diagnosis) overstatedIn(c *Cause) (l Limit, needed float64, found bool) {
	if c.Stage == StageEnqueue {
		for _, l := range c.Limits {
			if needed, found := d.in.Overstated(d.w).Lookup(l.Resource); found {
				return l, needed, true
			}
		}
	}
	return Limit{}, 0, false
}

// onlyOverstated reports whether a gate would admit the job if its minResources agreed with its pods.
func (d *diagnosis) onlyOverstated(c *Cause) bool {
	return c.Stage == StageEnqueue && len(c.Limits) > 0 && !slices.ContainsFunc(c.Limits, func(l Limit) bool {
		needed, found := d.in.Overstated(d.w).Lookup(l.Resource)
		return !found || needed > 0 && l.Wanted-needed+tolerance < l.Shortfall
	})
}

// minimumRequests writes "its pod requests only 1", of the pods that the gang needs.
func minimumRequests(w *workload.Workload, name corev1.ResourceName, needed float64) string {
	size, pods := max(int(w.PodGroup.Spec.MinMember), 1), "its pod requests"
	if size > 1 || len(lists.Filter(w.Pods, (*cluster.Pod).Active)) > 1 {
		pods = "the " + text.Count(size, "pod") + " of its minimum " + text.Agree(size, "requests", "request")
	}
	if needed == 0 {
		return pods + " none"
	}
	return pods + " " + text.Amount(name, needed)
}

// sayOverstated gives both figures, if a gate refuses a minResources that is too large.
// They open the cause if that is all that is wrong, and else follow its sum.
func sayOverstated(d *diagnosis, c *Cause, w *wording) {
	l, needed, found := d.overstatedIn(c)
	if !found {
		return
	}
	asks := "its PodGroup's minResources asks for " + text.Quantity(l.Resource, l.Wanted)
	though := ", though " + minimumRequests(d.w, l.Resource, needed)
	if d.onlyOverstated(c) {
		w.clauses[0] = clause{text: asks + ", more than " + gateName(c) + " admits" + though}
	} else {
		w.insertFact(asks + though)
	}
}

func gateName(c *Cause) string {
	switch _, name := cluster.SplitName(c.Subject); c.Code {
	case NamespaceQuota:
		return "ResourceQuota " + name
	case QueueCapability:
		return `queue "` + c.Subject + `"`
	default:
		return "the cluster"
	}
}

// sayUnderstatedLimit gives both figures, if the pods meet a limit that enqueue would have
// held the job at, had its minResources been large enough.
func sayUnderstatedLimit(d *diagnosis, c *Cause, w *wording) {
	for _, l := range c.Limits {
		if sayUnderstated(d, w, l.Resource, 0) {
			return
		}
	}
}

// sayUnderstated reports whether the gang needs more of a resource than both its minResources and floor, and says so.
func sayUnderstated(d *diagnosis, w *wording, name corev1.ResourceName, floor float64) bool {
	if len(d.minResources()) == 0 || d.hasMinimum() || !d.admitted() || !d.in.scheduler.Config().HasAction(enqueue) ||
		name == corev1.ResourcePods || d.in.outline().Total.Of(name) == 0 {
		return false
	}
	usage := gangUsage(d.w, slices.Concat(lists.Filter(d.w.Pods, (*cluster.Pod).Placed), d.waiting))
	if usage == nil {
		return false
	}
	given := statedBy(d.w).Of(name)
	least, _ := minimumNeeds(d.w, usage, name)
	if enough := max(given, floor); enough > least || near(enough, least) {
		return false
	}
	asks := "asks for only " + text.Quantity(name, given)
	if given == 0 {
		asks = "leaves out " + string(name) + ", as happens when a template gives only a limit"
	}
	w.insertFact("its PodGroup's minResources " + asks + ", so enqueue let it pass, though " + minimumRequests(d.w, name, least))
	return true
}
