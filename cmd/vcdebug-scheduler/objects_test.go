package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"
)

const namespace = "lab"

// addNodes adds nodes of the given size, each labelled with its name.
func (r *rig) addNodes(cpus int, names ...string) {
	r.Helper()
	var manifests strings.Builder
	for _, name := range names {
		r.capacity.Store(name, cpus)
		fmt.Fprintf(&manifests, `---
apiVersion: v1
kind: Node
metadata: {name: %[1]s, labels: {kubernetes.io/hostname: %[1]s}}
status:
  capacity: {cpu: %[2]d, memory: 64Gi, pods: 110}
  allocatable: {cpu: %[2]d, memory: 64Gi, pods: 110}
`, name, cpus)
	}
	r.apply(manifests.String())
}

func queue(name, spec string) string {
	return fmt.Sprintf(`
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: %s}
spec: {weight: 1, reclaimable: true, %s}
status: {state: Open}
`, name, spec)
}

func priorityClass(name string, value int) string {
	return fmt.Sprintf("{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: %s}, value: %d}", name, value)
}

// A gang is a PodGroup and its pods, NAME-worker-0 and so on, labelled job=NAME.
type gang struct {
	name       string
	pods, cpus int
	// minimum is all of the pods unless set.
	minimum         int
	queue, priority string
	// annotations and spec are more fields of each pod, in YAML's flow style.
	annotations, spec string
}

// yaml gives the PodGroup last, so that a session sees all of the gang or none.
func (g gang) yaml() string {
	var manifests strings.Builder
	for i := range g.pods {
		manifests.WriteString(g.pod(i) + "---")
	}
	return manifests.String() + g.group()
}

func (g gang) group() string {
	return fmt.Sprintf(`
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata: {name: %s, namespace: %s}
spec: {minMember: %d, queue: %s, priorityClassName: %q}
`, g.name, namespace, cmp.Or(g.minimum, g.pods), cmp.Or(g.queue, "default"), g.priority)
}

func (g gang) pod(index int) string {
	return fmt.Sprintf(`
apiVersion: v1
kind: Pod
metadata:
  name: %[1]s-worker-%[2]d
  namespace: %[3]s
  labels: {job: %[1]s}
  annotations: {scheduling.k8s.io/group-name: %[1]s, %[4]s}
spec: {schedulerName: volcano, priorityClassName: %[5]q, containers: [{name: main, image: none, resources: {requests: {cpu: %[6]d}}}], %[7]s}
`, g.name, index, namespace, g.annotations, g.priority, g.cpus, g.spec)
}

func (r *rig) pod(name string) *corev1.Pod {
	r.Helper()
	pod, err := r.cp.Client.CoreV1().Pods(namespace).Get(r.Context(), name, metav1.GetOptions{})
	r.check(err)
	return pod
}

func (r *rig) pods(job string) []corev1.Pod {
	r.Helper()
	pods, err := r.cp.Client.CoreV1().Pods(namespace).List(r.Context(), metav1.ListOptions{LabelSelector: "job=" + job})
	r.check(err)
	return pods.Items
}

func (r *rig) deletePod(name string) {
	r.Helper()
	r.check(r.cp.Client.CoreV1().Pods(namespace).Delete(r.Context(), name, *metav1.NewDeleteOptions(0)))
}

func (r *rig) deleteJob(job string) {
	r.Helper()
	r.check(r.cp.Dynamic.Resource(podGroups).Namespace(namespace).Delete(r.Context(), job, metav1.DeleteOptions{}))
	for _, pod := range r.pods(job) {
		r.deletePod(pod.Name)
	}
}

// nodesOf returns, sorted, the node of each of a job's bound pods.
func (r *rig) nodesOf(job string) []string {
	r.Helper()
	var nodes []string
	for _, pod := range r.pods(job) {
		if pod.Spec.NodeName != "" {
			nodes = append(nodes, pod.Spec.NodeName)
		}
	}
	slices.Sort(nodes)
	return nodes
}

func (r *rig) wantBound(job string, pods int) {
	r.Helper()
	if nodes := r.nodesOf(job); len(nodes) != pods {
		r.Fatalf("%s has pods on %v; want %d bound", job, nodes, pods)
	}
}

func (r *rig) awaitBound(job string, pods int) {
	r.Helper()
	r.until(job+" is bound", func() error { return same(len(r.nodesOf(job)), pods) })
}

// awaitRunning waits until each gang's PodGroup counts all its pods as running.
func (r *rig) awaitRunning(gangs ...gang) {
	r.Helper()
	for _, g := range gangs {
		r.until(g.name+" runs", func() error {
			status := r.group(g.name).Status
			return same(fmt.Sprint(status.Phase, " ", status.Running), fmt.Sprint("Running ", g.pods))
		})
	}
}

var (
	podGroups = vcscheduling.SchemeGroupVersion.WithResource("podgroups")
	queues    = vcscheduling.SchemeGroupVersion.WithResource("queues")
)

func (r *rig) group(name string) (group vcscheduling.PodGroup) {
	r.Helper()
	object, err := r.cp.Dynamic.Resource(podGroups).Namespace(namespace).Get(r.Context(), name, metav1.GetOptions{})
	r.check(err)
	r.check(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &group))
	return group
}

// allocated returns a queue's status.allocated, as in "cpu=2 memory=0".
func (r *rig) allocated(name string) string {
	r.Helper()
	object, err := r.cp.Dynamic.Resource(queues).Get(r.Context(), name, metav1.GetOptions{})
	r.check(err)
	var queue vcscheduling.Queue
	r.check(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &queue))
	var amounts []string
	for _, name := range slices.Sorted(maps.Keys(queue.Status.Allocated)) {
		amounts = append(amounts, fmt.Sprintf("%s=%s", name, new(queue.Status.Allocated[name])))
	}
	return strings.Join(amounts, " ")
}

// condition returns a pod's condition as "Status Reason: message", or "".
func (r *rig) condition(pod string, kind corev1.PodConditionType) string {
	r.Helper()
	for _, c := range r.pod(pod).Status.Conditions {
		if c.Type == kind {
			return fmt.Sprintf("%s %s: %s", c.Status, c.Reason, c.Message)
		}
	}
	return ""
}

// awaitEvent waits for an object's event whose "Reason: message" has all the parts.
func (r *rig) awaitEvent(object string, parts ...string) {
	r.Helper()
	r.until(object+" has an event", func() error {
		events, err := r.cp.Client.CoreV1().Events("").List(r.Context(), metav1.ListOptions{FieldSelector: "involvedObject.name=" + object})
		r.check(err)
		var lines []string
		for _, event := range events.Items {
			lines = append(lines, event.Reason+": "+event.Message)
		}
		return oneHas(lines, parts...)
	})
}

func same[T comparable](got, want T) error {
	if got != want {
		return fmt.Errorf("got %v, want %v", got, want)
	}
	return nil
}

func has(text string, parts ...string) error {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return fmt.Errorf("%q is not in %q", part, text)
		}
	}
	return nil
}

func oneHas(lines []string, parts ...string) error {
	if !slices.ContainsFunc(lines, func(line string) bool { return has(line, parts...) == nil }) {
		return fmt.Errorf("no line has %q: %q", parts, lines)
	}
	return nil
}
