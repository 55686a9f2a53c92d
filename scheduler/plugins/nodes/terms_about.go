package nodes

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/index"
	"github.com/vcdebug/vcdebug/scheduler/session"
)

// An opinion is all the terms of placeable pods that match some pod. Other
// pods may have thousands, so it is worked out once for all that look alike.
type opinion struct {
	id     uint32
	byKind [termKinds][]*bundle
}

// A bundle is terms of one topology that share a counter.
type bundle struct {
	topologyKey string
	holders     []*index.Pod
	// weights sums the terms that each holder has.
	weights map[*index.Pod]int32
}

// fewTerms is the most that get a bundle each, which keeps them in order.
const fewTerms = 16

func (v *view) indexTerms() {
	ix := v.terms
	ix.anchored, ix.read = map[string]map[string][]*term{}, map[string]bool{}
	ix.byLook, ix.byTerms = map[string]*opinion{}, map[string]*opinion{}
	for pod := range v.s.Index.Affine() {
		v.fileTermsOf(pod)
	}
	for _, node := range v.outside() {
		for _, pod := range v.s.Index.LoadOn(node.Name).Pods {
			v.fileTermsOf(pod)
		}
	}
}

func (v *view) fileTermsOf(pod *index.Pod) {
	for _, ofKind := range v.termsOf(pod).byKind {
		for _, t := range ofKind {
			if t.holders == nil {
				v.terms.file(t)
			}
			t.holders = append(t.holders, pod)
		}
	}
}

func (ix *termIndex) file(t *term) {
	requirements, _ := t.selector.Requirements()
	for i := range requirements {
		ix.read[requirements[i].Key()] = true
	}
	key, values := anchorOf(t.selector)
	if key == "" {
		ix.floating = append(ix.floating, t)
		return
	}
	if ix.anchored[key] == nil {
		ix.anchored[key] = map[string][]*term{}
	}
	for _, value := range values {
		ix.anchored[key][value] = append(ix.anchored[key][value], t)
	}
}

var noOpinion = &opinion{}

func (v *view) opinionOf(pod *index.Pod) *opinion {
	ix := v.terms
	if ix.anchored == nil {
		v.indexTerms()
	}
	if len(ix.anchored)+len(ix.floating) == 0 {
		return noOpinion
	}
	look := ix.lookOf(pod)
	if known := ix.byLook[look]; known != nil {
		return known
	}
	terms := v.termsAbout(pod)
	var ids []byte
	for _, t := range terms {
		ids = binary.LittleEndian.AppendUint32(ids, t.id)
	}
	if ix.byTerms[string(ids)] == nil {
		ix.byTerms[string(ids)] = v.newOpinion(uint32(len(ix.byTerms)), terms)
	}
	ix.byLook[look] = ix.byTerms[string(ids)]
	return ix.byLook[look]
}

// lookOf is equal for pods that no term tells apart.
func (ix *termIndex) lookOf(pod *index.Pod) string {
	keys := make([]string, 0, 8)
	for key := range pod.Labels {
		if ix.read[key] {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	look := append(make([]byte, 0, 128), pod.Namespace...)
	for _, key := range keys {
		look = append(append(append(append(look, 0), key...), 0), pod.Labels[key]...)
	}
	return string(look)
}

func (v *view) termsAbout(pod *index.Pod) []*term {
	found := slices.Clone(v.terms.floating)
	for key, value := range pod.Labels {
		found = append(found, v.terms.anchored[key][value]...)
	}
	found = slices.DeleteFunc(found, func(t *term) bool { return !v.matches(t, pod) })
	slices.SortFunc(found, func(a, b *term) int { return cmp.Compare(a.id, b.id) })
	return found
}

func (v *view) newOpinion(id uint32, terms []*term) *opinion {
	type key struct {
		kind     termKind
		topology string
	}
	o, bundles := &opinion{id: id}, map[key]*bundle{}
	many := len(terms) > fewTerms && !v.s.Profile.Unlimited
	for _, t := range terms {
		if many && !v.nodeLabels()[t.topologyKey] {
			continue
		}
		b := bundles[key{t.kind, t.topologyKey}]
		if b == nil || !many {
			b = &bundle{topologyKey: t.topologyKey, weights: map[*index.Pod]int32{}}
			bundles[key{t.kind, t.topologyKey}], o.byKind[t.kind] = b, append(o.byKind[t.kind], b)
		}
		for _, pod := range t.holders {
			if _, known := b.weights[pod]; !known {
				b.holders = append(b.holders, pod)
			}
			b.weights[pod] += t.weight
		}
	}
	return o
}

// appendTerms adds to a shape which terms a task has, and which speak of it.
func (v *view) appendTerms(shape []byte, t *session.Task) []byte {
	shape = binary.LittleEndian.AppendUint32(append(shape, 'a'), v.opinionOf(t.Pod).id)
	for _, ofKind := range v.termsOf(t.Pod).byKind {
		for _, own := range ofKind {
			shape = binary.LittleEndian.AppendUint32(append(shape, 'o', byte(lists.OneIf(v.matches(own, t.Pod)))), own.id)
		}
	}
	return shape
}

// countMatches counts the pods that t speaks of.
func (v *view) countMatches(t *term) *counter {
	return v.count(v.topology(t.topologyKey), v.candidates(t.selector),
		func(pod *index.Pod, _ *session.Node) int32 { return int32(lists.OneIf(v.matches(t, pod))) })
}

// countHolders sums the weights of the pods that have a bundle's terms.
//
// Volcano lists the nodes whose pods have terms when the session opens, and
// looks for holders only there. listed says which pods put a node on that
// list; if it is nil, every node is searched (plugins/util/k8s/snapshot.go, NewSnapshot).
func (v *view) countHolders(b *bundle, listed func(*index.Pod) bool) *counter {
	return v.count(v.topology(b.topologyKey), slices.Values(b.holders), func(pod *index.Pod, n *session.Node) int32 {
		weight := b.weights[pod]
		if weight != 0 && listed != nil && !v.classic && !pod.OnNode() && !slices.ContainsFunc(v.s.Index.LoadOn(n.Name()).Pods, listed) {
			return 0
		}
		return weight
	})
}
