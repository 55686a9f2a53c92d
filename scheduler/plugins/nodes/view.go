// Package nodes holds the plugins that filter and score nodes, and the rules
// of Kubernetes that they are made of.
package nodes

import (
	"iter"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/vcdebug/vcdebug/scheduler/index"
	"github.com/vcdebug/vcdebug/scheduler/session"
)

// view is what a plugin has looked up about the cluster so far. Nothing is
// looked up until some pod needs it.
type view struct {
	s          *session.Session
	topologies map[string]*topology
	terms      *termIndex
	images     map[string]*image
	// reaches is by the encoding of a volume's node affinity.
	reaches map[string]*reach
	outlook session.Outlook
	// nodeLabels returns the keys that any node has.
	nodeLabels func() map[string]bool
	// classic is set for kube-scheduler's view, which has none of Volcano's traps.
	classic bool
	// anySoftTaint is set if any node has a PreferNoSchedule taint.
	anySoftTaint bool
}

func newView(s *session.Session) *view {
	v := &view{s: s, topologies: map[string]*topology{}, terms: &termIndex{}, images: map[string]*image{}, reaches: map[string]*reach{}}
	v.anySoftTaint = slices.ContainsFunc(s.Nodes, func(n *session.Node) bool { return len(n.SoftTaints) > 0 })
	v.nodeLabels = sync.OnceValue(func() map[string]bool {
		keys := map[string]bool{}
		for _, n := range s.Nodes {
			for key := range n.Object.Labels {
				keys[key] = true
			}
		}
		return keys
	})
	return v
}

// in returns v in another outlook. The two share what they look up.
func (v *view) in(outlook session.Outlook) *view {
	other := *v
	other.outlook = outlook
	return &other
}

// A topology groups the nodes by their value of one label.
type topology struct {
	key string
	// domainOf holds each node's group, or unlabelled.
	domainOf []int32
	members  [][]int32
	// domains holds the group of each value.
	domains map[string]int32
}

const unlabelled = -1

func (v *view) topology(key string) *topology {
	if known := v.topologies[key]; known != nil {
		return known
	}
	domains := map[string]int32{}
	t := &topology{key: key, domainOf: make([]int32, len(v.s.Nodes)), domains: domains}
	for _, n := range v.s.Nodes {
		value, labelled := n.Object.Labels[key]
		if !labelled {
			t.domainOf[n.ID] = unlabelled
			continue
		}
		if _, known := domains[value]; !known {
			domains[value], t.members = int32(len(t.members)), append(t.members, nil)
		}
		domain := domains[value]
		t.domainOf[n.ID], t.members[domain] = domain, append(t.members[domain], n.ID)
	}
	v.topologies[key] = t
	return t
}

// eachNode is the topology in which every node is a domain, whatever its labels.
func (v *view) eachNode() *topology {
	const impossibleKey = " "
	if v.topologies[impossibleKey] == nil {
		t := &topology{key: corev1.LabelHostname}
		for _, n := range v.s.Nodes {
			t.domainOf, t.members = append(t.domainOf, n.ID), append(t.members, []int32{n.ID})
		}
		v.topologies[impossibleKey] = t
	}
	return v.topologies[impossibleKey]
}

func (t *topology) has(n *session.Node) bool { return t.domainOf[n.ID] != unlabelled }

// shared reports whether n's domain holds other nodes too.
func (t *topology) shared(n *session.Node) bool { return len(t.members[t.domainOf[n.ID]]) > 1 }

// A counter keeps the number of certain pods in each domain of a topology.
type counter struct {
	*topology
	outlook session.Outlook
	// weigh says how many times a pod on a node counts.
	weigh  func(*index.Pod, *session.Node) int32
	counts []int32
	total  int32
	// list lists the counted pods by domain, and listed keeps that until one moves.
	list   func() map[int32][]session.Resident
	listed map[int32][]session.Resident
}

// count counts the residents among candidates, which must hold every pod that weighs anything.
func (v *view) count(t *topology, candidates iter.Seq[*index.Pod], weigh func(*index.Pod, *session.Node) int32) *counter {
	c := &counter{topology: t, outlook: v.outlook, weigh: weigh, counts: make([]int32, len(t.members))}
	for pod := range candidates {
		if n := v.outlook.Residence(v.s, pod); n != nil {
			c.add(pod, n, 1)
		}
	}
	c.list = func() map[int32][]session.Resident {
		byDomain := map[int32][]session.Resident{}
		for pod := range candidates {
			if n := v.outlook.Residence(v.s, pod); n != nil && c.has(n) && weigh(pod, n) != 0 {
				byDomain[c.domainOf[n.ID]] = append(byDomain[c.domainOf[n.ID]], session.Resident{Pod: pod, Node: n})
			}
		}
		return byDomain
	}
	return c
}

func (c *counter) add(pod *index.Pod, n *session.Node, sign int) (added int32) {
	if c.has(n) {
		added = int32(sign) * c.weigh(pod, n)
		c.counts[c.domainOf[n.ID]] += added
		c.total, c.listed = c.total+added, nil
	}
	return added
}

func (c *counter) follow(change session.Change) (added int32) {
	return c.add(change.Pod(), change.Node, c.outlook.Sign(change))
}

// near returns the count in n's domain.
func (c *counter) near(n *session.Node) int32 {
	if !c.has(n) {
		return 0
	}
	return c.counts[c.domainOf[n.ID]]
}

// podsNear returns the counted pods in n's domain.
func (c *counter) podsNear(n *session.Node) []session.Resident {
	if c.near(n) == 0 {
		return nil
	}
	if c.listed == nil {
		c.listed = c.list()
	}
	return c.listed[c.domainOf[n.ID]]
}

// anchorOf returns a label that has one of some values on every pod that the
// selector matches, if there is such a label.
func anchorOf(selector labels.Selector) (key string, values []string) {
	requirements, _ := selector.Requirements()
	for _, r := range requirements {
		if operator := r.Operator(); operator == selection.Equals || operator == selection.In {
			return r.Key(), r.Values().List()
		}
	}
	return "", nil
}

// candidates yields the pods that the selector might match.
func (v *view) candidates(selector labels.Selector) iter.Seq[*index.Pod] {
	key, values := anchorOf(selector)
	if _, selectsAny := selector.Requirements(); selectsAny && key == "" {
		return v.s.Index.Placeable()
	}
	return func(yield func(*index.Pod) bool) {
		for _, value := range values {
			for _, pod := range v.s.Index.Labelled(key, value) {
				if !yield(pod) {
					return
				}
			}
		}
	}
}
