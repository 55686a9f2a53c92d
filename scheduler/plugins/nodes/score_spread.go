package nodes

import (
	"math"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/vcdebug/vcdebug/scheduler/formula"
	"github.com/vcdebug/vcdebug/scheduler/index"
	"github.com/vcdebug/vcdebug/scheduler/session"
)

// siblingSelectors returns the selectors of the Services that choose pod, and of its controller.
func (v *view) siblingSelectors(pod *index.Pod) (selectors []labels.Selector) {
	c := v.s.Cluster
	for service := range c.Services().In(pod.Namespace).All() {
		if selector := labels.ValidatedSetSelector(service.Spec.Selector); len(selector) > 0 && selector.Matches(labels.Set(pod.Labels)) {
			selectors = append(selectors, selector)
		}
	}
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return selectors
	}
	var written *metav1.LabelSelector
	if set := c.ReplicaSets().Get(pod.Namespace, owner.Name); set != nil && owner.Kind == "ReplicaSet" {
		written = set.Spec.Selector
	} else if set := c.StatefulSets().Get(pod.Namespace, owner.Name); set != nil &&
		owner.Kind == "StatefulSet" && owner.APIVersion == "apps/v1" {
		written = set.Spec.Selector
	} else if set := c.ReplicationControllers().Get(pod.Namespace, owner.Name); set != nil && owner.Kind == "ReplicationController" {
		written = &metav1.LabelSelector{MatchLabels: set.Spec.Selector}
	}
	if selector, err := metav1.LabelSelectorAsSelector(written); written != nil && err == nil && !selector.Empty() {
		selectors = append(selectors, selector)
	}
	return selectors
}

// siblings returns the selector of the pods that are spread with pod by default, or nil.
func (v *view) siblings(pod *index.Pod) (all labels.Selector) {
	for _, selector := range v.siblingSelectors(pod) {
		if all == nil {
			all = labels.NewSelector()
		}
		requirements, _ := selector.Requirements()
		all = all.Add(requirements...)
	}
	return all
}

func (v *view) appendSiblings(shape []byte, t *session.Task) []byte {
	if selector := v.siblings(t.Pod); selector != nil {
		shape = append(append(append(append(shape, 'd'), t.Pod.Namespace...), '/'), selector.String()...)
	}
	return shape
}

// softConstraints returns what a pod is spread by, and which nodes that can
// be said of: a default constraint asks for no labels.
func (v *view) softConstraints(pod *index.Pod) ([]constraint, func(*session.Node) bool) {
	if len(pod.Spec.TopologySpreadConstraints) > 0 {
		constraints, _ := constraintsOf(pod, corev1.ScheduleAnyway) // The API server accepts no pod that fails this.
		return constraints, v.hasKeys(constraints)
	}
	selector := v.siblings(pod)
	if selector == nil {
		return nil, nil
	}
	return []constraint{
		{corev1.TopologySpreadConstraint{TopologyKey: corev1.LabelHostname, MaxSkew: 3}, selector},
		{corev1.TopologySpreadConstraint{TopologyKey: corev1.LabelTopologyZone, MaxSkew: 5}, selector},
	}, func(*session.Node) bool { return true }
}

// spreadScorer favours the nodes whose domains hold the fewest of a pod's peers.
type spreadScorer struct {
	counted
	labelled func(*session.Node) bool
	parts    []spreadPart
	scored   []*session.Node
}

type spreadPart struct {
	*counter
	// keyed is the constraint's topology; for hostnames, counter goes by node.
	keyed   *topology
	key     string
	maxSkew int32
	// weight grows with the number of domains among the scored nodes.
	weight float64
}

func (v *view) spreadScore(t *session.Task) session.Scorer {
	constraints, labelled := v.softConstraints(t.Pod)
	if len(constraints) == 0 {
		return nil
	}
	s := &spreadScorer{labelled: labelled}
	for _, c := range constraints {
		part := spreadPart{keyed: v.topology(c.TopologyKey), key: c.TopologyKey, maxSkew: c.MaxSkew}
		if c.TopologyKey == corev1.LabelHostname {
			if v.s.Profile.HostnameSpreadCountsNothing {
				c.selector = labels.Nothing()
			}
			part.counter = v.countPeers(v.eachNode(), t.Pod.Namespace, c.selector, nil)
		} else {
			part.counter = v.countPeers(part.keyed, t.Pod.Namespace, c.selector, v.eligible(t.Pod, c, labelled))
		}
		s.parts, s.counters = append(s.parts, part), append(s.counters, part.counter)
	}
	s.raw = s.crowding
	s.scale.score = func(raw, low, high int64) int64 {
		if high == 0 {
			return 100
		}
		return partOf(100, high+low-raw, high)
	}
	s.scale.formula = func(raw, low, high formula.Expr) formula.Expr {
		if high.Value == 0 {
			return formula.Because(100, "no node is crowded")
		}
		return portion(100, high.Plus(low).Minus(raw), high)
	}
	return s
}

func (s *spreadScorer) crowding(n *session.Node) int64 {
	sum := 0.0
	for i := range s.parts {
		if part := &s.parts[i]; part.keyed.has(n) {
			sum += float64(float64(part.near(n))*part.weight) + float64(part.maxSkew-1)
		}
	}
	return int64(math.Round(sum))
}

func (s *spreadScorer) Score(n *session.Node) float64 {
	if !s.labelled(n) {
		return 0
	}
	return s.counted.Score(n)
}

func (s *spreadScorer) Normalize(scored session.ScoredNodes) bool {
	if scored.Changed {
		s.scored = s.scored[:0]
		for _, n := range scored.Nodes {
			if s.labelled(n) {
				s.scored = append(s.scored, n)
			}
		}
		for i := range s.parts {
			s.parts[i].weight = math.Log(float64(s.parts[i].domainsOf(s.scored) + 2))
		}
	}
	scored.Nodes = s.scored
	return s.counted.Normalize(scored)
}

// domainsOf counts the domains of some nodes, those without one making one more.
func (t *topology) domainsOf(nodes []*session.Node) (count int) {
	seen := make([]bool, len(t.members)-unlabelled)
	for _, n := range nodes {
		if domain := t.domainOf[n.ID] - unlabelled; !seen[domain] {
			seen[domain], count = true, count+1
		}
	}
	return count
}
