package draft

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// isManifest reports whether an object exists only in a file, so that no command can reach it.
func (d *Draft) isManifest(o cluster.Object) bool {
	described, _ := o.(*custom.Object)
	unseen := cluster.Unsubmitted(o) || described != nil && cluster.HandWritten(o) && described.Status == nil
	return o != nil && (unseen || cluster.HandWritten(o) && cluster.IsWorkload(o) && simulation.Real(d.in.Cluster)) &&
		!slices.ContainsFunc(d.ownership.Owned(cluster.KeyOf(o)), func(owned cluster.Object) bool { return !simulation.Simulated(owned) })
}

// overStored reports whether e changes a manifest that was read in place of a stored workload.
// A command would patch that one, which is not what was tried.
func (e *edit) overStored() bool {
	return !e.implied && e.before != nil && e.after != nil && cluster.Edited(e.before)
}

// asWritten returns o without the automatic PodGroup that a simulation has named in it.
func asWritten(o cluster.Object) cluster.Object {
	pod, ok := o.(*corev1.Pod)
	if !ok || !IsAutomatic(pod.Annotations[cluster.GroupAnnotation]) {
		return o
	}
	pod = pod.DeepCopy()
	delete(pod.Annotations, cluster.GroupAnnotation)
	return pod
}

// manifestSteps tells a person what to change in the files of the objects that are yet to be submitted or applied.
func (s *script) manifestSteps() (steps []string) {
	for _, e := range s.edits {
		switch {
		case !e.inManifest && !e.overStored():
		case e.after == nil:
			steps = append(steps, fmt.Sprintf("Do not submit %s.", e.key))
		default:
			if changes := slices.Concat(lists.Map(s.diff(asWritten(e.before), asWritten(e.after)).edits, s.inWords)...); len(changes) > 0 {
				steps = append(steps, fmt.Sprintf("In the manifest of %s:", e.key))
				steps = append(steps, lists.Map(changes, func(change string) string { return "  " + change })...)
			}
			switch {
			case e.inManifest:
			case e.anew:
				steps = append(steps, fmt.Sprintf("Delete %s, and submit its manifest.", e.key))
			default:
				steps = append(steps, fmt.Sprintf("Apply the manifest of %s.", e.key))
			}
		}
	}
	return steps
}

func (s *script) inWords(edit operation) (changes []string) {
	was, _ := edit.old.([]any)
	is, _ := edit.Value.([]any)
	switch list, appended := strings.CutSuffix(edit.Path, "/-"); {
	case edit.Op == "remove":
		return []string{"remove " + fieldOf(edit.Path)}
	case edit.overwritesUnread():
		return []string{fmt.Sprintf("merge into %s: %s", fieldOf(edit.Path), s.encoded(edit.Value))}
	case appended:
		return []string{fmt.Sprintf("add to %s: %s", fieldOf(list), s.encoded(edit.Value))}
	case len(is) > 0 && len(is) < len(was):
		// What is left of the list may lack fields that the manifest has, so it is not to be pasted.
		for _, entry := range was {
			if len(is) > 0 && s.encoded(entry) == s.encoded(is[0]) {
				is = is[1:]
			} else {
				changes = append(changes, fmt.Sprintf("remove from %s: %s", fieldOf(list), s.encoded(entry)))
			}
		}
		if len(is) == 0 {
			return changes
		}
	}
	return []string{fmt.Sprintf("set %s: %s", fieldOf(edit.Path), s.encoded(edit.Value))}
}

var (
	indexInPointer = regexp.MustCompile(`/(\d+)\b`)
	asField        = strings.NewReplacer("/", ".", "~1", "/", "~0", "~")
)

// fieldOf rewrites a JSON pointer as Kubernetes names fields.
func fieldOf(pointer string) string {
	return asField.Replace(indexInPointer.ReplaceAllString(pointer, "[$1]"))[1:]
}
