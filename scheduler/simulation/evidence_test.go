package simulation_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// storedJob is a Volcano Job as an API server holds it, whose template has a pod's spec.
func storedJob(name, meta, pod string, spec ...string) string {
	job := vcjob(name, "{name: w, replicas: 2, template: {spec: {"+pod+"}}}", spec...)
	return inState("state: {phase: Running}", withMeta(job, fmt.Sprintf("uid: %s, resourceVersion: '7', %s", name, meta)))
}

// madePod is the first pod of such a Job. It was created on a day of 2025.
func madePod(job string, day, generation int, spec string) string {
	return withMeta(object("v1", "Pod", job+"-w-0", spec), fmt.Sprintf("resourceVersion: '7', generation: %d, creationTimestamp: '2025-01-%02dT00:00:00Z', "+
		"annotations: {volcano.sh/task-spec: w}, ownerReferences: [{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, name: %s, uid: %[3]s, controller: true}]",
		generation, day, job))
}

const unedited, edited = "generation: 1", "generation: 2"

func TestWhatIsLearntOfAdmission(t *testing.T) {
	class := func(name, rest string) string {
		return fmt.Sprintf("{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: %s, creationTimestamp: '2025-01-05T00:00:00Z'}, %s}", name, rest)
	}
	kata := func(rest string) string {
		return "{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: kata}, handler: kata, " + rest + "}"
	}
	const (
		silent, sandboxed = "schedulerName: volcano, containers: [{name: main, image: app}]", "runtimeClassName: kata"
		pool, low         = "nodeSelector: {pool: red}", "priorityClassName: low, priority: 1"
	)
	plain, fresh := storedJob("it", unedited, podSpec(1)), vcjob("it", task("w", 2, 1))
	for name, test := range map[string]struct {
		objects []string
		want    string
	}{
		"a webhook's amount":   {[]string{plain, madePod("it", 1, 1, podSpec(3))}, "3"},
		"a webhook's selector": {[]string{plain, madePod("it", 1, 1, podSpec(1, pool))}, "1 pool=red"},
		"a webhook's class":    {[]string{class("low", "value: 1"), plain, madePod("it", 9, 1, podSpec(1, low))}, "1 low=1"},
		"a mutated image":      {[]string{plain, madePod("it", 1, 1, strings.Replace(podSpec(1, pool), "image: app", "image: mirror/app", 1))}, "1 pool=red"},

		"a pod that was resized": {[]string{plain, madePod("it", 1, 2, podSpec(3))}, "1"},
		"a manifest over the stored job": {
			[]string{storedJob("it", unedited, podSpec(3, pool)), madePod("it", 1, 1, podSpec(3, pool)), fresh}, "1",
		},
		"the same manifest over the stored job": {[]string{plain, madePod("it", 1, 1, podSpec(1, pool)), vcjob("it", "{name: w, replicas: 2, template: {spec: {"+podSpec(1)+"}}}")}, "1 pool=red"},
		"a job's class was changed": {
			[]string{urgent, class("low", "value: 1"), storedJob("it", edited, podSpec(1), "priorityClassName: urgent"), madePod("it", 9, 1, podSpec(1, low))}, "1 urgent=100",
		},
		"a job's class was dropped": {[]string{class("low", "value: 1"), storedJob("it", edited, podSpec(1)), madePod("it", 9, 1, podSpec(1, low))}, "1"},
		"a neighbour's class was changed": {
			[]string{urgent, class("low", "value: 1"), storedJob("old", edited, podSpec(1), "priorityClassName: urgent"), madePod("old", 9, 1, podSpec(1, low)),
				vcjob("it", task("w", 2, 1), "priorityClassName: urgent")}, "1 urgent=100",
		},
		"the default class was deleted": {[]string{urgent, plain, madePod("it", 1, 1, podSpec(1, low))}, "1"},
		"another class became the default": {
			[]string{class("low", "value: 1"), class("usual", "value: 5, globalDefault: true"), plain, madePod("it", 1, 1, podSpec(1, low))}, "1 usual=5",
		},
		"a webhook's class has a new value": {[]string{class("low", "value: 2"), plain, madePod("it", 1, 1, podSpec(1, low))}, "1 low=2"},
		"a LimitRange was changed": {
			[]string{object("v1", "LimitRange", "range", "limits: [{type: Container, defaultRequest: {cpu: 1}}]"), storedJob("it", unedited, silent), madePod("it", 1, 1, podSpec(3))}, "1",
		},
		"a RuntimeClass was changed": {
			[]string{kata("scheduling: {nodeSelector: {pool: blue}}"), storedJob("it", unedited, podSpec(1, sandboxed)),
				madePod("it", 1, 1, podSpec(1, sandboxed, pool, "overhead: {cpu: 1}"))}, "1 pool=blue",
		},
		"a neighbour is gated": {
			[]string{fresh, storedJob("old", unedited, podSpec(1)), madePod("old", 1, 1, podSpec(1, "schedulingGates: [{name: example.com/turn}]"))}, "1",
		},
		"one of two neighbours has a selector": {
			[]string{fresh, storedJob("old", unedited, podSpec(1)), madePod("old", 1, 1, podSpec(1)), storedJob("odd", unedited, podSpec(1)), madePod("odd", 2, 1, podSpec(1, pool))}, "1",
		},
	} {
		in := read(t, test.objects...)
		controllers := simulation.NewControllers(in)
		pod := controllers.PodsOf(in.Cluster.VolcanoJobs().Get("lab", "it"))[0]
		var got strings.Builder
		got.WriteString(pod.Spec.Requests.Cpu().String())
		if pod.Spec.PriorityClassName != "" {
			fmt.Fprintf(&got, " %s=%d", pod.Spec.PriorityClassName, ptr.Deref(pod.Spec.Priority, 0))
		}
		for label, value := range pod.Spec.NodeSelector {
			got.WriteString(" " + label + "=" + value)
		}
		for _, gate := range pod.Spec.SchedulingGates {
			got.WriteString(" " + gate.Name)
		}
		for _, refusal := range controllers.Refusals(pod) {
			got.WriteString("; " + refusal.String())
		}
		want(t, name, got.String(), test.want)
	}
}

