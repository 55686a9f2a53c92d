package inspect

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
)

// claimMayExist reports whether a claim that the input lacks may only be unread.
// kubectl's output for a cluster without claims looks as if none were asked for,
// so the scheduler's last word on a waiting pod decides.
func (d *diagnosis) claimMayExist(name string) bool {
	missing := fmt.Sprintf("persistentvolumeclaim %q not found", name)
	return d.in.IsUnread(cluster.KindClaim) && !slices.ContainsFunc(d.w.Waiting, func(pod *cluster.Pod) bool {
		c := podCondition(pod, corev1.PodScheduled, corev1.ConditionFalse)
		return c != nil && strings.Contains(c.Message, missing)
	})
}
