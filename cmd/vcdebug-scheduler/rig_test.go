package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"

	"github.com/vcdebug/vcdebug/fixtures/controlplane"
)

// asScheduler makes the test binary run as vcdebug-scheduler.
const asScheduler = "VCDEBUG_TEST_AS_SCHEDULER"

// shared is started by the first test that needs it.
var shared *controlplane.ControlPlane

func TestMain(m *testing.M) {
	if os.Getenv(asScheduler) != "" {
		main()
	}
	status := m.Run()
	if shared != nil {
		shared.Stop()
	}
	os.Exit(status)
}

// A rig is an empty cluster with a stand-in kubelet, for one test. The test
// fails if at any moment a node holds more than it has.
type rig struct {
	testing.TB
	cp *controlplane.ControlPlane
	// account holds the rights of deploy/scheduler.yaml, and no more.
	account *controlplane.User
	// capacity holds each node's CPUs.
	capacity sync.Map
}

func newRig(tb testing.TB) *rig {
	tb.Helper()
	controlplane.SkipIfShort(tb)
	r := &rig{TB: tb, cp: shared}
	if r.cp == nil {
		var err error
		shared, err = controlplane.Start(tb.Context(), controlplane.Options{})
		r.check(err)
		r.cp = shared
	}
	r.account = r.serviceAccount("vcdebug-scheduler")
	r.check(r.cp.Reset(tb.Context()))
	// The authorizer's cache must lose the old grants before it gets the new.
	r.awaitRight(r.account, false, authorizationv1.ResourceAttributes{Verb: "list", Resource: "nodes"})
	r.deploy("scheduler.yaml")
	r.awaitBasicRights(r.account)
	r.cp.StartKubelet(tb.Context())
	r.guardNodes()
	r.apply(queue("default", ""))
	return r
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) apply(manifests ...string) {
	r.Helper()
	for _, manifest := range manifests {
		r.check(r.cp.Apply(r.Context(), manifest))
	}
}

func (r *rig) deploy(file string) {
	r.Helper()
	manifests, err := os.ReadFile(filepath.Join("..", "..", "deploy", file))
	r.check(err)
	r.apply(string(manifests))
}

func (r *rig) serviceAccount(name string) *controlplane.User {
	r.Helper()
	user, err := r.cp.User("system:serviceaccount:volcano-system:" + name)
	r.check(err)
	return user
}

func (r *rig) awaitBasicRights(user *controlplane.User) {
	r.Helper()
	r.awaitRight(user, true, authorizationv1.ResourceAttributes{Verb: "list", Resource: "nodes"})
	r.awaitRight(user, true, authorizationv1.ResourceAttributes{Verb: "list", Resource: "configmaps", Namespace: "volcano-system"})
}

func (r *rig) awaitRight(user *controlplane.User, allowed bool, to authorizationv1.ResourceAttributes) {
	r.Helper()
	r.until("RBAC takes effect", func() error {
		review, err := r.cp.Client.AuthorizationV1().SubjectAccessReviews().Create(r.Context(), &authorizationv1.SubjectAccessReview{
			Spec: authorizationv1.SubjectAccessReviewSpec{User: user.Name, ResourceAttributes: &to},
		}, metav1.CreateOptions{})
		if err == nil && review.Status.Allowed != allowed {
			err = fmt.Errorf("%s %s: allowed is %t", to.Verb, to.Resource, review.Status.Allowed)
		}
		return err
	})
}

// until gives up in time to show the logs, which a test's timeout would not.
func (r *rig) until(what string, check func() error) {
	r.Helper()
	timeout := controlplane.Timeout
	if t, isTest := r.TB.(*testing.T); isTest {
		if deadline, set := t.Deadline(); set {
			timeout = time.Until(deadline) / 3
		}
	}
	ctx, cancel := context.WithTimeout(r.Context(), timeout)
	defer cancel()
	if err := controlplane.Wait(ctx, check); err != nil {
		r.Fatalf("waiting until %s: %v", what, err)
	}
}

// guardNodes sums each node's pods after every change that the API server reports.
func (r *rig) guardNodes() {
	var overfilled error
	var pods cache.Store
	check := func(changed any) {
		node, held := changed.(*corev1.Pod).Spec.NodeName, int64(0)
		for _, pod := range pods.List() {
			if spec := &pod.(*corev1.Pod).Spec; spec.NodeName == node {
				held += spec.Containers[0].Resources.Requests.Cpu().MilliValue()
			}
		}
		if cpus, known := r.capacity.Load(node); known && held > 1000*int64(cpus.(int)) {
			overfilled = errors.Join(overfilled, fmt.Errorf("%s has %d CPUs and held %dm", node, cpus, held))
		}
	}
	pods, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(r.cp.Client.CoreV1().RESTClient(), "pods", namespace, fields.OneTermNotEqualSelector("spec.nodeName", "")),
		ObjectType:    &corev1.Pod{},
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: check},
	})
	ctx, stop := context.WithCancel(r.Context())
	var running sync.WaitGroup
	running.Go(func() { informer.RunWithContext(ctx) })
	r.Cleanup(func() {
		stop()
		running.Wait()
		if overfilled != nil {
			r.Error(overfilled)
		}
	})
}
