package fix_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// An order is what a workload asks for, whatever its kind. Each has one leader of 1 cpu, and two workers.
type order struct {
	name, queue, cpu string
	// spec is added to the workers' template.
	spec string
}

// Every field that is not read has the value "kept".
func (o order) template(container, cpu, spec, annotations string) string {
	return fmt.Sprintf("{metadata: {annotations: {example.com/unread: kept, %s}}, spec: {schedulerName: volcano, serviceAccountName: kept, "+
		"containers: [{name: %s, image: app, args: [kept], resources: {requests: {cpu: %q}}}], %s}}", annotations, container, cpu, spec)
}

func (o order) leader(container string) string { return o.template(container, "1", "", "") }

func (o order) workers(container string) string { return o.template(container, o.cpu, o.spec, "") }

// entry returns a YAML entry with the queue, if the order names one.
func (o order) entry(key string) string {
	if o.queue == "" {
		return ""
	}
	return key + ": " + o.queue
}

func (o order) object(apiVersion, kind, meta, spec string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: lab, %s}, spec: {%s}}", apiVersion, kind, o.name, meta, spec)
}

func (o order) runPolicy() string {
	if o.queue == "" {
		return "runPolicy: {cleanPodPolicy: kept}"
	}
	return "runPolicy: {cleanPodPolicy: kept, schedulingPolicy: {" + o.entry("queue") + "}}"
}

func (o order) pytorchJob() string {
	return o.object("kubeflow.org/v1", "PyTorchJob", "", o.runPolicy()+
		", pytorchReplicaSpecs: {Master: {replicas: 1, template: "+o.leader("pytorch")+"}, Worker: {replicas: 2, template: "+o.workers("pytorch")+"}}")
}

func (o order) mpiJob() string {
	return o.object("kubeflow.org/v2beta1", "MPIJob", "", o.runPolicy()+
		", mpiReplicaSpecs: {Launcher: {replicas: 1, template: "+o.leader("mpi")+"}, Worker: {replicas: 2, template: "+o.workers("mpi")+"}}")
}

func (o order) rayGroups() string {
	return "headGroupSpec: {serviceType: kept, template: " + o.leader("ray") + "}, " +
		"workerGroupSpecs: [{groupName: small, replicas: 2, minReplicas: 2, maxReplicas: 2, idleTimeoutSeconds: kept, template: " + o.workers("ray") + "}]"
}

func (o order) rayCluster() string {
	return o.object("ray.io/v1", "RayCluster", "labels: {"+o.entry("volcano.sh/queue-name")+"}", o.rayGroups())
}

func (o order) rayJob() string {
	return o.object("ray.io/v1", "RayJob", "labels: {"+o.entry("volcano.sh/queue-name")+"}",
		"entrypoint: kept, shutdownAfterJobFinishes: true, rayClusterSpec: {"+o.rayGroups()+"}")
}

// inHouseKinds holds one that a user describes, whose pods get an automatic PodGroup.
var inHouseKinds = must(custom.Parse([]byte(
	`[{apiVersion: example.com/v1, kind: Sweep, roles: [{at: "spec.groups[*]", nameFrom: name, replicas: size, template: pod}]}]`)))

// queued is the workers' template for a kind whose pods name the queue.
func (o order) queued() string {
	return o.template("main", o.cpu, o.spec, o.entry("scheduling.volcano.sh/queue-name"))
}

func (o order) sweep() string {
	return o.object("example.com/v1", "Sweep", "", "groups: [{name: all, size: 2, seed: kept, pod: "+o.queued()+"}]")
}

func (o order) jobSet() string {
	job := "template: {spec: {parallelism: 1, completions: 1, podReplacementPolicy: kept, template: " + o.queued() + "}}"
	return o.object("jobset.x-k8s.io/v1alpha2", "JobSet", "", "replicatedJobs: [{name: left, "+job+"}, {name: right, "+job+"}]")
}

