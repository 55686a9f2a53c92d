package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// queueName returns the queue that the job is in, or will be, if known.
func (d *diagnosis) queueName() string {
	if d.w.PodGroup != nil {
		return d.in.queueOf(d.w.PodGroup)
	}
	if job := d.in.VolcanoJobOf(d.w); job != nil {
		return d.in.session.Input.Setup.QueueOr(job.Spec.Queue)
	}
	if pod, found := lists.Find(d.w.Waiting, d.in.Schedules); found && d.w.Group == "" {
		return d.in.controllers.QueueOf(pod)
	}
	return d.describedQueue()
}

func (d *diagnosis) queue() *vcscheduling.Queue { return d.in.cluster.Queues().Get("", d.answer.Queue) }

// queueUnread reports whether the job's queue may exist although the input lacks it.
func (d *diagnosis) queueUnread() bool {
	return d.answer.Queue != "" && d.queue() == nil && d.in.IsUnread(cluster.KindQueue)
}

// standInQueue lets a session reach the checks that do not depend on a queue.
func standInQueue(name string) *vcscheduling.Queue {
	queue := &vcscheduling.Queue{Spec: vcscheduling.QueueSpec{Weight: 1}, Status: vcscheduling.QueueStatus{State: vcscheduling.QueueStateOpen}}
	queue.Name = name
	return queue
}

// checkQueue finds what makes the job's queue take nothing at all.
func (d *diagnosis) checkQueue() {
	if d.w.PodGroup == nil || d.checkQueueExists() || d.finding == nil {
		return
	}
	d.addQueueFaults(d.closedGates(), trace.PointEnqueueable)
	// Enqueue asks no plugin about a PodGroup without minResources.
	d.addQueueFaults(d.plainQueue, trace.PointAllocatable)
	if !d.allBound() {
		for _, blocked := range lists.First(d.finding.Blocked, maxShapes) {
			d.addQueueFaults(blocked.Queue, trace.PointAllocatable)
		}
	}
}

// checkQueueExists reports whether the job's queue is missing.
func (d *diagnosis) checkQueueExists() bool {
	if d.queue() != nil || d.finding != nil || d.queueUnread() {
		return false
	}
	c := causeBy(trace.Verdict{Code: trace.CodeQueueMissing, Subject: d.answer.Queue}, StageQueue)
	c.Event, c.Objects = d.recorded.Skip(c.Rule), []Object{queueRef(c.Subject)}
	d.add(c)
	return true
}

func isQueueFault(check scheduler.Check) bool {
	return rules[check.Code].cause == QueueNotOpen || rules[check.Code].cause == QueueTreeInvalid
}

func (d *diagnosis) addQueueFaults(checks []scheduler.Check, point trace.Point) {
	for _, check := range lists.Filter(checks, isQueueFault) {
		c := causeBy(check.Verdict, StageQueue)
		c.Event = d.recorded.Rejection(point)
		switch c.Rule {
		case trace.CodeTreeNoRoot:
			c.Objects = []Object{queueRef(cluster.RootQueue)}
		case trace.CodeTreeCycle:
			c.Objects = lists.Map(lists.First(d.in.chainOf(c.Subject), maxObjects), queueRef)
		case trace.CodeTreeParentMissing:
			c.Objects = []Object{queueRef(c.Subject), queueRef(d.in.parentOf(c.Subject))}
		case trace.CodeTreeCapability, trace.CodeTreeDeserved, trace.CodeTreeGuarantee:
			d.overdrawnTree(&c, check.Limits)
		case trace.CodeTreeJobInParent:
			c.Objects = []Object{d.in.jobRef(c.Subject), queueRef(d.in.queueOfJob(c.Subject))}
			runs := slices.ContainsFunc(d.in.scheduler.JobPods(c.Subject), (*cluster.Pod).Placed) || len(d.in.outline().Job(c.Subject).Bound) > 0
			if runs && c.Subject != d.w.Group {
				c.Waiting = MayHelp // That job may end.
			}
		default:
			c.Subject, c.Objects = d.answer.Queue, []Object{queueRef(d.answer.Queue)}
		}
		d.add(c)
	}
}

