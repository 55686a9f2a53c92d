package dispatch

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/live"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

var (
	errPodDeleted  = final("the pod was deleted")
	errNodeDeleted = final("the node was deleted")
)

type binding struct {
	*Dispatcher
	scheduler.Bind
	// claimed counts the volume bindings that have been asked for.
	claimed  int
	deadline time.Time
	// sent is set once a request may have reached the API server.
	sent bool
	// doubted is when a request last ended without a certain answer.
	doubted time.Time
}

func (d *Dispatcher) bindOrder(bind scheduler.Bind) *order {
	assumed := live.Assume(d.Cache, bind.Pod, func(pod *cluster.Pod) (*cluster.Pod, bool) {
		placed := *pod
		placed.Node, placed.Binding = bind.Node, true
		return &placed, pod.Node == ""
	})
	b := &binding{Dispatcher: d, Bind: bind, deadline: time.Now().Add(volumeTimeout)}
	return &order{
		outcome:     Outcome{Result: trace.Result{Kind: trace.KindAllocate, Node: bind.Node}, Subject: bind.Pod},
		try:         b.try,
		assumptions: append(b.assumeVolumes(), assumed),
	}
}

func (b *binding) try(ctx context.Context, last bool) error {
	switch pod, _ := b.Cache.Get(cluster.KeyOf(b.Pod)).(*cluster.Pod); {
	case pod == nil || pod.UID != b.Pod.UID:
		return errPodDeleted
	case pod.Node != "":
		return b.boundTo(pod.Node)
	}
	// The API server would bind a pod to a node that is gone.
	if b.node() == nil {
		return b.settle(ctx, errNodeDeleted)
	}
	if !b.sent {
		if err := b.bindVolumes(ctx); err != nil {
			return err
		}
	}
	b.sent = true
	// The client's own retries would hide an uncertain answer behind a later refusal.
	request := b.Client.RESTClient().Post().MaxRetries(0)
	err := request.Namespace(b.Pod.Namespace).Resource("pods").Name(b.Pod.Name).SubResource("binding").Body(&corev1.Binding{
		// The UID keeps the bind from a new pod of the same name.
		ObjectMeta: metav1.ObjectMeta{Namespace: b.Pod.Namespace, Name: b.Pod.Name, UID: b.Pod.UID},
		Target:     corev1.ObjectReference{Kind: "Node", Name: b.Node},
	}).Do(ctx).Error()
	switch {
	case apierrors.IsConflict(err), apierrors.IsNotFound(err), last && refused(err):
		return b.settle(ctx, finalError{err})
	case err != nil && !refused(err) && !apierrors.IsTooManyRequests(err):
		b.doubted = time.Now()
	}
	return err
}

func (b *binding) boundTo(node string) error {
	if node != b.Node {
		return final("something else bound the pod to " + node)
	}
	return nil
}

func (b *binding) node() *corev1.Node {
	node, _ := b.Cache.Get(cluster.Key{Kind: cluster.KindNode, Name: b.Node}).(*corev1.Node)
	return node
}

// settle returns failure, unless an earlier request whose answer was lost
// turns out to have bound the pod, or still could.
func (b *binding) settle(ctx context.Context, failure error) error {
	if !b.sent {
		return failure
	}
	pod, err := b.Client.Pods(b.Pod.Namespace).Get(ctx, b.Pod.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err), err == nil && pod.UID != b.Pod.UID:
		return errPodDeleted
	case err != nil:
		return errUnsettled
	case pod.Spec.NodeName != "":
		return b.boundTo(pod.Spec.NodeName)
	case time.Since(b.doubted) < lateness && pod.DeletionTimestamp == nil && b.node() != nil:
		return fmt.Errorf("%s, but an earlier request may still take effect", failure.Error())
	}
	return failure
}
