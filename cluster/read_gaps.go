package cluster

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster/manifest"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// A gap is a doubt that one file raises.
type gap struct {
	Doubt
	file string
}

// refusedResource matches the API server's refusal, as kubectl prints it.
var refusedResource = regexp.MustCompile(`\(Forbidden\): (\S+) is forbidden`)

// skip takes note of text that holds no object.
func (l *loader) skip(file string, why *manifest.Error) {
	l.warnings.add(WarnNotAnObject, why.Err.Error(), locate(file, why).Error())
	refused := refusedResource.FindStringSubmatch(why.Err.Error())
	for _, info := range knownKinds {
		if refused != nil && refused[1] == info.GroupVersionResource().GroupResource().String() {
			l.gaps = append(l.gaps, gap{Doubt{Code: DoubtUnread, Kind: info.Kind}, file})
		}
	}
	for _, kind := range DescribedKinds(l.decoder.kinds) {
		if refused != nil && kind.IsCalled(refused[1]) && strings.Contains(refused[1], ".") {
			l.gaps = append(l.gaps, gap{Doubt{Code: DoubtUnread, Kind: kind}, file})
		}
	}
}

// notePage takes note of a list that goes on. A plain List may go on with any kind.
func (l *loader) notePage(file string, kind Kind) {
	switch _, known := kind.Info(); {
	case kind.Name() == "":
		l.gaps = append(l.gaps, gap{Doubt{Code: DoubtPaged}, file})
	case known || slices.Contains(DescribedKinds(l.decoder.kinds), kind):
		l.gaps = append(l.gaps, gap{Doubt{Code: DoubtPaged, Kind: kind}, file})
	}
}

// doubtsAboutObjects returns those of a snapshot's doubts that the other files
// leave open, and the doubts that these raise.
func (l *loader) doubtsAboutObjects(c *Cluster, saved []Doubt) []Doubt {
	gaps := lists.Map(saved, func(d Doubt) gap { return gap{d, l.snapshotFile} })
	only, several := namespaceOfPods(c)
	// Every cluster has pods in kube-system, and a new one has no others.
	confined := only != "" && only != metav1.NamespaceSystem
	switch {
	case l.snapshot != nil:
		known := slices.ContainsFunc(saved, func(d Doubt) bool { return d.Code == DoubtOneNamespace })
		if confined && !known && l.snapshot.Origin.Kind == FromFiles {
			gaps = append(gaps, gap{Doubt: Doubt{Code: DoubtOneNamespace, Kind: KindPod, Subject: only}})
		}
	case confined:
		gaps = append(gaps, gap{Doubt: Doubt{Code: DoubtOneNamespace, Kind: KindPod, Subject: only}})
		l.warnings.add(WarnOneNamespace, "",
			"every pod is in the namespace "+only+": if they were saved without -A, nodes and queues look emptier than they are")
	case only == "" && !several && l.listed[KindPod] == nil && slices.ContainsFunc(l.objects, isStored(KindNode)):
		gaps = append(gaps, gap{Doubt: Doubt{Code: DoubtUnread, Kind: KindPod}})
	}
	var doubts []Doubt
	for _, g := range slices.Concat(gaps, l.gaps) {
		supplied := g.Code == DoubtUnread && g.Subject == "" && l.suppliedBeside(g.file, g.Kind)
		if !supplied && (g.Code != DoubtOneNamespace || !several) && !slices.Contains(doubts, g.Doubt) {
			doubts = append(doubts, g.Doubt)
		}
	}
	return doubts
}

// suppliedBeside reports whether another file holds stored objects of the kind,
// or a list of it, which may show that there are none.
func (l *loader) suppliedBeside(file string, kind Kind) bool {
	stored := isStored(kind)
	return slices.ContainsFunc(l.listed[kind], func(other string) bool { return other != file }) ||
		slices.ContainsFunc(l.objects, func(o loaded) bool { return o.file != file && stored(o) })
}

func isStored(kind Kind) func(loaded) bool {
	// Measurements are served without being stored, so they have no resourceVersion.
	return func(o loaded) bool {
		return KindOf(o.object) == kind && (!HandWritten(o.object) || kind == KindNodeMetrics)
	}
}

// namespaceOfPods returns the namespace of the pods that came from an API
// server, unless they are in several.
func namespaceOfPods(c *Cluster) (only string, several bool) {
	for pod := range c.Pods().All() {
		// Those that a simulation made have a version too, but no number.
		if resourceVersion(pod) == 0 {
			continue
		}
		if only != "" && only != pod.Namespace {
			return "", true
		}
		only = pod.Namespace
	}
	return only, false
}

// warnOfGaps names the kinds that every such cluster has, but the files do not.
func (l *loader) warnOfGaps(c *Cluster, handWritten bool) {
	grouped := false
	for pod := range c.Pods().All() {
		grouped = grouped || !HandWritten(pod) && pod.Group() != ""
	}
	var missing []string
	expect := func(kind Kind, expected bool) {
		if expected && !handWritten && !l.seen[kind] {
			missing = append(missing, kind.plural())
		}
	}
	if c.Nodes().Len() == 0 {
		missing = append(missing, KindNode.plural())
	}
	expect(KindPod, true)
	expect(KindPodGroup, grouped)
	expect(KindQueue, grouped || l.seen[KindPodGroup] || l.seen[KindVolcanoJob])
	if missing != nil {
		l.warnings.add(WarnMissingKinds, "",
			fmt.Sprintf("%s holds no %s. To save everything:\n  %s", l.name, text.Either(missing), DumpCommand("")))
	}
}

func (l *loader) warnOfMissingClass(c *Cluster, pod *Pod, where loaded) {
	class := pod.Spec.PriorityClassName
	if _, builtIn := systemPriorities[class]; class == "" || builtIn || pod.Spec.Priority != nil || c.PriorityClasses().Get("", class) != nil {
		return
	}
	l.warnings.add(WarnDefaults, "class "+class, fmt.Sprintf("%s:%d: %s: the input has no PriorityClass %q, so its priority is taken as 0",
		where.file, where.line, KeyOf(pod), class))
}
