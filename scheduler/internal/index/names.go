package index

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
)

// resourceNames returns the resources that the objects offer, request or limit.
func resourceNames(objects []cluster.Object) []corev1.ResourceName {
	names := nameSet{}
	seen := map[*cluster.PodSpec]bool{}
	for _, object := range objects {
		if pod, ok := object.(*cluster.Pod); !ok {
			names.addObject(object)
		} else if !seen[pod.Spec] {
			seen[pod.Spec] = true
			names.add(pod.Spec.Requests)
		}
	}
	return slices.Collect(maps.Keys(names))
}

type nameSet map[corev1.ResourceName]bool

func (s nameSet) add(lists ...corev1.ResourceList) {
	for _, list := range lists {
		for name := range list {
			s[name] = true
		}
	}
}

func (s nameSet) addObject(object cluster.Object) {
	switch o := object.(type) {
	case *corev1.Node:
		s.add(o.Status.Allocatable)
	case *vcscheduling.Queue:
		s.add(o.Spec.Capability, o.Spec.Deserved, o.Spec.Guarantee.Resource)
	case *vcscheduling.PodGroup:
		if o.Spec.MinResources != nil {
			s.add(*o.Spec.MinResources)
		}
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
