package inspect

import (
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/outline"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

func countPods(w *workload.Workload) PodCounts {
	counts := PodCounts{Waiting: len(w.Waiting)}
	if w.PodGroup != nil {
		counts.Minimum = int(w.PodGroup.Spec.MinMember)
	}
	for _, pod := range w.Pods {
		switch {
		case pod.Status.Phase == corev1.PodSucceeded:
			counts.Succeeded++
		case pod.Status.Phase == corev1.PodFailed:
			counts.Failed++
		case workload.IsStarting(pod):
			counts.Starting++
		case pod.Placed():
			counts.Running++
		}
	}
	return counts
}

// ownerState returns the state of a workload that its owner has ended or put
// on hold, with the reason; otherwise nothing.
func (in *Inspector) ownerState(w *workload.Workload) (State, string) {
	switch o := in.DescribedOwner(w); {
	case o != nil && o.MakesVolcanoJobs():
		return in.scheduleState(o, w)
	case o != nil:
		return in.describedState(o, w)
	}
	owner := in.cluster.Get(w.Owner)
	switch owner := owner.(type) {
	case *vcbatch.Job:
		return volcanoJobState("its Volcano Job", owner.Status.State)
	case *batchv1.Job:
		return batchJobState(owner)
	}
	if replicas, scaled := replicasOf(owner); scaled && replicas == 0 && len(w.Waiting) == 0 {
		return Suspended, "it is scaled to 0 replicas"
	}
	return "", ""
}

func volcanoJobState(job string, state vcbatch.JobState) (State, string) {
	why := job + " is " + string(state.Phase) + text.InBrackets(state.Reason, quote(state.Message))
	switch state.Phase {
	case vcbatch.Aborting, vcbatch.Aborted:
		return Suspended, why + ", and has no pods until it is resumed"
	case vcbatch.Completing, vcbatch.Completed:
		return Completed, why
	case vcbatch.Terminating, vcbatch.Terminated, vcbatch.Failed:
		return Failed, why
	default:
		return "", ""
	}
}

func batchJobState(job *batchv1.Job) (State, string) {
	for _, c := range job.Status.Conditions {
		switch {
		case c.Status != corev1.ConditionTrue:
		case c.Type == batchv1.JobComplete:
			return Completed, "its Job is complete"
		case c.Type == batchv1.JobFailed:
			return Failed, "its Job has failed" + text.InBrackets(c.Reason, quote(c.Message))
		}
	}
	if ptr.Deref(job.Spec.Suspend, false) {
		return Suspended, "its Job has spec.suspend set, and has no pods until that is cleared"
	}
	return "", ""
}

// replicasOf returns how many pods an owner keeps, if it is of a kind that is scaled.
func replicasOf(owner cluster.Object) (replicas int, scaled bool) {
	switch owner := owner.(type) {
	case *appsv1.Deployment:
		return int(ptr.Deref(owner.Spec.Replicas, 1)), true
	case *appsv1.StatefulSet:
		return int(ptr.Deref(owner.Spec.Replicas, 1)), true
	case *appsv1.ReplicaSet:
		return int(ptr.Deref(owner.Spec.Replicas, 1)), true
	}
	return 0, false
}

// lacksAllPods reports whether the job has no live pod, though it has not ended.
func (d *diagnosis) lacksAllPods() bool {
	if slices.ContainsFunc(d.w.Pods, (*cluster.Pod).Active) {
		return false
	}
	if counts := d.answer.Pods; counts.Succeeded+counts.Failed == 0 {
		return d.w.PodGroup == nil || d.w.PodGroup.Status.Phase != vcscheduling.PodGroupCompleted
	}
	kind := d.w.Owner.Kind
	return d.described != nil && d.described.Description().Serves || kind == cluster.KindDeployment || kind == cluster.KindReplicaSet || kind == cluster.KindStatefulSet
}

func (d *diagnosis) settleState() {
	a := d.answer
	blocked := slices.ContainsFunc(a.Causes, func(c Cause) bool { return c.Code != PodsNotStarting })
	waits := d.waits()
	switch {
	case a.State == Unknown:
	case !waits && a.Pods.Running+a.Pods.Starting == 0:
		a.State, a.Verdict = endedState(a.Pods)
	case blocked:
		a.State = Pending
	case waits:
		a.State, a.Verdict = d.unblockedState()
	case a.Pods.Starting > 0:
		a.State, a.Since = Starting, workload.Oldest(lists.Filter(d.w.Pods, workload.IsStarting))
		if len(a.Causes) == 0 {
			a.Verdict = "all its pods have nodes, and " + subject(a.Pods.Starting, "pod", "is", "are") + " still starting"
		}
	default:
		a.State, a.Verdict = Running, d.runningVerdict()
	}
	if waits {
		a.Since = d.waitingSince()
		a.Reported = d.reported()
	}
}

func endedState(pods PodCounts) (State, string) {
	switch {
	case pods.Failed > 0:
		return Failed, fmt.Sprintf("%s failed and %d succeeded; none is left", text.Count(pods.Failed, "pod"), pods.Succeeded)
	case pods.Succeeded > 0:
		return Completed, text.Count(pods.Succeeded, "pod") + " succeeded"
	}
	return Completed, "its PodGroup is Completed"
}

func (d *diagnosis) runningVerdict() string {
	nodes := lists.Map(lists.Filter(d.w.Pods, (*cluster.Pod).Placed), func(pod *cluster.Pod) string { return pod.Node })
	pods := d.answer.Pods
	verdict := subject(pods.Running, "pod", "runs", "run") + " on " + nameList(nodes)
	if pods.Running+pods.Succeeded < pods.Minimum {
		verdict += fmt.Sprintf(", fewer than its minimum of %d; no other pod waits", pods.Minimum)
	}
	return verdict
}

// unblockedState judges a job that waits although no cause was found.
func (d *diagnosis) unblockedState() (State, string) {
	switch {
	case d.allBound() && d.synthesized:
		return Schedulable, "it is admitted, and once created, " + d.placementClause(d.outcome.Bound)
	case d.allBound():
		return Schedulable, d.placementClause(d.outcome.Bound)
	case len(d.waiting) == 0 && d.recorded.Admitted:
		return Schedulable, "it is admitted; it has no pods yet, and no template to judge the nodes by"
	case d.only != nil && d.w.Group == "":
		return Schedulable, "the node rules let it onto " + text.Count(d.probeAlone(d.only).Fitting, "node")
	case d.asCaptured:
		return Unknown, "the capture does not show why it was not placed"
	}
	return Unknown, "the session did not bind its pods, yet no rule was found that refuses them"
}

func (d *diagnosis) placementClause(bound []outline.PodOnNode) string {
	return d.placementOf(text.Agree(len(bound), "its pod", "its "+text.Count(len(bound), "waiting pod")), bound)
}

func (d *diagnosis) placementOf(pods string, bound []outline.PodOnNode) string {
	switch nodes := nameList(nodesOf(bound)); {
	case d.in.isRerun() || d.probed != d.in:
		return fmt.Sprintf("%s can be placed; one possible placement is on %s", pods, nodes)
	case d.in.isShadow():
		return fmt.Sprintf("the shadow scheduler would place %s on %s", pods, nodes)
	default:
		return fmt.Sprintf("the session placed %s on %s", pods, nodes)
	}
}

// waited returns how long the job has waited, or 0 if that is not known.
func (d *diagnosis) waited() time.Duration {
	if since := d.waitingSince(); !since.IsZero() {
		return d.in.now().Sub(since)
	}
	return 0
}

// listStages says how the job fares at each stage that has something to say.
func (d *diagnosis) listStages() {
	a := d.answer
	if len(a.Causes) == 0 && a.State != Schedulable && a.State != Unknown {
		return
	}
	stages := []struct {
		Stage
		describe func() (Status, string)
	}{
		{StagePodGroup, nil}, {StageQueue, d.queueStage}, {StageEnqueue, d.enqueueStage}, {StagePods, nil}, {StageShare, nil},
		{StageNodes, d.nodesStage}, {StageEviction, nil}, {StageBind, nil}, {StageStart, nil}, {StageModel, nil},
	}
	for _, s := range stages {
		result := StageResult{Stage: s.Stage}
		switch blocked := slices.ContainsFunc(a.Causes, func(c Cause) bool { return c.Stage == s.Stage }); {
		case blocked && s.Stage == StageModel:
			result.Status = Uncertain
		case blocked:
			result.Status = Blocked
		case s.describe != nil && (len(d.waiting) > 0 || d.finding != nil):
			result.Status, result.Text = s.describe()
		}
		if result.Status != "" {
			a.Stages = append(a.Stages, result)
		}
	}
}

func (d *diagnosis) queueStage() (Status, string) {
	queue := d.queue()
	switch {
	case queue == nil || d.w.PodGroup == nil:
		return "", ""
	case queue.Status.State == "":
		return Passed, queue.Name + " exists"
	case queue.Status.State != vcscheduling.QueueStateOpen && d.in.scheduler.Profile().QueueStateIgnored:
		return Passed, fmt.Sprintf("%s is %s, which %s ignores", queue.Name, queue.Status.State, d.in.program())
	}
	return Passed, fmt.Sprintf("%s is %s", queue.Name, queue.Status.State)
}

func (d *diagnosis) enqueueStage() (Status, string) {
	switch {
	case d.finding == nil || !d.in.scheduler.Config().HasAction(enqueue):
		return "", ""
	case d.w.Admitted():
		return Passed, "admitted"
	case d.answer.State == Unknown && d.in.predicts():
		return Uncertain, "its PodGroup is not admitted yet"
	case d.recorded.Admitted:
		return Passed, "admitted in this session"
	}
	return NotReached, "not admitted"
}

func (d *diagnosis) nodesStage() (Status, string) {
	switch {
	case d.in.IsUnread(cluster.KindNode):
		return Uncertain, "not read"
	case d.allBound() && d.answer.State == Unknown && d.in.isShadow():
		return Uncertain, "the shadow finds a node for " + d.waitingPods()
	case d.allBound() && d.answer.State == Unknown:
		return Uncertain, "in " + d.in.decider() + ", " + d.waitingPods() + text.Agree(len(d.waiting), " finds", " find") + " a node"
	case d.allBound():
		return Passed, d.waitingPods() + text.Agree(len(d.waiting), " finds", " find") + " a node" + d.choiceHint()
	case d.has(WaitingForRelease):
		return Passed, "there is room once other pods have left"
	case d.asCaptured || d.in.cluster.Nodes().Len() == 0:
		return "", ""
	case len(d.waiting) == 0 && slices.ContainsFunc(d.w.Pods, func(pod *cluster.Pod) bool { return pod.DeletionTimestamp != nil }):
		return "", "" // The room that its pods are leaving would look free.
	case len(d.waiting) == 0:
		return NotReached, "not reached; " + d.podlessClause()
	}
	switch fits := d.fitClause(); {
	case fits == "":
		return "", ""
	case len(d.answer.Causes) == 0:
		return Passed, fits
	default:
		return NotReached, "not reached; " + fits
	}
}

// hasUnreadTemplate reports whether the job's pods are yet to be made by an operator, from fields that are not read.
func (d *diagnosis) hasUnreadTemplate() bool {
	return len(d.waiting) == 0 && d.lacksAllPods() && d.w.Owner.Kind != cluster.KindPodGroup && !simulation.Modelled(d.in.cluster, d.w.Owner)
}

// podlessClause judges the nodes for a PodGroup with neither pods nor a
// template. If it is a gang of one, its minResources are that pod's request.
func (d *diagnosis) podlessClause() string {
	if d.shared.depth < depthFull || d.answer.Pods.Minimum != 1 || len(d.minResources()) == 0 {
		if d.hasUnreadTemplate() {
			return "it has no pods yet, and its " + d.w.Owner.Kind.Name() + "'s template is not read, so the nodes may refuse it too"
		}
		return "it has neither pods nor a template to judge them by"
	}
	fitting := d.in.scheduler.ProbePod(d.plainPods()[0]).Fitting
	if fitting == 0 {
		return "it has no pods yet, and a plain pod of its minResources would fit on no node now"
	}
	return "it has no pods yet, but a plain pod of its minResources would fit on " + d.nodeCount(fitting)
}

// fitClause says that the nodes would take pods that something else stops.
func (d *diagnosis) fitClause() string {
	switch tried := d.finding != nil && !d.belongsToOthers(); {
	case tried && len(d.finding.Placed) < len(d.waiting):
		return ""
	case tried && len(d.waiting) > 1, d.finding != nil && d.shared.depth < depthFull:
		return d.waitingPods() + " would find a node"
	}
	blocked := d.probeAlone(d.waiting[0])
	if blocked.Fitting == 0 || len(blocked.Unfit) > 0 {
		return ""
	}
	return text.Agree(len(d.waiting), "its pod", "a pod of it") + " would fit on " + d.nodeCount(blocked.Fitting)
}

func (d *diagnosis) waitingPods() string {
	pod := "pod"
	if d.podsExisting() > len(d.w.Waiting) || d.has(PodsMissing) && !d.synthesized {
		pod = "waiting pod"
	}
	switch len(d.waiting) {
	case 1:
		return "its " + pod
	case 2:
		return "both its " + text.Plural(pod)
	}
	return "all its " + text.Count(len(d.waiting), pod)
}

func (d *diagnosis) choiceHint() string {
	if d.probed != d.in || d.only != nil || d.in.outline().Nodes < 2 || d.answer.State != Schedulable {
		return ""
	}
	return fmt.Sprintf(`; "explain pod %s" says why %s`, d.outcome.Bound[0].Pod, d.outcome.Bound[0].Node)
}

func (d *diagnosis) nodeCount(fitting int) string {
	switch total := d.in.outline().Nodes; {
	case total == 1:
		return "the only node"
	case fitting == 2 && total == 2:
		return "either node"
	case fitting == total:
		return fmt.Sprintf("any of the %d nodes", total)
	default:
		return fmt.Sprintf("%d of the %d nodes", fitting, total)
	}
}
