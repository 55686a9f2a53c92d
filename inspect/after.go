package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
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
	how := d.in.session.Origin.SchedulerDown
	if how == "" || d.has(OtherScheduler) || d.only != nil && !d.in.schedules(d.only) {
		return
	}
	c := Cause{
		Code: SchedulerNotRunning, Stage: StageBind, rank: rankSchedulerDown, Event: NoEvent, Outlook: hopeless,
		Headline: "Volcano's scheduler is not running, so nothing is placed", Facts: []string{how},
	}
	if d.allBound() {
		c.Facts = append(c.Facts, "if it ran, "+d.placementClause(d.outcome.bound))
	}
	d.add(c)
}

// A bindFailure is a pod that was given a node, in vain.
type bindFailure struct {
	pod, node, message string
	times              int
}

// checkBinds finds pods whose binds fail, or that their kubelets turn away.
func (d *diagnosis) checkBinds() {
	c := Cause{Code: BindFailed, Stage: StageBind, rank: rankAfter, Event: d.recorded.lastOf(trace.KindCommit), Outlook: Outlook{MayHelp, NoHelp}}
	if failure := cmp.Or(d.loggedBindFailure(), d.reportedBindFailure()); failure.times > 0 {
		c.Headline = fmt.Sprintf("pod %s is given a node, but binding it fails", groupKey(failure.pod).Name)
		c.Facts = []string{fmt.Sprintf("%s failed%s: %s", text.Count(failure.times, "bind"), onNode(failure.node), clip(failure.message, maxMessage))}
		c.Objects = []Object{d.in.Ref(podKey(failure.pod))}
		if failure.node != "" {
			c.Objects = append(c.Objects, nodeRef(failure.node))
		}
		d.add(c)
		return
	}
	rejected := lists.Filter(d.w.Pods, rejectedByKubelet)
	if len(rejected) == 0 || len(d.w.Waiting) == 0 && d.answer.Pods.Running >= max(d.podsWanted(), d.answer.Pods.Minimum, 1) {
		return
	}
	pod := rejected[len(rejected)-1]
	c.Subject, c.Objects = pod.Status.Reason, append(d.in.podRefs(rejected), nodeRef(pod.Node))
	c.Headline = fmt.Sprintf("the kubelet of %s rejected %s after binding", pod.Node, podsPhrase(rejected))
	c.Facts = []string{
		strings.TrimSuffix(pod.Status.Reason+": "+quote(pod.Status.Message), ": "),
		"the node has less than the scheduler thinks: a device may be unhealthy, or a second scheduler may fill the same nodes",
	}
	d.add(c)
}

func onNode(node string) string {
	if node == "" {
		return ""
	}
	return " on " + node
}

func rejectedByKubelet(pod *cluster.Pod) bool {
	reason := pod.Status.Reason
	return pod.Status.Phase == corev1.PodFailed && pod.Node != "" &&
		(strings.HasPrefix(reason, "OutOf") || strings.HasSuffix(reason, "AdmissionError") || reason == "TopologyAffinityError")
}

