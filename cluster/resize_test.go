package cluster_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/vcdebug/vcdebug/cluster"
)

const resizeRefused = "{type: PodResizePending, status: 'True', reason: Infeasible}"

func asks(name string, cpu int, more string) string {
	return fmt.Sprintf("{name: %s, resources: {requests: {cpu: %d}}, %s}", name, cpu, more)
}

func statusOf(name string, allocated, actual int) string {
	return fmt.Sprintf("{name: %s, allocatedResources: {cpu: %d}, resources: {requests: {cpu: %d}}}", name, allocated, actual)
}

func TestAResizedPodCountsEachContainerAtItsLargest(t *testing.T) {
	const sidecar = "restartPolicy: Always"
	for name, c := range map[string]struct{ containers, inits, statuses, initStatuses, condition, want string }{
		"refused, beside a container that stays": {
			containers: asks("a", 6, "") + "," + asks("b", 100, ""), statuses: statusOf("a", 6, 6) + "," + statusOf("b", 1, 1),
			condition: resizeRefused, want: "7 cpu",
		},
		"refused, beside a container without a status": {
			containers: asks("a", 6, "") + "," + asks("b", 100, ""), statuses: statusOf("b", 1, 1),
			condition: resizeRefused, want: "7 cpu",
		},
		"refused for a sidecar": {
			containers: asks("a", 3, ""), statuses: statusOf("a", 3, 3),
			inits: asks("b", 100, sidecar), initStatuses: statusOf("b", 1, 1), condition: resizeRefused, want: "4 cpu",
		},
		"refused, after a larger init container": {
			containers: asks("a", 100, ""), statuses: statusOf("a", 1, 1),
			inits: asks("b", 5, ""), initStatuses: statusOf("b", 0, 0), condition: resizeRefused, want: "5 cpu",
		},
		"refused for a limit alone": {
			containers: asks("a", 2, ""), statuses: statusOf("a", 2, 2), condition: resizeRefused, want: "2 cpu",
		},
		"one grows and one shrinks": {
			containers: asks("a", 3, "") + "," + asks("b", 1, ""), statuses: statusOf("a", 1, 1) + "," + statusOf("b", 3, 3),
			want: "6 cpu",
		},
	} {
		pod := cluster.NewPod(apiPod(fmt.Sprintf(`
spec: {containers: [%s], initContainers: [%s]}
status: {containerStatuses: [%s], initContainerStatuses: [%s], conditions: [%s]}`,
			c.containers, c.inits, c.statuses, c.initStatuses, c.condition)))
		expect(t, name, cluster.ResourcesOf(pod.Requests()).String(), c.want)
		expect(t, name+", trimmed again", cluster.ResourcesOf(cluster.NewPod(pod.API()).Requests()).String(), c.want)
		defaults := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m")}
		expect(t, name+", with defaults", cluster.ResourcesOf(pod.RequestsOr(defaults)).String(), c.want)
	}
}
