package simulation

import (
	"cmp"
	"slices"
	"strings"
	"sync"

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

// podsByRole returns the workload's pods for each of the plan's roles. Roles of one name fill up in turn.
// A pod that shows no role is taken for one that is lacking, so that no second is made in its stead.
func (t *turn) podsByRole() [][]*cluster.Pod {
	planned, byOwner := t.plan.Pods, map[cluster.Key][]int{}
	found, active := make([][]*cluster.Pod, len(planned)), make([]int32, len(planned))
	for i := range planned {
		owner := cmp.Or(planned[i].By, t.key)
		byOwner[owner] = append(byOwner[owner], i)
	}
	lacks := func(i int) bool { return active[i] < planned[i].Replicas }
	give := func(i int, pod *cluster.Pod) {
		found[i] = append(found[i], pod)
		active[i] += int32(lists.OneIf(pod.Active()))
	}
	for owner, roles := range byOwner {
		if len(roles) == 1 { // Their owner makes no others, however they are labelled.
			found[roles[0]] = t.podsNow(owner)
			continue
		}
		byName := map[string][]int{}
		for _, i := range roles {
			name := strings.ToLower(planned[i].Role)
			byName[name] = append(byName[name], i)
		}
		var unmarked []*cluster.Pod
		for _, pod := range t.podsNow(owner) {
			switch name := operators.RoleName(t.o, pod); {
			case name == "":
				unmarked = append(unmarked, pod)
			case len(byName[name]) > 0:
				give(byName[name][max(slices.IndexFunc(byName[name], lacks), 0)], pod)
			}
		}
		for _, pod := range unmarked {
			if i, lacking := lists.Find(roles, lacks); lacking && planned[i].Generated {
				give(i, pod)
			}
		}
	}
	return found
}

// missingPods returns the planned pods that are due and do not exist.
func (t *turn) missingPods() (missing []*cluster.Pod) {
	pods, named := sync.OnceValue(t.podsByRole), sets.New[string]()
	for i, planned := range t.plan.Pods {
		owner := t.maker(planned.By, planned.After)
		if owner == nil {
			continue
		}
		lacking := min(planned.Replicas, maxReplicas)
		if planned.Generated {
			lacking -= count(pods()[i], (*cluster.Pod).Active)
		}
		stamp := t.podMaker(owner, planned.Template)
		for index := int32(0); lacking > 0; index++ {
			name := planned.NameAt(index)
			exists := named.Has(name) || t.hasPod(t.namespace, name)
			if !exists {
				named.Insert(name)
				missing = append(missing, stamp(name))
			}
			lacking -= int32(lists.OneIf(!exists || !planned.Generated))
		}
	}
	return missing
}

// dropSurplusPods scales each role down. Pods with fixed names go by those.
func (t *turn) dropSurplusPods() {
	for i, pods := range t.podsByRole() {
		planned := t.plan.Pods[i]
		if planned.Generated {
			t.dropSurplus(pods, planned.Replicas)
			continue
		}
		wanted := sets.New[string]()
		for index := range min(planned.Replicas, maxReplicas) {
			wanted.Insert(planned.NameAt(index))
		}
		t.dropSurplus(lists.Filter(pods, func(pod *cluster.Pod) bool { return !wanted.Has(pod.Name) }), 0)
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
