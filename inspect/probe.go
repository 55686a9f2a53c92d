package inspect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/survey"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
	"github.com/vcdebug/vcdebug/trace"
)

// A depth says how much work a diagnosis is worth.
type depth uint8

const (
	depthCauses    depth = iota // The causes alone.
	depthHolders                // Also whether the jobs that reserve a limit can ever run.
	depthLater                  // Also what will hold the pods that are made later.
	depthDeadlocks              // Also a trial of waiting, where there may be a deadlock.
	depthFull                   // Also what takes a session of its own.
)

// sharedWork is what diagnoses that are made together compute only once.
type sharedWork struct {
	depth       depth
	tallies     memo[*scheduler.Survey, *survey.Tally]
	alone       memo[podShape, *scheduler.BlockedPod]
	steps       memo[podShape, []admission.Step]
	labelValues memo[string, []string]
	claimants   memo[string, []string]
	bound       memo[*Inspector, map[*cluster.Pod]bool]
	largest     memo[corev1.ResourceName, float64]
	repaired    memo[repair, map[string]int]
	races       memo[string, map[string]string]
	// stuck holds, for each holder that waiting will never start, the reason.
	stuck map[string]*Cause
	// relieved holds the jobs that a session admits once those holders are gone.
	relieved map[string]bool
	trials   trials
}

func (d *diagnosis) tally(raw *scheduler.Survey) *survey.Tally {
	return survey.Of(raw, func(code trace.Code) bool { return rules[code].lasting }, d.in.daemons())
}

func (in *Inspector) diagnose(depth depth, workloads ...*workload.Workload) []*diagnosis {
	shared := &sharedWork{depth: depth}
	all := lists.Map(workloads, func(w *workload.Workload) *diagnosis { return newDiagnosis(in, shared, w) })
	in.complete(all)
	return all
}

// complete probes for diagnoses that share their work, and concludes them.
func (in *Inspector) complete(all []*diagnosis) {
	var present, admitted, refused []*diagnosis
	for _, d := range all {
		switch d.refuseExcess(); {
		case !d.needsProbe():
		case d.allBound():
			d.finding = &scheduler.Finding{Job: d.w.Group, Queue: d.answer.Queue}
		case !d.synthesizePods() && !d.queueUnread() && !d.admittedLate():
			present = append(present, d)
		case d.admitted():
			admitted = append(admitted, d)
		default:
			refused = append(refused, d)
		}
	}
	in.probe(present)
	// Pods that will not be created must not weigh on the shares of those that will.
	in.probeSynthesized(admitted)
	in.probeSynthesized(refused)
	in.probePlainPods(lists.Filter(present, (*diagnosis).awaitsPods))
	if len(all) > 0 && all[0].shared.depth >= depthHolders {
		shared := all[0].shared
		shared.stuck = in.stuckHolders(all)
		shared.relieved = in.admittedWithout(shared.stuck)
	}
	for _, d := range all {
		d.conclude()
	}
	in.followLaterPods(all)
}

// synthesizePods stands in, for a job without pods, those that its controller
// would create.
func (d *diagnosis) synthesizePods() bool {
	if slices.ContainsFunc(d.w.Pods, (*cluster.Pod).Active) {
		return false
	}
	pods := d.in.controllers.PodsFor(d.w.PodGroup)
	if len(pods) > 0 {
		d.waiting, d.synthesized = pods, true
	}
	return d.synthesized
}

// probeSynthesized probes a fork that has the pods and queues which stand in for absent ones,
// and the PodGroups that are admitted too late for this session.
func (in *Inspector) probeSynthesized(diagnoses []*diagnosis) {
	if len(diagnoses) == 0 {
		return
	}
	var delta cluster.Delta
	for _, d := range diagnoses {
		for _, pod := range d.waiting {
			delta.Put = append(delta.Put, pod)
		}
		if d.queueUnread() {
			delta.Put = append(delta.Put, standInQueue(d.answer.Queue))
		}
	}
	if slices.ContainsFunc(diagnoses, (*diagnosis).admittedLate) {
		delta.Put = append(delta.Put, in.lateAdmissions()...)
	}
	fork := rerun(in.fork(in.session.Input, delta), in.session.Origin)
	for _, d := range diagnoses {
		d.probed, d.outcome = fork, fork.outline().Job(d.w.Group)
	}
	fork.probe(diagnoses)
}

func (in *Inspector) probe(diagnoses []*diagnosis) {
	if len(diagnoses) == 0 {
		return
	}
	wanted := map[string]bool{}
	for _, d := range diagnoses {
		wanted[d.w.Group] = true
	}
	findings := in.scheduler.Probe(func(job string) bool { return wanted[job] })
	for _, d := range diagnoses {
		d.finding = findings[d.w.Group]
		if d.probed == d.in && in.isCapture() && d.finding != nil && !d.rerunAgrees() {
			d.finding, d.asCaptured = d.capturedFinding(), true
		}
	}
}

