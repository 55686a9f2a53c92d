package inspect_test

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/source"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// A generated cluster comes with the pods that Volcano v1.15.1 bound in it.
type generated struct {
	Name    string
	Cluster json.RawMessage
	Expect  struct{ Binds map[string]string }
}

func generatedClusters(t *testing.T) (all []generated) {
	paths, err := filepath.Glob("../fixtures/parity/*.jsonl.gz")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no clusters: %v", err)
	}
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		lines, err := gzip.NewReader(file)
		if err != nil {
			t.Fatal(err)
		}
		for decoder := json.NewDecoder(lines); decoder.More(); {
			all = append(all, generated{})
			if err := decoder.Decode(&all[len(all)-1]); err != nil {
				t.Fatal(err)
			}
		}
	}
	return all
}

// TestEveryWaitingJobOfTheGeneratedClusters holds each answer against what
// Volcano did, and its outlook against a simulation of waiting and of more nodes.
func TestEveryWaitingJobOfTheGeneratedClusters(t *testing.T) {
	answers, said := 0, map[string]int{}
	for _, c := range generatedClusters(t) {
		input, origin, err := cluster.Parse(c.Name, c.Cluster)
		if err != nil {
			t.Fatal(err)
		}
		in := inspectInput(t, input, origin)
		first := map[string]bool{}
		for pod := range c.Expect.Binds {
			first[pod] = true
		}
		withTime, withNodes := runsInTime(in, first), runsOnMoreNodes(t, in, first)
		for _, a := range in.Diagnose(in.Waiting()...) {
			answers++
			fail := func(format string, args ...any) {
				t.Errorf("%s, %s %v: %s", c.Name, a.Job, causeCodes(a), fmt.Sprintf(format, args...))
			}
			checkAgainstVolcano(a, c.Expect.Binds, fail)
			checkCauses(a, in, fail)
			if len(a.Workload.Waiting) == 0 || a.State != inspect.Pending {
				continue
			}
			whole, err := in.Explain(a.Workload)
			if err != nil {
				t.Fatal(err)
			}
			if !slices.Equal(causeCodes(whole), causeCodes(a)) {
				fail("explained alone, it has the causes %v", causeCodes(whole))
			}
			checkProspects("waiting", withTime(a.Workload), fail, a.Waiting, whole.Waiting)
			checkProspects("more nodes", withNodes(a.Workload), fail, a.MoreNodes, whole.MoreNodes)
			said[fmt.Sprint(whole.Outlook)]++
		}
	}
	t.Logf("checked %d answers; outlooks: %v", answers, said)
}

type failFunc func(format string, args ...any)

func checkAgainstVolcano(a *inspect.JobAnswer, binds map[string]string, fail failFunc) {
	unbound := slices.ContainsFunc(a.Workload.Waiting, func(pod *cluster.Pod) bool { return binds[cluster.NameOf(pod)] == "" })
	switch {
	case unbound && (a.State != inspect.Pending || a.Root() == nil):
		fail("Volcano leaves a pod waiting, and the answer is %s: %s", a.State, a.Verdict)
	case !unbound && len(a.Workload.Waiting) > 0 && a.State != inspect.Schedulable:
		fail("Volcano binds every pod, and the answer is %s: %s", a.State, a.Verdict)
	}
}

func checkCauses(a *inspect.JobAnswer, in *inspect.Inspector, fail failFunc) {
	for _, c := range a.Causes {
		if c.Summary == "" || len(c.Summary) > 600 || c.Code == inspect.NotModelled {
			fail("%s has the summary %q", c.Code, c.Summary)
		}
		said := strings.Join(append([]string{c.Headline}, c.Facts...), "\n") + "\n"
		for _, slip := range []string{"%!", "  ", "()", " ,", " \n", "NaN", "Inf", "unlimited", "(various)", "{"} {
			if strings.Contains(said, slip) {
				fail("%s has %q in %q", c.Code, slip, said)
			}
		}
		if c.Event != inspect.NoEvent && c.Code != inspect.QueueOverused && in.Session().Events[c.Event].Job != a.Workload.Group {
			fail("%s cites event %d, which is about another job", c.Code, c.Event)
		}
		for _, l := range c.Limits {
			if l.Shortfall <= 0 && c.Code != inspect.QueueOverused {
				fail("%s rests on a sum that holds: %+v", c.Code, l)
			}
		}
	}
}

func checkProspects(of string, runs bool, fail failFunc, said ...inspect.Prospect) {
	if slices.Contains(said, inspect.Helps) && !runs || slices.Contains(said, inspect.NoHelp) && runs {
		fail("says %q of %s, but a simulation says %t", said, of, runs)
	}
}

// settle simulates until nothing changes, and adds the pods that were bound.
func settle(s *scheduler.Scheduler, bound map[string]bool) *scheduler.Scheduler {
	sim := simulation.Start(s)
	_ = sim.Run(context.Background(), simulation.Options{Options: scheduler.Options{Untraced: true}}, func(result *scheduler.Result) bool {
		for _, bind := range result.Binds {
			bound[cluster.NameOf(bind.Pod)] = true
		}
		return true
	}) // The context never ends.
	return sim.Scheduler()
}

