package plugins

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/trace"
)

const cooldownKey = "volcano.sh/cooldown-time"

// openCDP spares a running pod until its cooldown since it was scheduled has passed.
func openCDP(s *session.Session, _ *config.Plugin) session.Plugin {
	return victimFilter(func(t *session.Task) trace.Code {
		cooldown := positiveDuration(cmp.Or(t.Pod.Labels[cooldownKey], t.Pod.Annotations[cooldownKey]))
		if cooldown == 0 || t.Pod.Status.Phase != corev1.PodRunning {
			return ""
		}
		for _, c := range t.Pod.Status.Conditions {
			if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionTrue && c.LastTransitionTime.Add(cooldown).After(s.Now()) {
				return trace.CodeCoolingDown
			}
		}
		return ""
	})
}
