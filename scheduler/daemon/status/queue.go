package status

import (
	"context"
	"fmt"
	"math"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
)

var queues = vcscheduling.SchemeGroupVersion.WithResource("queues")

// CreateQueues makes the root queue and the default queue, if c lacks them.
func CreateQueues(ctx context.Context, client dynamic.Interface, c *cluster.Cluster, defaultQueue string) error {
	for _, name := range []string{cluster.RootQueue, defaultQueue} {
		if c.Queues().Get("", name) != nil {
			continue
		}
		queue := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": vcscheduling.SchemeGroupVersion.String(), "kind": "Queue",
			"metadata": map[string]any{"name": name},
			"spec":     map[string]any{"weight": int64(1), "reclaimable": name != cluster.RootQueue},
		}}
		if _, err := client.Resource(queues).Create(ctx, queue, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("creating queue %s: %w", name, err)
		}
	}
	return nil
}

func (p *Publisher) reportQueue(outcome *scheduler.QueueOutcome) {
	key, allocated := cluster.Key{Kind: cluster.KindQueue, Name: outcome.Name}, quantities(outcome.Status)
	if queue, _ := p.Cache.Get(key).(*vcscheduling.Queue); queue == nil || sameAmounts(queue.Status.Allocated, allocated) {
		p.groups.cancel(key)
		return
	}
	p.groups.set(key, func(ctx context.Context) error { return p.writeAllocated(ctx, key.Name, allocated) })
}

// writeAllocated leaves the rest of the status to the queue controller.
func (p *Publisher) writeAllocated(ctx context.Context, name string, allocated corev1.ResourceList) error {
	object, err := p.Custom.Resource(queues).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	var status vcscheduling.QueueStatus
	if err := readStatus(object, &status); err != nil || sameAmounts(status.Allocated, allocated) {
		return err
	}
	amounts := map[string]string{}
	for name, quantity := range allocated {
		amounts[string(name)] = quantity.String()
	}
	if err := unstructured.SetNestedStringMap(object.Object, amounts, "status", "allocated"); err != nil {
		return err
	}
	_, err = p.Custom.Resource(queues).UpdateStatus(ctx, object, metav1.UpdateOptions{})
	return err
}

// quantities always lists cpu and memory, as Volcano does.
func quantities(resources cluster.Resources) corev1.ResourceList {
	list := corev1.ResourceList{corev1.ResourceCPU: {}, corev1.ResourceMemory: {}}
	for _, amount := range resources {
		inBytes := amount.Name == corev1.ResourceMemory || amount.Name == corev1.ResourceEphemeralStorage ||
			strings.HasPrefix(string(amount.Name), corev1.ResourceHugePagesPrefix)
		switch {
		case amount.Value == 0:
		case inBytes:
			list[amount.Name] = *resource.NewQuantity(int64(math.Round(amount.Value)), resource.BinarySI)
		default:
			list[amount.Name] = *resource.NewMilliQuantity(int64(math.Round(amount.Value*1000)), resource.DecimalSI)
		}
	}
	return list
}

// sameAmounts takes what is not listed as zero.
func sameAmounts(a, b corev1.ResourceList) bool {
	for _, list := range []corev1.ResourceList{a, b} {
		for name := range list {
			if !a[name].Equal(b[name]) {
				return false
			}
		}
	}
	return true
}