// advances reports whether one more pod of a job is bound than the first session binds.
func advances(w *workload.Workload, first, bound map[string]bool) bool {
	return slices.ContainsFunc(w.Waiting, func(pod *cluster.Pod) bool { return bound[cluster.NameOf(pod)] && !first[cluster.NameOf(pod)] })
}

// runsInTime reports whether a job is bound if, again and again, every other
// job that runs comes to an end.
func runsInTime(in *inspect.Inspector, first map[string]bool) func(*workload.Workload) bool {
	outlasts := func(w *workload.Workload, s *scheduler.Scheduler, bound map[string]bool) bool {
		for !advances(w, first, bound) {
			input := s.Input()
			ending := runningBeside(input.Cluster, w.Group)
			if len(ending) == 0 {
				return false
			}
			input.Cluster = input.Cluster.Apply(cluster.Delta{Remove: ending})
			s, _ = s.Fork(input) // The configuration is the same.
			s = settle(s, bound)
		}
		return true
	}
	bound := map[string]bool{}
	settled := settle(in.Scheduler(), bound)
	// The first jobs may end after the cluster has settled, or before.
	return func(w *workload.Workload) bool {
		return outlasts(w, settled, maps.Clone(bound)) || outlasts(w, in.Scheduler(), map[string]bool{})
	}
}

// runningBeside returns the pods and PodGroups of the other jobs that have a pod on a node.
func runningBeside(c *cluster.Cluster, job string) (keys []cluster.Key) {
	groupOf := func(pod *cluster.Pod) string { return pod.Job() }
	running := map[string]bool{}
	for pod := range c.Pods().All() {
		if pod.Node != "" && groupOf(pod) != job && pod.DeletionTimestamp == nil {
			running[groupOf(pod)] = true
		}
	}
	for pod := range c.Pods().All() {
		if running[groupOf(pod)] && pod.DeletionTimestamp == nil {
			keys = append(keys, cluster.KeyOf(pod))
		}
	}
	for group := range c.PodGroups().All() {
		if running[cluster.NameOf(group)] {
			keys = append(keys, cluster.KeyOf(group))
		}
	}
	return keys
}

// runsOnMoreNodes reports whether a job is bound once each node has many
// healthy copies, each with whole copies of its DaemonSet pods, as a real node gets.
func runsOnMoreNodes(t *testing.T, in *inspect.Inspector, first map[string]bool) func(*workload.Workload) bool {
	const copies = 20
	input := in.Session().Input
	var more cluster.Delta
	for node := range input.Cluster.Nodes().All() {
		for i := range copies {
			added := &corev1.Node{Status: node.Status}
			added.Spec.Taints = slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(t corev1.Taint) bool {
				return strings.HasPrefix(t.Key, "node.kubernetes.io/")
			})
			added.Name, added.Labels = fmt.Sprint(node.Name, "-", i), maps.Clone(node.Labels)
			added.Labels[corev1.LabelHostname] = added.Name
			more.Put = append(more.Put, added)
			for _, pod := range in.Scheduler().NodePods(node.Name) {
				if len(pod.OwnerReferences) > 0 && pod.OwnerReferences[0].Kind == "DaemonSet" {
					daemon := *pod
					daemon.Name, daemon.UID, daemon.Node = pod.Name+"-"+added.Name, pod.UID+types.UID(added.Name), added.Name
					more.Put = append(more.Put, &daemon)
				}
			}
			if drivers := input.Cluster.CSINodes().Get("", node.Name); drivers != nil {
				drivers = drivers.DeepCopy()
				drivers.Name = added.Name
				more.Put = append(more.Put, drivers)
			}
		}
	}
	input.Cluster = input.Cluster.Apply(more)
	s, err := in.Scheduler().Fork(input)
	if err != nil {
		t.Fatal(err)
	}
	bound := map[string]bool{}
	settle(s, bound)
	return func(w *workload.Workload) bool { return advances(w, first, bound) }
}

func TestTheOrderOfChecksChangesNoCause(t *testing.T) {
	var inspectors []*inspect.Inspector
	for _, c := range fixtures.Cases() {
		input, origin, err := cluster.ReadFS(fixtures.FS, c.Path)
		if err != nil {
			t.Fatal(err)
		}
		opened := source.FromInput(input, origin) // It gets past a configuration that Volcano refuses.
		inspectors = append(inspectors, inspectInput(t, opened.Input(), opened.Origin()))
	}
	for _, c := range generatedClusters(t) {
		input, origin, err := cluster.Parse(c.Name, c.Cluster)
		if err != nil {
			t.Fatal(err)
		}
		inspectors = append(inspectors, inspectInput(t, input, origin))
	}
	found := func(in *inspect.Inspector) map[string]inspect.State {
		causes := map[string]inspect.State{}
		for _, a := range in.Diagnose(in.Waiting()...) {
			for _, c := range a.Causes {
				causes[fmt.Sprintln(a.Job, c.Code, c.Subject)] = a.State
			}
		}
		return causes
	}
	forwards := lists.Map(inspectors, found)
	inspect.ReverseChecks(t)
	for i, in := range inspectors {
		if backwards := found(in); !maps.Equal(forwards[i], backwards) {
			t.Errorf("in order the checks find\n%v, and backwards\n%v", forwards[i], backwards)
		}
	}
}
