package inspect

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/outline"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// ExplainPod explains the pod NAME, NAMESPACE/NAME or pod/NAME. An empty
// namespace means any.
func (in *Inspector) ExplainPod(namespace, name string) (*PodAnswer, error) {
	q := workload.PodQuery(namespace, name)
	pod, err := in.FindPod(q)
	if errors.Is(err, workload.ErrNotFound) {
		answer, err := in.explainDepartedPod(q, err)
		return answer, cmp.Or(in.ctx.Err(), err)
	} else if err != nil {
		return nil, err
	}
	explain := in.explainPlacedPod
	if pod.Waiting() {
		explain = in.explainWaitingPod
	}
	answer := explain(pod)
	in.addEviction(answer, pod)
	in.addChoice(answer, pod)
	return unlessCancelled(in.ctx, answer)
}

func (in *Inspector) explainWaitingPod(pod *cluster.Pod) *PodAnswer {
	w := in.WorkloadOf(pod)
	answer := &PodAnswer{Pod: cluster.NameOf(pod), NodeRulesOnly: !in.Schedules(pod)}
	d := newDiagnosis(in, &sharedWork{depth: depthFull}, w)
	d.only = pod
	if answer.NodeRulesOnly {
		d.waiting = []*cluster.Pod{pod}
		d.note("This pod belongs to %s, so only the node rules were judged: not that scheduler's preemption, "+
			"its other plugins or its configuration.", pod.Spec.SchedulerName)
	}
	in.complete([]*diagnosis{d})
	d.noteChance()
	d.addHistory()
	answer.JobAnswer = *d.answer
	isPod := func(p outline.PodOnNode) bool { return p.Pod == answer.Pod }
	placed, _ := lists.Find(d.answer.Placement, isPod)
	answer.Node = placed.Node
	if at := slices.IndexFunc(d.recorded.Bound, isPod); at >= 0 && (answer.State.Healthy() || d.blockedByOthersOnly()) {
		answer.State, answer.Causes, answer.Stages, answer.Outlook = Schedulable, []Cause{}, nil, Outlook{}
		answer.Verdict = d.placementOf("it", d.recorded.Bound[at:at+1])
		if d.answer.State != Schedulable {
			d.doubtPlacedPod(answer)
		}
	} else if root := answer.Root(); root != nil && root.Pod != nil && !slices.Contains(root.Pod.Pods, pod) && w.Group != "" {
		note := fmt.Sprintf("This pod waits with its gang, in which %s is the first to be refused.", root.Pod.Name)
		answer.Notes = slices.Insert(answer.Notes, 0, note)
	}
	return answer
}

// blockedByOthersOnly reports whether all the job's causes are about placing
// pods, so that they do not hold for one that was bound.
func (d *diagnosis) blockedByOthersOnly() bool {
	return d.answer.State == Pending && !d.has(BindFailed, SchedulerNotRunning, NotModelled)
}

func (in *Inspector) explainPlacedPod(pod *cluster.Pod) *PodAnswer {
	d := newDiagnosis(in, &sharedWork{depth: depthFull}, in.WorkloadOf(pod))
	d.only, d.waiting = pod, nil
	a := d.answer
	switch {
	case pod.Status.Phase == corev1.PodSucceeded:
		a.State, a.Verdict = Completed, "it succeeded"+onNode(pod.Node)
	case pod.Status.Phase == corev1.PodFailed:
		a.State, a.Verdict = Failed, "it failed"+onNode(pod.Node)+text.InBrackets(pod.Status.Reason, quote(pod.Status.Message))
	case pod.Node == "":
		a.State, a.Verdict = Unknown, "it has no node, and is being deleted or has no phase, so no scheduler considers it"
	case pod.DeletionTimestamp != nil:
		a.State, a.Verdict = Running, "it is terminating"+onNode(pod.Node)
	case workload.IsStarting(pod):
		a.State, a.Verdict = Starting, ""
		d.checkStart()
		if len(a.Causes) == 0 {
			a.Verdict = "it is bound to " + pod.Node
		}
		d.orderCauses()
		d.listStages()
	default:
		a.State, a.Verdict = Running, "it runs"+onNode(pod.Node)
	}
	a.Warnings = d.warnings()
	return &PodAnswer{Pod: cluster.NameOf(pod), Node: pod.Node, JobAnswer: *a}
}