func (o order) leaderWorkerSet() string {
	return o.object("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", "annotations: {example.com/unread: kept, "+o.entry("scheduling.volcano.sh/queue-name")+"}",
		"replicas: 1, leaderWorkerTemplate: {size: 2, restartPolicy: kept, workerTemplate: "+o.workers("main")+"}")
}

// trainJob has a runtime that others share, and a patch of which nothing is read.
func (o order) trainJob() string {
	job := "{name: node, template: {metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}}, spec: {template: " + o.workers("node") + "}}}"
	return order{name: "torch"}.object("trainer.kubeflow.org/v1alpha1", "TrainingRuntime", "", "mlPolicy: {numNodes: 1}, podGroupPolicy: {volcano: {}}, "+
		"template: {metadata: {annotations: {"+o.entry("scheduling.volcano.sh/queue-name")+"}}, spec: {replicatedJobs: ["+job+"]}}") + "\n---\n" +
		o.patchedTrainJob("serviceAccountName: kept")
}

func (o order) patchedTrainJob(podSpec string) string {
	return o.object("trainer.kubeflow.org/v1alpha1", "TrainJob", "", "runtimeRef: {name: torch, kind: TrainingRuntime}, trainer: {numNodes: 2, args: [kept]}, "+
		"runtimePatches: [{manager: example.com/team, trainingRuntimeSpec: {template: {spec: {replicatedJobs: "+
		"[{name: node, template: {spec: {template: {spec: {"+podSpec+"}}}}}]}}}}]")
}

func (o order) sparkApplication() string {
	return o.object("sparkoperator.k8s.io/v1beta2", "SparkApplication", "", "type: Scala, mode: cluster, image: app, mainClass: kept, "+
		"sparkConf: {spark.app.name: kept}, batchScheduler: volcano, batchSchedulerOptions: {"+o.entry("queue")+"}, "+
		"driver: {cores: 1, memory: 512m, serviceAccount: kept}, executor: {instances: 2, cores: "+o.cpu+", memory: 512m, javaOptions: kept, "+o.spec+"}")
}

func (o order) jobSpec() string {
	return "tasks: [{name: worker, replicas: 2, template: " + o.workers("main") + "}], " + o.entry("queue")
}

func (o order) cronJob() string {
	return o.object("batch.volcano.sh/v1alpha1", "CronJob", "", "schedule: '@daily', jobTemplate: {spec: {"+o.jobSpec()+"}}")
}

func (o order) jobFlow() string {
	return o.object("flow.volcano.sh/v1alpha1", "JobFlow", "", "jobRetainPolicy: kept, flows: [{name: train}]") + "\n---\n" +
		order{name: "train"}.object("flow.volcano.sh/v1alpha1", "JobTemplate", "", o.jobSpec())
}

var operatorKinds = map[string]func(order) string{
	"PyTorchJob": order.pytorchJob, "MPIJob": order.mpiJob, "RayCluster": order.rayCluster, "RayJob": order.rayJob,
	"Sweep": order.sweep, "JobSet": order.jobSet, "LeaderWorkerSet": order.leaderWorkerSet, "JobFlow": order.jobFlow,
	"TrainJob": order.trainJob, "SparkApplication": order.sparkApplication,
}

