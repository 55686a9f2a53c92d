package inspect

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

const (
	// settleTime is how long controllers and a scheduler may take to react.
	settleTime = 2 * time.Minute
	// startTime is how long a pod may take to start before that is a finding.
	startTime = 10 * time.Minute
)

func (d *diagnosis) checkSchedulerRuns() {
	if d.in.session.Origin.SchedulerDown != "" && !d.belongsToOthers() && !d.asksForeignPod() {
		d.add(newCause(SchedulerNotRunning))
	}
}

func saySchedulerDown(d *diagnosis, _ *Cause, w *wording) {
	w.say("Volcano's scheduler is not running, so nothing is placed")
	w.say("%s", d.in.session.Origin.SchedulerDown)
	if d.allBound() {
		w.say("if it ran, %s", d.placementClause(d.outcome.Bound))
	}
}

// A bindFailure is a pod that was given a node, in vain.
type bindFailure struct {
	pod, node, message string
	times              int
}

// checkBinds finds pods whose binds fail, or that their kubelets turn away.
func (d *diagnosis) checkBinds() {
	c := newCause(BindFailed)
	c.Event, c.failure = d.recorded.LastOf(trace.KindCommit), cmp.Or(d.loggedBindFailure(), d.reportedBindFailure())
	switch rejected := d.in.rejectedPods(d.w); {
	case c.failure.times > 0:
		c.Objects = []Object{d.in.Ref(cluster.KindPod.Named(c.failure.pod))}
		if c.failure.node != "" {
			c.Objects = append(c.Objects, nodeRef(c.failure.node))
		}
	case len(rejected) > 0 && (len(d.w.Waiting) > 0 || d.answer.Pods.Running < max(d.podsWanted(), d.answer.Pods.Minimum, 1)):
		last := rejected[len(rejected)-1]
		c.pods, c.Subject, c.Objects = rejected, last.Status.Reason, append(d.in.podRefs(rejected), nodeRef(last.Node))
		c.def.words = sayRejected
		if nodes := d.in.RejectingNodes(d.w); len(nodes) > 0 {
			c.Objects, c.def.blocker = append(lists.Map(nodes, nodeRef), c.Objects...), firstObject
		}
	default:
		return
	}
	d.add(c)
}

func sayBindFailed(_ *diagnosis, c *Cause, w *wording) {
	f := c.failure
	w.say("pod %s is given a node, but binding it fails", cluster.KindPod.Named(f.pod).Name)
	w.say("%s failed%s: %s", text.Count(f.times, "bind"), onNode(f.node), w.quoting(text.Clip(f.message, maxMessage)))
}

func onNode(node string) string {
	if node == "" {
		return ""
	}
	return " on " + node
}

func (d *diagnosis) reportedBindFailure() bindFailure {
	inFlight := lists.Filter(d.w.Pods, func(pod *cluster.Pod) bool { return pod.Binding && (d.only == nil || d.only == pod) })
	for _, pod := range slices.Concat(d.asked(), inFlight) {
		failure := bindFailure{pod: cluster.NameOf(pod)}
		for _, event := range d.in.EventsAbout(cluster.KeyOf(pod)) {
			if event.Reason != "FailedScheduling" {
				continue
			}
			if !strings.Contains(event.Message, "failed to bind") && !strings.Contains(event.Message, "execute preBind") {
				break
			}
			failure.message = cmp.Or(failure.message, d.in.quoteRefusal(event.Message))
			failure.times += workload.TimesSeen(event)
		}
		if c := podCondition(pod, corev1.PodScheduled, corev1.ConditionFalse); c != nil && c.Reason == corev1.PodReasonSchedulerError {
			failure.message, failure.times = d.in.quoteRefusal(c.Message), max(failure.times, 1)
		}
		if failure.times > 0 {
			if rest, found := strings.CutPrefix(failure.message, "failed to bind to node "); found {
				failure.node, failure.message, _ = strings.Cut(rest, ": ")
			}
			return failure
		}
	}
	return bindFailure{}
}

