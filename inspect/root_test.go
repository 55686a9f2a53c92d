package inspect_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/lists"
)

func TestDumpOfAGPUCluster(t *testing.T) {
	data, err := fixtures.FS.ReadFile("gpu-dump/expected.json")
	if err != nil {
		t.Fatal(err)
	}
	var expected map[string]string
	if err := json.Unmarshal(data, &expected); err != nil {
		t.Fatal(err)
	}
	input, origin, err := cluster.ReadFS(fixtures.FS, fixtures.GPUDump)
	if err != nil {
		t.Fatal(err)
	}
	in, err := inspect.Run(input, origin)
	if err != nil {
		t.Fatal(err)
	}
	listed := map[string]*inspect.JobAnswer{}
	for _, answer := range in.Diagnose(in.Waiting()...) {
		listed[answer.Job] = answer
	}
	for job, want := range expected {
		a := explainJob(t, in, job)
		if want == string(inspect.Suspended) {
			if a.State != inspect.Suspended || listed[job] != nil {
				t.Errorf("%s: got %s, want %s and no row in the list: %+v", job, a.State, want, listed[job])
			}
			continue
		}
		if got := rootOrState(a); !slices.Contains(strings.Fields(want), got) || listed[job] == nil || listed[job].Verdict != a.Verdict {
			t.Errorf("%s: got %s, want one of %s, and the same in the list: %+v", job, got, want, listed[job])
		}
		// The jobs of this team ask for no GPU.
		if said := fmt.Sprint(lists.Map(a.Causes, func(c inspect.Cause) any { return []any{c.Headline, c.Facts, c.Subject} })); strings.HasPrefix(job, "data/") &&
			(strings.Contains(said, "cordoned") || strings.Contains(said, "unreachable")) {
			t.Errorf("%s speaks of GPU nodes that are out for repair: %s", job, said)
		}
	}
	for _, job := range []string{"nlp/pt-notol", "vision/featurize", "vision/jax", "recsys/pt-minavail", "vision/pt-limits16", "vision/pt-notol-cap"} {
		if a := explainJob(t, in, job); a.Waiting != inspect.NoHelp || listed[job].Waiting != inspect.NoHelp {
			t.Errorf("%s: waiting helps: %s, and in the list: %s", job, a.Waiting, listed[job].Waiting)
		}
	}
}

// sized is a node with so many cores, and the given spec.
func sized(name string, cpu int, spec string) string {
	return fmt.Sprintf(`---
{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {kubernetes.io/hostname: %[1]s}}, spec: {%s},
 status: {allocatable: {cpu: %d, memory: 64Gi, pods: 110}}}
`, name, spec, cpu)
}

// gang is an admitted PodGroup, and a pod of so many cores for each of the nodes. One that is "" waits.
func gang(name string, minimum, cpu int, nodes ...string) string {
	var manifests strings.Builder
	fmt.Fprintf(&manifests, `---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: %s, namespace: lab}, spec: {minMember: %d}, status: {phase: Inqueue}}
`, name, minimum)
	for i, node := range nodes {
		phase := "Running"
		if node == "" {
			phase = "Pending"
		}
		fmt.Fprintf(&manifests, `---
{apiVersion: v1, kind: Pod, metadata: {name: %s-%d, namespace: lab, annotations: {scheduling.k8s.io/group-name: %[1]s}}, status: {phase: %[3]s},
 spec: {schedulerName: volcano, nodeName: %[4]q, containers: [{name: c, resources: {requests: {cpu: %[5]d}}}]}}
`, name, i, phase, node, cpu)
	}
	return manifests.String()
}

