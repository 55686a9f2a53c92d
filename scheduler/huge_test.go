package scheduler_test

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/scale"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// huge is about as many of anything as fit in a pod that the API server accepts.
const huge = 15_000

func times[T any](n int, each func(i int) T) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = each(i)
	}
	return all
}

func madeUp(from, n int) corev1.ResourceList {
	list := corev1.ResourceList{}
	for i := range n {
		list[corev1.ResourceName(fmt.Sprint("example.com/r", from+i))] = resource.MustParse("1")
	}
	return list
}

// aboutAll returns a term that matches every pod, and differs from the others.
func aboutAll(i int) corev1.PodAffinityTerm {
	absent := metav1.LabelSelectorRequirement{Key: fmt.Sprint("k", i), Operator: metav1.LabelSelectorOpDoesNotExist}
	return corev1.PodAffinityTerm{
		TopologyKey:       []string{corev1.LabelHostname, fmt.Sprint("key", i)}[i%2],
		LabelSelector:     &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{absent}},
		NamespaceSelector: &metav1.LabelSelector{},
	}
}

var hugeSpecs = map[string]func(*corev1.PodSpec){
	"resources": func(spec *corev1.PodSpec) { spec.Containers[0].Resources.Requests = madeUp(0, huge) },
	"ports": func(spec *corev1.PodSpec) {
		spec.Containers[0].Ports = times(huge, func(i int) corev1.ContainerPort { return corev1.ContainerPort{HostPort: int32(1 + i)} })
	},
	"anti-affinity": func(spec *corev1.PodSpec) {
		terms := &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: times(huge, aboutAll)}
		spec.Affinity = &corev1.Affinity{PodAntiAffinity: terms}
	},
	"preferences": func(spec *corev1.PodSpec) {
		spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: times(huge, func(i int) corev1.WeightedPodAffinityTerm {
				return corev1.WeightedPodAffinityTerm{Weight: 1, PodAffinityTerm: aboutAll(i)}
			}),
		}}
	},
	"spread": func(spec *corev1.PodSpec) {
		spec.TopologySpreadConstraints = times(huge, func(i int) corev1.TopologySpreadConstraint {
			return corev1.TopologySpreadConstraint{MaxSkew: 1, TopologyKey: fmt.Sprint("key", i), WhenUnsatisfiable: corev1.DoNotSchedule}
		})
	},
	"node affinity": func(spec *corev1.PodSpec) {
		terms := times(huge, func(i int) corev1.NodeSelectorTerm {
			exists := corev1.NodeSelectorRequirement{Key: fmt.Sprint("key", i), Operator: corev1.NodeSelectorOpExists}
			return corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{exists}}
		})
		spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: terms},
		}}
	},
	"tolerations": func(spec *corev1.PodSpec) {
		spec.Tolerations = times(huge, func(i int) corev1.Toleration { return corev1.Toleration{Key: fmt.Sprint("key", i)} })
	},
	"containers": func(spec *corev1.PodSpec) {
		spec.InitContainers = times(huge, func(i int) corev1.Container { return corev1.Container{Image: fmt.Sprint("image", i)} })
	},
}

// withJob adds a job of one pod, which runs on node unless that is empty.
func withJob(tb testing.TB, in cluster.Input, name, node string, shape func(*corev1.PodSpec)) cluster.Input {
	job := parse(tb, group(name, 1)+pod(name+"-0", "cpu: 1m")).Cluster
	only := job.Pods().Get("default", name+"-0").API().DeepCopy()
	if shape(&only.Spec); node != "" {
		only.Spec.NodeName, only.Status.Phase = node, corev1.PodRunning
	}
	podGroup := job.PodGroups().Get("default", name)
	for other := range in.Cluster.PodGroups().All() {
		podGroup.Spec.Queue = other.Spec.Queue
		break
	}
	in.Cluster = in.Cluster.Apply(cluster.Delta{Put: []cluster.Object{podGroup, cluster.NewPod(only)}})
	in.Setup.Safeguards = cluster.AllSafeguards()
	return in
}

func TestAHugePodStopsNobodyElse(t *testing.T) {
	in := input(t, "", node("n1", "cpu: 4"), node("n2", "cpu: 4"), group("plain", 1), pod("plain-0", "cpu: 1"))
	for name, shape := range hugeSpecs {
		for _, on := range []string{"", "n1"} {
			if got := outcome(run(t, withJob(t, in, "huge", on, shape))); !strings.Contains(got, "plain-0→") {
				t.Errorf("beside huge %s on %q: %s", name, on, got)
			}
		}
	}
	expect(t, "beside a bound pod that repels all", outcome(run(t, withJob(t, in, "huge", "n1", hugeSpecs["anti-affinity"]))), "plain-0→n2")
	waiting := run(t, withJob(t, in, "huge", "", hugeSpecs["anti-affinity"]))
	expect(t, "beside one that waits", outcome(waiting), "plain-0→n1")
	expect(t, "the warnings", warningsOf(waiting), []string{"NotModelled Pod affinity or spreading of very many terms"})
}

