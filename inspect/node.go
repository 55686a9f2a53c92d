package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/survey"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// NodeAnswer says what holds a node, and why waiting pods do not land on it.
type NodeAnswer struct {
	Node   string `json:"node"`
	Source Source `json:"source"`
	// Verdict completes "the node ...".
	Verdict string `json:"verdict"`
	// Marks lists its cordon, its bad conditions, its taints, lost devices and the pods that its kubelet rejects.
	Marks     []string       `json:"marks,omitempty"`
	Resources []NodeResource `json:"resources"`
	// Holders is largest first.
	Holders []Usage `json:"holders"`
	Moves   []Move  `json:"moves,omitempty"`
	// Waiting sorts the pods that the session leaves waiting by what keeps them
	// off the node, most pods first.
	Waiting  []KeptOff `json:"waiting"`
	Activity *Activity `json:"activity,omitempty"`
	Notes    []string  `json:"notes,omitempty"`
}

// NodeResource is a node's room in one resource as the session opens.
type NodeResource struct {
	Resource    corev1.ResourceName `json:"resource"`
	Allocatable float64             `json:"allocatable"`
	// Requested is what its pods request, Releasing the part of terminating ones.
	Requested float64 `json:"requested"`
	Releasing float64 `json:"releasing,omitempty"`
	// Free is 0 on a node whose pods request more than it offers.
	Free float64 `json:"free"`
	// Load is the measured use, if there are metrics.
	Load *float64 `json:"load,omitempty"`
}

// KeptOff is the waiting pods that a node does not get for one reason.
type KeptOff struct {
	// Rules holds all that refuses the node. If it is empty the node would take
	// any one of the pods, and Cause is what stops their jobs.
	Rules []trace.Code `json:"rules,omitempty"`
	Cause Code         `json:"cause,omitempty"`
	// Reason says either in words.
	Reason string `json:"reason"`
	// Least is, of each resource that the node lacks, the least that a pod requests.
	Least cluster.Resources `json:"least,omitempty"`
	// Pods includes those that a controller has yet to create.
	Pods int      `json:"pods"`
	Jobs []Object `json:"jobs"`
}

// ExplainNode explains the named node.
func (in *Inspector) ExplainNode(name string) (*NodeAnswer, error) {
	node := in.cluster.Nodes().Get("", name)
	if node == nil {
		return nil, in.missing(cluster.KindNode, name)
	}
	a := &NodeAnswer{Node: name, Source: in.Source(), Marks: in.marksOf(node), Resources: []NodeResource{}, Waiting: []KeptOff{}}
	a.Holders, a.Notes = in.nodeHolders(node), in.caveats(cluster.KindPod, cluster.KindPodGroup)
	room, seen := in.scheduler.NodeRoom(name)
	if !seen {
		a.Verdict = "is not seen by the scheduler: it matches none of its --node-selector " +
			strings.Join(in.session.Input.Setup.NodeSelector, ",")
		if in.scheduler.LeavesOutUnready(name) {
			a.Verdict = "is not seen by the scheduler: " + in.program() + " leaves out a node that is not Ready"
		}
		return a, nil
	}
	concerns := func(step *trace.Event) bool { return step.Node == name }
	a.Resources, a.Moves, a.Activity = in.nodeResources(name, room), in.moves(concerns), in.activity(concerns)
	a.Waiting = in.keptOff(name)
	a.Verdict = a.verdict()
	return unlessCancelled(in.ctx, a)
}

func (in *Inspector) marksOf(node *corev1.Node) (marks []string) {
	if node.Spec.Unschedulable {
		marks = append(marks, "cordoned")
	}
	for _, c := range node.Status.Conditions {
		switch {
		case c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue:
			marks = append(marks, "not Ready")
		case c.Type != corev1.NodeReady && c.Status == corev1.ConditionTrue:
			marks = append(marks, "reports "+string(c.Type))
		}
	}
	for _, taint := range node.Spec.Taints {
		if !node.Spec.Unschedulable || taint.Key != corev1.TaintNodeUnschedulable {
			marks = append(marks, "taint "+taint.ToString())
		}
	}
	if len(cluster.LostDevices(node)) > 0 {
		marks = append(marks, "it "+lostDevices(node))
	}
	if len(in.nodeFaults().rejected[node.Name]) > 0 {
		marks = append(marks, in.rejections(node.Name))
	}
	return marks
}

func (in *Inspector) nodeResources(name string, room scheduler.Room) []NodeResource {
	metrics := cmp.Or(in.cluster.NodeMetrics().Get("", name), new(cluster.NodeMetrics))
	var all []NodeResource
	for _, resource := range append(resourcesIn(room.Allocatable, room.Idle), corev1.ResourcePods) {
		r := NodeResource{Resource: resource, Allocatable: room.Allocatable.Of(resource), Free: max(room.Idle.Of(resource), 0)}
		r.Requested, r.Releasing = r.Allocatable-room.Idle.Of(resource), room.Releasing.Of(resource)
		if load, measured := metrics.Usage[resource]; measured {
			r.Load = new(load.AsFloat64Slow())
		}
		all = append(all, r)
	}
	return all
}

