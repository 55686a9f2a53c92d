package livetest

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/fixtures/controlplane"
	"github.com/vcdebug/vcdebug/inspect"
)

// An inventory is all that a fix could destroy, as the API server has it. It
// shares nothing with the way in which a fix works out its harm.
type inventory map[types.UID]*unstructured.Unstructured

func takeInventory(ctx context.Context) (inventory, error) {
	resources := []schema.GroupVersionResource{{Group: "batch", Version: "v1", Resource: "cronjobs"}}
	for _, kind := range []cluster.Kind{
		cluster.KindNode, cluster.KindQueue, cluster.KindPod, cluster.KindPodGroup, cluster.KindVolcanoJob, cluster.KindBatchJob,
		cluster.KindDeployment, cluster.KindReplicaSet, cluster.KindStatefulSet, cluster.KindClaim, cluster.KindVolume,
		cluster.KindConfigMap, cluster.KindService, cluster.KindResourceQuota,
	} {
		info, _ := kind.Info()
		resources = append(resources, info.GroupVersionResource())
	}
	for _, d := range custom.Descriptions(nil).All() {
		if slices.ContainsFunc(operatorsKinds, func(kind operatorsKind) bool { return kind.name == d.Kind }) {
			resources = append(resources, d.GroupVersionKind().GroupVersion().WithResource(d.Resource))
		}
	}
	all := inventory{}
	for _, resource := range resources {
		list, err := cp.Dynamic.Resource(resource).List(ctx, metav1.ListOptions{})
		if apierrors.IsNotFound(err) { // Its operator is not installed.
			continue
		} else if err != nil {
			return nil, err
		}
		for i := range list.Items {
			all[list.Items[i].GetUID()] = &list.Items[i]
		}
	}
	return all, nil
}

// collected returns the inventory once the garbage collector has nothing left to do.
func collected(t *testing.T) (all inventory) {
	t.Helper()
	controlplane.Eventually(t, "the garbage is collected", func() (err error) {
		if all, err = takeInventory(t.Context()); err != nil {
			return err
		}
		for _, o := range all {
			if refs := o.GetOwnerReferences(); len(refs) > 0 && all[refs[0].UID] == nil && o.GetDeletionTimestamp() == nil {
				return fmt.Errorf("%s %s has outlived its owner", o.GetKind(), o.GetName())
			}
		}
		return nil
	})
	return all
}

// lineage returns o, then its owners.
func (all inventory) lineage(o *unstructured.Unstructured) []*unstructured.Unstructured {
	line := []*unstructured.Unstructured{o}
	if refs := o.GetOwnerReferences(); len(refs) > 0 && all[refs[0].UID] != nil {
		line = append(line, all.lineage(all[refs[0].UID])...)
	}
	return line
}

func (all inventory) named(kind, name string) *unstructured.Unstructured {
	for _, o := range all {
		if o.GetKind() == kind && o.GetName() == name && o.GetDeletionTimestamp() == nil {
			return o
		}
	}
	return nil
}

func isOperators(o *unstructured.Unstructured) bool {
	return slices.ContainsFunc(operatorsKinds, func(kind operatorsKind) bool { return kind.name == o.GetKind() })
}

// attachBelongings has each job own a claim, a ConfigMap and a Service, as the
// tools that submit jobs do.
func attachBelongings(t *testing.T) {
	t.Helper()
	for _, o := range collected(t) {
		isTop := len(o.GetOwnerReferences()) == 0 && (isOperators(o) || slices.Contains([]string{"Pod", "Deployment", "StatefulSet"}, o.GetKind()))
		isJob := o.GetKind() == "Job" || isTop
		if !isJob || o.GetNamespace() != lab || o.GetDeletionTimestamp() != nil {
			continue
		}
		meta := fmt.Sprintf("metadata: {name: of-%s, namespace: lab, ownerReferences: [{apiVersion: %s, kind: %s, name: %[1]s, uid: %[4]s}]}",
			o.GetName(), o.GetAPIVersion(), o.GetKind(), o.GetUID())
		apply(t, "{apiVersion: v1, kind: ConfigMap, "+meta+"}", "{apiVersion: v1, kind: Service, "+meta+", spec: {clusterIP: None}}",
			"{apiVersion: v1, kind: PersistentVolumeClaim, "+meta+", spec: {storageClassName: none, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}")
	}
}

// wantOnlyStatedHarm requires the fix to have named all that is gone since before.
func wantOnlyStatedHarm(t *testing.T, fix inspect.Fix, before inventory) {
	t.Helper()
	after := collected(t)
	for uid, o := range before {
		if now := after[uid]; now != nil && (now.GetDeletionTimestamp() == nil || o.GetDeletionTimestamp() != nil) {
			continue
		}
		if !before.excuses(fix, o, after) {
			t.Errorf("%s %s is gone, and the fix says only: %s; %q", o.GetKind(), o.GetName(), fix.Summary, fix.Harm)
		}
	}
}

var stopsRunningPods = regexp.MustCompile(` loses its |evicts \d+ pod|may go on running`)

func (all inventory) excuses(fix inspect.Fix, gone *unstructured.Unstructured, after inventory) bool {
	harm := strings.Join(fix.Harm, "\n")
	names := func(text string, o *unstructured.Unstructured) bool {
		return strings.Contains(strings.NewReplacer(",", " ", ";", " ", "\n", " ").Replace(text)+" ", "lab/"+o.GetName()+" ")
	}
	var own, victim bool
	for _, o := range all.lineage(gone) {
		own, victim = own || strings.HasPrefix(o.GetName(), stuck), victim || names(harm+"\n"+fix.Summary, o)
	}
	phase, _, _ := unstructured.NestedString(gone.Object, "status", "phase")
	line := all.lineage(gone)
	operatorsPart := len(line) > 1 && isOperators(line[len(line)-1]) && !strings.HasPrefix(gone.GetName(), "of-")
	switch kind := gone.GetKind(); {
	case operatorsPart && kind != "Pod":
		return own || victim
	case kind == "PersistentVolumeClaim":
		return strings.Contains(harm, "PersistentVolumeClaim lab/"+gone.GetName())
	case kind == "ConfigMap" || kind == "Service":
		return (own || victim) && strings.Contains(harm, kind)
	case !own:
		return victim && (kind == "Pod" || kind == "PodGroup" || names(fix.Summary, gone)) && (phase != "Running" || stopsRunningPods.MatchString(harm))
	case len(gone.GetOwnerReferences()) == 0:
		return after.named(kind, gone.GetName()) != nil // It was submitted again.
	case kind == "Pod" && phase == "Running":
		return strings.Contains(harm, "restarts")
	case kind == "Pod" && phase == "Succeeded":
		return strings.Contains(harm, "done again")
	default:
		return kind == "Pod" || strings.HasPrefix(gone.GetName(), "podgroup-") || gone.GetOwnerReferences()[0].Kind == "Job"
	}
}
