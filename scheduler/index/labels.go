package index

import (
	"iter"
	"sync"

	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
)

// labelIndex finds pods by label. A key is indexed when first asked for, as
// most clusters' selectors read few of them.
type labelIndex struct {
	mutex sync.Mutex
	byKey map[string]map[string][]*Pod
}

// Placeable yields the pods that are on a node, or that a session may put on one.
func (ix *Index) Placeable() iter.Seq[*Pod] {
	return ix.placeable(false)
}

// Affine yields those of Placeable that have terms about other pods.
func (ix *Index) Affine() iter.Seq[*Pod] {
	return ix.placeable(true)
}

func (ix *Index) placeable(affineOnly bool) iter.Seq[*Pod] {
	return func(yield func(*Pod) bool) {
		each := func(pods []*Pod, pendingOnly bool) bool {
			for _, pod := range pods {
				if (pod.Affine || !affineOnly) && (pod.Initial == taskstatus.Pending || !pendingOnly) && !yield(pod) {
					return false
				}
			}
			return true
		}
		for _, load := range ix.Loads {
			if (load.affine || !affineOnly) && !each(load.Pods, false) {
				return
			}
		}
		for _, job := range ix.Jobs {
			if (job.affine || !affineOnly) && job.Counts.By[taskstatus.Pending] > 0 && !each(job.Pods, true) {
				return
			}
		}
	}
}

// Labelled returns those of Placeable that have the label.
func (ix *Index) Labelled(key, value string) []*Pod {
	ix.labels.mutex.Lock()
	defer ix.labels.mutex.Unlock()
	if byValue, ok := ix.labels.byKey[key]; ok {
		return byValue[value]
	}
	byValue := map[string][]*Pod{}
	for pod := range ix.Placeable() {
		if value, ok := pod.Labels[key]; ok {
			byValue[value] = append(byValue[value], pod)
		}
	}
	if ix.labels.byKey == nil {
		ix.labels.byKey = map[string]map[string][]*Pod{}
	}
	ix.labels.byKey[key] = byValue
	return byValue[value]
}