func TestANodeOutForRepairIsTheRootOnlyIfItsReturnRunsTheJob(t *testing.T) {
	const (
		cordoned = "unschedulable: true"
		down     = "taints: [{key: node.kubernetes.io/unreachable, effect: NoSchedule}, {key: node.kubernetes.io/unreachable, effect: NoExecute}]"
		reserved = "taints: [{key: team, effect: NoSchedule}]"
	)
	full := sized("a", 4, "") + sized("b", 4, "") + gang("busy", 2, 4, "a", "b")
	for name, test := range map[string]struct{ manifests, want string }{
		"it is enough":             {full + sized("x", 4, cordoned) + gang("job", 1, 4, ""), "NodeUnschedulable InsufficientResources"},
		"it holds half the gang":   {full + sized("x", 4, cordoned) + gang("job", 2, 4, "", ""), "InsufficientResources NodeUnschedulable"},
		"another job would get it": {full + sized("x", 4, cordoned) + gang("first", 1, 4, "") + gang("job", 1, 4, ""), "InsufficientResources NodeUnschedulable"},
		"its port is taken as well": {
			strings.ReplaceAll(sized("a", 4, "")+sized("x", 4, cordoned)+gang("web", 2, 1, "a", "x")+gang("job", 1, 1, ""),
				"name: c,", "name: c, ports: [{containerPort: 80, hostPort: 80}],"), "HostPort",
		},
		"it is too small":       {full + sized("x", 2, cordoned) + gang("job", 1, 4, ""), "InsufficientResources"},
		"it is tainted as well": {full + sized("x", 4, cordoned+", "+reserved) + gang("job", 1, 4, ""), "InsufficientResources"},
		"it is down as well":    {full + sized("x", 4, cordoned+", "+down) + gang("job", 1, 4, ""), "NodeTaint NodeUnschedulable InsufficientResources"},
		"a taint explains more": {
			sized("a", 4, reserved) + sized("b", 4, reserved) + sized("x", 4, cordoned) + gang("job", 1, 4, ""), "NodeTaint NodeUnschedulable",
		},
		"the only node is tainted as well": {sized("x", 4, cordoned+", "+reserved) + gang("job", 1, 4, ""), "NodeTaint NodeUnschedulable"},
	} {
		a := explainJob(t, inspectYAML(t, test.manifests), "job")
		atNodes := lists.Filter(a.Causes, func(c inspect.Cause) bool { return c.Stage == inspect.StageNodes })
		if got := strings.Join(causeCodes(&inspect.JobAnswer{Causes: atNodes}), " "); got != test.want || a.Root().Stage != inspect.StageNodes {
			t.Errorf("%s: the causes are %v, want %s", name, causeCodes(a), test.want)
		}
	}
}

func TestDeadlocks(t *testing.T) {
	nodes := sized("a", 4, "") + sized("b", 4, "") + sized("c", 4, "") + sized("d", 4, "")
	gated := strings.ReplaceAll(gang("other", 3, 4, "c", "d", ""), `nodeName: "",`, "schedulingGates: [{name: g}],")
	for name, test := range map[string]struct {
		manifests       string
		waiting         inspect.Prospect
		parties, remove string
	}{
		"two gangs":              {gang("job", 3, 4, "a", "b", "") + gang("other", 3, 4, "c", "d", ""), inspect.NoHelp, "job other", "other"},
		"the smaller goes first": {gang("job", 4, 4, "a", "b", "c", "") + gang("other", 2, 4, "d", ""), inspect.NoHelp, "other job", "other"},
		"two must go": {
			gang("job", 4, 4, "a", "b", "", "") + gang("x", 4, 4, "c", "", "", "") + gang("y", 4, 4, "d", "", "", ""), inspect.NoHelp, "x y job", "x y",
		},
		"it only queues behind one": {
			gang("job", 1, 4, "") + gang("x", 3, 4, "a", "b", "") + gang("y", 3, 4, "c", "d", ""), inspect.NoHelp, "x y", "x",
		},
		"a third job will end": {
			gang("job", 3, 4, "a", "", "") + gang("other", 3, 4, "b", "c", "") + gang("whole", 1, 4, "d"), inspect.Helps, "", "",
		},
		"the holder has its minimum": {gang("job", 3, 4, "a", "b", "") + gang("other", 2, 4, "c", "d", ""), inspect.Helps, "", ""},
		"it is too large anyway":     {gang("job", 5, 4, "a", "b", "", "", "") + gang("other", 3, 4, "c", "d", ""), inspect.NoHelp, "", ""},
		"the holder is also gated":   {gang("job", 3, 4, "a", "b", "") + gated, inspect.MayHelp, "", ""},
	} {
		in := inspectYAML(t, nodes+test.manifests)
		for _, a := range []*inspect.JobAnswer{explainJob(t, in, "job"), in.Diagnose(in.Group("lab/job"))[0]} {
			var parties, remove []string
			if a.Deadlock != nil {
				parties = lists.Map(a.Deadlock.Parties, func(p inspect.Party) string { return p.Job.Name })
				remove = lists.Map(a.Deadlock.Remove, func(o inspect.Object) string { return o.Name })
			}
			if a.Waiting != test.waiting || strings.Join(parties, " ") != test.parties || strings.Join(remove, " ") != test.remove {
				t.Errorf("%s: waiting helps: %s; the parties are %v, and %v must go", name, a.Waiting, parties, remove)
			}
		}
	}
}

