package fix_test

import (
	"strings"
	"testing"
)

func TestAMisspeltNameIsNotCreated(t *testing.T) {
	const spread = "topologySpreadConstraints: [{maxSkew: 1, topologyKey: racks, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: job}}}]"
	const required = "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: " +
		"[{matchExpressions: [{key: rack, operator: In, values: [A100]}]}]}}}"
	racked := node("a", "cpu: 4, memory: 16Gi", "rack: a100")
	scheduledBy := func(name, manifest string) string {
		return strings.Replace(manifest, "schedulerName: volcano", "schedulerName: "+name, 1)
	}
	holdAll(t, []fault{
		{"a queue", []string{small, vcjob("job", twoOfOne, "queue: dfeault")}, map[string]string{"first": "to the queue default", "never": "create the"}},
		{"the next queue of a series", []string{small, queue("team-a"), vcjob("job", twoOfOne, "queue: team-b")},
			map[string]string{"first": "create the queue team-b", "offers": "to the queue team-a"}},
		{"a queue for other work", []string{small, queue("cpu-jobs"), vcjob("job", twoOfOne, "queue: gpu-jobs")},
			map[string]string{"offers": "create the queue gpu-jobs", "says": "only if gpu-jobs is a slip"}},
		{"a parent", []string{small, hierarchy, queue("research"), queue("team", "parent: reserch"), vcjob("job", twoOfOne)},
			map[string]string{"first": "team under research", "never": "create the"}},
		{"a class", []string{small, class("high", 100), workload("Deployment", 1, "cpu: 1", "priorityClassName: hiigh")},
			map[string]string{"first": "PriorityClass high", "never": "create the"}},
		{"a value of a node affinity", []string{racked, workload("Deployment", 1, "cpu: 1", required)}, map[string]string{"first": "require rack=a100", "says": "only if A100 is a slip"}},
		{"a value that names other nodes", []string{node("a", "cpu: 4", "rack: m5.large"),
			workload("Deployment", 1, "cpu: 1", strings.Replace(required, "A100", "m5.xlarge", 1))}, map[string]string{"never": "instead of m5.xlarge"}},
		{"a selector that names other nodes", []string{node("a", "cpu: 4", "rack: m5.large"), workload("Deployment", 1, "cpu: 1", "nodeSelector: {rack: m5.xlarge}")},
			map[string]string{"first": "instead of m5.xlarge", "says": "must be able to work on the other nodes"}},
		{"a topology key", []string{racked, workload("Deployment", 1, "cpu: 1", spread)}, map[string]string{"first": "over rack instead of racks"}},
		{"the scheduler", []string{small, scheduledBy("volcano-scheduler", workload("Deployment", 1, "cpu: 1"))},
			map[string]string{"first": "set schedulerName to volcano in"}},
		{"a scheduler that has placed a pod", []string{small, scheduledBy("volcano-scheduler", workload("Deployment", 1, "cpu: 1")),
			running(scheduledBy("volcano-scheduler", pod("other", "other", "cpu: 1", "nodeName: a")))}, map[string]string{"refrains": "schedulerName", "says": "since volcano-scheduler is not simulated"}},
	})
}
