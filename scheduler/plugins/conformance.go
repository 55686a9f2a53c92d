package plugins

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/trace"
)

// openConformance spares the pods that the cluster itself depends on.
func openConformance(*session.Session, *config.Plugin) session.Plugin {
	return victimFilter(func(t *session.Task) trace.Code {
		class := t.Pod.Spec.PriorityClassName
		if t.Pod.Namespace == metav1.NamespaceSystem || class == "system-cluster-critical" || class == "system-node-critical" {
			return trace.CodeCritical
		}
		return ""
	})
}

// A victimFilter is a plugin that judges each candidate victim by itself alone.
type victimFilter func(*session.Task) trace.Code

var _ interface {
	session.PreemptableVoter
	session.ReclaimableVoter
	session.Protector
} = victimFilter(nil)

func (veto victimFilter) Preemptable(_ *session.Task, candidates []*session.Task, vetoes []trace.Code) {
	for i, t := range candidates {
		vetoes[i] = veto(t)
	}
}

func (veto victimFilter) Reclaimable(claimant *session.Task, candidates []*session.Task, vetoes []trace.Code) {
	veto.Preemptable(claimant, candidates, vetoes)
}

func (victimFilter) Protects(trace.Code) bool { return true }
