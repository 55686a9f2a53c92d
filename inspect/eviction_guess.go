package inspect

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

// nominationDelay is how long after an eviction a pod that still waits on a nomination may owe it to that one.
const nominationDelay = 5 * time.Minute

// guessClaimants says whom a reported eviction was probably for: Volcano tells only
// of the victim. like is the victim, or a pod of its job with the same rules. e may be nil.
func (in *Inspector) guessClaimants(e *Eviction, like *cluster.Pod) {
	if e == nil || e.Evidence != Reported {
		return
	}
	pods := in.claimantsAfter(e, like)
	// Volcano nominates only a pod for which it has evicted.
	if nominees := lists.Filter(pods, func(p *cluster.Pod) bool { return p.Status.NominatedNodeName != "" }); len(nominees) > 0 {
		pods = nominees
	}
	var names, nodes []string
	var owners []Object
	for _, pod := range pods {
		nodes = append(nodes, claimedNode(pod))
		if owner := in.Ref(cluster.KeyOf(pod)).Top(); !slices.ContainsFunc(owners, owner.is) {
			owners, names = append(owners, owner), append(names, owner.String()+text.InBrackets(in.claimOf(pod, like, e.Action)))
		}
		if len(owners) > maxNames {
			return // On a busy cluster, that would be no better than chance.
		}
	}
	if e.ProbablyFor = owners; len(owners) > 0 {
		e.Facts = append(e.Facts, fmt.Sprintf("It was probably for %s, which then claimed %s.", text.Either(names), nameList(nodes)))
	}
}

// claimantsAfter returns the pods of other jobs that waited at an eviction, and
// then got or were promised a node that it may have freed.
func (in *Inspector) claimantsAfter(e *Eviction, victim *cluster.Pod) (pods []*cluster.Pod) {
	grace := ptr.Deref(victim.Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	freed := e.Time.Add(time.Duration(min(grace, int64(longestGrace.Seconds())))*time.Second + skew)
	usable := map[string]bool{e.Node: true}
	if e.Node == "" {
		usable = in.nodesOpenTo(victim)
	}
	for pod := range in.cluster.Pods().All() {
		node := claimedNode(pod)
		if node == "" || !usable[node] || pod.Job() == victim.Job() || pod.CreationTimestamp.After(e.Time) {
			continue
		}
		timely := pod.Waiting() && (e.Node != "" || in.session.Input.Now.Before(freed.Add(nominationDelay)))
		if bound := podCondition(pod, corev1.PodScheduled, corev1.ConditionTrue); bound != nil && pod.Job() != "" {
			timely = bound.LastTransitionTime.After(e.Time) && !bound.LastTransitionTime.After(freed)
		}
		// The action preempt evicts within a queue, and reclaim from the others.
		sameQueue := in.queueOfJob(pod.Job()) == in.queueOfJob(victim.Job())
		if timely && (e.Node != "" || e.Action == "" || sameQueue == (e.Action == preempt)) {
			pods = append(pods, pod)
		}
	}
	return pods
}

func claimedNode(pod *cluster.Pod) string {
	if pod.Waiting() {
		return pod.Status.NominatedNodeName
	}
	return pod.Node
}

// nodesOpenTo returns the nodes on which a pod may have run, by its selector and tolerations.
func (in *Inspector) nodesOpenTo(pod *cluster.Pod) map[string]bool {
	bars := func(r trace.Reason) bool {
		return r.Code == trace.CodeNodeSelector || r.Code == trace.CodeTaint && !strings.HasPrefix(r.Subject, cluster.ConditionTaintPrefix)
	}
	open := map[string]bool{}
	if survey := in.scheduler.SurveyPod(pod); survey != nil {
		for _, node := range survey.Nodes {
			open[node.Node.Name] = !slices.ContainsFunc(node.Reasons, bars)
		}
	}
	return open
}

// claimOf says what a pod has over a victim, if anything shows.
func (in *Inspector) claimOf(pod, victim *cluster.Pod, action string) string {
	theirs, ours := in.scheduler.JobPriority(pod.Job()), in.scheduler.JobPriority(victim.Job())
	switch queue, from := in.queueOfJob(pod.Job()), in.queueOfJob(victim.Job()); {
	case action == reclaim && queue != "" && from != "" && queue != from:
		return "in queue " + queue
	case action == preempt && theirs > ours:
		return fmt.Sprintf("priority %d, against %d", theirs, ours)
	}
	return ""
}
