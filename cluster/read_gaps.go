package cluster

import (
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster/manifest"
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
}

// notePage takes note of a list that goes on. A plain List may go on with any kind.
func (l *loader) notePage(file string, kind Kind) {
	if _, known := kind.Info(); known {
		l.gaps = append(l.gaps, gap{Doubt{Code: DoubtPaged, Kind: kind}, file})
	} else if kind.Name() == "" {
		l.gaps = append(l.gaps, gap{Doubt{Code: DoubtPaged}, file})
	}
}

// doubtsAboutObjects returns those of a snapshot's doubts that the other files
// leave open, and the doubts that these raise.
func (l *loader) doubtsAboutObjects(c *Cluster, saved []Doubt) []Doubt {
	var gaps []gap
	for _, doubt := range saved {
		gaps = append(gaps, gap{doubt, l.snapshotFile})
	}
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