func (d *diagnosis) loggedBindFailure() bindFailure {
	for _, pod := range d.asked() {
		if failure, failed := d.in.bindFailures()[cluster.NameOf(pod)]; failed {
			return failure
		}
	}
	return bindFailure{}
}

// maxFailedSessions bounds the sessions whose failed binds are read.
const maxFailedSessions = 200

// recentBindFailures counts each pod's failed binds in the log, over the last
// while before the session and in the session itself, unless that bound it.
func (in *Inspector) recentBindFailures() map[string]bindFailure {
	failures := map[string]bindFailure{}
	past, _ := in.pastSince(in.now().Add(-time.Hour)) // Fewer still give a lower bound.
	failed := lists.Filter(past, func(s trace.Summary) bool { return s.Failed > 0 && in.now().Sub(s.Time) < time.Hour })
	for _, summary := range failed[max(len(failed)-maxFailedSessions, 0):] {
		results, err := in.log.Results(summary.ID)
		if err != nil {
			continue // The rest still give a lower bound.
		}
		for _, r := range results {
			if r.Kind == trace.KindAllocate && r.Error != "" {
				failures[r.Pod] = bindFailure{r.Pod, r.Node, r.Error, failures[r.Pod].times + 1}
			}
		}
	}
	if len(failures) > 0 {
		results, _ := in.log.Results(in.session.ID) // Without them, no failure is known to be past.
		for _, r := range results {
			if r.Kind == trace.KindAllocate && r.Error == "" {
				delete(failures, r.Pod)
			}
		}
	}
	return failures
}

// checkStart finds pods that have a node and do not start, for the reason that
// the first of them has.
func (d *diagnosis) checkStart() {
	c := newCause(PodsNotStarting)
	for _, pod := range d.w.Pods {
		if !workload.IsStarting(pod) || d.only != nil && d.only != pod {
			continue
		}
		if fault := d.in.startFault(pod); fault != (startFault{}) && (len(c.pods) == 0 || fault.reason == c.Subject) {
			c.Subject, c.pods = fault.reason, append(c.pods, pod)
		}
	}
	if len(c.pods) > 0 {
		c.Objects = append(d.in.podRefs(c.pods), nodeRef(c.pods[0].Node))
		d.add(c)
	}
}

// A startFault is what a container's state or an event says of a pod that does
// not start or, if they say nothing, how long it has been bound.
type startFault struct {
	container, reason, message string
	bound                      time.Duration
}

func (in *Inspector) startFault(pod *cluster.Pod) startFault {
	if container, waiting := workload.ContainerFault(pod); waiting != nil {
		return startFault{container: container, reason: waiting.Reason, message: waiting.Message}
	}
	for _, event := range in.EventsAbout(cluster.KeyOf(pod)) {
		if !slices.Contains(schedulerReasons, event.Reason) {
			return startFault{reason: event.Reason, message: event.Message}
		}
	}
	if c := cluster.PodCondition(&pod.Status, corev1.PodScheduled); c != nil && !c.LastTransitionTime.IsZero() {
		if age := in.now().Sub(c.LastTransitionTime.Time); age > startTime {
			return startFault{bound: age}
		}
	}
	return startFault{}
}

func sayNotStarting(d *diagnosis, c *Cause, w *wording) {
	w.say("%s %s not start%s", podsPhrase(c.pods), text.Agree(len(c.pods), "has a node but does", "each have a node but do"),
		text.InBrackets(c.Subject))
	pod := c.pods[0]
	fault, where := d.in.startFault(pod), pod.Name+" on "+pod.Node
	switch message := w.quoting(quote(fault.message)); {
	case fault.container != "":
		containers := slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers)
		container, _ := lists.Find(containers, func(c corev1.Container) bool { return c.Name == fault.container })
		w.sayNamed("%s, container %s%s: %s", where, fault.container, text.InBrackets(container.Image), cmp.Or(message, fault.reason))
	case fault.bound > 0:
		w.sayNamed("%s was bound %s ago, and no event says what it waits for; check the node's kubelet", where, text.Age(fault.bound))
	default:
		w.sayNamed("%s: %s", where, message)
	}
	w.say("the scheduler's part is done")
}
