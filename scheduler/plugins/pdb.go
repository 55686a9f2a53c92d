package plugins

import (
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/scheduler/index"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/trace"
)

// pdb spares pods whose eviction would break a disruption budget.
type pdb struct {
	byNamespace map[string][]*budget
	// strict is the safeguard ProtectedPods. Without it, as in Volcano, each
	// node's candidates have the whole budget, and one that selects all pods none (plugins/pdb/pdb.go, OnSessionOpen).
	strict bool
}

type budget struct {
	*policyv1.PodDisruptionBudget
	selector labels.Selector
	evicted  int32
}

var _ interface {
	session.PreemptableVoter
	session.ReclaimableVoter
	session.Protector
	session.StepObserver
} = pdb{}

func openPDB(s *session.Session, _ *config.Plugin) session.Plugin {
	p := pdb{map[string][]*budget{}, s.Profile.ProtectedPods}
	for object := range s.Cluster.DisruptionBudgets().All() {
		selector, err := metav1.LabelSelectorAsSelector(object.Spec.Selector)
		if err == nil && (p.strict || !selector.Empty()) {
			b := &budget{PodDisruptionBudget: object, selector: selector}
			p.byNamespace[object.Namespace] = append(p.byNamespace[object.Namespace], b)
		}
	}
	return p
}

// covers reports whether evicting pod takes from the budget.
func (b *budget) covers(pod *index.Pod) bool {
	_, counted := b.Status.DisruptedPods[pod.Name]
	return !counted && b.selector.Matches(labels.Set(pod.Labels))
}

// BudgetsOf returns the budgets that evicting pod takes from.
func BudgetsOf(s *session.Session, pod *index.Pod) (keys []cluster.Key) {
	for _, b := range openPDB(s, nil).(pdb).byNamespace[pod.Namespace] {
		if b.covers(pod) {
			keys = append(keys, cluster.KeyOf(b.PodDisruptionBudget))
		}
	}
	return keys
}

func (p pdb) Preemptable(_ *session.Task, candidates []*session.Task, vetoes []trace.Code) {
	spent := map[*budget]int32{}
	for i, t := range candidates {
		if len(t.Pod.Labels) == 0 {
			vetoes[i] = trace.CodeNoLabels
			if !p.strict {
				continue
			}
		}
		for _, b := range p.byNamespace[t.Pod.Namespace] {
			if !b.covers(t.Pod) {
				continue
			}
			spent[b]++
			if b.evicted+spent[b] > b.Status.DisruptionsAllowed {
				vetoes[i] = trace.CodeDisruptionBudget
			}
		}
	}
}

func (pdb) Protects(veto trace.Code) bool { return veto == trace.CodeDisruptionBudget }

func (p pdb) Observe(change session.Change) {
	if !p.strict || !change.Pod().OnNode() {
		return
	}
	for _, b := range p.byNamespace[change.Pod().Namespace] {
		if b.covers(change.Pod()) {
			b.evicted -= int32(change.Sign)
		}
	}
}

func (p pdb) Reclaimable(claimant *session.Task, candidates []*session.Task, vetoes []trace.Code) {
	p.Preemptable(claimant, candidates, vetoes)
}