func (in *Inspector) nodeHolders(node *corev1.Node) []Usage {
	holders, places := []Usage{}, map[cluster.Key]int{}
	for _, pod := range in.scheduler.NodePods(node.Name) {
		key, queue := in.Top(cluster.KeyOf(pod)), ""
		if group := in.cluster.PodGroups().Get(pod.Namespace, pod.Group()); group != nil {
			key, queue = cluster.KeyOf(group), in.queueOf(group)
		}
		if _, known := places[key]; !known {
			places[key], holders = len(holders), append(holders, Usage{Job: in.Ref(key), Queue: queue})
		}
		in.addPod(&holders[places[key]], pod)
	}
	sortUsage(holders, cluster.ResourcesOf(node.Status.Allocatable))
	return holders
}

// likePods stands for the waiting pods of one job that share a spec.
type likePods struct {
	job   *JobAnswer
	pod   *cluster.Pod
	count int
}

// leftWaiting returns the pods that the session gives no room.
func (in *Inspector) leftWaiting() (left []likePods) {
	settled := map[string]bool{}
	for d := range in.session.Decisions() {
		settled[d.Pod] = true
	}
	for _, job := range in.Diagnose(in.Waiting()...) {
		w, start := job.Workload, len(left)
		pods := w.Waiting
		if w.AwaitsPods() && job.State == Pending {
			pods = simulation.PodsFor(in.cluster, w.PodGroup)
		}
		for _, pod := range lists.Filter(pods, func(p *cluster.Pod) bool { return !settled[cluster.NameOf(p)] }) {
			if at := slices.IndexFunc(left[start:], func(l likePods) bool { return l.pod.Spec == pod.Spec }); at >= 0 {
				left[start+at].count++
			} else {
				left = append(left, likePods{job, pod, 1})
			}
		}
	}
	return left
}

func (in *Inspector) keptOff(node string) []KeptOff {
	left := in.leftWaiting()
	refusals := in.scheduler.ProbeNode(node, lists.Map(left, func(l likePods) *cluster.Pod { return l.pod }))
	groups, places := []KeptOff{}, map[string]int{}
	for i, l := range left {
		surveyed := &scheduler.SurveyedNode{Node: in.cluster.Nodes().Get("", node), Reasons: refusals[i]}
		reasons := survey.Reasons(surveyed)
		k := KeptOff{Rules: lists.Map(reasons, func(r trace.Reason) trace.Code { return r.Code }), Reason: narrate.Refusal(reasons)}
		if len(reasons) == 0 {
			k.Cause, k.Reason = codeOf(l.job.Root()), l.job.Verdict
		}
		key := fmt.Sprint(k.Cause, reasons)
		if len(reasons) == 0 && k.Cause == "" {
			key = l.job.Job // Its verdict is its own.
		}
		if _, known := places[key]; !known {
			places[key], groups = len(groups), append(groups, k)
		}
		groups[places[key]].add(l, reasons, in.scheduler.Request(l.pod))
	}
	slices.SortStableFunc(groups, func(a, b KeptOff) int { return b.Pods - a.Pods })
	return groups
}

func (k *KeptOff) add(l likePods, reasons trace.Refusal, request cluster.Resources) {
	for _, amount := range request {
		lacks := func(r trace.Reason) bool { return r.Code == trace.CodeInsufficient && r.Subject == string(amount.Name) }
		if at := slices.IndexFunc(k.Least, func(a cluster.Amount) bool { return a.Name == amount.Name }); at >= 0 {
			k.Least[at].Value = min(k.Least[at].Value, amount.Value)
		} else if slices.ContainsFunc(reasons, lacks) {
			k.Least = append(k.Least, amount)
		}
	}
	k.Pods += l.count
	if len(k.Jobs) == 0 || k.Jobs[len(k.Jobs)-1] != l.job.Owner {
		k.Jobs = append(k.Jobs, l.job.Owner)
	}
}

func (a *NodeAnswer) verdict() string {
	holds, waiting, fitting := 0, 0, 0
	for _, u := range a.Holders {
		holds += u.Pods
	}
	for _, k := range a.Waiting {
		waiting, fitting = waiting+k.Pods, fitting+k.Pods*lists.OneIf(len(k.Rules) == 0)
	}
	verdict := "holds " + text.Count(holds, "pod")
	if holds == 0 {
		verdict = "is empty"
	}
	if gets := len(lists.Filter(a.Moves, func(m Move) bool { return m.Step != trace.KindEvict.String() })); gets > 0 {
		verdict += fmt.Sprintf(", and the session gives it %d", gets)
	}
	left := text.Agree(waiting, "the one pod", fmt.Sprintf("the %d pods", waiting)) + " left waiting"
	switch {
	case waiting == 0:
		return verdict + "; no pod is left waiting for a node"
	case fitting == 1 && waiting == 1:
		return verdict + "; it would take " + left + ", but its job is stopped"
	case fitting == waiting:
		return verdict + "; it would take any one of " + left + ", but their jobs are stopped"
	case fitting > 0:
		return fmt.Sprintf("%s; it refuses %d of %s, and would take any one of the rest", verdict, waiting-fitting, left)
	case len(a.Waiting) == 1:
		return verdict + "; it refuses " + left + ": " + a.Waiting[0].Reason
	}
	return verdict + "; it refuses " + left
}
