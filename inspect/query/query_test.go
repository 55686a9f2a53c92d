package query_test

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/scale"
	"github.com/vcdebug/vcdebug/inspect/query"
	"github.com/vcdebug/vcdebug/inspect/source"
	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
)

func simulate(tb testing.TB, in cluster.Input, o scheduler.Options, count int) (sessions []*trace.Session) {
	first, err := scheduler.Prepare(in)
	if err != nil {
		tb.Fatal(err)
	}
	for sim := simulation.Start(first); len(sessions) < count; {
		sessions = append(sessions, sim.Step(o).Session)
	}
	return sessions
}

// gangOfSix returns its sessions, with more manifests if any are given. The second places the pods.
func gangOfSix(tb testing.TB, more string) []*trace.Session {
	gang, err := os.ReadFile("../../fixtures/demo/gang-of-six.yaml")
	if err != nil {
		tb.Fatal(err)
	}
	in, origin, err := cluster.ReadFS(fstest.MapFS{"c.yaml": {Data: append(gang, more...)}}, "c.yaml")
	if err != nil {
		tb.Fatal(err)
	}
	return simulate(tb, source.FromInput(in, origin).Input(), scheduler.Options{}, 4)
}

func scopeOf(s *trace.Session) *query.Scope { return query.NewScope(s, step.NewTree(s), nil) }

func first(s *trace.Session, kind trace.Kind) int {
	return slices.IndexFunc(s.Events, func(e trace.Event) bool { return e.Kind == kind })
}

// answer returns a value on one line, or an error after its class.
func answer(s *query.Scope, at int, typed string) string {
	e, err := query.Compile(typed)
	var value query.Value
	if err == nil {
		value, err = e.Eval(context.Background(), s, at)
	}
	switch {
	case errors.Is(err, query.ErrAbsent):
		return "absent: " + err.Error()
	case errors.Is(err, query.ErrUnknown):
		return "unknown: " + err.Error()
	case err != nil:
		return "mistake: " + err.Error()
	}
	line, _ := value.Line(1000)
	return line
}

// expect takes pairs of an expression and its answer, which may be cut short with "…".
func expect(t *testing.T, s *query.Scope, at int, pairs ...string) {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		got := answer(s, at, pair[0])
		if head, cut := strings.CutSuffix(pair[1], "…"); got != pair[1] && (!cut || !strings.HasPrefix(got, head)) {
			t.Errorf("%s\n got %s\nwant %s", pair[0], got, pair[1])
		}
	}
}

func TestEveryPrintOfTheWalk(t *testing.T) {
	s := gangOfSix(t, "")[1]
	scope, operation := scopeOf(s), `{kind: "allocate", pod: "default/gang-worker-0", node: "node-1"}`
	expect(t, scope, first(s, trace.KindAllocate),
		"task", `{name: "default/gang-worker-0", status: "allocated", node: "node-1", job: "default/gang", request: {cpu: 1, memory: 0}, pod: {…`,
		"task.Pod.Spec", `{containers: [{name: "main", image: "registry.k8s.io/pause:3.10", resources: {requests: {cpu: "1"}}}]…`,
		"job.PodGroup.Spec.MinMember", "3",
		`ssn.Queues["test"].Queue.Spec.Weight`, "1",
		"ssn.Tiers[0].Plugins.map(p, p.Name)", `["priority", "gang", "conformance"]`,
		"ssn.jobOrderFns", `["priority", "gang", "drf"]`,
		"nodes", "{node-1: {figures: {idle: {cpu: 3, memory: 16Gi, pods: 109}…",
		"nodeScores['node-2']", "{total: 498, parts: {binpack: 25, …",
		"scores['node-2'].parts.nodeorder/leastrequested", "86",
		"s.operations", "["+operation+"]",
		"pod.spec.tolerations", "[]",
		"queue/test.deserved", "{cpu: 6, memory: 0, pods: 6}",
		"job/gang.pods", "{pending: 5, allocated: 1, total: 6}",
		"vcjob/gang.spec.tasks[0].replicas", "6",
		"node.idle.memory", "17179869184 (16Gi)",
		"step.kind == 'allocate' && step.request.cpu == 1 && step.action == 'allocate'", "true",
	)
	expect(t, scope, first(s, trace.KindAllocate)-1, "task.status", `"pending"`, "node.idle.cpu", "4", "step.score", "498", "statement.operations", "[]")
	expect(t, scope, first(s, trace.KindCommit), "size(statement.operations)", "3", "queue.allocated.cpu", "3", "job.pods.binding", "3")
	expect(t, scope, scope.End(), "queue/test.share", "1", "pod", "absent: the session has ended…")
	expect(t, scope, first(s, trace.KindTask), "scores", "absent: no nodes have been tested…", "node", "absent: this step is about no node…")
}