func TestABacklogIsNotBlamedForTheDeadlockAheadOfIt(t *testing.T) {
	var manifests strings.Builder
	manifests.WriteString(sized("a", 40, "") + sized("b", 40, "") + gang("x", 2, 40, "a", "") + gang("y", 2, 40, "b", ""))
	reserving := strings.NewReplacer("minMember: 1", "minMember: 1, minResources: {cpu: 1}")
	for i := range 16 {
		manifests.WriteString(reserving.Replace(gang(fmt.Sprint("queued", i), 1, 1, "")))
	}
	in := inspectYAML(t, manifests.String()+strings.Replace(reserving.Replace(gang("job", 1, 1, "")), "Inqueue", "Pending", 1))
	for _, a := range []*inspect.JobAnswer{explainJob(t, in, "job"), in.Diagnose(in.Group("lab/job"))[0]} {
		if a.Deadlock == nil || len(a.Deadlock.Remove) != 1 || !slices.Contains([]string{"x", "y"}, a.Deadlock.Remove[0].Name) {
			t.Errorf("%s; the deadlock is %+v", a.Verdict, a.Deadlock)
		}
	}
}

func TestADeadlockThatOutlastsTheTrialsIsNotJustAWait(t *testing.T) {
	var manifests strings.Builder
	for i := range 12 {
		node := fmt.Sprint("n", i)
		manifests.WriteString(sized(node, 4, "") + gang(fmt.Sprint("half", i), 2, 4, node, ""))
	}
	// These take whatever is freed first, one at a time.
	for i := range 600 {
		manifests.WriteString(gang(fmt.Sprint("queued", i), 1, 4, ""))
	}
	in := inspectYAML(t, manifests.String())
	answers := in.Diagnose(in.Waiting()...)
	if first := answers[0]; first.Waiting != inspect.NoHelp || first.Deadlock != nil {
		t.Errorf("%s: waiting helps: %s; the deadlock is %+v", first.Job, first.Waiting, first.Deadlock)
	}
	if a, found := lists.Find(answers, func(a *inspect.JobAnswer) bool { return a.Actor == inspect.Nobody }); found {
		t.Errorf("%s is said to be just waiting", a.Job)
	}
}

func TestAHolderThatIsStuckByItselfDoesNotWaitForTheJob(t *testing.T) {
	// The session binds the driver, and its executor fits no node.
	holder := strings.Replace(gang("driven", 1, 2, "", ""), "annotations:", "labels: {spark-role: driver}, annotations:", 1)
	holder = strings.Replace(strings.ReplaceAll(holder, "cpu: 2", "cpu: 8"), "cpu: 8", "cpu: 2", 1)
	a := explainJob(t, inspectYAML(t, sized("a", 4, "")+holder+gang("job", 1, 4, "")), "job")
	if a.Deadlock == nil || len(a.Deadlock.Parties) != 1 || a.Deadlock.Parties[0].Job.Name != "driven" {
		t.Errorf("%s; the deadlock is %+v", a.Verdict, a.Deadlock)
	}
}

func TestAQueueThatAdmitsAGangUnaskedStillRefusesItsPods(t *testing.T) {
	const manifests = `---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: q}, status: {state: %s}}
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: job, namespace: lab}, spec: {queue: q, minMember: 2}}
`
	for state, want := range map[string]string{"Open": "Schedulable", "Closed": "QueueNotOpen", "Closing": "QueueNotOpen"} {
		if a := explainJob(t, inspectYAML(t, sized("a", 4, "")+fmt.Sprintf(manifests, state)), "job"); rootOrState(a) != want {
			t.Errorf("%s: got %s, want %s", state, rootOrState(a), want)
		}
	}
}