// stored returns manifests as a dump would hold them once the controllers and the scheduler are done.
func stored(t *testing.T, file []byte) []byte {
	sim := simulation.Start(inspectorOf(t, file).Scheduler())
	if err := sim.Run(t.Context(), simulation.Options{}, nil); err != nil {
		t.Fatal(err)
	}
	written := documentsOf(file)
	var items []map[string]any
	for o := range sim.Cluster().All() {
		var item unstructured.Unstructured
		document := written[cluster.KeyOf(o)]
		if !strings.Contains(string(document), "kept") || cluster.KindOf(o) == cluster.KindPod {
			document = must(cluster.Marshal(o))
		}
		if err := item.UnmarshalJSON(document); err != nil {
			t.Fatal(err)
		}
		item.SetUID(o.GetUID())
		item.SetResourceVersion("7")
		item.SetGeneration(1)
		items = append(items, item.Object)
	}
	return must(json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": items}))
}

var (
	// The workload is patched in place, or its saved copy is.
	patchOfWorkload = regexp.MustCompile(`(?m)^kubectl (patch \w+\.v\w+\.\S+ job .*|get \w+\.v\w+\.\S+ job .* yaml .*\n.*)`)
	patchInCommand  = regexp.MustCompile(`--type (json|merge) -p '([^']*)'`)
)

// patched returns a workload as the patches in a fix's commands leave it, and whether there are any.
func patched(t *testing.T, document []byte, f inspect.Fix) (after []byte, found bool) {
	for _, line := range patchOfWorkload.FindAllString(strings.Join(f.Commands, "\n"), -1) {
		for _, p := range patchInCommand.FindAllStringSubmatch(line, -1) {
			var err error
			if found = true; p[1] == "merge" {
				document, err = jsonpatch.MergePatch(document, []byte(p[2]))
			} else {
				document, err = must(jsonpatch.DecodePatch([]byte(p[2]))).Apply(document)
			}
			if err != nil {
				t.Fatalf("%s: %v", p[0], err)
			}
		}
	}
	return document, found
}

// wantWholePatches holds a fix's commands to its changes, and to keeping all that was not read.
func wantWholePatches(t *testing.T, file []byte, answer *inspect.JobAnswer, f inspect.Fix) {
	key := answer.Workload.Owner
	before := documentsOf(file)[key]
	after, found := patched(t, before, f)
	if !found {
		return
	}
	if kept := strings.Count(string(before), "kept"); strings.Count(string(after), "kept") != kept {
		t.Errorf("%q loses some of %d unread fields: %s", f.Summary, kept, after)
	}
	asRead := func(document []byte) string {
		var o struct {
			Metadata struct{ Labels map[string]string }
			Spec     any
		}
		if err := json.Unmarshal(must(cluster.Marshal(must(cluster.DecodeServed(inHouseKinds, document)))), &o); err != nil {
			t.Fatal(err)
		}
		return fmt.Sprint(o)
	}
	if got, want := asRead(after), asRead(documentsOf(edited(t, file, f.Changes))[key]); got != want {
		t.Errorf("the commands of %q give\n%s\nand its changes\n%s", f.Summary, got, want)
	}
}

// With pods in one namespace only, a dump would be in doubt.
var surroundings = []string{
	node("a", "cpu: 8, memory: 16Gi, pods: 110", "pool: blue"), queue("research"), config("  - name: overcommit\n", ""),
	"{apiVersion: v1, kind: Pod, metadata: {name: dns, namespace: kube-system}, spec: {nodeName: a, containers: [{name: dns}]}}",
	strings.Replace(inState("phase: Completed", group("done", "minMember: 1")), "lab", "kube-system", 1),
}

func TestOperatorsWorkloadsAreFixedInTheirOwnFields(t *testing.T) {
	var got strings.Builder
	ran, faults := 0, []struct {
		name, offers string
		order        order
		more         []string
	}{
		{"selector", "Select pool=blue instead of bleu", order{cpu: "1", spec: "nodeSelector: {pool: bleu}"}, nil},
		{"toleration", "tolerate the taint", order{cpu: "1", spec: "nodeSelector: {pool: gpu}"}, []string{
			node("t", "cpu: 8, memory: 16Gi, pods: 110", "pool: gpu", "taints: [{key: dedicated, value: ml, effect: NoSchedule}]"),
		}},
		{"too large", "Lower the cpu request", order{cpu: "12"}, []string{node("b", "cpu: 8, memory: 16Gi, pods: 110", "")}},
		{"misspelt queue", "Move it to the queue research", order{cpu: "1", queue: "reserch"}, nil},
		{"missing queue", "Create the queue vision", order{cpu: "1", queue: "vision"}, nil},
		{"no queue", "Move it to the queue lab", order{cpu: "2"}, []string{queue("lab"), queue("default", "capability: {cpu: 1}")}},
		{"missing class", "Use the PriorityClass high instead of hihg", order{cpu: "1", spec: "priorityClassName: hihg"}, []string{class("high", 9)}},
	}
	for _, fault := range faults {
		for _, kind := range slices.Sorted(maps.Keys(operatorKinds)) {
			fault.order.name = "job"
			manifest := manifests(slices.Concat(surroundings, fault.more, []string{operatorKinds[kind](fault.order)})...)
			for _, form := range []string{"manifest", "stored"} {
				title := fmt.Sprintf("%s, %s, %s", fault.name, kind, form)
				t.Run(title, func(t *testing.T) {
					ran++
					file := manifest
					if form == "stored" {
						file = stored(t, manifest)
					}
					answer := search(t, file, strings.ToLower(kind)+"/job", fix.Options{})
					proveAll(t, title, file, answer)
					for _, f := range answer.Fixes {
						wantWholePatches(t, file, answer, f)
					}
					offers := fault.offers
					if fault.name == "missing class" && kind == "TrainJob" {
						offers = "Create the PriorityClass hihg" // Only the runtime names one.
					}
					if found := fixSaying(t, answer, offers); form == "stored" {
						describe(&got, title, &inspect.JobAnswer{Fixes: []inspect.Fix{found}})
					}
				})
			}
		}
	}
	if ran == len(faults)*len(operatorKinds)*2 {
		compare(t, "testdata/described.txt", got.String())
	}
}

// fixSaying returns the first verified fix that runs the job and has the words in its summary.
func fixSaying(t *testing.T, answer *inspect.JobAnswer, words string) inspect.Fix {
	f, found := lists.Find(answer.Fixes, func(f inspect.Fix) bool {
		return f.Verified && f.Outcome == inspect.Runs && strings.Contains(f.Summary, words)
	})
	if !found {
		describe(t.Output(), answer.Verdict, answer)
		t.Fatalf("no verified fix says %q", words)
	}
	return f
}

// dumped returns the objects of a cluster in which the first workloads have had their turn before the last is submitted.
func dumped(t *testing.T, first []string, last ...string) []string {
	items := func(file []byte) []string {
		return lists.Map(slices.Collect(maps.Values(documentsOf(stored(t, file)))), func(item json.RawMessage) string { return string(item) })
	}
	return items(manifests(append(items(manifests(slices.Concat(surroundings, first)...)), last...)...))
}

func TestFixesOfOperatorsWorkloads(t *testing.T) {
	job, selective := order{name: "job", cpu: "1"}, order{name: "job", cpu: "1", spec: "nodeSelector: {pool: bleu}"}
	withPolicy := func(o order, policy string) string {
		return strings.Replace(o.pytorchJob(), "cleanPodPolicy: kept", "cleanPodPolicy: kept, schedulingPolicy: {"+policy+"}", 1)
	}
	ownedClaim := func(apiVersion, kind, name string) string {
		return strings.Replace(ownedBy(apiVersion, kind, name, dataClaim), "uid: u1, ", "", 1)
	}
	checkAll(t,
		promise{
			name: "a minimum above its pods", job: "pytorchjob/job", objects: dumped(t, []string{withPolicy(job, "minAvailable: 5")}),
			first: `^Lower the gang's minimum to 3\nkubectl patch pytorchjobs.v1.kubeflow.org job .*schedulingPolicy/minAvailable","value":3`, refrains: `delete`,
		},
		promise{
			name: "minResources above its pods'", job: "pytorchjob/job",
			objects: dumped(t, []string{queue("default", "capability: {cpu: 4}"), withPolicy(job, "minResources: {cpu: 30}")}),
			first:   `patch pytorchjobs.*schedulingPolicy/minResources/cpu","value":"3"`,
		},
		promise{
			name: "stated minResources follow a request", job: "pytorchjob/job",
			objects: dumped(t, []string{queue("default", "capability: {cpu: 7}"), withPolicy(order{name: "job", cpu: "4"}, "minResources: {cpu: 9}")}),
			offers:  `^Lower the cpu request.*minResources/cpu","value":"7"`,
		},
		promise{
			name: "a minimum that the operator works out", job: "raycluster/job", objects: dumped(t, []string{order{name: "job", cpu: "5"}.rayCluster()}),
			offers: `^Lower the number of its small pods from 2 to 1.*patch rayclusters.*/0/minReplicas","value":1`,
		},
		promise{
			name: "a priority", job: "pytorchjob/job",
			objects: dumped(t, append([]string{small, preempting, withPolicy(job, "priorityClass: low")}, lowRunning...)),
			offers:  `^Give the job the PriorityClass high.*patch pytorchjobs.*schedulingPolicy/priorityClass","value":"high"`,
		},
		promise{
			name: "another scheduler", job: "pytorchjob/job",
			objects: dumped(t, []string{strings.ReplaceAll(job.pytorchJob(), "schedulerName: volcano", "schedulerName: volcanoo")}),
			first:   `^Set schedulerName to volcano.*Master/template/spec/schedulerName.*Worker/template/spec/schedulerName.*delete pod job-master-0 job-worker-0`,
		},
		promise{
			name: "a patch that restarts all pods", job: "raycluster/job", refrains: `delete pod`,
			objects: dumped(t, []string{strings.Replace(selective.rayCluster(), "headGroupSpec:", "upgradeStrategy: {type: Recreate}, headGroupSpec:", 1)}),
			first:   `^Select pool=blue.*its state has changed.*get pod job-head-\S+ job-small-.*the pods have changed.*\nkubectl patch rayclusters`,
		},
		promise{
			name: "a claim far below survives a resubmission", job: "rayjob/job",
			objects: dumped(t, []string{selective.rayJob()}, ownedClaim("ray.io/v1", "RayCluster", "job-ray")),
			first:   `It keeps PersistentVolumeClaim lab/data.*patch persistentvolumeclaim data .*ownerReferences":null.*delete rayjobs`, refrains: `data and all`,
		},
		promise{
			name: "a JobSet that has made claims", job: "jobset/job", refrains: `delete jobsets`, note: `cannot be created again beside its PersistentVolumeClaim`,
			objects: dumped(t, []string{selective.jobSet()}, withMeta(dataClaim, "labels: {jobset.sigs.k8s.io/jobset-name: job}")),
		},
		promise{
			name: "an owner that is not read", job: "rayservice/front", objects: dumped(t, []string{ownedBy("ray.io/v1", "RayService", "front", selective.rayCluster())}),
			first: `# In RayService lab/front: select pool=blue instead of bleu, and submit it again.$`, refrains: `kubectl`,
		},
		promise{
			name: "a run and its CronJob", job: "job", objects: dumped(t, []string{selective.cronJob()}),
			first: `patch cronjobs.v1alpha1.batch.volcano.sh job .*jobTemplate/spec/tasks/0/template/spec/nodeSelector/pool.*delete vcjob`, refrains: `delete cronjobs`,
		},
		promise{
			name: "a CronJob yet to be submitted", job: "job", objects: append([]string{order{name: "job", cpu: "1", queue: "reserch"}.cronJob()}, surroundings...),
			first: `set spec.jobTemplate.spec.queue: "research"`,
		},
	)
}

func TestABudgetHoldsARayClusterThatStopsAllItsPodsAtOnce(t *testing.T) {
	headRuns := func(strategy string) []string {
		manifest := strings.NewReplacer("minReplicas: 2", "minReplicas: 0",
			"headGroupSpec:", "enableInTreeAutoscaling: true, upgradeStrategy: {type: "+strategy+"}, headGroupSpec:",
		).Replace(order{name: "job", cpu: "1", spec: "nodeSelector: {pool: bleu}"}.rayCluster())
		return append(dumped(t, []string{manifest}), budget("{}", 0))
	}
	checkAll(t,
		promise{name: "left running", job: "raycluster/job", objects: headRuns("None"), offers: `patch rayclusters`},
		promise{name: "at once", job: "raycluster/job", objects: headRuns("Recreate"), refrains: `patch rayclusters`, note: `PodDisruptionBudget`},
	)
}

func TestOperatorsWorkloadsAreSuspendedRatherThanDeleted(t *testing.T) {
	other := order{name: "other", cpu: "3"}
	inTheWayOf := func(holder string, more ...string) []string {
		return dumped(t, append(more, withMeta(holder, "creationTimestamp: '2025-01-01T00:00:00Z'")),
			withMeta(vcjob("job", task("worker", 1, "cpu: 7")), "creationTimestamp: '2026-01-01T00:00:00Z'"))
	}
	checkAll(t,
		promise{
			name: "a PyTorchJob", objects: inTheWayOf(other.pytorchJob()), refrains: `delete pytorchjobs`,
			offers: `^Suspend PyTorchJob lab/other\nlab/other loses its 3 running pods.*set spec.runPolicy.suspend to false.*"/spec/runPolicy/suspend","value":true`,
		},
		promise{name: "a RayJob", objects: inTheWayOf(other.rayJob()), offers: `^Suspend RayJob`, refrains: `delete rayjobs`},
		promise{
			name:    "a RayJob whose RayCluster owns a claim",
			offers:  `^Suspend RayJob.*the like that the Job and the RayCluster own is deleted.*It keeps PersistentVolumeClaim lab/data`,
			objects: inTheWayOf(other.rayJob(), strings.Replace(ownedBy("ray.io/v1", "RayCluster", "other-ray", dataClaim), "uid: u1, ", "", 1)),
		},
		promise{
			name: "a RayJob whose submitter owns a claim", refrains: `data and all`,
			objects: append(inTheWayOf(other.rayJob()), strings.Replace(ownedBy("batch/v1", "Job", "other", dataClaim), "uid: u1, ", "", 1)),
			offers: `^Suspend RayJob.*that the Job and the RayCluster own is deleted too.*It keeps PersistentVolumeClaim lab/data.*` +
				`patch persistentvolumeclaim data .*ownerReferences":null.*"/spec/suspend"`,
		},
		promise{
			name: "a RayJob that KubeRay would not suspend", offers: `^Delete RayJob`, refrains: `Suspend`,
			objects: inTheWayOf(strings.Replace(other.rayJob(), "shutdownAfterJobFinishes: true, ", "", 1)),
		},
		promise{
			name: "one that Kueue would resume", offers: `^Delete PyTorchJob`, refrains: `Suspend`,
			objects: inTheWayOf(withMeta(other.pytorchJob(), "labels: {kueue.x-k8s.io/queue-name: team}")),
		},
		promise{
			name: "a RayCluster whose PodGroup would keep the queue", offers: `^Delete RayCluster`, refrains: `Suspend`,
			objects: inTheWayOf(other.rayCluster(), queue("default", "capability: {cpu: 8}")),
		},
	)
}

func TestResubmissionKeepsWhatWasNotRead(t *testing.T) {
	job := order{name: "job", cpu: "1"}
	runtime, _, _ := strings.Cut(job.trainJob(), "\n---\n")
	unqueued, _, _ := strings.Cut(order{cpu: "1", queue: "reserch"}.trainJob(), "\n---\n") // It gets no pods, which would be patched instead.
	volumes := "volumes: [{name: data, persistentVolumeClaim: {claimName: dataste}}, {name: token, secret: {secretName: kept}}]"
	for name, c := range map[string]struct {
		objects               []string
		job, offers, old, now string
		want                  []string
	}{
		"labels given since": {
			objects: []string{order{name: "job", cpu: "2"}.rayJob(), queue("lab"), queue("default", "capability: {cpu: 1}")},
			job:     "rayjob/job", offers: "move it to the queue lab", old: `"labels":{}`, now: `"labels":{"team":"blue"}`,
			want: []string{`"team":"blue"`, `"volcano.sh/queue-name":"lab"`},
		},
		"the volumes beside a misspelt claim": {
			objects: []string{runtime, strings.Replace(job.patchedTrainJob(volumes), "example.com/team", "vcdebug.io/fix", 1), boundClaim("dataset")},
			job:     "trainjob/job", offers: "dataset instead of dataste",
			want: []string{`{"claimName":"dataset"}},{"name":"token","secret":{"secretName":"kept"}}`},
		},
		"another manager's volumes": {
			objects: []string{runtime, job.patchedTrainJob(volumes), boundClaim("dataset")}, job: "trainjob/job", offers: "dataset instead of dataste",
			want: []string{`{"claimName":"dataste"}},{"name":"token","secret":{"secretName":"kept"}}`, `"vcdebug.io/fix"`, `{"claimName":"dataset"}}]`},
		},
		"the rest of a patch that loses its gate": {
			objects: []string{unqueued, job.patchedTrainJob("serviceAccountName: kept, schedulingGates: [{name: hold}]")},
			job:     "trainjob/job", offers: "remove the scheduling gate", want: []string{`{"spec":{"serviceAccountName":"kept"}}`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			file := stored(t, manifests(slices.Concat(surroundings, c.objects)...))
			answer := search(t, file, c.job, fix.Options{})
			f, _ := lists.Find(answer.Fixes, func(f inspect.Fix) bool { return strings.Contains(strings.ToLower(f.Summary), c.offers) })
			after, found := patched(t, []byte(strings.Replace(string(documentsOf(file)[answer.Workload.Owner]), c.old, c.now, 1)), f)
			if !found || slices.ContainsFunc(c.want, func(want string) bool { return !strings.Contains(string(after), want) }) {
				describe(t.Output(), answer.Verdict, answer)
				t.Errorf("want %q in %s", c.want, after)
			}
		})
	}
}

func TestNoFixPatchesWhatAnUnreadOwnerWouldUndo(t *testing.T) {
	served := func(o order, more ...string) []string {
		return dumped(t, append(more, ownedBy("ray.io/v1", "RayService", "front", o.rayCluster())))
	}
	tainted := node("t", "cpu: 8, memory: 16Gi, pods: 110", "pool: gpu", "taints: [{key: dedicated, value: ml, effect: NoSchedule}]")
	const job, commands = "rayservice/front", `kubectl \w+ rayclusters`
	checkAll(t,
		promise{
			name: "replicas", job: job, objects: served(order{name: "job", cpu: "5"}),
			offers: `In RayService lab/front: lower the number of its small pods`, refrains: commands,
		},
		promise{
			name: "queue", job: job, objects: served(order{name: "job", cpu: "2"}, queue("lab"), queue("default", "capability: {cpu: 1}")),
			offers: `In RayService lab/front: set the queue to lab`, refrains: commands,
		},
		promise{
			name: "toleration", job: job, objects: served(order{name: "job", cpu: "1", spec: "nodeSelector: {pool: gpu}"}, tainted),
			offers: `tolerate the taint.*RayService`, refrains: commands,
		},
		promise{
			name: "in another's way", refrains: commands, offers: `^Delete RayService lab/front`,
			objects: dumped(t, []string{withMeta(ownedBy("ray.io/v1", "RayService", "front", order{name: "other", cpu: "3"}.rayCluster()),
				"creationTimestamp: '2025-01-01T00:00:00Z'")}, withMeta(vcjob("job", task("worker", 1, "cpu: 7")), "creationTimestamp: '2026-01-01T00:00:00Z'")),
		},
	)
}
