package main

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/fixtures/controlplane"
	"github.com/vcdebug/vcdebug/scheduler/profile"
)

func TestShadowAgreesWithVolcano(t *testing.T) {
	controlplane.NeedVolcano(t, controlplane.VolcanoScheduler)
	r := newRig(t)
	volcano, err := r.cp.StartVolcanoScheduler(evictingConfig, "--schedule-period=200ms")
	r.check(err)
	t.Cleanup(volcano.Kill)
	r.newShadow().configure(evictingConfig).start().exercise()
}

func TestShadowRecordsEveryPlacementOfVolcano(t *testing.T) {
	controlplane.NeedVolcano(t, controlplane.VolcanoScheduler, controlplane.VolcanoControllers)
	r := newRig(t)
	r.addNodes(32, "a", "b", "c", "d", "e", "f")
	volcano, err := r.cp.StartVolcanoScheduler(profile.Default().HelmConfig, "--schedule-period=200ms")
	r.check(err)
	t.Cleanup(volcano.Kill)
	controllers, err := r.cp.StartVolcanoControllers()
	r.check(err)
	t.Cleanup(controllers.Kill)
	p := r.newShadow("--schedule-period=1s").start()

	var gangs []gang
	for i := range 50 {
		g := gang{name: fmt.Sprint("gang", i), pods: 2 + i%3, cpus: 1}
		shape := strings.NewReplacer("minAvailable: 3", fmt.Sprint("minAvailable: ", g.pods), "replicas: 6", fmt.Sprint("replicas: ", g.pods))
		r.apply(shape.Replace(volcanoJob(g.name, "1")))
		// Some come alone and some together.
		if gangs = append(gangs, g); i < 20 || i%10 == 9 {
			r.awaitBound(g.name, g.pods)
		}
	}
	p.wantEveryPlacement(gangs)
}

func volcanoJob(name, cpus string) string {
	return `
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: ` + name + `, namespace: lab}
spec:
  schedulerName: volcano
  queue: default
  minAvailable: 3
  tasks:
  - name: worker
    replicas: 6
    minAvailable: 3
    template:
      metadata: {labels: {job: ` + name + `}}
      spec:
        restartPolicy: Never
        containers: [{name: main, image: none, resources: {requests: {cpu: ` + cpus + `}}}]
`
}

func TestVolcanoJobRunsBesideVolcanosControllers(t *testing.T) {
	controlplane.NeedVolcano(t, controlplane.VolcanoControllers)
	r := newRig(t)
	r.addNodes(4, "a", "b", "c", "d", "e", "f")
	controllers, err := r.cp.StartVolcanoControllers()
	r.check(err)
	t.Cleanup(controllers.Kill)
	p := r.newReplica().start()

	r.apply(volcanoJob("train", "1"))
	r.until("the Job runs", func() error {
		job, err := r.cp.Dynamic.Resource(vcbatch.SchemeGroupVersion.WithResource("jobs")).Namespace(namespace).Get(t.Context(), "train", metav1.GetOptions{})
		r.check(err)
		phase, _, err := unstructured.NestedString(job.Object, "status", "state", "phase")
		r.check(err)
		return same(phase, "Running")
	})
	r.awaitBound("train", 6)

	// The job controller passes the PodGroup's condition on to its Job.
	r.apply(volcanoJob("wide", "5"))
	r.awaitEvent("wide", "PodGroupPending: ", "PodTooLarge: ")

	// The PodGroup controller makes a group for a bare pod.
	r.apply(`{apiVersion: v1, kind: Pod, metadata: {name: bare, namespace: lab, labels: {job: bare}}, spec: {schedulerName: volcano, containers: [{name: main, image: none}]}}`)
	r.awaitBound("bare", 1)
	p.awaitSilence()
	p.finish()
	p.wantNothingForbidden()
}
