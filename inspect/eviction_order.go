package inspect

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/outline"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// VictimOrder says why a pod went, of all that could have. An action picks the node
// first, and only then ranks the pods on it.
type VictimOrder struct {
	NodeBy scheduler.NodeOrder `json:"nodeBy"`
	// Nodes counts those that the claimant could use, and PassedOver the others that were tried.
	Nodes      int `json:"nodes"`
	PassedOver int `json:"passedOver,omitempty"`
	// Cheaper is a pod of a lower priority than the victim's, on a node that was never tried.
	Cheaper *Bystander `json:"cheaper,omitempty"`
	// Stayed is a pod of the same node that was offered too, and By what put the victim
	// before it, unless that changed in the session.
	Stayed *Bystander            `json:"stayed,omitempty"`
	By     *scheduler.Precedence `json:"by,omitempty"`
	// Priority is that of the victim's job.
	Priority int32 `json:"priority"`
}

// Bystander is a pod that could have been evicted instead, with its job's priority.
type Bystander struct {
	Pod      Object `json:"pod"`
	Node     string `json:"node"`
	Priority int32  `json:"priority"`
}

// votingPoints holds the point at which each action asks the plugins for victims.
var votingPoints = map[string]trace.Point{preempt: trace.PointPreemptable, reclaim: trace.PointReclaimable}

// victimOrder reads the search that the Evict event i ended. It is nil if the trace
// does not hold it.
func (in *Inspector) victimOrder(i int) *VictimOrder {
	s, at := in.session, in.session.Parent(i)
	point, modelled := votingPoints[outline.ActionOf(s, i)]
	if at < 0 || !modelled || in.scheduler == nil {
		return nil
	}
	attempt, ok := s.Events[at].Detail.(*trace.Attempt)
	victim, claimant, turn := in.cluster.Pods().Named(s.Events[i].Pod), in.cluster.Pods().Named(s.Events[at].Pod), s.Parent(at)
	if !ok || victim == nil || claimant == nil || turn < 0 {
		return nil
	}
	o := &VictimOrder{NodeBy: in.opening().NodeOrder(point), Priority: in.scheduler.JobPriority(victim.Job())}
	tried := map[string]bool{}
	for _, e := range s.Children(turn) {
		switch detail := e.Detail.(type) {
		case *trace.Filter:
			o.Nodes = int(detail.Idle + detail.Later)
		case *trace.Attempt:
			tried[e.Node] = true
			o.PassedOver += lists.OneIf(e.Outcome == trace.Reject) * max(int(detail.Others), 1)
		}
	}
	stays := func(pod string) bool { _, goes := in.outline().Evicted[pod]; return !goes }
	if c, found := lists.Find(attempt.Candidates, func(c trace.Candidate) bool { return c.Offered && stays(c.Pod) }); found {
		if other := in.cluster.Pods().Named(c.Pod); other != nil {
			o.Stayed = in.bystander(other)
			if by, first := in.opening().GivesWayFirst(victim, other, claimant); first {
				o.By = &by
			}
		}
	}
	// Attempts that were folded name no node, so any might have been tried.
	if !tried[""] {
		claims := in.opening().Claims(point, claimant, []corev1.ResourceName{in.scarcest(in.scheduler.Request(claimant))})
		if c, found := lists.Find(claims, func(c scheduler.Claim) bool {
			return c.Veto.Code == "" && c.Priority < o.Priority && !tried[c.Pod.Node] && stays(cluster.NameOf(c.Pod))
		}); found {
			o.Cheaper = in.bystander(c.Pod)
		}
	}
	return o
}

func (in *Inspector) bystander(pod *cluster.Pod) *Bystander {
	return &Bystander{Pod: in.Ref(cluster.KeyOf(pod)), Node: pod.Node, Priority: in.scheduler.JobPriority(pod.Job())}
}

// scarcest returns the resource of which amounts are the largest part of the cluster's.
func (in *Inspector) scarcest(amounts cluster.Resources) corev1.ResourceName {
	if len(amounts) == 0 {
		return corev1.ResourcePods
	}
	total := in.outline().Total
	return slices.MaxFunc(amounts, func(a, b cluster.Amount) int {
		return cmp.Compare(a.Value/total.Of(a.Name), b.Value/total.Of(b.Name))
	}).Name
}

// say words the choices that there were. o may be nil.
func (o *VictimOrder) say(w *wording, action string, victim Victim) {
	switch {
	case o == nil:
		return
	case o.Nodes < 2:
	case o.NodeBy == scheduler.LeastHarm:
		w.sayNamed("%s chose %s, where evictions do the least harm of the %s that it compared", action, victim.Node,
			text.Count(o.PassedOver+1, "node"))
	case o.PassedOver == o.Nodes-1:
		w.say("only on %s could %s make room", victim.Node, action)
	case o.NodeBy == scheduler.BestScore:
		w.sayNamed("%s chose %s, the node with the best score on which it could make room, and never compared victims elsewhere",
			action, victim.Node)
	default:
		w.sayNamed("%s chose %s, the first node on which it could make room; it neither scores nodes nor compares their victims",
			action, victim.Node)
	}
	if c := o.Cheaper; c != nil {
		w.say("so %s stays on %s, though its job's priority is %d against %d", c.Pod, c.Node, c.Priority, o.Priority)
	}
	if o.Stayed != nil {
		w.say("on %s, %s goes before %s: %s", victim.Node, victim.Pod, o.Stayed.Pod, o.ground())
	}
}

// ground says what puts the victim before the pod that stayed.
func (o *VictimOrder) ground() string {
	switch by := o.By; {
	case by == nil:
		return "pods go in the reverse of the order in which they would be served"
	case by.Level == scheduler.ByQueue:
		return "its queue gives way first" + text.InBrackets(cmp.Or(by.Plugin, "it is the newer"))
	case by.Level == scheduler.ByJob && narrate.Plugin(by.Plugin).Ranks:
		return fmt.Sprintf("its job has the lower priority, %d against %d", o.Priority, o.Stayed.Priority)
	case by.Level == scheduler.ByJob:
		return by.Plugin + " serves the other job first" + text.InBrackets(narrate.Plugin(by.Plugin).Orders)
	case by.Plugin != "":
		return "it is the pod with the lower priority"
	}
	return "of pods that rank alike, the highest index goes first, and then the newest"
}