func (in *Inspector) queueOfJob(job string) string {
	if group := in.cluster.PodGroups().Named(job); group != nil {
		return in.queueOf(group)
	}
	return ""
}

func sayQueueMissing(d *diagnosis, c *Cause, w *wording) {
	w.say("queue %q does not exist, so the job is left out of every session", c.Subject)
	names := lists.Filter(namesIn(d.in.cluster.Queues().All()), func(name string) bool { return name != cluster.RootQueue })
	if len(names) > 0 {
		w.say("the queues are %s%s", text.List(names, maxObjects), text.DidYouMean(c.Subject, names))
	} else {
		w.say("no other queue exists either")
	}
}

func sayQueueNotOpen(d *diagnosis, c *Cause, w *wording) {
	state := cmp.Or(d.queue(), new(vcscheduling.Queue)).Status.State
	if state != "" {
		w.say("queue %q is %s, and takes no new pods", c.Subject, state)
	} else {
		w.say("queue %q has no state, so it does not count as Open", c.Subject)
	}
	w.sayNamed("%s admits no job and places no pod unless the queue's state is Open", c.Plugin)
	if state == "" {
		w.say("Volcano's controller sets the state; check that it runs")
	}
}

const frozenBecause = "no job in the cluster can be scheduled, because "

func sayBrokenTree(d *diagnosis, c *Cause, w *wording) {
	if c.Rule == trace.CodeTreeCycle && d.in.scheduler.Profile().CyclesUnnoticed {
		w.say("its queue is cut off from root, because queue %q is its own ancestor", c.Subject)
		w.say("the parents of %s form a cycle", text.List(d.in.chainOf(c.Subject), maxObjects))
		return
	}
	switch c.Rule {
	case trace.CodeTreeNoRoot:
		w.say(frozenBecause + `the queue "root" does not exist`)
	case trace.CodeTreeCycle:
		w.say(frozenBecause+"queue %q is its own ancestor", c.Subject)
	case trace.CodeTreeParentMissing:
		w.say(frozenBecause+"queue %q names the parent %q, which does not exist", c.Subject, d.in.parentOf(c.Subject))
	default:
		queue, who, blame := d.in.queueOfJob(c.Subject), ownerName(c.Objects[0]), "; this job is not at fault"
		if c.Subject == d.w.Group {
			who, blame = "this job", ""
		}
		children := lists.Map(d.in.cluster.ChildQueues(queue), (*vcscheduling.Queue).GetName)
		w.say(frozenBecause+"%s is in queue %q, which has children", who, queue)
		w.sayNamed("%s allows jobs only in queues without children, and %s has %s", c.Plugin, queue, nameList(children))
		w.say("it refuses every job while one breaks that rule%s", blame)
		return
	}
	w.sayNamed("%s refuses every job until the tree of queues is valid", c.Plugin)
	if c.Rule == trace.CodeTreeCycle {
		w.say("the parents of %s form a cycle", text.List(d.in.chainOf(c.Subject), maxObjects))
	}
}

// chainOf names a queue, then those above it, each once.
func (in *Inspector) chainOf(queue string) []string {
	return lists.Map(in.cluster.QueueChain(queue), (*vcscheduling.Queue).GetName)
}

func (in *Inspector) parentOf(queue string) string {
	return cluster.ParentOf(cmp.Or(in.cluster.Queues().Get("", queue), new(vcscheduling.Queue)))
}

// queueKeys holds the annotations and labels by which workloads ask for a queue.
var queueKeys = []string{vcscheduling.QueueNameAnnotationKey, vcbatch.QueueNameKey}

// checkAskedQueue finds a PodGroup that is not in the queue that its workload asks for.
func (d *diagnosis) checkAskedQueue() {
	ofQueue := func(c Cause) bool {
		return c.Code == NodeGroup || c.Code != NamespaceQuota && (c.Stage == StageQueue || c.Stage == StageEnqueue || c.Stage == StageShare)
	}
	asked, _ := d.in.AskedQueue(d.w)
	if at := slices.IndexFunc(d.answer.Causes, ofQueue); at >= 0 && asked != "" {
		c := &d.answer.Causes[at]
		c.Objects, c.misqueued = append(c.Objects, queueRef(asked)), true
	}
}

