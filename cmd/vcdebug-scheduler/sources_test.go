package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/live"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix"
	"github.com/vcdebug/vcdebug/inspect/source"
	"github.com/vcdebug/vcdebug/internal/lists"
)

// mountedConfiguration is a swapped scheduler, and the ConfigMap that it mounts.
func mountedConfiguration(config string) string {
	return fmt.Sprintf(`
apiVersion: v1
kind: ConfigMap
metadata: {name: volcano-scheduler-configmap, namespace: volcano-system}
data: {volcano-scheduler.conf: %[1]q}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: a-copy, namespace: volcano-system}
data: {volcano-scheduler.conf: %[1]q}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: volcano-scheduler, namespace: volcano-system}
spec:
  selector: {matchLabels: {app: volcano-scheduler}}
  template:
    metadata: {labels: {app: volcano-scheduler}}
    spec:
      containers:
      - name: volcano-scheduler
        image: registry.example.com/vcdebug-scheduler:v1
        args: [--scheduler-conf=/conf/volcano-scheduler.conf]
        volumeMounts: [{name: conf, mountPath: /conf}]
      volumes: [{name: conf, configMap: {name: volcano-scheduler-configmap}}]
status: {replicas: 1, readyReplicas: 1, availableReplicas: 1}
`, config)
}

// refusedOperatorJob is a PodGroup without pods, and the event in which its operator says why.
func refusedOperatorJob(name, message string) string {
	return fmt.Sprintf(`
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata:
  name: %[1]s
  namespace: lab
  ownerReferences: [{apiVersion: kubeflow.org/v1, kind: TFJob, name: %[1]s, uid: %[1]s, controller: true}]
spec: {minMember: 1, queue: default}
---
apiVersion: v1
kind: Event
metadata: {name: %[1]s.1, namespace: lab}
involvedObject: {apiVersion: kubeflow.org/v1, kind: TFJob, name: %[1]s, namespace: lab}
type: Warning
reason: FailedCreatePod
message: 'Error creating: pods "%[1]s-worker-0" is forbidden: %[2]s'
`, name, message)
}

// deploymentWithoutPods names its PodGroup in its template, so only the template says what it asks for.
const deploymentWithoutPods = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: lab}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}, annotations: {scheduling.k8s.io/group-name: web-gang}}
    spec: {schedulerName: volcano, containers: [{name: main, image: none, resources: {requests: {cpu: 9}}}]}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata: {name: web-gang, namespace: lab}
