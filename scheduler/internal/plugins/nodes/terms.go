package nodes

import (
	"encoding/binary"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/internal/index"
	"github.com/vcdebug/vcdebug/scheduler/internal/session"
)

type termKind uint8

const (
	attracting termKind = iota // required affinity
	repelling                  // required anti-affinity
	preferring                 // either, preferred; anti-affinity weighs less than nothing
	termKinds
)

// A term is a pod's wish about other pods. Equal terms are one *term.
type term struct {
	id          uint32
	kind        termKind
	weight      int32
	topologyKey string
	selector    labels.Selector
	namespaces  []string
	// namespaceSelector adds to namespaces.
	namespaceSelector labels.Selector
	holders           []*index.Pod
}

// podTerms holds a pod's terms by kind.
type podTerms struct {
	byKind  [termKinds][]*term
	invalid error
}

// termIndex parses each term once, and finds the terms that speak of a pod.
type termIndex struct {
	byText map[string]*term
	byPod  map[termsKey]*podTerms
	// anchored holds the terms of placeable pods by a label that they require,
	// and floating those that require none.
	anchored map[string]map[string][]*term
	floating []*term
	found    []*term
}

// termsKey is equal for pods with equal terms.
type termsKey struct {
	spec              *cluster.PodSpec
	namespace, labels string
}

var noTerms = &podTerms{}

func (v *view) termsOf(pod *index.Pod) *podTerms {
	if !pod.Affine {
		return noTerms
	}
	key := termsKey{spec: pod.Spec, namespace: pod.Namespace}
	eachTerm(pod.Spec.Affinity, func(_ termKind, _ int32, written *corev1.PodAffinityTerm) {
		for _, label := range slices.Concat(written.MatchLabelKeys, written.MismatchLabelKeys) {
			if value, ok := pod.Labels[label]; ok {
				key.labels += label + "=" + value + ","
			}
		}
	})
	if v.terms.byPod == nil {
		v.terms.byPod, v.terms.byText = map[termsKey]*podTerms{}, map[string]*term{}
	}
	if v.terms.byPod[key] == nil {
		terms := &podTerms{}
		eachTerm(pod.Spec.Affinity, func(kind termKind, weight int32, written *corev1.PodAffinityTerm) {
			if t, err := parseTerm(pod, written); err != nil {
				terms.invalid = err
			} else {
				t.kind, t.weight = kind, weight
				terms.byKind[kind] = append(terms.byKind[kind], v.terms.intern(t))
			}
		})
		v.terms.byPod[key] = terms
	}
	return v.terms.byPod[key]
}

