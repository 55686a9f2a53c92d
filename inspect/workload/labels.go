package workload

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/vcdebug/vcdebug/cluster"
)

// HasLabels reports whether a workload matches a selector. It has the labels of
// its owners, their templates, its PodGroup and its pods, so one of those must
// meet a term such as a=b, and all of them one such as a!=b.
func (x *Index) HasLabels(w *Workload, selector labels.Selector) bool {
	terms, _ := selector.Requirements()
	if len(terms) == 0 {
		return true
	}
	var sets []labels.Set
	for _, key := range x.Owners(w) {
		if owner := x.cluster.Get(key); owner != nil {
			sets = append(sets, owner.GetLabels())
			for _, template := range cluster.TemplatesOf(owner) {
				sets = append(sets, template.Labels)
			}
		}
	}
	if w.PodGroup != nil {
		sets = append(sets, w.PodGroup.Labels)
	}
	for _, pod := range w.Pods {
		sets = append(sets, pod.Labels)
	}
	return !slices.ContainsFunc(terms, func(term labels.Requirement) bool {
		denies := slices.Contains([]selection.Operator{selection.NotEquals, selection.NotIn, selection.DoesNotExist}, term.Operator())
		decided := slices.ContainsFunc(sets, func(set labels.Set) bool { return term.Matches(set) != denies })
		return decided == denies
	})
}