const awkward = `
---
apiVersion: v1
kind: Node
metadata:
  name: ip-10-0-0-1.ec2.internal
  labels: {topology.kubernetes.io/zone: a, spot: "no"}
spec: {unschedulable: true, providerID: aws:///i-1}
status:
  allocatable: {cpu: 2, memory: 1Gi, nvidia.com/gpu: 2, nvidia.com/mig-1g.5gb: 7, ephemeral-storage: 1Ti}
---
apiVersion: v1
kind: Pod
metadata:
  name: gang-worker-0
  namespace: lab
  annotations: {note: secret}
spec:
  nodeName: node-4
  tolerations: [{key: "a\e[2J\u202eb", operator: Exists}]
  containers: [{name: c, image: i, env: [{name: A, value: secret}]}]
status: {phase: Running}
`

func TestSpellings(t *testing.T) {
	s := gangOfSix(t, awkward)[1]
	const node = "node/ip-10-0-0-1.ec2.internal"
	expect(t, scopeOf(s), first(s, trace.KindAllocate),
		node+".idle.nvidia.com/gpu", "2",
		node+".idle.gpu / 4", "0.5",
		node+".idle.nvidia.com/mig-1g.5gb - 1", "6",
		node+".status.allocatable.ephemeral-storage == 1Ti", "true",
		node+".metadata.labels.topology.kubernetes.io/zone", `"a"`,
		node+".metadata.labels.spot.startsWith('n')", "true",
		node+".fault", `"cordoned"`,
		"node.idle.nvidia.com/gpu", "0",
		"queue.allocated.cpu/queue.deserved.cpu == queue.share", "true",
		"nodes.filter(n, nodes[n].spec.unschedulable)", `["ip-10-0-0-1.ec2.internal"]`,
		"nodes.transformList(name, n, n.idle.cpu).sum()", "17",
		"[3, 1.5, 2].min() + [1, 4].max()", "5.5",
		"pod/lab/gang-worker-0.node", `"node-4"`,
		"po/gang-worker-1.taskStatus", `"pending"`,
		"pods['lab/gang-worker-0'].taskStatus", `"running"`,
		"pod.request.cpu > 500m && quantity('1Ki') == 1024", "true",
		"'queue/test 16Gi'", `"queue/test 16Gi"`,
		"{'cpu': 1, 'memory': 0} == pod.request && pod.request != {'cpu': 1}", "true",
		"has(pod.spec.affinity) || has(pod.spec.tolerations) || has(step.score) || 'x' in nodes", "false",
		"has(pod.spec.priority) && 'node-1' in nodes", "true",
		"pod.?spec.?affinity.orValue('none')", `"none"`,
	)
}

func TestErrorsPointAtTheMistake(t *testing.T) {
	s := gangOfSix(t, awkward)[1]
	expect(t, scopeOf(s), first(s, trace.KindAllocate),
		"pod.spec.tolerashuns", `mistake: spec has no field "tolerashuns"; did you mean "tolerations"?`,
		"queue/test.desrved.cpu", `mistake: test has no field "desrved"; did you mean "deserved"…`,
		"queue/tset.deserved", `absent: the session has no Queue tset; did you mean "test"?`,
		"pod/gang-worker-0", `mistake: "gang-worker-0" is ambiguous: name pod/default/gang-worker-0 or pod/lab/gang-worker-0`,
		"queue.allocated.cpus", `absent: no node offers "cpus", and no pod waits for it; did you mean "cpu"?`,
		"qeueu", `mistake: there is no variable "qeueu"…`,
		"score < 10", `mistake: there is no variable "score"; did you mean step.score?`,
		"siz(pods)", `mistake: there is no function "siz"; did you mean "size"?`,
		"pod.spec.containers.name", "mistake: containers is a list…",
		"step.kind == 'comit'", `mistake: kind is never "comit"; did you mean "commit"?`,
		"node == 'node-1'", `mistake: node is an object: compare node.name with "node-1"`,
		"node.idle.memory == '16Gi'", "mistake: idle.memory is a number…",
		"nodes.exists(n, n.idle.cpu > 0)", "mistake: n, a key of nodes, has no fields…",
		"queue/test.share = 1", `mistake: at column 18, "=": to compare, write ==`,
		"pod.spec +", "mistake: the expression is not finished",
		"pod.name + 1", "mistake: an operator or function was given a value of the wrong type…",
		"pod.spec.containers[3]", "absent: the list has no item 3",
		"pod.spec.affinity.nodeAffinity", "absent: affinity is not set",
		"", "mistake: give an expression…",
	)
	for typed, refused := range map[string]bool{"pod.spec": true, "step.score": true, "1 + 1 == 2": false, "node.spec.unschedulable": false, "size(pods)": true} {
		if _, err := query.CompileCondition(typed); refused != (err != nil) {
			t.Errorf("the condition %s: %v", typed, err)
		}
	}
}