// stuckHolders diagnoses the jobs whose reservations, or waiting pods under a quota, keep the given ones out.
func (in *Inspector) stuckHolders(diagnoses []*diagnosis) map[string]*Cause {
	var jobs []string
	namespaces := map[string]bool{}
	for _, d := range diagnoses {
		if namespace := d.w.Owner.Namespace; d.answer.State == "" && d.lacksAllPods() && !namespaces[namespace] {
			namespaces[namespace], jobs = true, append(jobs, in.idleQuotaHolders(namespace)...)
		}
		for _, gate := range d.closedGates() {
			for _, holder := range gate.Holders {
				if holder.Job != "" && holder.Reserved > 0 && holder.Held == 0 {
					jobs = append(jobs, holder.Job)
				}
			}
		}
	}
	slices.Sort(jobs)
	stuck := map[string]*Cause{}
	for _, d := range in.diagnose(depthCauses, lists.Map(slices.Compact(jobs), in.Group)...) {
		switch a := d.answer; {
		case a.Waiting == NoHelp:
			// None says so if that holds only for a pod whose cause repeats another's.
			stuck[d.w.Group] = &a.Causes[max(slices.IndexFunc(a.Causes, func(c Cause) bool { return c.Waiting == NoHelp }), 0)]
		case a.State == Completed || a.State == Failed || a.State == Suspended:
			stuck[d.w.Group] = &Cause{Code: PodsMissing, Headline: "it no longer runs, and only its PodGroup is left"}
		}
	}
	return stuck
}

func (in *Inspector) admittedWithout(holders map[string]*Cause) map[string]bool {
	if len(holders) == 0 {
		return nil
	}
	var delta cluster.Delta
	for _, job := range slices.Sorted(maps.Keys(holders)) {
		delta.Remove = append(delta.Remove, cluster.KindPodGroup.Named(job))
	}
	admitted := map[string]bool{}
	for _, job := range in.fork(in.session.Input, delta).Run(scheduler.Options{Untraced: true}).Jobs {
		admitted[job.Name] = workload.IsAdmitted(job.Phase)
	}
	return admitted
}

// A podShape stands for the pods that the nodes treat alike.
type podShape struct {
	spec  *cluster.PodSpec
	group string
	owner cluster.Key
}

// probeAlone tests the node rules for a pod that no session considers.
func (d *diagnosis) probeAlone(pod *cluster.Pod) *scheduler.BlockedPod {
	shape := podShape{pod.Spec, d.w.Group, d.w.Owner}
	return d.shared.alone.get(shape, func(podShape) *scheduler.BlockedPod { return d.probed.scheduler.ProbePod(pod) })
}

// maxPlainPods bounds the pods that stand in for unknown ones in diagnoses that are made together.
const maxPlainPods = 50_000

// awaitsPods reports whether the session admits a PodGroup that has neither
// pods nor a template.
func (d *diagnosis) awaitsPods() bool {
	return d.finding != nil && len(d.waiting) == 0 && d.recorded.Admitted
}

// plainPods returns the gang's minimum of pods, with equal parts of its
// minResources, or else the least request, and no constraint. Nothing else is known of the real ones.
func (d *diagnosis) plainPods() []*cluster.Pod {
	size := max(d.answer.Pods.Minimum, 1)
	requests := corev1.ResourceList{}
	if len(d.minResources()) == 0 {
		requests[corev1.ResourceCPU] = *resource.NewMilliQuantity(1, resource.DecimalSI)
	}
	for _, amount := range d.minResources() {
		total := (*d.w.PodGroup.Spec.MinResources)[amount.Name]
		requests[amount.Name] = *resource.NewQuantity(total.Value()/int64(size), total.Format)
		if amount.Name == corev1.ResourceCPU {
			requests[amount.Name] = *resource.NewMilliQuantity(total.MilliValue()/int64(size), total.Format)
		}
	}
	pods := make([]*cluster.Pod, size)
	for i := range pods {
		pods[i] = d.plainPod(i, requests)
	}
	return pods
}

func (d *diagnosis) plainPod(index int, requests corev1.ResourceList) *cluster.Pod {
	template := &corev1.Pod{Status: corev1.PodStatus{Phase: corev1.PodPending}}
	template.Namespace, template.Annotations = d.w.PodGroup.Namespace, map[string]string{cluster.GroupAnnotation: d.w.PodGroup.Name}
	template.Spec.SchedulerName = cmp.Or(cmp.Or(d.in.session.Input.Setup.SchedulerNames...), "volcano")
	template.Spec.Containers = []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: requests}}}
	template.Name = fmt.Sprintf("%s-plain-%d", d.w.PodGroup.Name, index)
	return cluster.NewPod(template)
}

// probePlainPods finds which of the gangs that await their pods would have room.
func (in *Inspector) probePlainPods(diagnoses []*diagnosis) {
	var delta cluster.Delta
	sizes := map[string]int{}
	for _, d := range diagnoses {
		if len(delta.Put)+d.answer.Pods.Minimum > maxPlainPods {
			d.plainUntried = true
			continue
		}
		for _, pod := range d.plainPods() {
			delta.Put = append(delta.Put, pod)
			sizes[d.w.Group]++
		}
	}
	if len(sizes) == 0 {
		return
	}
	findings := in.fork(in.session.Input, delta).Probe(func(job string) bool { return sizes[job] > 0 })
	for _, d := range diagnoses {
		if finding := findings[d.w.Group]; finding != nil && len(finding.Blocked) > 0 {
			d.plainQueue = finding.Blocked[0].Queue
			d.plainRefused = d.w.PodGroup.Spec.MinResources != nil && slices.ContainsFunc(finding.Blocked, refusedByNodes)
		}
	}
}
