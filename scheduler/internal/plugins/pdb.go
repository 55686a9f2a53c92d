package plugins

import (
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/vcdebug/vcdebug/scheduler/internal/config"
	"github.com/vcdebug/vcdebug/scheduler/internal/session"
	"github.com/vcdebug/vcdebug/trace"
)

// pdb spares pods whose eviction would break a disruption budget. As in
// Volcano, each node's candidates are counted against the whole budget afresh.
type pdb struct{ byNamespace map[string][]budget }

type budget struct {
	*policyv1.PodDisruptionBudget
	selector labels.Selector
}

var _ interface {
	session.PreemptableVoter
	session.ReclaimableVoter
} = pdb{}

func openPDB(s *session.Session, _ *config.Plugin) session.Plugin {
	p := pdb{map[string][]budget{}}
	for object := range s.Cluster.DisruptionBudgets().All() {
		if selector, err := metav1.LabelSelectorAsSelector(object.Spec.Selector); err == nil && !selector.Empty() {
			p.byNamespace[object.Namespace] = append(p.byNamespace[object.Namespace], budget{object, selector})
		}
	}
	return p
}

func (p pdb) Preemptable(_ *session.Task, candidates []*session.Task, spared []trace.Code) {
	spent := map[*policyv1.PodDisruptionBudget]int32{}
	for i, t := range candidates {
		if len(t.Pod.Labels) == 0 {
			spared[i] = trace.CodeNoLabels
			continue
		}
		for _, b := range p.byNamespace[t.Pod.Namespace] {
			if _, counted := b.Status.DisruptedPods[t.Pod.Name]; counted || !b.selector.Matches(labels.Set(t.Pod.Labels)) {
				continue
			}
			if spent[b.PodDisruptionBudget]++; spent[b.PodDisruptionBudget] > b.Status.DisruptionsAllowed {
				spared[i] = trace.CodeDisruptionBudget
			}
		}
	}
}

func (p pdb) Reclaimable(claimant *session.Task, candidates []*session.Task, spared []trace.Code) {
	p.Preemptable(claimant, candidates, spared)
}
