package inspect

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/vcdebug/vcdebug/cluster"
)

// maxPlainPods bounds the pods that stand in for unknown ones in diagnoses that are made together.
const maxPlainPods = 50_000

// awaitsPods reports whether the session admits a PodGroup that has neither
// pods nor a template.
func (d *diagnosis) awaitsPods() bool {
	return d.finding != nil && len(d.waiting) == 0 && d.recorded.Admitted
}

// plainPods returns the gang's minimum of pods, with equal parts of its
// minResources and no constraint. Nothing else is known of the real ones.
func (d *diagnosis) plainPods() []*cluster.Pod {
	size := max(d.answer.Pods.Minimum, 1)
	if d.w.PodGroup.Spec.MinResources == nil {
		return nil
	}
	requests := corev1.ResourceList{}
	for _, amount := range d.minResources() {
		total := (*d.w.PodGroup.Spec.MinResources)[amount.Name]
		requests[amount.Name] = *resource.NewQuantity(total.Value()/int64(size), total.Format)
		if amount.Name == corev1.ResourceCPU {
			requests[amount.Name] = *resource.NewMilliQuantity(total.MilliValue()/int64(size), total.Format)
		}
	}
	pods := make([]*cluster.Pod, size)
	for i := range pods {
		pods[i] = d.plainPod(i, requests)
	}
	return pods
}

func (d *diagnosis) plainPod(index int, requests corev1.ResourceList) *cluster.Pod {
	template := &corev1.Pod{Status: corev1.PodStatus{Phase: corev1.PodPending}}
	template.Namespace, template.Annotations = d.w.PodGroup.Namespace, map[string]string{cluster.GroupAnnotation: d.w.PodGroup.Name}
	template.Spec.SchedulerName = cmp.Or(cmp.Or(d.in.session.Input.Setup.SchedulerNames...), "volcano")
	template.Spec.Containers = []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: requests}}}
	template.Name = fmt.Sprintf("%s-plain-%d", d.w.PodGroup.Name, index)
	return cluster.NewPod(template)
}

// probePlainPods finds which of the gangs that await their pods would have room.
func (in *Inspector) probePlainPods(diagnoses []*diagnosis) {
	var delta cluster.Delta
	sizes := map[string]int{}
	for _, d := range diagnoses {
		if len(delta.Put)+d.answer.Pods.Minimum > maxPlainPods {
			d.plainUntried = true
			continue
		}
		for _, pod := range d.plainPods() {
			delta.Put = append(delta.Put, pod)
			sizes[d.w.Group]++
		}
	}
	if len(sizes) == 0 {
		return
	}
	findings := in.fork(in.session.Input, delta).Probe(func(job string) bool { return sizes[job] > 0 })
	for _, d := range diagnoses {
		finding := findings[d.w.Group]
		d.plainRefused = finding != nil && slices.ContainsFunc(finding.Blocked, refusedByNodes)
	}
}
