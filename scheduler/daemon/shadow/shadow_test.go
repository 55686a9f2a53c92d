package shadow

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

const config = `
actions: enqueue, allocate, preempt
tiers:
- plugins: [{name: priority}, {name: gang, enablePreemptable: false}]
- plugins: [{name: overcommit}, {name: predicates}, {name: binpack}]
`

func cpus(n int64) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: *resource.NewQuantity(n, resource.DecimalSI)}
}

func meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: "lab", Name: name, UID: types.UID(name)}
}

func node(name string, size int64) *corev1.Node {
	room := cpus(size)
	room[corev1.ResourcePods] = resource.MustParse("10")
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: corev1.NodeStatus{Allocatable: room}}
}

// job returns an admitted PodGroup.
func job(name string, minimum int32) *vcscheduling.PodGroup {
	return &vcscheduling.PodGroup{
		ObjectMeta: meta(name), Spec: vcscheduling.PodGroupSpec{MinMember: minimum, PriorityClassName: name},
		Status: vcscheduling.PodGroupStatus{Phase: vcscheduling.PodGroupInqueue},
	}
}

// pod returns a pod of two CPUs, of the job that its name begins with.
func pod(name, node string) *cluster.Pod {
	p := &corev1.Pod{ObjectMeta: meta(name), Status: corev1.PodStatus{Phase: corev1.PodPending}, Spec: corev1.PodSpec{
		SchedulerName: "volcano", NodeName: node, Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: cpus(2)}}},
	}}
	if node != "" {
		p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionTrue}}
	}
	p.Annotations = map[string]string{cluster.GroupAnnotation: strings.Split(name, "-")[0]}
	return cluster.NewPod(p)
}

func victim(name, node string) *cluster.Pod {
	p := pod(name, node)
	p.DeletionTimestamp = new(metav1.Now())
	p.Status.Conditions = []corev1.PodCondition{
		{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: corev1.PodReasonPreemptionByScheduler, Message: "volcano: preempt"},
	}
	return p
}

func urgentNominated(node string) *cluster.Pod {
	p := pod("urgent-0", "")
	p.Status.NominatedNodeName = node
	return p
}

func put(objects ...cluster.Object) cluster.Delta { return cluster.Delta{Put: objects} }

// watch runs a session after each change, a second apart, and a few more. It returns all that a shadow records.
func watch(t *testing.T, changes ...cluster.Delta) *trace.Memory {
	t.Helper()
	judge := NewJudge(Options{Grace: time.Minute, ScoresAll: func(int) bool { return true }})
	in := cluster.Input{Setup: cluster.Setup{Config: config}, Now: time.Now(), Cluster: cluster.New(
		&vcscheduling.Queue{ObjectMeta: metav1.ObjectMeta{Name: "default"}},
		&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "urgent"}, Value: 100},
	)}
	history := new(trace.Memory)
	for _, change := range append(changes, make([]cluster.Delta, 12)...) {
		in.Cluster, in.Now = in.Cluster.Apply(change), in.Now.Add(time.Second)
		s, err := scheduler.Prepare(in)
		if err != nil {
			t.Fatal(err)
		}
		evidence, err := judge.Review(s)
		if err != nil || len(evidence) > roundsPerReview || len(judge.rounds) > maxRounds {
			t.Fatalf("%d sessions at once, with %d rounds held; %v", len(evidence), len(judge.rounds), err)
		}
		result := s.Run(scheduler.Options{})
		judge.Expect(s, result)
		for _, session := range append(evidence, result.Session) {
			if err := scheduler.Verify(session); err != nil {
				t.Fatal(err)
			}
			session.Origin.Kind = cluster.FromShadow
			history.Add(session)
		}
	}
	return history
}

func sessionsOf(h *trace.Memory) (sessions []*trace.Session) {
	for _, summary := range h.Summaries() {
		s, _ := h.Session(summary.ID) // Memory has all that it lists.
		sessions = append(sessions, s)
	}
	return sessions
}

func verdictsIn(h *trace.Memory) string {
	var verdicts []string
	for _, s := range sessionsOf(h) {
		for _, c := range s.Comparisons {
			verdicts = append(verdicts, strings.TrimSpace(fmt.Sprint(c.Topic, " ", c.Verdict, " ", c.Obstacle)))
		}
	}
	return strings.Join(verdicts, ", ")
}

// commitsIn lists the statements that the evidence commits.
func commitsIn(h *trace.Memory) string {
	var commits []string
	for _, s := range sessionsOf(h) {
		for _, e := range s.Events {
			if e.Kind == trace.KindCommit && s.Synthetic == trace.SyntheticEvidence {
				commits = append(commits, strings.ReplaceAll(fmt.Sprint(e.Detail.(*trace.Statement).Operations), "lab/", ""))
			}
		}
	}
	return strings.Join(commits, " ")
}

