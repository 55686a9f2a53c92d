package simulation

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/simulation/operators"
)

// podsNow returns those of an owner's pods that this pass has not removed.
func (s *scope) podsNow(owner cluster.Key) []*cluster.Pod {
	return lists.Filter(s.pods[owner], func(pod *cluster.Pod) bool { return s.hasPod(pod.Namespace, pod.Name) })
}

// podsLike returns the workload's pods of a planned role.
func (t *turn) podsLike(planned operators.Pods) []*cluster.Pod {
	label, alike := t.o.Description().RoleLabel, map[[2]string]bool{}
	pods := t.podsNow(cmp.Or(planned.By, t.key))
	if len(lists.Filter(t.plan.Pods, func(other operators.Pods) bool { return other.By == planned.By })) == 1 {
		return pods // Their owner makes no others, however they are labelled.
	}
	return lists.Filter(pods, func(pod *cluster.Pod) bool {
		marks := [2]string{pod.Labels[label], pod.Role()}
		if _, known := alike[marks]; !known {
			role, _ := operators.RoleOf(t.o, pod)
			alike[marks] = strings.EqualFold(cmp.Or(role.Name, marks[0]), planned.Role)
		}
		return alike[marks]
	})
}

// missingPods returns the planned pods that are due and do not exist.
func (t *turn) missingPods() (missing []*cluster.Pod) {
	for _, planned := range t.plan.Pods {
		owner := t.maker(planned.By, planned.After)
		if owner == nil {
			continue
		}
		lacking := min(planned.Replicas, maxReplicas)
		if planned.Generated {
			lacking -= count(t.podsLike(planned), (*cluster.Pod).Active)
		}
		stamp := t.podMaker(owner, planned.Template)
		for index := int32(0); lacking > 0; index++ {
			name := planned.NameAt(index)
			exists := t.hasPod(t.namespace, name)
			if !exists {
				missing = append(missing, stamp(name))
			}
			lacking -= int32(lists.OneIf(!exists || !planned.Generated))
		}
	}
	return missing
}

// dropSurplusPods scales each role down. Pods with fixed names go by those.
func (t *turn) dropSurplusPods() {
	for _, planned := range t.plan.Pods {
		if planned.Generated {
			t.dropSurplus(t.podsLike(planned), planned.Replicas)
			continue
		}
		wanted := sets.New[string]()
		for index := range min(planned.Replicas, maxReplicas) {
			wanted.Insert(planned.NameAt(index))
		}
		t.dropSurplus(lists.Filter(t.podsLike(planned), func(pod *cluster.Pod) bool { return !wanted.Has(pod.Name) }), 0)
	}
}

// customPods returns the pods that o's operator creates next.
func (c *Controllers) customPods(o *custom.Object) []*cluster.Pod {
	pods := remembered(&c.ownedPods, o.Namespace, func() map[cluster.Key][]*cluster.Pod {
		byOwner := map[cluster.Key][]*cluster.Pod{}
		for pod := range c.input.Cluster.Pods().In(o.Namespace).All() {
			owner, _ := cluster.NamedOwner(pod)
			byOwner[owner] = append(byOwner[owner], pod)
		}
		return byOwner
	})
	s := &scope{pass: c.firstPass(c.input), namespace: o.Namespace, pods: pods}
	return (&turn{scope: s, o: o, key: cluster.KeyOf(o), plan: c.PlanFor(o).Plan}).missingPods()
}