func TestWhatWasTrimmedIsUnknownAndNotUnset(t *testing.T) {
	s := gangOfSix(t, awkward)[1]
	expect(t, scopeOf(s), first(s, trace.KindAllocate),
		"pod.spec.containers[0].env", "unknown: containers.env is unknown: a session's input keeps only what scheduling reads",
		"has(pod.spec.serviceAccountName)", "unknown: …",
		"node.spec.providerID", "unknown: …",
		"vcjob/gang.spec.tasks[0].template.spec.containers[0].command", "unknown: …",
		"pod/lab/gang-worker-0.metadata.annotations.note", "unknown: …",
		"'note' in pod.metadata.annotations", "unknown: …",
		"pod.metadata.annotations.volcano.sh/preemptable", "absent: …",
		"pod.spec.nodeName", `""`,
		"pod.spec.volumes", "[] (only those that scheduling reads)",
	)
}

func TestFiguresThatWereNotRecordedAreUnknown(t *testing.T) {
	s := gangOfSix(t, "")[1]
	placed := first(s, trace.KindAllocate)
	expect(t, scopeOf(s), 0, "queue/test.deserved.cpu", "unknown: deserved is not known yet…")
	expect(t, scopeOf(s), placed, "queue.reserved", "unknown: reserved is unknown here…")

	old := *s
	old.Recorder = "format 1"
	expect(t, scopeOf(&old), placed, "job.metadata.generation", "unknown: …", "job.metadata.name", `"gang"`)

	podless := *s
	podless.Origin = cluster.Origin{Kind: cluster.FromProcess, Unread: []cluster.Kind{cluster.KindPod}}
	expect(t, scopeOf(&podless), placed, "node.idle.cpu", "unknown: …", "job.pods.pending", "unknown: …", "size(pods)", "unknown: …", "pod/x", "unknown: …")

	narrowed := *s
	narrowed.Events = slices.Insert(slices.Clone(s.Events), 1, trace.Event{
		Kind: trace.KindWarning, Depth: 1, Detail: &trace.Warning{Code: trace.CodeUnreadable, Subject: trace.UnseenOtherJobs},
	})
	expect(t, scopeOf(&narrowed), placed+1, "node.idle.cpu", "unknown: …", "queue.allocated", "unknown: …", "queue.deserved.cpu", "6", "task.status", `"allocated"`)

	abridged := simulate(t, scale.Build(scale.Burst, 20), scheduler.Options{RowLimit: 1}, 1)[0]
	at := len(abridged.Events) - 1
	for abridged.Events[at].Kind != trace.KindChoice {
		at--
	}
	expect(t, scopeOf(abridged), at, "size(scores)", "unknown: the other nodes are unknown…", "scores[step.node].total == step.score", "true")

	unshared := s.Input
	unshared.Setup.Config = "actions: allocate\ntiers: [{plugins: [{name: gang}]}]"
	s = simulate(t, unshared, scheduler.Options{}, 1)[0]
	expect(t, scopeOf(s), first(s, trace.KindAllocate), "queue.share", "absent: no plugin…", "step.share", "absent: no plugin…", "queue.allocated.cpu", "1")
}

func TestCostIsBounded(t *testing.T) {
	scope, ten := scopeOf(gangOfSix(t, "")[0]), "[0,1,2,3,4,5,6,7,8,9]"
	expect(t, scope, 0,
		strings.Repeat(ten+".all(x, ", 9)+"x >= 0"+strings.Repeat(")", 9), "mistake: the expression takes more than 5 million operations…",
		"['x']"+strings.Repeat(".map(x, x + x)", 50), "mistake: the result has more than…",
		"[1]"+strings.Repeat(".map(x, [x, x])", 50), "mistake: the result has more than…",
		strings.Repeat("1+", 3000)+"1", "mistake: the expression has 6001 bytes…",
	)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	e, _ := query.Compile(strings.Repeat(ten+".all(x, ", 9) + "x >= 0" + strings.Repeat(")", 9))
	if _, err := e.Eval(ctx, scope, 0); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled evaluation gave %v", err)
	}
}

