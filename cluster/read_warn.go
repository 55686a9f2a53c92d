package cluster

import (
	"fmt"

	"github.com/vcdebug/vcdebug/internal/text"
)

// warnOfGaps points out an input that is plainly less than a cluster.
func (l *loader) warnOfGaps(c *Cluster, handWritten bool) {
	if missing := l.missing(c, handWritten); missing != nil {
		l.warnings.add(WarnMissingKinds, "",
			fmt.Sprintf("%s holds no %s. To save everything:\n  %s", l.name, text.Either(missing), DumpCommand("")))
	}
}

// missing names the kinds that every such cluster has, but the files do not.
func (l *loader) missing(c *Cluster, handWritten bool) []string {
	var names []string
	if c.Nodes().Len() == 0 {
		names = append(names, "nodes")
	}
	if handWritten {
		return names
	}
	grouped := false
	for pod := range c.Pods().All() {
		grouped = grouped || !HandWritten(pod) && pod.Group() != ""
	}
	if !l.seen[KindPod] {
		names = append(names, "pods")
	}
	if grouped && !l.seen[KindPodGroup] {
		names = append(names, "PodGroups")
	}
	if (grouped || l.seen[KindPodGroup] || l.seen[KindVolcanoJob]) && !l.seen[KindQueue] {
		names = append(names, "queues")
	}
	return names
}

func (l *loader) warnOfMissingClass(c *Cluster, pod *Pod, where loaded) {
	class := pod.Spec.PriorityClassName
	if _, builtIn := systemPriorities[class]; class == "" || builtIn || pod.Spec.Priority != nil || c.PriorityClasses().Get("", class) != nil {
		return
	}
	l.warnings.add(WarnDefaults, "class "+class, fmt.Sprintf("%s:%d: %s: the input has no PriorityClass %q, so its priority is taken as 0",
		where.file, where.line, KeyOf(pod), class))
}

// warnOfLimitRanges names those that would have changed a hand-written workload.
func (l *loader) warnOfLimitRanges() {
	const kindLimitRange Kind = "LimitRange"
	if !l.seen[kindLimitRange] {
		return
	}
	written := map[string]bool{}
	for _, o := range l.objects {
		if kind := KindOf(o.object); HandWritten(o.object) && competesByAge(kind) && kind != KindPodGroup && kind != KindQueue {
			written[o.object.GetNamespace()] = true
		}
	}
	for _, o := range l.objects {
		if KindOf(o.object) == kindLimitRange && (written[o.object.GetNamespace()] || o.object.GetNamespace() == "" && written[l.namespace]) {
			l.warnings.add(WarnDefaults, "limits", fmt.Sprintf("%s:%d: the default requests of %s are not applied; write them into the pods",
				o.file, o.line, KeyOf(o.object)))
		}
	}
}
