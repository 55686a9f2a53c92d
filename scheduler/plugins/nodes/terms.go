package nodes

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/index"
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
	// holders has each pod as often as it has the term.
	holders []*index.Pod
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
	// read holds the label keys that any of those terms reads.
	read map[string]bool
	// byLook holds the opinions by what terms see of a pod, and byTerms by their ids.
	byLook, byTerms map[string]*opinion
}

// termsKey is equal for pods with equal terms.
type termsKey struct {
	spec              *cluster.PodSpec
	namespace, labels string
}

var noTerms = &podTerms{}

func (v *view) termsOf(pod *index.Pod) *podTerms {
	if !pod.Affine || pod.Spec.Affinity == nil {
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
	text := fmt.Sprintf("%d %d %q %q %q %q",
		t.kind, t.weight, t.topologyKey, t.namespaces, selectorText(t.selector), selectorText(t.namespaceSelector))
	if ix.byText[text] == nil {
		t.id, ix.byText[text] = uint32(len(ix.byText)), t
	}
	return ix.byText[text]
}

func (v *view) matches(t *term, pod *index.Pod) bool {
	return t.selector.Matches(labels.Set(pod.Labels)) && (slices.Contains(t.namespaces, pod.Namespace) || v.selectsNamespace(t, pod.Namespace))
}

func (v *view) selectsNamespace(t *term, name string) bool {
	if requirements, selectsAny := t.namespaceSelector.Requirements(); len(requirements) == 0 {
		return selectsAny
	}
	if namespace := v.s.Cluster.Namespaces().Get("", name); namespace != nil && namespace.Labels != nil {
		return t.namespaceSelector.Matches(labels.Set(namespace.Labels))
	}
	return t.namespaceSelector.Matches(labels.Set{corev1.LabelMetadataName: name})
}