func TestMadeUpResourcesShareOneDimension(t *testing.T) {
	in := input(t, configured("allocate"), node("n1", "cpu: 4, example.com/r0: 1"))
	previous := prepare(t, in)
	widthWith := func(in cluster.Input) int {
		fork, err := previous.Fork(in)
		must(t, err)
		r := fork.Run(scheduler.Options{})
		expect(t, "the outcome", outcome(r), "j0-0→n1")
		must(t, scheduler.Verify(r.Session))
		previous = fork
		return fork.Dimensions()
	}
	inputs := times(100, func(i int) cluster.Input {
		in = withJob(t, in, fmt.Sprint("j", i), "", func(spec *corev1.PodSpec) { spec.Containers[0].Resources.Requests = madeUp(i, 1) })
		return in
	})
	expect(t, "the dimensions as jobs come and go",
		[]int{widthWith(inputs[64]), widthWith(inputs[65]), widthWith(inputs[99]), widthWith(inputs[2])}, []int{68, 5, 5, 6})
}

func TestANodeOrAQueueOfVeryManyResourcesWidensNothing(t *testing.T) {
	plain := input(t, configured("allocate"), node("n1", "cpu: 4"), node("n2", "cpu: 4"))
	requesting := func(in cluster.Input, name string, from, n int) cluster.Input {
		return withJob(t, in, name, "", func(spec *corev1.PodSpec) { spec.Containers[0].Resources.Requests = madeUp(from, n) })
	}
	plain = requesting(plain, "a", 7, 1)
	node, queue := plain.Cluster.Nodes().Get("", "n2").DeepCopy(), plain.Cluster.Queues().Get("", "default").DeepCopy()
	maps.Copy(node.Status.Allocatable, madeUp(0, huge))
	queue.Name, queue.Spec.Capability = "wide", madeUp(huge, huge)
	wide := plain
	wide.Cluster = plain.Cluster.Apply(cluster.Delta{Put: []cluster.Object{node, queue}})

	previous := prepare(t, plain)
	for _, c := range []struct {
		name, outcome string
		in            cluster.Input
		dimensions    int
	}{
		{"with them", "a-0→n2", wide, 4},
		{"with a pod of what only the queue names", "a-0→n2", requesting(wide, "b", huge, 100), 5},
		{"without them again", "", plain, 4},
	} {
		fork, err := previous.Fork(c.in)
		must(t, err)
		r := fork.Run(scheduler.Options{})
		expect(t, "the outcome "+c.name, outcome(r), c.outcome)
		expect(t, "the dimensions "+c.name, fork.Dimensions(), c.dimensions)
		must(t, scheduler.Verify(r.Session))
		previous = fork
	}
}

// A root that limits anything allows nothing of the rest, so even a name that no pod requests decides.
func TestAQueuesResourcesCountBesideANodeOfVeryMany(t *testing.T) {
	for _, names := range []int{1, huge} {
		in := input(t, configured("allocate", asTree), node("n1", "cpu: 4"), queue("root", "spec.capability: {example.com/r0: 1}"),
			group("a", 1), pod("a-0", "cpu: 1"))
		node := in.Cluster.Nodes().At(0).DeepCopy()
		maps.Copy(node.Status.Allocatable, madeUp(0, names))
		in.Cluster = in.Cluster.Apply(cluster.Delta{Put: []cluster.Object{node}})
		expect(t, fmt.Sprint("the outcome with ", names, " names"), outcome(run(t, in)), "")
	}
}

// The first release recorded this trace. Of its pods, one names 70 resources,
// one waits with 101 terms, and one is bound with 20 terms of three topologies.
func TestATraceRecordedWithoutLimitsVerifies(t *testing.T) {
	released, err := trace.OpenLog("../fixtures/golden/trace-unlimited")
	must(t, err)
	old, err := released.Session(1)
	must(t, err)
	must(t, scheduler.Verify(old))

	in := old.Input
	in.Setup.Unlimited = false
	fork, err := prepare(t, old.Input).Fork(in)
	must(t, err)
	limited := fork.Run(scheduler.Options{})
	expect(t, "the warnings under limits", warningsOf(limited), []string{"NotModelled Pod affinity or spreading of very many terms"})

	dir := t.TempDir()
	w, err := trace.NewWriter(dir, trace.WriterOptions{})
	must(t, err)
	must(t, errors.Join(w.Append(old), w.Append(limited.Session), w.Close()))
	copied, err := trace.OpenLog(dir)
	must(t, err)
	for _, id := range []uint64{1, 2} {
		s, err := copied.Session(id)
		must(t, err)
		must(t, scheduler.Verify(s))
	}
}

// BenchmarkHugePod times a session and a probe of 1,000 busy nodes, with one such pod more.
func BenchmarkHugePod(b *testing.B) {
	in := scale.Build(scale.Stuck, 1000)
	bench := func(name, node string, shape func(*corev1.PodSpec)) {
		b.Run(name, func(b *testing.B) {
			s := prepare(b, withJob(b, in, "huge", node, shape))
			b.ReportAllocs()
			for b.Loop() {
				s.Run(scheduler.Options{})
				s.Probe(func(string) bool { return true })
			}
		})
	}
	bench("none", "", func(*corev1.PodSpec) {})
	for node := range in.Cluster.Nodes().All() {
		for name, shape := range hugeSpecs {
			bench(name+"/waiting", "", shape)
			bench(name+"/bound", node.Name, shape)
		}
		break
	}
}