func TestConditions(t *testing.T) {
	s := gangOfSix(t, "")[1]
	eventsOnly := *s
	eventsOnly.Input.Cluster = nil
	for _, c := range []struct {
		typed string
		hits  int
		input bool
	}{
		{"step.score > 0", 6, false},
		{"step.point == 'JobReady' && step.verdicts.exists(v, v.outcome == 'reject')", 2, false},
		{"step.kind == 'choice' && scores[step.node].parts.binpack > 25", 3, false},
		{"step.kind == 'allocate' && node.idle.cpu < 3", 3, true},
	} {
		e, err := query.CompileCondition(c.typed)
		if err != nil || e.NeedsInput() != c.input {
			t.Fatalf("%s: %v, or wrong about its input", c.typed, err)
		}
		scope, hits := scopeOf(map[bool]*trace.Session{true: s, false: &eventsOnly}[c.input]), 0
		for i := range s.Events {
			if holds, err := e.Holds(t.Context(), scope, i); err != nil {
				t.Fatalf("%s at step %d: %v", c.typed, i, err)
			} else if holds {
				hits++
			}
		}
		if hits != c.hits {
			t.Errorf("%s holds at %d steps, want %d", c.typed, hits, c.hits)
		}
	}
}

func TestAboutNamesTheSubjects(t *testing.T) {
	subjects := query.Subjects{Queue: "test", Pod: "lab/a", Node: "odd.idle"}
	for typed, want := range map[string]string{
		"queue.allocated.cpu":                      "queue/test.allocated.cpu",
		"'é' + task.status + job.phase":            "'é' + task/lab/a.status + job.phase",
		"node.idle.cpu":                            `nodes["odd.idle"].idle.cpu`,
		"queues.all(queue, queue != '') && 1Gi>0":  "queues.all(queue, queue != '') && 1Gi>0",
		"has(pod.spec.affinity) && queue.jobs > 0": "has(pod/lab/a.spec.affinity) && queue/test.jobs > 0",
	} {
		e, err := query.Compile(typed)
		if err == nil {
			e, err = e.About(subjects)
		}
		if err != nil || e.String() != want {
			t.Errorf("%s became %v (%v), want %s", typed, e, err, want)
		}
	}
}

func TestComplete(t *testing.T) {
	s := gangOfSix(t, awkward)[1]
	for typed, want := range map[string]string{
		"sta": "statement", "size(pod.spec.tol": "size(pod.spec.tolerations", "queue/te": "queue/test", "queue/test.des": "queue/test.deserved",
		"pod/la": "pod/lab/gang-worker-0", "nodes['ip": "nodes['ip-10-0-0-1.ec2.internal']", "step.sc": "step.score", "step.act": "step.action",
		"node/ip-10-0-0-1.ec": "node/ip-10-0-0-1.ec2.internal", "vcjob/gang.spec.minA": "vcjob/gang.spec.minAvailable",
		"node/ip-10-0-0-1.ec2.internal.idle.nvidia.com/g": "node/ip-10-0-0-1.ec2.internal.idle.nvidia.com/gpu",
		"pod.spec.serviceAcc":                             "", "step.operat": "",
	} {
		if got := strings.Join(query.Complete(scopeOf(s), first(s, trace.KindChoice), typed), " "); got != want {
			t.Errorf("%s completes to %q, want %q", typed, got, want)
		}
	}
}

func FuzzExpression(f *testing.F) {
	for _, seed := range []string{"queue/test.deserved.cpu", "pod/a/b.c..d", "x.labels.(", "1e999Gi", "9999999999999999999999Ei", "'\xff", "a\nb", "step[1]", "type(pod)", "pod == job"} {
		f.Add(seed)
	}
	s := gangOfSix(f, awkward)[1]
	scope, at := scopeOf(s), first(s, trace.KindChoice)
	f.Fuzz(func(t *testing.T, typed string) {
		query.Complete(scope, at, typed)
		if got := answer(scope, at, typed); strings.Contains(got, "internal error") && !strings.Contains(typed, "internal error") {
			t.Error(got)
		}
	})
}