func (d *diagnosis) reportedBindFailure() bindFailure {
	inFlight := lists.Filter(d.w.Pods, func(pod *cluster.Pod) bool { return pod.Binding && (d.only == nil || d.only == pod) })
	for _, pod := range slices.Concat(d.asked(), inFlight) {
		failure := bindFailure{pod: cluster.NameOf(pod)}
		for _, event := range d.in.eventsAbout(cluster.KeyOf(pod)) {
			if event.Reason != "FailedScheduling" {
				continue
			}
			if !strings.Contains(event.Message, "failed to bind") && !strings.Contains(event.Message, "execute preBind") {
				break
			}
			failure.message, failure.times = cmp.Or(failure.message, d.in.quoteRefusal(event.Message)), failure.times+timesSeen(event)
		}
		if c := unscheduled(pod); c != nil && c.Reason == corev1.PodReasonSchedulerError {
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
		if failure := d.in.bindFailures()[cluster.NameOf(pod)]; failure.times > 0 {
			return failure
		}
	}
	return bindFailure{}
}

// maxFailedSessions bounds the sessions whose failed binds are read.
const maxFailedSessions = 200

// recentBindFailures counts each pod's failed binds in the log, over the last
// while before the session and in the session itself.
func (in *Inspector) recentBindFailures() map[string]bindFailure {
	failures := map[string]bindFailure{}
	failed := lists.Filter(in.pastSummaries(), func(s trace.Summary) bool { return s.Failed > 0 && in.now().Sub(s.Time) < time.Hour })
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
	in.forgetBound(failures)
	return failures
}

// forgetBound drops the failures of pods that the session itself then bound.
func (in *Inspector) forgetBound(failures map[string]bindFailure) {
	if len(failures) == 0 {
		return
	}
	results, err := in.log.Results(in.session.ID)
	if err != nil {
		return
	}
	for _, r := range results {
		if r.Kind == trace.KindAllocate && r.Error == "" {
			delete(failures, r.Pod)
		}
	}
}

// containerFault returns a container that waits for more than its turn.
func containerFault(pod *cluster.Pod) (container string, fault *corev1.ContainerStateWaiting) {
	for _, statuses := range [...][]corev1.ContainerStatus{pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses} {
		for i := range statuses {
			if w := statuses[i].State.Waiting; w != nil && w.Reason != "" && w.Reason != "ContainerCreating" && w.Reason != "PodInitializing" {
				return statuses[i].Name, w
			}
		}
	}
	return "", nil
}

// checkStart finds pods that have a node and do not start.
func (d *diagnosis) checkStart() {
	starting := lists.Filter(d.w.Pods, func(pod *cluster.Pod) bool { return isStarting(pod) && (d.only == nil || d.only == pod) })
	for _, pod := range starting {
		reason, fact := d.startFault(pod)
		if fact == "" {
			continue
		}
		alike := lists.Filter(starting, func(other *cluster.Pod) bool {
			otherReason, otherFact := d.startFault(other)
			return otherFact != "" && otherReason == reason
		})
		d.add(Cause{
			Code: PodsNotStarting, Stage: StageStart, rank: rankAfter, Event: NoEvent, Subject: reason, Outlook: Outlook{MayHelp, NoHelp},
			Headline: fmt.Sprintf("%s %s a node but %s not start%s", podsPhrase(alike), agree(len(alike), "has", "each have"),
				agree(len(alike), "does", "do"), inBrackets(reason)),
			Facts:   []string{fact, "the scheduler's part is done"},
			Objects: append(d.in.podRefs(alike), nodeRef(pod.Node)),
		})
		return
	}
}

func (d *diagnosis) startFault(pod *cluster.Pod) (reason, fact string) {
	where := pod.Name + " on " + pod.Node
	if container, fault := containerFault(pod); fault != nil {
		image := ""
		containers := slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers)
		if at := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == container }); at >= 0 {
			image = inBrackets(containers[at].Image)
		}
		return fault.Reason, fmt.Sprintf("%s, container %s%s: %s", where, container, image, cmp.Or(quote(fault.Message), fault.Reason))
	}
	for _, event := range d.in.eventsAbout(cluster.KeyOf(pod)) {
		if !slices.Contains(schedulerReasons, event.Reason) {
			return event.Reason, where + ": " + quote(event.Message)
		}
	}
	for _, c := range pod.Status.Conditions {
		if age := d.in.now().Sub(c.LastTransitionTime.Time); c.Type == corev1.PodScheduled && !c.LastTransitionTime.IsZero() && age > startTime {
			return "", fmt.Sprintf("%s was bound %s ago, and no event says what it waits for; check the node's kubelet", where, text.Age(age))
		}
	}
	return "", ""
}