// askers returns the objects on which a job may name its queue.
func (in *Inspector) askers(w *workload.Workload) []cluster.Object {
	askers := lists.Map(lists.First(w.Waiting, 1), func(pod *cluster.Pod) cluster.Object { return pod })
	// A Deployment hands its annotations down, and is what a person edits.
	for _, key := range slices.Backward(in.Owners(w)) {
		if owner := in.cluster.Get(key); owner != nil {
			askers = append(askers, owner)
		}
	}
	return askers
}

func (in *Inspector) namesQueue(w *workload.Workload) bool {
	return slices.ContainsFunc(in.askers(w), func(o cluster.Object) bool { return len(queuesNamedBy(o)) > 0 })
}

func queuesNamedBy(o cluster.Object) []string {
	names := lists.Map(queueKeys, func(key string) string { return cmp.Or(o.GetAnnotations()[key], o.GetLabels()[key]) })
	if o, described := o.(*custom.Object); described && !o.MakesVolcanoJobs() { // A schedule's is for runs to come.
		names = slices.Insert(names, 0, o.Queue())
	}
	return lists.Filter(names, func(name string) bool { return name != "" })
}

// AskedQueue returns the queue that a job's pod or one of its owners names, if its PodGroup is in another.
func (in *Inspector) AskedQueue(w *workload.Workload) (queue string, asker cluster.Object) {
	if w.PodGroup == nil {
		return "", nil
	}
	current := in.queueOf(w.PodGroup)
	for _, o := range in.askers(w) {
		for _, name := range queuesNamedBy(o) {
			if name != current {
				return name, o
			}
		}
		if o.GetAnnotations()[vcscheduling.QueueNameAnnotationKey] == current {
			break // It is where it was told to be.
		}
	}
	return "", nil
}

// misqueuing says who asks for which queue, and why Volcano does not heed it.
func (d *diagnosis) misqueuing() string {
	asked, asker := d.in.AskedQueue(d.w)
	if asked == "" {
		return ""
	}
	_, byPod := asker.(*cluster.Pod)
	why := "only the PodGroup's spec.queue counts"
	switch automatic := strings.HasPrefix(d.w.PodGroup.Name, vcbatch.PodgroupNamePrefix); {
	case d.in.VolcanoJobOf(d.w) != nil:
		why = "only the Job's spec.queue counts"
	case d.flagIsOff() != "":
		why = d.flagIsOff()
	case !automatic && d.describedQueue() == asked:
		why = "its operator does not move a PodGroup that exists"
	case !automatic && d.described != nil && d.described.Description().Queue != "":
		why = "its operator goes by " + string(d.described.Description().Queue)
	case automatic && byPod && asker.GetAnnotations()[vcscheduling.QueueNameAnnotationKey] == asked:
		why = "the PodGroup was made for an earlier pod, and has kept that one's queue"
	case automatic:
		why = "only the annotation " + vcscheduling.QueueNameAnnotationKey + " on the pod template counts"
	case len(d.w.PodGroup.OwnerReferences) > 0:
		why += "; check that its operator's Volcano integration is on"
	}
	queue := strconv.Quote(asked)
	if d.in.cluster.Queues().Get("", asked) == nil && !d.in.IsUnread(cluster.KindQueue) {
		queue += ", which does not exist"
	}
	return fmt.Sprintf("%s asks for queue %s, but it is in %q: %s", kindAndName(cluster.KeyOf(asker)), queue, d.answer.Queue, why)
}

func (d *diagnosis) noteAskedQueue() {
	if fact := d.misqueuing(); fact != "" && !slices.ContainsFunc(d.answer.Causes, func(c Cause) bool { return c.misqueued }) {
		d.note("%s.", fact)
	}
}
