package fix

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace"
)

// A treeFigure is a field in which a queue must have as much as its children.
type treeFigure struct {
	name string
	in   func(*vcscheduling.QueueSpec) *corev1.ResourceList
}

var treeFigures = map[trace.Code]treeFigure{
	trace.CodeTreeCapability: {"capability", func(spec *vcscheduling.QueueSpec) *corev1.ResourceList { return &spec.Capability }},
	trace.CodeTreeDeserved:   {"deserved", func(spec *vcscheduling.QueueSpec) *corev1.ResourceList { return &spec.Deserved }},
	trace.CodeTreeGuarantee:  {"guarantee", func(spec *vcscheduling.QueueSpec) *corev1.ResourceList { return &spec.Guarantee.Resource }},
}

func (f treeFigure) setting(verb, queue string, to cluster.Amount, price cost) move {
	words := fmt.Sprintf("%s the %s of queue %s to %s", verb, f.name, queue, to)
	return editingQueue(setting{f.name + " " + string(to.Name), queue}, words, price,
		func(spec *vcscheduling.QueueSpec) { set(f.in(spec), to.Name, to.Value) })
}

// raiseParent gives a queue as much as its children draw on it.
func raiseParent(s *situation) {
	parent, l := s.cause.Objects[len(s.cause.Objects)-1].Name, s.cause.Limits[0]
	if parent != cluster.RootQueue {
		s.offer(treeFigures[s.cause.Rule].setting("raise", parent, cluster.Amount{Name: l.Resource, Value: roundUp(l.Resource, l.Wanted)}, costLimit))
	}
}

// lowerChild takes from a child what its parent cannot give.
func lowerChild(s *situation) {
	figure, l := treeFigures[s.cause.Rule], s.cause.Limits[0]
	children := s.cluster().ChildQueues(s.cause.Subject)
	if s.cause.Rule == trace.CodeTreeCapability {
		children = []*vcscheduling.Queue{s.cluster().Queues().Named(s.cause.Subject)}
	}
	for _, child := range children {
		to := cluster.Amount{Name: l.Resource, Value: valueIn(*figure.in(&child.Spec), l.Resource) - roundUp(l.Resource, l.Excess())}
		if l.Excess() > 0 && to.Value > 0 {
			m := figure.setting("lower", child.Name, to, costOthersDue)
			m.harm = []string{fmt.Sprintf("queue %s can count on less %s", child.Name, l.Resource)}
			s.offer(m)
			return
		}
	}
}
