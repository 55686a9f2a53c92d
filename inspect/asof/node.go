package asof

import (
	"fmt"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/state"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// Node explains a node. The answer is nil if the session lacks it.
func (s Step) Node(name string) (*Answer, error) {
	row, object := s.State.Nodes.Row(name), s.Inspector.Session().Input.Cluster.Nodes().Get("", name)
	if row < 0 || object == nil || s.State.Nodes.At(row, s.At).Now.LeftOut {
		return nil, nil
	}
	node, a := s.State.Nodes.At(row, s.At).Now, s.answer("node", name)
	here, before := s.pods(func(pod state.Pod) bool { return pod.Node == name }), s.Inspector.Scheduler().NodePods(name)
	arrived := lists.Filter(here, func(pod state.Value[state.Pod]) bool {
		return pod.Was.Node == "" && pod.Now.Status != taskstatus.Pipelined
	})
	if a.Verdict = "holds " + text.Count(len(before)+len(arrived), "pod"); !node.Known {
		a.Verdict = "has pods and room that the record does not show"
	}
	if node.Known && len(before)+len(arrived) == 0 {
		a.Verdict = "is empty"
	}
	if node.Fault != "" {
		a.Verdict += text.InBrackets(node.Fault)
	}
	a.doubt(!node.Known || s.State.ShowsNodes(s.At))
	for _, resource := range s.State.Resources {
		if size := node.Allocatable.Of(resource); node.Known && size > 0 {
			a.fact("%s: %s of %s idle%s%s", resource, text.Amount(resource, node.Idle.Of(resource)), text.Amount(resource, size),
				some(", %s being freed", resource, node.Releasing), some(", %s promised", resource, node.Pipelined))
		}
	}
	for _, taint := range object.Spec.Taints {
		a.fact("Taint %s", taint.ToString())
	}
	if len(before) > 0 {
		a.fact("There before the session: %s", text.List(lists.Map(before, func(pod *cluster.Pod) string { return cluster.NameOf(pod) }), mostNamed))
	}
	a.moved(here, func(pod state.Value[state.Pod]) string { return pod.Name })
	a.Next = s.next(func(e *trace.Event) bool { return e.Node == name && moves(e) }, "No later step places or evicts a pod here.")
	waiting := s.waiting()
	return s.probe(a, func(p *scheduler.Probe) {
		a.keptOff(waiting, p.Node(name, lists.Map(waiting, func(l likePods) *cluster.Pod { return l.pod })))
	})
}

// likePods stands for the waiting pods of one job that share a spec.
type likePods struct {
	job   string
	pod   *cluster.Pod
	count int
}

func (s Step) waiting() (all []likePods) {
	type likeness struct {
		job  string
		spec *cluster.PodSpec
	}
	places := map[likeness]int{}
	for _, pod := range s.pods(func(pod state.Pod) bool { return pod.Status == taskstatus.Pending }) {
		object := s.Inspector.Session().Input.Cluster.Pods().Named(pod.Name)
		if object == nil {
			continue
		}
		key := likeness{pod.Now.Job, object.Spec}
		if _, known := places[key]; !known {
			places[key], all = len(all), append(all, likePods{job: s.Owner(pod.Now.Job), pod: object})
		}
		all[places[key]].count++
	}
	return all
}

// keptOff sorts the waiting pods by what the node has against them, most pods first.
func (a *Answer) keptOff(waiting []likePods, refusals []trace.Refusal) {
	type group struct {
		why  string
		pods int
		jobs []string
	}
	var groups []group
	places := map[string]int{}
	for i, l := range waiting {
		why := narrate.Refusal(refusals[i])
		if _, known := places[why]; !known {
			places[why], groups = len(groups), append(groups, group{why: why})
		}
		g := &groups[places[why]]
		g.pods, g.jobs = g.pods+l.count, append(g.jobs, l.job)
	}
	slices.SortStableFunc(groups, func(a, b group) int { return b.pods - a.pods })
	for _, g := range groups {
		pods := fmt.Sprintf("%s of %s", text.Count(g.pods, "waiting pod"), text.List(slices.Compact(g.jobs), mostNamed))
		if g.why == "" {
			a.asked("It would take %s%s", text.Agree(g.pods, "", "any one of "), pods)
		} else {
			a.asked("It refuses %s: %s", pods, g.why)
		}
	}
}