func TestVerdicts(t *testing.T) {
	large := job("large", 1)
	large.Spec.MinResources = new(cpus(4))
	unadmitted := cluster.InPhase(large, vcscheduling.PodGroupPending)
	pair := put(node("a", 4), node("b", 4), node("c", 4), job("x", 2), pod("x-0", ""), pod("x-1", ""))
	full := put(node("a", 2), job("low", 1), job("urgent", 1), pod("low-0", "a"))
	for name, c := range map[string]struct {
		changes []cluster.Delta
		want    string
	}{
		"the same nodes":            {[]cluster.Delta{pair, put(pod("x-0", "a"), pod("x-1", "a"))}, "bind agreed, node agreed, node agreed"},
		"a tie is followed":         {[]cluster.Delta{pair, put(pod("x-0", "b"), pod("x-1", "b"))}, "bind agreed, node tie, node agreed"},
		"a lower score after a tie": {[]cluster.Delta{pair, put(pod("x-0", "b"), pod("x-1", "c"))}, "bind agreed, node tie, node differed"},
		"a node that has just come": {[]cluster.Delta{pair, put(node("d", 4), pod("x-0", "b"), pod("x-1", "c"))}, "bind agreed, node tie, node unjudged unsettled"},
		"a node without room": {
			[]cluster.Delta{put(node("a", 2), node("b", 1), job("x", 1), pod("x-0", "")), put(pod("x-0", "b"))}, "bind agreed, node differed",
		},
		"a gang seen in halves while a rival comes": {
			[]cluster.Delta{put(node("a", 4), job("x", 2), job("urgent", 1), pod("x-0", ""), pod("x-1", "")), put(pod("x-0", "a"), pod("urgent-0", "")), put(pod("x-1", "a"))},
			"bind agreed, node agreed, node agreed",
		},
		"a bind before a rival was seen": {
			[]cluster.Delta{put(node("a", 2)), put(job("x", 1), pod("x-0", "a"), job("urgent", 1), young(pod("urgent-0", "")))},
			"admit agreed, admit agreed, bind chance, node agreed",
		},
		"an admission written after the binds": {
			[]cluster.Delta{put(node("a", 4), unadmitted, pod("large-0", "")), put(pod("large-0", "a")), put(large)}, "bind agreed, node agreed",
		},
		"an admission over the limit": {[]cluster.Delta{put(node("a", 2), unadmitted), put(large)}, "admit differed"},
		"an eviction seen after its nomination": {
			[]cluster.Delta{full, put(urgentNominated("a")), put(victim("low-0", "a"))}, "evict agreed",
		},
		"an eviction for no one": {[]cluster.Delta{full, put(victim("low-0", "a"))}, "evict differed"},
		"an eviction for a job that has just gone": {
			[]cluster.Delta{
				full, put(urgentNominated("a")),
				{Put: []cluster.Object{victim("low-0", "a")}, Remove: []cluster.Key{cluster.KeyOf(pod("urgent-0", ""))}},
			}, "evict chance",
		},
		"a bind that never comes": {append([]cluster.Delta{pair}, make([]cluster.Delta, 200)...), "bind differed"},
	} {
		if got := verdictsIn(watch(t, c.changes...)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func young(o cluster.Object) cluster.Object {
	o.SetCreationTimestamp(metav1.Now())
	return o
}

func TestEvidenceHasTheWholeGangOnVolcanosNodes(t *testing.T) {
	nodes, group := put(node("a", 4), node("b", 4), node("c", 4)), job("x", 3)
	waiting := put(group, pod("x-0", ""), pod("x-1", ""), pod("x-2", ""))
	x0, x1, x2, idle := pod("x-0", "c"), pod("x-1", "c"), pod("x-2", "b"), cluster.Delta{}
	ended, leaving := pod("x-0", "c"), pod("x-1", "c")
	ended.Status.Phase, leaving.DeletionTimestamp = corev1.PodSucceeded, new(metav1.Now())
	for name, changes := range map[string][]cluster.Delta{
		"foreseen":                       {nodes, waiting, put(x0, x1, x2)},
		"all between two sessions":       {nodes, put(group, x0, x1, x2)},
		"a bind at a time, in any order": {nodes, waiting, put(x2), idle, idle, idle, put(x0), put(x1)},
		"first seen half bound":          {nodes, put(group, x0, pod("x-1", ""), pod("x-2", "")), put(x1, x2)},
		"the PodGroup comes last":        {nodes, put(x0, x1, x2), idle, put(cluster.InPhase(group, vcscheduling.PodGroupRunning))},
		"a node comes last":              {put(node("a", 4), node("b", 4)), put(group, x0, x1, x2), put(node("c", 4))},
		"pods have already ended":        {nodes, put(group, ended, leaving, x2)},
		"a rival comes before the last bind": {
			nodes, waiting, put(x0, x1), put(x2, job("urgent", 3), pod("urgent-0", ""), pod("urgent-1", ""), pod("urgent-2", "")),
		},
		"a rival that Volcano had not seen": {
			nodes, put(group, x0, x1, x2, job("urgent", 4), pod("urgent-0", ""), pod("urgent-1", ""), pod("urgent-2", ""), pod("urgent-3", "")),
		},
	} {
		const want = "[{allocate x-0 c} {allocate x-1 c} {allocate x-2 b}]"
		if h := watch(t, changes...); commitsIn(h) != want || strings.Contains(verdictsIn(h), "differed") {
			t.Errorf("%s: got %s, with %s", name, commitsIn(h), verdictsIn(h))
		}
	}
}

func TestAGangThatStaysHalfBoundIsRecordedInTheEnd(t *testing.T) {
	h := watch(t, put(node("a", 4), job("x", 2), pod("x-0", ""), pod("x-1", "")), put(pod("x-0", "a")))
	if got := verdictsIn(h); got != "bind agreed, node agreed" {
		t.Errorf("got %s", got)
	}
}

func TestAPodMadeWithItsNodeIsNoBind(t *testing.T) {
	pinned := pod("x-0", "a")
	pinned.Status.Conditions = nil
	if got := verdictsIn(watch(t, put(node("a", 4), job("x", 1)), put(pinned))); got != "" {
		t.Errorf("got %s", got)
	}
}

func TestEvidenceTakesVolcanosVictim(t *testing.T) {
	full := put(node("a", 2), node("b", 2), job("low", 1), pod("low-0", "a"), pod("low-1", "b"), job("urgent", 1))
	event := &corev1.Event{ObjectMeta: meta("low-1.1"), Reason: "Evict", InvolvedObject: corev1.ObjectReference{Kind: "Pod", UID: "low-1"}}
	for name, change := range map[string]cluster.Delta{
		"terminating":  put(urgentNominated("b"), victim("low-1", "b")),
		"already gone": {Put: []cluster.Object{urgentNominated("b"), event}, Remove: []cluster.Key{cluster.KeyOf(pod("low-1", ""))}},
	} {
		if h := watch(t, full, change); commitsIn(h) != "[{evict low-1 b} {pipeline urgent-0 b}]" || verdictsIn(h) != "evict agreed" {
			t.Errorf("%s: got %s, with %s", name, commitsIn(h), verdictsIn(h))
		}
	}
}

// The first gang never ends its binds, and so holds its round open while others come.
func TestNoBindIsLostToTheBounds(t *testing.T) {
	const gangs = 3 * maxRounds
	changes, growing := []cluster.Delta{put(node("a", 20))}, put(job("slow", 2*gangs))
	for i := range 2 * gangs {
		growing.Put = append(growing.Put, pod(fmt.Sprint("slow-", i), ""))
	}
	changes = append(changes, growing)
	for i := range gangs {
		name, host := fmt.Sprint("g", i), fmt.Sprint("n", i)
		changes = append(changes, put(node(host, 8), job(name, 2), pod(name+"-0", host), pod(name+"-1", ""), pod(fmt.Sprint("slow-", i), host)))
	}
	if got := strings.Count(verdictsIn(watch(t, changes...)), "node "); got != 2*gangs {
		t.Errorf("%d of %d binds were compared", got, 2*gangs)
	}
}

func TestAShadowThatStopsRecordsEveryMoveThatWaited(t *testing.T) {
	const gangs = 2*roundsPerReview + 1
	judge := NewJudge(Options{Grace: time.Minute, ScoresAll: func(int) bool { return true }})
	in := cluster.Input{Setup: cluster.Setup{Config: config}, Now: time.Now(), Cluster: cluster.New(
		&vcscheduling.Queue{ObjectMeta: metav1.ObjectMeta{Name: "default"}}, node("a", 100),
	)}
	var s *scheduler.Scheduler
	for i := range gangs + 1 { // Each is half bound, and the first was before the shadow began.
		name := fmt.Sprint("g", i)
		in.Cluster, in.Now = in.Cluster.Apply(put(job(name, 2), pod(name+"-0", "a"), pod(name+"-1", ""))), in.Now.Add(time.Second)
		var err error
		if s, err = scheduler.Prepare(in); err != nil {
			t.Fatal(err)
		}
		if evidence, err := judge.Review(s); err != nil || len(evidence) > 0 {
			t.Fatalf("%d sessions did not wait; %v", len(evidence), err)
		}
		judge.Expect(s, s.Run(scheduler.Options{}))
	}
	recorded := 0
	for judge.Unfinished() > 0 {
		evidence, err := judge.Finish(s)
		if err != nil {
			t.Fatal(err)
		}
		recorded += len(evidence)
	}
	if recorded != gangs {
		t.Errorf("%d of %d gangs were recorded", recorded, gangs)
	}
}
