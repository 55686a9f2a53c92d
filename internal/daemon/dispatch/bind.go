package dispatch

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/daemon/mirror"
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
}

func (d *Dispatcher) bindOrder(bind scheduler.Bind) *order {
	assumed := mirror.Assume(d.Mirror, bind.Pod, func(pod *cluster.Pod) (*cluster.Pod, bool) {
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
	if pod, _ := b.Mirror.Get(cluster.KeyOf(b.Pod)).(*cluster.Pod); pod == nil || pod.UID != b.Pod.UID {
		return errPodDeleted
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
	err := b.Client.Pods(b.Pod.Namespace).Bind(ctx, &corev1.Binding{
		// The UID keeps the bind from a new pod of the same name.
		ObjectMeta: metav1.ObjectMeta{Namespace: b.Pod.Namespace, Name: b.Pod.Name, UID: b.Pod.UID},
		Target:     corev1.ObjectReference{Kind: "Node", Name: b.Node},
	}, metav1.CreateOptions{})
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) || last && answered(err) {
		return b.settle(ctx, finalError{err})
	}
	return err
}

func (b *binding) node() *corev1.Node {
	node, _ := b.Mirror.Get(cluster.Key{Kind: cluster.KindNode, Name: b.Node}).(*corev1.Node)
	return node
}

// settle returns failure, unless an earlier request whose answer was lost
// turns out to have bound the pod.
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
	case pod.Spec.NodeName == b.Node:
		return nil
	case pod.Spec.NodeName != "":
		return final(fmt.Sprintf("something else bound the pod to %s", pod.Spec.NodeName))
	}
	return failure
}
