package cluster

import (
	"fmt"
	"slices"

	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// IsWorkload reports whether o is a pod or a gang, or leads to pods. Of the
// kinds that are not modelled, an input holds no others.
func IsWorkload(o Object) bool {
	switch o := o.(type) {
	case *Owner:
		return KindOf(o).MayBeWorkload()
	case *custom.Object:
		return !o.Description().Part
	}
	return competesByAge(o) && KindOf(o) != KindQueue
}

// MayWantPods reports whether o is a workload whose controller is not simulated,
// and that may wait for pods even if it has made nothing yet.
func MayWantPods(o Object) bool {
	owner, unread := o.(*Owner)
	return unread && IsWorkload(o) && (owner.Workload || HandWritten(o))
}

// IsUnread reports whether objects of a kind may exist although the input has
// none. Hand-written files are taken to be whole, but for their nodes. Manifests
// are not: what their workloads name may be in the cluster.
func (o Origin) IsUnread(kind Kind) bool {
	isPart := kind.Described() && !kind.MayBeWorkload()
	if info, known := kind.Info(); o.Manifests && (kind == KindClaim || isPart || known && !info.Namespaced && !kind.addOn()) {
		return true
	}
	return (slices.Contains(o.Unread, kind) || slices.Contains(o.Unsought, kind)) && (!o.HandWritten || kind == KindNode)
}

// onlyManifests reports whether the files are something to submit, and no
// cluster. A workload that kubectl printed counts; its pods would make a dump.
func (l *loader) onlyManifests() bool {
	isDumped := func(o loaded) bool {
		kind := KindOf(o.object)
		return !HandWritten(o.object) && (!IsWorkload(o.object) || kind == KindPod || kind == KindPodGroup)
	}
	return l.snapshot == nil && !l.seen[KindNode] && !slices.ContainsFunc(l.objects, isDumped) &&
		slices.ContainsFunc(l.objects, func(o loaded) bool { return IsWorkload(o.object) })
}

// noteManifests returns whether the files are only manifests, and the workloads that a person gave.
func (l *loader) noteManifests() (only bool, written []Key) {
	only = l.onlyManifests()
	namespace := l.namespace
	if only && l.manifestNamespace != nil {
		namespace = l.manifestNamespace()
	}
	owners := map[Key]bool{}
	var idle []Key
	for i, o := range l.objects {
		if o.homeless && namespace != l.namespace {
			o.object.SetNamespace(namespace)
		}
		for _, ref := range o.object.GetOwnerReferences() {
			owners[ReferencedKey(o.object, ref)] = true
		}
		if IsWorkload(o.object) && (only || HandWritten(o.object) && !l.isSnapshot(o.file)) {
			written = append(slices.Grow(written, len(l.objects)-i), KeyOf(o.object))
			if _, unread := o.object.(*Owner); unread {
				idle = append(idle, KeyOf(o.object))
			}
		}
	}
	if idle = slices.DeleteFunc(idle, func(key Key) bool { return owners[key] }); len(idle) > 0 {
		const most = 4
		l.warnings.add(WarnNoController, "", "no controller is simulated for "+text.List(lists.Map(idle, Key.String), most)+
			", so no pods come of "+text.Agree(len(idle), "it", "them"))
	}
	return only, written
}

// warnOfSkipping names a person's custom resource that was judged by its kind's name.
func (l *loader) warnOfSkipping(o loaded) {
	if o.pods == configures {
		l.warnings.add(WarnUnknownKind, "unknown kind", fmt.Sprintf("%s:%d: %s is skipped: by its kind it runs nothing, and it holds no pod template",
			o.file, o.line, KeyOf(o.object)))
	}
}
