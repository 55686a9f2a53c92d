package inspect

import (
	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/text"
)

// Strays returns the pods that seem meant for a job's PodGroup, and are not in it: those that
// wait for one missing PodGroup whose name is a slip away, and those that name it in a label.
func (in *Inspector) Strays(w *workload.Workload) (misspelt, labelled []*cluster.Pod) {
	namespace, name := cluster.SplitName(w.Group)
	for pod := range in.cluster.Pods().In(namespace).All() {
		switch own := pod.Group(); {
		case own == name || !pod.Active():
		case pod.Labels[cluster.GroupAnnotation] == name:
			labelled = append(labelled, pod)
		case len(misspelt) > 0 && own != misspelt[0].Group():
		case own != "" && pod.Waiting() && in.cluster.PodGroups().Get(namespace, own) == nil && text.SlipFor(own, []string{name}) != "":
			misspelt = append(misspelt, pod)
		}
	}
	return misspelt, labelled
}

// sayStrays reads a whole namespace, so it is left out of a list of jobs.
func (d *diagnosis) sayStrays(w *wording) {
	if d.shared.depth != depthFull {
		return
	}
	misspelt, labelled := d.in.Strays(d.w)
	if len(misspelt) > 0 {
		w.say("%s %s the PodGroup %s, which does not exist and may be a slip for this one",
			podsPhrase(misspelt), text.Agree(len(misspelt), "names", "name"), misspelt[0].Group())
	}
	if len(labelled) > 0 {
		w.say("%s %s %s as a label, and only the annotation counts", podsPhrase(labelled), text.Agree(len(labelled), "has", "have"), cluster.GroupAnnotation)
	}
}

// sayGroupElsewhere tells of a PodGroup without pods that has a missing one's name, in another namespace.
func (d *diagnosis) sayGroupElsewhere(name string, w *wording) {
	if d.shared.depth != depthFull {
		return
	}
	for group := range d.in.cluster.PodGroups().All() {
		if group.Name == name && len(d.in.scheduler.JobPods(cluster.NameOf(group))) == 0 {
			w.say("namespace %s has one of that name, but a pod can join only one of its own namespace", group.Namespace)
			return
		}
	}
}