func TestAReplicaSetsTemplateMayHaveBeenEdited(t *testing.T) {
	pod := withMeta(object("v1", "Pod", "web-old", podSpec(3, "nodeName: a")),
		"resourceVersion: '7', labels: {app: web}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: web, controller: true}]")
	for meta, wanted := range map[string]string{unedited: "Running 3:2", edited: "Running 1:1 Running 3:1"} {
		sim := start(t, node("a", 8), withMeta(apps("ReplicaSet", 1, 1), "uid: web, resourceVersion: '7', "+meta), inState("phase: Running", pod))
		apply(t, sim, patch("apps/v1", "ReplicaSet", "web", `{"spec": {"replicas": 2}}`))
		settle(t, sim)
		want(t, meta, census(sim), wanted)
	}
}

func TestWhoseTolerationsCount(t *testing.T) {
	const gpu = "schedulerName: volcano, containers: [{name: main, image: app, resources: {limits: {nvidia.com/gpu: 1}}}]"
	made := func(namespace, job string, day, generation int, tolerates bool) string {
		spec := gpu
		if tolerates {
			spec += ", tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]"
		}
		return strings.ReplaceAll(storedJob(job, unedited, gpu)+"\n---\n"+madePod(job, day, generation, spec), "namespace: lab", "namespace: "+namespace)
	}
	for name, test := range map[string]struct {
		objects []string
		want    string
	}{
		"every pod got it":              {[]string{made("a", "x", 1, 1, true), made("b", "y", 2, 1, true)}, "given"},
		"the newest did not":            {[]string{made("a", "x", 1, 1, true), made("b", "y", 2, 1, false)}, "not given"},
		"only the newest did":           {[]string{made("a", "x", 1, 1, false), made("b", "y", 2, 1, true)}, "unknown"},
		"only another namespace's did":  {[]string{made("lab", "x", 1, 1, false), made("b", "y", 2, 1, true)}, "not given"},
		"only its own namespace's did":  {[]string{made("lab", "x", 1, 1, true), made("b", "y", 2, 1, false)}, "given"},
		"a pod was given it afterwards": {[]string{made("a", "x", 1, 2, true)}, "unknown"},
	} {
		in := read(t, append(test.objects, vcjob("it", "{name: w, replicas: 1, template: {spec: {"+gpu+"}}}"))...)
		controllers := simulation.NewControllers(in)
		pod, got := controllers.PodsOf(in.Cluster.VolcanoJobs().Get("lab", "it"))[0], "not given"
		switch {
		case len(pod.Spec.Tolerations) > 0:
			got = "given"
		case controllers.MayTolerate(pod, "nvidia.com/gpu=present:"+string(corev1.TaintEffectNoSchedule)):
			got = "unknown"
		}
		want(t, name, got, test.want)
	}
}

func TestANamespacesQueueCountsOnceAPodGroupShowsIt(t *testing.T) {
	const (
		namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: lab, annotations: {scheduling.volcano.sh/queue-name: team}}}"
		team      = "{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: team}}"
	)
	for _, test := range []struct{ asked, got, want string }{{"default", "team", "team"}, {"default", "default", "default"}, {"team", "team", "default"}} {
		in := simulation.Reconcile(read(t, namespace, team, strings.Replace(team, "team", "default", 1), vcjob("it", task("w", 1, 1)),
			storedJob("old", unedited, podSpec(1), "queue: "+test.asked), object("scheduling.volcano.sh/v1beta1", "PodGroup", "old-old", "queue: "+test.got)))
		want(t, fmt.Sprintf("after a Job that asked for %s and got %s", test.asked, test.got), in.Cluster.PodGroups().Get("lab", "it").Spec.Queue, test.want)
	}
}
