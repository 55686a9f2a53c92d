package index

import (
	"iter"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/profile"
	"github.com/vcdebug/vcdebug/scheduler/vector"
)

// Each name widens every vector, so those that no pod can be placed by are bounded.
const (
	// maxUnoffered is for the resources that only pods and PodGroups name. Any tenant can make those up.
	maxUnoffered = 64
	// maxOffered is for those that nodes and queues name.
	maxOffered = 1000
)

// spaceOf returns the resources that the objects offer, request or limit. If too
// many are offered, it keeps those that are on a node and requested, and the queues' unless
// they too are many. If too many are only requested, those share the dimension [vector.Unoffered].
func spaceOf(objects iter.Seq[cluster.Object], p *profile.Profile) *vector.Space {
	kept, onNodes, limited, unoffered := nameSet{}, nameSet{}, nameSet{}, nameSet{}
	for object := range objects {
		switch o := object.(type) {
		case *corev1.Node:
			onNodes.add(o.Status.Allocatable)
		case *vcscheduling.Queue:
			limited.add(o.Spec.Capability, o.Spec.Deserved, o.Spec.Guarantee.Resource)
		default:
			kept.addDrivers(object)
		}
	}
	// A queue that names a resource is treated differently even if no pod requests it.
	if len(limited) <= maxOffered {
		maps.Copy(kept, limited)
	}
	maps.Copy(limited, onNodes)
	partial := len(limited) > maxOffered && !p.Unlimited
	if !partial {
		maps.Copy(kept, limited)
	}
	seen := map[*cluster.PodSpec]bool{}
	for object := range objects {
		for name := range newRequests(object, seen) {
			switch {
			case kept[name] || !vector.Counted(name):
			case onNodes[name]:
				kept[name] = true
			case len(unoffered) <= maxUnoffered || p.Unlimited:
				unoffered[name] = true
			}
		}
	}
	if len(unoffered) > maxUnoffered && !p.Unlimited {
		unoffered = nameSet{vector.Unoffered: true}
	}
	space := vector.NewSpace(slices.AppendSeq(slices.Collect(maps.Keys(kept)), maps.Keys(unoffered)), p.Tolerance)
	space.Partial = partial
	return space
}

// spaceHolds reports whether ix's space gives the same sessions as the one of
// c, which differs from ix's input by delta.
func (ix *Index) spaceHolds(c *cluster.Cluster, delta cluster.Delta) bool {
	if delta.Empty() {
		return true
	}
	// What is pooled or left out of a wide space depends on every object, also those that went.
	if _, pooled := ix.Space.Dim(vector.Unoffered); pooled || ix.Space.Partial || ix.Space.Len() > maxUnoffered {
		return ix.Space.Equal(spaceOf(c.All(), ix.Profile))
	}
	needed := spaceOf(slices.Values(delta.Put), ix.Profile)
	for d := range needed.Len() {
		if _, known := ix.Space.Dim(needed.Name(d)); !known {
			return false
		}
	}
	return !needed.Partial
}

// newRequests returns what an object requests, unless it is a pod whose spec was seen.
func newRequests(object cluster.Object, seen map[*cluster.PodSpec]bool) corev1.ResourceList {
	if pod, ok := object.(*cluster.Pod); ok && !seen[pod.Spec] {
		seen[pod.Spec] = true
		return pod.Spec.Requests
	}
	if group, ok := object.(*vcscheduling.PodGroup); ok {
		return ptr.Deref(group.Spec.MinResources, nil)
	}
	return nil
}

type nameSet map[corev1.ResourceName]bool

func (s nameSet) add(lists ...corev1.ResourceList) {
	for _, list := range lists {
		for name := range list {
			s[name] = true
		}
	}
}

// addDrivers adds the resources that count attached volumes.
func (s nameSet) addDrivers(object cluster.Object) {
	switch o := object.(type) {
	case *storagev1.CSINode:
		for _, driver := range o.Spec.Drivers {
			s[attachResource(driver.Name)] = true
		}
	case *storagev1.StorageClass:
		s[attachResource(o.Provisioner)] = true
	case *corev1.PersistentVolume:
		if o.Spec.CSI != nil {
			s[attachResource(o.Spec.CSI.Driver)] = true
		}
	}
}
