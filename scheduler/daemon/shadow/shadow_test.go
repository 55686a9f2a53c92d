package shadow

import (
	"fmt"
	"slices"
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

func nominated(name, node string) *cluster.Pod {
	p := pod(name, "")
	p.Status.NominatedNodeName = node
	return p
}

func put(objects ...cluster.Object) cluster.Delta { return cluster.Delta{Put: objects} }

// watch runs a session after each change, a second apart, and lists the verdicts.
func watch(t *testing.T, changes ...cluster.Delta) string {
	t.Helper()
	judge := NewJudge(Options{Grace: time.Minute, ScoresAll: func(int) bool { return true }})
	in := cluster.Input{Setup: cluster.Setup{Config: config}, Now: time.Now(), Cluster: cluster.New(
		&vcscheduling.Queue{ObjectMeta: metav1.ObjectMeta{Name: "default"}},
		&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "urgent"}, Value: 100},
	)}
	var verdicts []string
	for _, change := range changes {
		in.Cluster, in.Now = in.Cluster.Apply(change), in.Now.Add(time.Second)
		s, err := scheduler.Prepare(in)
		if err != nil {
			t.Fatal(err)
		}
		reviewed, evidence, err := judge.Review(s)
		if differed := slices.ContainsFunc(reviewed, func(c Comparison) bool { return c.Verdict == Differed }); err != nil || differed != (evidence != nil) {
			t.Fatalf("%v: a difference and its evidence go together (%v)", reviewed, err)
		}
		for _, c := range slices.Concat(reviewed, judge.Expect(s, s.Run(scheduler.Options{}))) {
			verdicts = append(verdicts, fmt.Sprint(c.Decision, " ", c.Verdict))
		}
	}
	return strings.Join(verdicts, ", ")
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
		"a tie is followed":         {[]cluster.Delta{pair, put(pod("x-0", "b"), pod("x-1", "b"))}, "bind agreed, node chance, node agreed"},
		"a lower score after a tie": {[]cluster.Delta{pair, put(pod("x-0", "b"), pod("x-1", "c"))}, "bind agreed, node chance, node differed"},
		"a node that has just come": {[]cluster.Delta{pair, put(node("d", 4), pod("x-0", "b"), pod("x-1", "c"))}, "bind agreed, node unjudged, node unjudged"},
		"a node without room": {
			[]cluster.Delta{put(node("a", 2), node("b", 1), job("x", 1), pod("x-0", "")), put(pod("x-0", "b"))}, "bind agreed, node differed",
		},
		"a gang seen in halves while a rival comes": {
			[]cluster.Delta{put(node("a", 4), job("x", 2), job("urgent", 1), pod("x-0", ""), pod("x-1", "")), put(pod("x-0", "a"), pod("urgent-0", "")), put(pod("x-1", "a"))},
			"bind agreed, node unjudged, bind agreed, node unjudged",
		},
		"a bind before a rival was seen": {
			[]cluster.Delta{put(node("a", 2)), put(job("x", 1), pod("x-0", "a"), job("urgent", 1), young(pod("urgent-0", "")))},
			"admit agreed, admit agreed, bind chance, node unjudged",
		},
		"an admission written after the binds": {
			[]cluster.Delta{put(node("a", 4), unadmitted, pod("large-0", "")), put(pod("large-0", "a")), put(large)}, "bind agreed, node agreed",
		},
		"an admission over the limit": {[]cluster.Delta{put(node("a", 2), unadmitted), put(large)}, "admit differed"},
		"an eviction seen after its nomination": {
			[]cluster.Delta{full, put(nominated("urgent-0", "a")), put(victim("low-0", "a"))}, "evict agreed",
		},
		"an eviction for no one": {[]cluster.Delta{full, put(victim("low-0", "a"))}, "evict differed"},
		"an eviction for a job that has just gone": {
			[]cluster.Delta{
				full, put(nominated("urgent-0", "a")),
				{Put: []cluster.Object{victim("low-0", "a")}, Remove: []cluster.Key{cluster.KeyOf(pod("urgent-0", ""))}},
			}, "evict chance",
		},
		"a bind that never comes": {append([]cluster.Delta{pair}, make([]cluster.Delta, 200)...), "bind differed"},
	} {
		if got := watch(t, c.changes...); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func young(o cluster.Object) cluster.Object {
	o.SetCreationTimestamp(metav1.Now())
	return o
}