spec: {minMember: 1, queue: default}
`

const preemptingOnly = `
actions: "enqueue, allocate, preempt"
tiers:
- plugins: [{name: priority}, {name: gang, enablePreemptable: false}]
- plugins: [{name: predicates}, {name: proportion}, {name: nodeorder}]
`

// A gist is what every source must say alike of a job.
type gist struct {
	State                     inspect.State
	Since                     time.Time
	Causes, Warnings, Victims []string
}

func gistOf(a *inspect.JobAnswer) gist {
	g := gist{State: a.State, Since: a.Since.UTC()}
	g.Causes = lists.Map(a.Causes, func(c inspect.Cause) string { return fmt.Sprint(c.Code, ": ", c.Headline) })
	g.Warnings = lists.Map(a.Warnings, func(w inspect.Warning) string { return w.Reason + ": " + w.Message })
	for _, e := range lists.Filter(a.Evictions, func(e inspect.Eviction) bool { return e.Happened }) {
		g.Victims = append(g.Victims, lists.Map(e.Victims, func(v inspect.Victim) string { return e.Action + " " + v.Pod })...)
	}
	return g
}

func (r *rig) inspect(spec source.Spec) *inspect.Inspector {
	r.Helper()
	opened, err := source.Open(r.Context(), spec)
	r.check(err)
	in, err := opened.Inspector()
	r.check(err)
	return in
}

func (r *rig) answer(in *inspect.Inspector, job string) *inspect.JobAnswer {
	r.Helper()
	answer, err := in.ExplainJob(namespace, job)
	r.check(err)
	return answer
}

func TestATraceAnswersAsWellAsARerun(t *testing.T) {
	r := newRig(t)
	r.addNodes(4, "a")
	r.apply(mountedConfiguration(preemptingOnly), priorityClass("high", 100))
	shadow := r.newShadow("--schedule-period=200ms").configure(preemptingOnly).start()
	p := r.newReplica("--schedule-period=200ms").configure(preemptingOnly).start()
	p.runAsPod("scheduler-1", "app: volcano-scheduler")

	low, urgent := gang{name: "low", pods: 1, cpus: 4}, gang{name: "urgent", pods: 1, cpus: 4, priority: "high"}
	r.apply(low.yaml())
	r.awaitRunning(low)
	r.apply(urgent.yaml())
	r.awaitRunning(urgent)
	r.awaitEvent("low", "Evict")
	r.apply(low.pod(0), gang{name: "idle", pods: 1}.yaml(), deploymentWithoutPods,
		"{apiVersion: v1, kind: ResourceQuota, metadata: {name: gpus, namespace: lab}, spec: {hard: {requests.cpu: 99}}}",
		refusedOperatorJob("classless", "no PriorityClass with name urgent was found"),
		refusedOperatorJob("unstated", "failed quota: gpus: must specify requests.cpu for: main"),
		refusedOperatorJob("policed", `admission webhook "policy.example.com" denied the request: ask Marguerite first`))
	for _, group := range []string{"idle", "web-gang", "classless", "unstated", "policed"} {
		r.until(group+" is admitted", func() error { return same(r.group(group).Status.Phase, "Inqueue") })
	}
	p.pass(3)
	shadow.pass(3)

	reader := source.Spec{Cluster: r.reader().Config, Options: live.Options{Context: "lab"}}
	amended := r.inspect(reader)
	reader.Rerun = true
	rerun := r.inspect(reader)
	recorded, shadowed := r.inspect(source.Spec{Trace: p.traceDir()}), r.inspect(source.Spec{Trace: shadow.traceDir()})

	for job, code := range map[string]inspect.Code{
		"low": "", "urgent": "", "idle": inspect.ActionDisabled, "web": "",
		"classless": inspect.AdmissionRefused, "unstated": inspect.NamespaceQuota, "policed": inspect.AdmissionRefused,
	} {
		want := r.answer(rerun, job)
		if code != "" {
			r.check(has(rootOf(want), string(code)))
		}
		for name, in := range map[string]*inspect.Inspector{"amended": amended, "recorded": recorded, "shadowed": shadowed} {
			if in == recorded && job == "web" { // Its role has no Deployments, and its trace says so.
				r.check(same(slices.Contains(in.Source().Unread, cluster.KindDeployment), true))
			} else if diff := cmp.Diff(gistOf(want), gistOf(r.answer(in, job))); diff != "" {
				t.Errorf("%s, %s (-re-run +trace):\n%s", job, name, diff)
			}
		}
	}
	r.check(same(strings.Join(gistOf(r.answer(rerun, "low")).Victims, ","), "preempt lab/low-worker-0"))
	r.check(has(rootOf(r.answer(amended, "policed")), "ask Marguerite first"))
	if e := r.answer(recorded, "low").Evictions[0]; e.Evidence != inspect.Recorded || e.For.Name != "urgent-worker-0" {
		t.Errorf("the eviction in the trace: %+v", e)
	}

	for _, in := range []*inspect.Inspector{rerun, amended, recorded, shadowed} {
		pod, err := in.ExplainPod(namespace, "low-worker-0")
		r.check(err)
		if e := pod.Eviction; e == nil || !e.Earlier || !e.Happened || e.Action != "preempt" {
			t.Errorf("from %s, the remade pod has the eviction %+v", in.Source().Kind, e)
		}
		idle := r.answer(in, "idle")
		r.check(fix.Search(t.Context(), in, idle, fix.Options{}))
		commands := lists.Map(idle.Fixes, func(f inspect.Fix) string { return strings.Join(f.Commands, "\n") })
		r.check(oneHas(commands, " patch configmap volcano-scheduler-configmap", "backfill"))
	}
}