func eachTerm(affinity *corev1.Affinity, visit func(kind termKind, weight int32, written *corev1.PodAffinityTerm)) {
	each := func(kind termKind, sign int32, required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) {
		for i := range required {
			visit(kind, 1, &required[i])
		}
		for i := range preferred {
			visit(preferring, sign*preferred[i].Weight, &preferred[i].PodAffinityTerm)
		}
	}
	if a := affinity.PodAffinity; a != nil {
		each(attracting, 1, a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if a := affinity.PodAntiAffinity; a != nil {
		each(repelling, -1, a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
}

func parseTerm(pod *index.Pod, written *corev1.PodAffinityTerm) (*term, error) {
	selector, err := selectorFor(pod, written.LabelSelector, written.MatchLabelKeys, written.MismatchLabelKeys)
	if err != nil {
		return nil, err
	}
	t := &term{topologyKey: written.TopologyKey, selector: selector, namespaces: written.Namespaces}
	if len(written.Namespaces) == 0 && written.NamespaceSelector == nil {
		t.namespaces = []string{pod.Namespace}
	}
	t.namespaceSelector, err = metav1.LabelSelectorAsSelector(written.NamespaceSelector)
	return t, err
}

// selectorFor narrows a selector to the pods that agree, or disagree, with pod on some labels.
func selectorFor(pod *index.Pod, written *metav1.LabelSelector, agree, disagree []string) (labels.Selector, error) {
	selector, err := metav1.LabelSelectorAsSelector(written)
	if err != nil {
		return nil, err
	}
	for i, key := range slices.Concat(agree, disagree) {
		operator := selection.In
		if i >= len(agree) {
			operator = selection.NotIn
		}
		if value, ok := pod.Labels[key]; ok {
			requirement, err := labels.NewRequirement(key, operator, []string{value})
			if err != nil {
				return nil, err
			}
			selector = selector.Add(*requirement)
		}
	}
	return selector, nil
}

// selectorText tells apart the selectors of everything and of nothing, which both print as "".
func selectorText(selector labels.Selector) string {
	if _, selectsAny := selector.Requirements(); !selectsAny {
		return "!"
	}
	return selector.String()
}

func (ix *termIndex) intern(t *term) *term {
	text := fmt.Sprintf("%d %d %q %q %q %q", t.kind, t.weight, t.topologyKey, t.namespaces, selectorText(t.selector), selectorText(t.namespaceSelector))
	if ix.byText[text] == nil {
		t.id, ix.byText[text] = uint32(len(ix.byText)), t
	}
	return ix.byText[text]
}

func (v *view) matches(t *term, pod *index.Pod) bool {
	return t.selector.Matches(labels.Set(pod.Labels)) && (slices.Contains(t.namespaces, pod.Namespace) || v.selectsNamespace(t, pod.Namespace))
}

func (v *view) selectsNamespace(t *term, name string) bool {
	if namespace := v.s.Cluster.Namespaces().Get("", name); namespace != nil && namespace.Labels != nil {
		return t.namespaceSelector.Matches(labels.Set(namespace.Labels))
	}
	return t.namespaceSelector.Matches(labels.Set{corev1.LabelMetadataName: name})
}

func (v *view) indexTerms() {
	v.terms.anchored = map[string]map[string][]*term{}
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
			if t.holders == nil || t.holders[len(t.holders)-1] != pod {
				t.holders = append(t.holders, pod)
			}
		}
	}
}

func (ix *termIndex) file(t *term) {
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

// termsAbout returns the terms of placeable pods that match pod. The result
// is valid until the next call.
func (v *view) termsAbout(pod *index.Pod) []*term {
	if v.terms.anchored == nil {
		v.indexTerms()
	}
	found := v.terms.found[:0]
	found = append(found, v.terms.floating...)
	for key, byValue := range v.terms.anchored {
		if value, ok := pod.Labels[key]; ok {
			found = append(found, byValue[value]...)
		}
	}
	v.terms.found = slices.DeleteFunc(found, func(t *term) bool { return !v.matches(t, pod) })
	slices.SortFunc(v.terms.found, func(a, b *term) int { return int(a.id) - int(b.id) })
	return v.terms.found
}

// appendTerms adds to a shape which terms a task has, and which speak of it.
func (v *view) appendTerms(shape []byte, t *session.Task) []byte {
	for _, about := range v.termsAbout(t.Pod) {
		shape = binary.LittleEndian.AppendUint32(append(shape, 'a'), about.id)
	}
	for _, ofKind := range v.termsOf(t.Pod).byKind {
		for _, own := range ofKind {
			shape = binary.LittleEndian.AppendUint32(append(shape, 'o', byte(oneIf(v.matches(own, t.Pod)))), own.id)
		}
	}
	return shape
}

// countMatches counts the pods that t speaks of.
func (v *view) countMatches(t *term) *counter {
	return v.count(v.topology(t.topologyKey), v.candidates(t.selector),
		func(pod *index.Pod, _ *session.Node) int32 { return oneIf(v.matches(t, pod)) })
}

// countHolders counts the pods that have t, as often as they have it.
//
// Volcano lists the nodes whose pods have terms when the session opens, and
// looks for holders only there. listed says which pods put a node on that
// list; if it is nil, every node is searched.
func (v *view) countHolders(t *term, listed func(*index.Pod) bool) *counter {
	return v.count(v.topology(t.topologyKey), slices.Values(t.holders), func(pod *index.Pod, n *session.Node) (times int32) {
		for _, own := range v.termsOf(pod).byKind[t.kind] {
			times += oneIf(own == t)
		}
		if times > 0 && listed != nil && !v.classic && !pod.OnNode() && !slices.ContainsFunc(v.s.Index.LoadOn(n.Name()).Pods, listed) {
			return 0
		}
		return times
	})
}
