package cluster

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/internal/lists"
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
		origin.Unsought = slices.DeleteFunc(append(origin.Unsought, l.unsoughtOfUser(origin.Unread)...), l.addsToSnapshot)
	}
	only, written := l.noteManifests()
	// A snapshot of manifests is no more of a cluster than they were.
	origin.Manifests, origin.Written = only || origin.Manifests && !l.seen[KindNode], written
	in.Cluster, in.Now = l.complete(in.Now)
	if l.snapshot != nil && len(origin.Written) > 0 {
		origin.Applied = l.filesOf(origin.Written)
	}
	if l.snapshot == nil {
		origin.Unread = lists.Filter(kindsExcept(nil), func(kind Kind) bool { return !l.seen[kind] && !kind.addOn() })
		origin.Unsought = lists.Filter(DescribedKinds(l.decoder.kinds), func(kind Kind) bool { return !l.seen[kind] })
		origin.HandWritten = !slices.ContainsFunc(l.objects, func(o loaded) bool { return !HandWritten(o.object) })
		in.Cluster = withImpliedQueues(in.Cluster)
		l.warnOfGaps(in.Cluster, origin.HandWritten)
	}
	origin = origin.Showing(in.Cluster)
	in.Cluster = in.Cluster.ReadFrom(origin)
	if in.Now.IsZero() {
		in.Now = presentOf(in.Cluster)
	}
	origin.Doubts = l.doubtsAboutObjects(in.Cluster, origin.Doubts)
	l.findSetup(&in, &origin)
	origin.Warnings = JoinWarnings(origin.Warnings, l.warnings.list())
	return in, origin, nil
}

func (l *loader) isSnapshot(file string) bool { return l.snapshot != nil && file == l.snapshotFile }

// addsToSnapshot reports whether a file beside the snapshot holds the kind, or a list of it.
func (l *loader) addsToSnapshot(kind Kind) bool {
	return l.listed[kind] != nil ||
		l.seen[kind] && slices.ContainsFunc(l.objects, func(o loaded) bool { return !l.isSnapshot(o.file) && KindOf(o.object) == kind })
}

// unsoughtOfUser returns the user's own kinds that a snapshot shows no sign of having looked for.
func (l *loader) unsoughtOfUser(unread []Kind) []Kind {
	return slices.DeleteFunc(describedExcept(l.decoder.kinds, unread), func(kind Kind) bool {
		return kind.Described() || slices.ContainsFunc(l.objects, func(o loaded) bool {
			_, whole := o.object.(*custom.Object)
			return whole && KindOf(o.object) == kind
		})
	})
}

// dropUnrelated keeps, of the kinds not modelled, the workloads and whatever
// owns a kept object.
func (l *loader) dropUnrelated() {
	unrelated := func(o loaded) bool {
		_, unmodelled := o.object.(*Owner)
		return unmodelled && o.pods != makesPods && !l.isSnapshot(o.file)
	}
	owners := map[Object]bool{}
	var markOwners func(Object)
	markOwners = func(o Object) {
		for _, ref := range o.GetOwnerReferences() {
			for _, namespace := range [...]string{o.GetNamespace(), ""} {
				if at, _, found := l.find(Key{KindFor(ref.APIVersion, ref.Kind), namespace, ref.Name}); found && !owners[l.objects[at].object] {
					owners[l.objects[at].object] = true
					markOwners(l.objects[at].object)
				}
			}
		}
	}
	for _, o := range l.objects {
		if !unrelated(o) {
			markOwners(o.object)
		}
	}
	dropped := func(o loaded) bool { return unrelated(o) && !owners[o.object] }
	for _, o := range lists.Filter(l.objects, dropped) {
		l.warnOfSkipping(o)
	}
	l.objects, l.index = slices.DeleteFunc(l.objects, dropped), nil
}

// filesOf names the files that hold some objects.
func (l *loader) filesOf(keys []Key) string {
	var files []string
	for _, o := range l.objects {
		if !l.isSnapshot(o.file) && !slices.Contains(files, o.file) && slices.Contains(keys, KeyOf(o.object)) {
			files = append(files, o.file)
		}
	}
	return strings.Join(files, ", ")
}

// complete applies the defaults, in place: nothing else holds the objects yet. It
// returns now, a snapshot's time, or that of a dump; for manifests alone it stays zero.
func (l *loader) complete(now time.Time) (*Cluster, time.Time) {
	for _, o := range l.objects {
		if o.replaces != nil {
			inherit(o.object, o.replaces)
		}
	}
	c := New(lists.Map(l.objects, func(o loaded) Object { return o.object })...)
	d := newDefaults(c)
	if last := lastCreation(c); !last.IsZero() {
		d.created = metav1.NewTime(last.Add(time.Second))
	}
	if now.IsZero() && slices.ContainsFunc(l.objects, func(o loaded) bool { return KindOf(o.object) == KindNode && !HandWritten(o.object) }) {
		now = presentOf(c)
	}
	// Beside a saved cluster, a manifest is submitted at its time, and has not waited yet.
	if now.After(d.created.Time) {
		d.created = metav1.NewTime(now)
	}
	for _, o := range l.objects {
		if !HandWritten(o.object) || l.isSnapshot(o.file) {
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
	return c, now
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
			meta := metav1.ObjectMeta{Name: name, Annotations: map[string]string{impliedAnnotation: "true"}}
			implied.Put = append(implied.Put, c.WithDefaults(&vcscheduling.Queue{ObjectMeta: meta}))
		}
	}
	return c.Apply(implied)
}