func TestWaitingForAQuota(t *testing.T) {
	const manifests = `---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: q, namespace: lab}, spec: {hard: {cpu: 4}}}
---
{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: job, namespace: lab}, spec: {tasks: [
 {name: w, replicas: %d, template: {spec: {containers: [{name: c, image: i, resources: {requests: {cpu: 1}}}]}}}]}}
`
	running := gang("other", 1, 3, "a")
	for name, test := range map[string]struct {
		replicas int
		holder   string
		waiting  inspect.Prospect
		deadlock bool
	}{
		// The Job may reach its retry limit first.
		"the holder will end":     {2, running, inspect.MayHelp, false},
		"the holder cannot start": {2, strings.Replace(gang("other", 1, 3, ""), "nodeName:", "nodeSelector: {a: b}, nodeName:", 1), inspect.NoHelp, true},
		"the quota is too small":  {5, running, inspect.NoHelp, false},
	} {
		a := explainJob(t, inspectYAML(t, sized("a", 16, "")+test.holder+fmt.Sprintf(manifests, test.replicas)), "job")
		if rootOrState(a) != string(inspect.NamespaceQuota) || a.Waiting != test.waiting || (a.Deadlock != nil) != test.deadlock {
			t.Errorf("%s: %s; waiting helps: %s; deadlock: %v", name, a.Verdict, a.Waiting, a.Deadlock)
		}
	}
}

func TestAnOperatorsGangThatAQuotaKeepsShort(t *testing.T) {
	const quota = `---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: q, namespace: lab}, spec: {hard: {cpu: 4}}, status: {used: {cpu: 4}}}
`
	whole := gang("other", 2, 1, "a", "a")
	for name, test := range map[string]struct {
		holder   string
		waiting  inspect.Prospect
		deadlock bool
	}{
		"the holder will end":          {whole, inspect.Helps, false},
		"the holder serves":            {strings.ReplaceAll(whole, "nodeName:", "restartPolicy: Always, nodeName:"), inspect.MayHelp, false},
		"the holder is short, waiting": {gang("other", 3, 1, "", ""), inspect.NoHelp, true},
		"the holder is short, running": {gang("other", 3, 1, "a", "a"), inspect.NoHelp, true},
	} {
		for _, node := range []string{"", "a"} {
			a := explainJob(t, inspectYAML(t, sized("a", 16, "")+quota+test.holder+gang("job", 3, 1, node, node)), "job")
			if rootOrState(a) != string(inspect.NamespaceQuota) || a.Waiting != test.waiting || (a.Deadlock != nil) != test.deadlock {
				t.Errorf("%s, with its own pods on %q: %s; waiting helps: %s; deadlock: %v", name, node, a.Verdict, a.Waiting, a.Deadlock)
			}
		}
	}
}

func TestAQuotaThatIsFullOfPodsWhichCannotStart(t *testing.T) {
	const manifests = `---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: q, namespace: lab}, spec: {hard: {cpu: 4}}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: job, namespace: lab}, spec: {selector: {matchLabels: {app: job}}, template: {
 metadata: {labels: {app: job}}, spec: {schedulerName: volcano, containers: [{name: c, image: i, resources: {requests: {cpu: 1}}}]}}}}
`
	a := explainJob(t, inspectYAML(t, sized("a", 2, "")+gang("other", 1, 4, "")+manifests), "job")
	if a.Waiting != inspect.NoHelp || !strings.Contains(a.Root().Summary, "lab/other cannot start: pod other-0 needs 4 cpu") {
		t.Errorf("waiting helps: %s; %s", a.Waiting, a.Root().Summary)
	}
}

func TestALimitThatTheJobCouldNeverPassComesFirst(t *testing.T) {
	const queue = `---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: small}, spec: {capability: {cpu: 2}}}
`
	job := strings.NewReplacer("minMember: 1", "minMember: 1, queue: small, minResources: {cpu: 4}", "Inqueue", "Pending").Replace(gang("job", 1, 4, ""))
	a := explainJob(t, inspectYAML(t, sized("a", 8, "")+queue+gang("other", 1, 6, "a")+job), "job")
	if got := causeCodes(a); len(got) < 2 || got[0] != "QueueCapability" || got[1] != "ClusterOvercommitted" {
		t.Errorf("the causes are %v", got)
	}
}

