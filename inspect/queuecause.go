package inspect

import (
	"cmp"
	"fmt"
	"slices"

	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// queueName returns the queue that the job is in, or will be, if known.
func (d *diagnosis) queueName() string {
	setup := d.in.session.Input.Setup
	if d.w.PodGroup != nil {
		return setup.QueueOr(d.w.PodGroup.Spec.Queue)
	}
	if job, ok := d.in.cluster.Get(d.w.Owner).(*vcbatch.Job); ok {
		return setup.QueueOr(job.Spec.Queue)
	}
	return ""
}

func (d *diagnosis) queue() *vcscheduling.Queue { return d.in.cluster.Queues().Get("", d.answer.Queue) }

// queueUnread reports whether the job's queue may exist although the input lacks it.
func (d *diagnosis) queueUnread() bool {
	return d.answer.Queue != "" && d.queue() == nil && d.in.isUnread(cluster.KindQueue)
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
	for _, gate := range d.closedGates() {
		d.addQueueFault(gate, d.recorded.rejection(trace.PointEnqueueable))
	}
	if !d.allBound() {
		for _, blocked := range lists.First(d.finding.Blocked, maxShapes) {
			for _, check := range blocked.Queue {
				d.addQueueFault(check, d.recorded.rejection(trace.PointAllocatable))
			}
		}
	}
}

// checkQueueExists reports whether the job's queue is missing.
func (d *diagnosis) checkQueueExists() bool {
	if d.queue() != nil || d.finding != nil || d.queueUnread() {
		return false
	}
	name := d.answer.Queue
	var names []string
	for queue := range d.in.cluster.Queues().All() {
		if queue.Name != "root" {
			names = append(names, queue.Name)
		}
	}
	existing := "no other queue exists either"
	if len(names) > 0 {
		existing = "the queues are " + text.List(names, maxObjects) + text.DidYouMean(name, names)
	}
	d.add(Cause{
		Code: QueueMissing, Stage: StageQueue, rank: rankQueue, Outlook: hopeless,
		Event: d.recorded.skip(trace.CodeQueueMissing), Rule: trace.CodeQueueMissing, Subject: name,
		Headline: fmt.Sprintf("queue %q does not exist, so the job is left out of every session", name),
		Facts:    []string{existing},
		Objects:  []Object{queueRef(name)},
	})
	return true
}

func (d *diagnosis) addQueueFault(check scheduler.Check, event int) {
	c := Cause{
		Stage: StageQueue, rank: rankQueue, Outlook: hopeless, Event: event,
		Plugin: check.Plugin, Rule: check.Code, Subject: check.Subject,
	}
	switch check.Code {
	case trace.CodeQueueNotOpen:
		d.describeClosedQueue(&c)
	case trace.CodeTreeNoRoot, trace.CodeTreeCycle, trace.CodeTreeParentMissing, trace.CodeTreeJobInParent:
		d.describeBrokenTree(&c)
	default:
		return
	}
	d.add(c)
}

func (d *diagnosis) describeClosedQueue(c *Cause) {
	name := d.answer.Queue
	c.Code, c.Subject, c.Objects = QueueNotOpen, name, []Object{queueRef(name)}
	c.Facts = []string{c.Plugin + " admits no job and places no pod unless the queue's state is Open"}
	if queue := d.queue(); queue != nil && queue.Status.State != "" {
		c.Headline = fmt.Sprintf("queue %q is %s, and takes no new pods", name, queue.Status.State)
		return
	}
	c.Headline = fmt.Sprintf("queue %q has no state, so it does not count as Open", name)
	c.Facts = append(c.Facts, "Volcano's controller sets the state; check that it runs")
}

func (d *diagnosis) describeBrokenTree(c *Cause) {
	const frozen = "no job in the cluster can be scheduled, because "
	c.Code = QueueTreeInvalid
	c.Facts = []string{c.Plugin + " refuses every job until the tree of queues is valid"}
	switch c.Rule {
	case trace.CodeTreeNoRoot:
		c.Headline, c.Objects = frozen+`the queue "root" does not exist`, []Object{queueRef("root")}
	case trace.CodeTreeCycle:
		c.Headline = frozen + fmt.Sprintf("queue %q is its own ancestor", c.Subject)
		cycle := d.in.ancestors(c.Subject)
		c.Facts = append(c.Facts, "the parents of "+text.List(cycle, maxObjects)+" form a cycle")
		c.Objects = lists.Map(lists.First(cycle, maxObjects), queueRef)
	case trace.CodeTreeParentMissing:
		parent := d.in.parentOf(c.Subject)
		c.Headline = frozen + fmt.Sprintf("queue %q names the parent %q, which does not exist", c.Subject, parent)
		c.Objects = []Object{queueRef(c.Subject), queueRef(parent)}
	default:
		d.describeStrayJob(c, frozen)
	}
}

func (d *diagnosis) describeStrayJob(c *Cause, frozen string) {
	stray, queue := d.in.Ref(groupKey(c.Subject)), ""
	if group := d.in.cluster.PodGroups().Named(c.Subject); group != nil {
		queue = d.in.session.Input.Setup.QueueOr(group.Spec.Queue)
	}
	var children []string
	for child := range d.in.cluster.Queues().All() {
		if child.Name != queue && d.in.parentOf(child.Name) == queue {
			children = append(children, child.Name)
		}
	}
	who, blame := ownerName(stray), "; this job is not at fault"
	if c.Subject == d.w.Group {
		who, blame = "this job", ""
	}
	c.Headline = frozen + fmt.Sprintf("%s is in queue %q, which has children", who, queue)
	c.Facts = []string{
		fmt.Sprintf("%s allows jobs only in queues without children, and %s has %s", c.Plugin, queue, nameList(children)),
		"it refuses every job while one breaks that rule" + blame,
	}
	c.Objects = []Object{stray, queueRef(queue)}
	if c.Subject != d.w.Group && (slices.ContainsFunc(d.in.scheduler.JobPods(c.Subject), isPlaced) || len(d.in.record(c.Subject).bound) > 0) {
		c.Waiting = MayHelp // That job may end.
	}
}

func (in *Inspector) parentOf(name string) string {
	if queue := in.cluster.Queues().Get("", name); queue != nil && name != "root" {
		return cmp.Or(queue.Spec.Parent, "root")
	}
	return ""
}

// ancestors returns the queue, then those above it, each once.
func (in *Inspector) ancestors(name string) []string {
	var line []string
	for ; name != "" && !slices.Contains(line, name); name = in.parentOf(name) {
		line = append(line, name)
	}
	return line
}

// queueKeys holds the annotations and labels by which workloads ask for a queue.
var queueKeys = []string{vcscheduling.QueueNameAnnotationKey, vcbatch.QueueNameKey}

// checkIntendedQueue points out a PodGroup that is not in the queue that its
// workload asks for.
func (d *diagnosis) checkIntendedQueue() {
	if d.w.PodGroup == nil {
		return
	}
	intended, asker := d.intendedQueue()
	if intended == "" {
		return
	}
	fact := fmt.Sprintf("%s asks for queue %q, but its PodGroup is in %q", asker, intended, d.answer.Queue)
	for i := range d.answer.Causes {
		if c := &d.answer.Causes[i]; c.Stage == StageQueue || c.Stage == StageEnqueue || c.Stage == StageShare {
			c.Facts = slices.Insert(c.Facts, min(1, len(c.Facts)), fact)
			c.Objects = append(c.Objects, queueRef(intended))
			break
		}
	}
	d.note(fmt.Sprintf("The job may be in the wrong queue: it asks for %q, and its PodGroup is in %q. "+
		"If an operator made it, check that its Volcano integration is on.", intended, d.answer.Queue))
}

func (d *diagnosis) intendedQueue() (queue, asker string) {
	var askers []cluster.Object
	for _, key := range d.in.owners(d.w) {
		if owner := d.in.cluster.Get(key); owner != nil {
			askers = append(askers, owner)
		}
	}
	for _, pod := range lists.First(d.waiting, 1) {
		askers = append(askers, pod)
	}
	for _, o := range askers {
		for _, key := range queueKeys {
			if name := cmp.Or(o.GetAnnotations()[key], o.GetLabels()[key]); name != "" && name != d.answer.Queue {
				return name, kindAndName(cluster.KeyOf(o))
			}
		}
	}
	return "", ""
}
