package cluster

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// finish makes an input of what has been loaded.
func (l *loader) finish() (Input, Origin, error) {
	if len(l.seen) == 0 && l.snapshot == nil {
		why := strings.Join(append(l.warnings.list().WarningTexts, ""), "\n")
		return Input{}, Origin{}, fmt.Errorf("%s: found no Kubernetes objects in YAML or JSON\n%sTo save a cluster:\n  %s",
			l.name, why, DumpCommand(""))
	}
	l.dropUnrelated()
	in, origin := Input{}, Origin{Kind: FromFiles, Name: l.name}
	if l.snapshot != nil {
		in = l.snapshot.Input
		in.Setup = in.Setup.Opened()
		origin = l.snapshot.Origin.ofSnapshot(in.Setup)
		origin.Unread = slices.DeleteFunc(origin.Unread, l.addsToSnapshot)
	}
	in.Cluster = l.complete()
	if l.snapshot == nil {
		origin.Unread = l.unread()
		origin.HandWritten = !slices.ContainsFunc(l.objects, func(o loaded) bool { return !HandWritten(o.object) })
		in.Cluster = withImpliedQueues(in.Cluster)
		l.warnOfGaps(in.Cluster, origin.HandWritten)
	}
	if in.Now.IsZero() {
		in.Now = presentOf(in.Cluster)
	}
	origin.Doubts = l.doubtsAboutObjects(in.Cluster, origin.Doubts)
	l.findSetup(&in, &origin)
	origin.Warnings = JoinWarnings(origin.Warnings, l.warnings.list())
	return in, origin, nil
}

func (l *loader) isSnapshot(file string) bool { return l.snapshot != nil && file == l.snapshotFile }

func (l *loader) inSnapshot(o loaded) bool { return l.isSnapshot(o.file) }

// addsToSnapshot reports whether a file beside the snapshot holds the kind, or a list of it.
func (l *loader) addsToSnapshot(kind Kind) bool {
	return l.listed[kind] != nil ||
		l.seen[kind] && slices.ContainsFunc(l.objects, func(o loaded) bool { return !l.inSnapshot(o) && KindOf(o.object) == kind })
}

// workloadGroups serve kinds that are worth naming even before they own anything.
var workloadGroups = []string{
	"kubeflow.org", "trainer.kubeflow.org", "ray.io", "sparkoperator.k8s.io", "spark.apache.org", "flink.apache.org",
	"jobset.x-k8s.io", "leaderworkerset.x-k8s.io", "batch.paddlepaddle.org", "flow.volcano.sh", "batch.volcano.sh", "batch",
}

func isWorkload(o Object) bool {
	kind := KindOf(o)
	if strings.HasPrefix(kind.Name(), "Cluster") || kind.Name() == "Profile" {
		return false
	}
	return kind == "DaemonSet.apps" || kind == "Workflow.argoproj.io" || slices.Contains(workloadGroups, kind.GroupKind().Group)
}

// dropUnrelated keeps, of the kinds not modelled, the workloads and whatever
// owns a kept object.
func (l *loader) dropUnrelated() {
	keep := make([]bool, len(l.objects))
	var mark func(at int)
	mark = func(at int) {
		keep[at] = true
		o := l.objects[at].object
		for _, owner := range o.GetOwnerReferences() {
			for _, namespace := range [...]string{o.GetNamespace(), ""} {
				if next, found := l.index[Key{KindFor(owner.APIVersion, owner.Kind), namespace, owner.Name}]; found && !keep[next] {
					mark(next)
				}
			}
		}
	}
	for at, o := range l.objects {
		if _, other := o.object.(*Owner); !other || isWorkload(o.object) || l.inSnapshot(o) {
			mark(at)
		}
	}
	kept := make([]loaded, 0, len(l.objects))
	for at, o := range l.objects {
		if keep[at] {
			kept = append(kept, o)
		}
	}
	l.warnOfLimitRanges()
	l.objects, l.index = kept, nil
}

// complete applies the defaults, in place: nothing else holds the objects yet.
func (l *loader) complete() *Cluster {
	objects := make([]Object, len(l.objects))
	for i, o := range l.objects {
		objects[i] = o.object
		if o.replaces != nil {
			inherit(o.object, o.replaces)
		}
	}
	c := New(objects...)
	d := newDefaults(c)
	d.created = afterAll(c)
	for _, o := range l.objects {
		if !HandWritten(o.object) || l.inSnapshot(o) {
			continue
		}
		if pod, ok := o.object.(*Pod); ok {
			l.warnOfMissingClass(c, pod, o)
		}
		d.apply(o.object)
		if o.replaces != nil {
			o.object.SetResourceVersion(o.replaces.GetResourceVersion())
		}
	}
	return c
}

func (l *loader) unread() []Kind {
	var kinds []Kind
	for _, info := range knownKinds {
		if !l.seen[info.Kind] && !info.Kind.addOn() {
			kinds = append(kinds, info.Kind)
		}
	}
	return kinds
}

// withImpliedQueues adds the queues that Volcano creates, unless the input
// came from a Volcano whose real ones could be different.
func withImpliedQueues(c *Cluster) *Cluster {
	for _, kind := range [...]Kind{KindQueue, KindPodGroup, KindVolcanoJob} {
		for o := range c.Of(kind).All() {
			if !HandWritten(o) && !fromKubeBatch(metav1.TypeMeta{APIVersion: APIVersionOf(o)}) {
				return c
			}
		}
	}
	var implied Delta
	for _, name := range [...]string{RootQueue, DefaultQueue} {
		if c.Queues().Get("", name) == nil {
			implied.Put = append(implied.Put, impliedQueue(name))
		}
	}
	return c.Apply(implied)
}