func TestWhatALackOfRoomSays(t *testing.T) {
	nodes := sized("a", 4, "") + sized("b", 4, "")
	for want, manifests := range map[string]string{
		"is b, 4 cpu short; lab/other-0 would have to leave": gang("job", 2, 4, "a", "") + gang("other", 1, 4, "b"),
		"asks for only 4 cpu, so enqueue let it pass, though the 3 pods of its minimum request 12": strings.Replace(
			gang("job", 3, 4, "", "", ""), "minMember: 3", "minMember: 3, minResources: {cpu: 4}", 1),
	} {
		if root := explainJob(t, inspectYAML(t, nodes+manifests), "job").Root(); !strings.Contains(root.Summary, want) {
			t.Errorf("got %q, want %q in it", root.Summary, want)
		}
	}
}

func TestADriverIsKnownByItsRole(t *testing.T) {
	for label, deadlock := range map[string]bool{
		"spark-role: driver": true, "ray.io/node-type: head": true, "volcano.sh/task-spec: launcher": true, "volcano.sh/task-spec: worker": false,
		"training.kubeflow.org/job-role: launcher": true, "component: jobmanager": true, "component: overhead": false,
	} {
		var manifests strings.Builder
		manifests.WriteString(sized("a", 4, ""))
		for _, job := range []string{"job", "other"} {
			manifests.WriteString(strings.Replace(gang(job, 1, 2, "a", ""), "annotations:", "labels: {"+label+"}, annotations:", 1))
		}
		if a := explainJob(t, inspectYAML(t, manifests.String()), "job"); (a.Deadlock != nil) != deadlock || (a.Waiting == inspect.NoHelp) != deadlock {
			t.Errorf("%s: waiting helps: %s; deadlock: %v", label, a.Waiting, a.Deadlock)
		}
	}
}

func TestOnlyPodsOnNodesMakeASkewThatPasses(t *testing.T) {
	spread := strings.NewReplacer("annotations:", "labels: {app: t}, annotations:", "containers:", "topologySpreadConstraints: [{maxSkew: 1, "+
		"topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: t}}}], containers:")
	for name, test := range map[string]struct {
		gangs string
		want  inspect.Actor
	}{
		"the other runs":      {gang("other", 1, 2, "a") + gang("job", 1, 2, ""), inspect.Nobody},
		"the other is bound":  {gang("ahead", 1, 2, "") + gang("job", 1, 2, ""), inspect.Nobody},
		"the other waits too": {gang("other", 2, 2, "", "") + gang("job", 2, 2, "", ""), inspect.Owner},
	} {
		in := inspectYAML(t, sized("a", 40, "")+sized("b", 1, "")+spread.Replace(test.gangs))
		if a := in.Diagnose(in.Group("lab/job"))[0]; rootOrState(a) != "TopologySpread" || a.Actor != test.want {
			t.Errorf("%s: it is %s, and %s must act; want %s", name, rootOrState(a), a.Actor, test.want)
		}
	}
}

func TestAHandWrittenNodeLeavesADumpADump(t *testing.T) {
	const refused = `---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: job, namespace: lab}, spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}},
 spec: {schedulerName: volcano, containers: [{name: c, image: i, resources: {requests: {cpu: 2}, limits: {cpu: 1}}}]}}}}
`
	others := gang("x", 1, 1, "m") + strings.ReplaceAll(gang("y", 1, 1, "m"), "namespace: lab", "namespace: web")
	served := strings.ReplaceAll(sized("m", 4, "")+queueWith("default", "")+others, "metadata: {", "metadata: {resourceVersion: '7', ")
	for _, added := range []string{"a", "z"} {
		if a := explainJob(t, inspectYAML(t, evictingYAML("preempt", "")+"\n"+served+sized(added, 4, "")+refused), "job"); !strings.Contains(a.Doubt, "would refuse Deployment job") {
			t.Errorf("with node %s, it is %s, and the doubt is %q", added, a.State, a.Doubt)
		}
	}
}
