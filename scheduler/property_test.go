package scheduler_test

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/random"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/profile"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/trace"
)

var clusters = flag.Uint64("clusters", 400, "the number of random clusters that each property is tested on")

// forRandomClusters stops at the first cluster that fails. Every third one has a seed for
// its ties, and every other one has the safeguards.
func forRandomClusters(t *testing.T, test func(in cluster.Input, chance *rand.Rand)) {
	forSoManyClusters(t, *clusters, test)
}

func forSoManyClusters(t *testing.T, count uint64, test func(in cluster.Input, chance *rand.Rand)) {
	for seed := range count {
		in := random.Cluster(seed)
		if seed%3 == 2 {
			in.Seed = seed
		}
		if seed%2 == 1 {
			in.Setup.Safeguards = cluster.AllSafeguards()
		}
		if test(in, rand.New(rand.NewPCG(seed, 1))); t.Failed() {
			t.Fatalf("on random.Cluster(%d)", seed)
		}
	}
}

func sameEvents(a, b *scheduler.Result) bool {
	return bytes.Equal(trace.EncodeEvents(a.Session), trace.EncodeEvents(b.Session))
}

func TestRandomClustersReachEveryKindOfStep(t *testing.T) {
	seen := map[trace.Kind]int{}
	forRandomClusters(t, func(in cluster.Input, _ *rand.Rand) {
		for _, e := range run(t, in).Session.Events {
			seen[e.Kind]++
		}
	})
	for _, kind := range []trace.Kind{trace.KindAllocate, trace.KindPipeline, trace.KindEvict, trace.KindDiscard, trace.KindHold} {
		if seen[kind] < 20 {
			t.Errorf("only %d events of the kind %s", seen[kind], kind)
		}
	}
}

func TestNoBindOverfillsANode(t *testing.T) {
	forRandomClusters(t, func(in cluster.Input, _ *rand.Rand) {
		used := map[string]corev1.ResourceList{}
		add := func(pod *cluster.Pod, node string) {
			if used[node] == nil {
				used[node] = corev1.ResourceList{}
			}
			requests := corev1.ResourceList{corev1.ResourcePods: resource.MustParse("1")}
			maps.Copy(requests, pod.Requests())
			for name, amount := range requests {
				total := used[node][name]
				total.Add(amount)
				used[node][name] = total
			}
		}
		for pod := range in.Cluster.Pods().All() {
			add(pod, pod.Node)
		}
		result := run(t, in)
		for _, bind := range result.Binds {
			add(bind.Pod, bind.Node)
			for name, total := range used[bind.Node] {
				// Backfill counts a node's pods without those that were just evicted, or that it has lost sight of.
				excused := name == corev1.ResourcePods && len(bind.Pod.Requests()) == 0 &&
					(len(result.Evictions) > 0 || bind.Breaks == trace.CodeTooManyPods)
				if total.Cmp(in.Cluster.Nodes().Get("", bind.Node).Status.Allocatable[name]) > 0 && !excused {
					t.Errorf("%s takes %s to %s %s", bind.Pod.Name, bind.Node, total.String(), name)
				}
			}
		}
	})
}

func TestAGangBindsAllOrNone(t *testing.T) {
	forRandomClusters(t, func(in cluster.Input, _ *rand.Rand) {
		if !strings.Contains(in.Setup.Config, "gang") {
			return
		}
		bound, present := map[*cluster.Pod]bool{}, map[string]int32{}
		for _, bind := range run(t, in).Binds {
			bound[bind.Pod] = true
		}
		for pod := range in.Cluster.Pods().All() {
			if bound[pod] || pod.Node != "" && pod.DeletionTimestamp == nil || pod.Waiting() && len(pod.Requests()) == 0 {
				present[pod.Group()]++
			}
		}
		for pod := range bound {
			if minimum := in.Cluster.PodGroups().Get(pod.Namespace, pod.Group()).Spec.MinMember; present[pod.Group()] < minimum {
				t.Errorf("%s is bound with %d of %d", pod.Name, present[pod.Group()], minimum)
			}
		}
	})
}

// describe writes out all that a statement can change.
func describe(s *session.Session) string {
	var b strings.Builder
	for _, n := range s.Nodes {
		fmt.Fprintln(&b, n.Idle, n.Future, n.Present, n.NonZeroRequested, len(slices.Collect(session.Expected.Residents(n))))
	}
	for _, q := range s.Queues {
		fmt.Fprintln(&b, s.QueueState(q))
	}
	for _, job := range s.Jobs {
		fmt.Fprintln(&b, job.Counts, job.Roles, job.Share)
		for _, task := range job.Tasks(func(*session.Task) bool { return true }) {
			fmt.Fprintln(&b, task.Status, task.Node == nil)
			table := s.TableFor(task, session.Placing)
			if fitting := table.Filter(task, nil); fitting > 0 {
				best, ties := table.Choose(task)
				fmt.Fprintln(&b, fitting, best.Name(), ties)
			}
		}
	}
	return fmt.Sprint(b.String(), s.State())
}

func takeRandomSteps(s *session.Session, statement *session.Statement, chance *rand.Rand) {
	for _, job := range s.Jobs {
		for _, task := range job.Tasks(func(*session.Task) bool { return chance.IntN(2) == 0 }) {
			if task.Pending() {
				statement.Allocate(s.TableFor(task, session.Placing), task, s.Nodes[chance.IntN(len(s.Nodes))])
			} else if task.Status.Holding() {
				statement.Evict(task, s.NodeNamed(task.Pod.Node), task)
			}
		}
	}
}

func TestADiscardLeavesNoMark(t *testing.T) {
	forRandomClusters(t, func(in cluster.Input, chance *rand.Rand) {
		s := prepare(t, in)
		meddled := s.RunAfter(func(ssn *session.Session) {
			before, statement := describe(ssn), ssn.NewStatement()
			takeRandomSteps(ssn, statement, chance)
			if len(statement.Steps()) > 0 && describe(ssn) == before {
				t.Error("the steps changed nothing")
			}
			if in.Setup.Safeguards.SoundRules {
				statement.Discard()
			} else {
				statement.Undo()
			}
			if diff := cmp.Diff(before, describe(ssn)); diff != "" {
				t.Errorf("the state (-before +after):\n%s", diff)
			}
		})
		if diff := cmp.Diff(decisionsOf(s.Run(scheduler.Options{})), decisionsOf(meddled)); diff != "" {
			t.Errorf("the decisions (-clean +after a discard):\n%s", diff)
		}
	})
}

func TestProbingAndTracingChangeNoDecision(t *testing.T) {
	forRandomClusters(t, func(in cluster.Input, _ *rand.Rand) {
		s := prepare(t, in)
		want := decisionsOf(s.Run(scheduler.Options{}))
		for name, other := range map[string]*scheduler.Result{"probed": s.RunProbed(), "untraced": s.Run(scheduler.Options{Untraced: true})} {
			if diff := cmp.Diff(want, decisionsOf(other)); diff != "" {
				t.Errorf("the decisions (-traced +%s):\n%s", name, diff)
			}
		}
	})
}

func TestTheOrderOfTheInputChangesNothing(t *testing.T) {
	forRandomClusters(t, func(in cluster.Input, chance *rand.Rand) {
		var documents []string
		for object := range in.Cluster.All() {
			document, err := cluster.Marshal(object)
			must(t, err)
			documents = append(documents, string(document))
		}
		read := func() *scheduler.Result {
			in.Cluster = parse(t, strings.Join(documents, "\n")).Cluster
			return run(t, in)
		}
		ordered := read()
		chance.Shuffle(len(documents), func(i, j int) { documents[i], documents[j] = documents[j], documents[i] })
		if !sameEvents(ordered, read()) {
			t.Error("the events differ")
		}
	})
}

func TestTheNumberOfProcessorsChangesNothing(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var alone [][]byte
	runtime.GOMAXPROCS(1)
	forRandomClusters(t, func(in cluster.Input, _ *rand.Rand) { alone = append(alone, trace.EncodeEvents(run(t, in).Session)) })
	runtime.GOMAXPROCS(8)
	forRandomClusters(t, func(in cluster.Input, _ *rand.Rand) {
		if !bytes.Equal(alone[0], trace.EncodeEvents(run(t, in).Session)) {
			t.Error("the events differ")
		}
		alone = alone[1:]
	})
}

// tablesOf returns every table in order, with nil for each search for victims that was not repeated.
func tablesOf(s *trace.Session) (tables []*trace.Table) {
	for i, e := range s.Events {
		if skip, ok := e.Detail.(*trace.Skip); e.Kind == trace.KindFilter || ok && skip.Code == trace.CodeSameAsBefore {
			tables = append(tables, s.Table(i))
		}
	}
	return tables
}

func TestSharedTablesEqualFreshOnes(t *testing.T) {
	forRandomClusters(t, func(in cluster.Input, chance *rand.Rand) {
		if chance.IntN(4) == 0 {
			in.Setup.Config = strings.Replace(in.Setup.Config, "{name: predicates}", "{name: kube-policy, arguments: {roundRobin: true}}", 1)
		}
		if releases := profile.Releases(); chance.IntN(2) == 0 {
			in.Setup.Behavior = releases[chance.IntN(len(releases))].Behavior()
		}
		s := prepare(t, in)
		shared, fresh := s.Run(scheduler.Options{}), s.RunUnshared(scheduler.Options{RowLimit: -1})
		if diff := cmp.Diff(decisionsOf(fresh), decisionsOf(shared)); diff != "" {
			t.Errorf("the decisions (-fresh +shared):\n%s", diff)
		}
		want, got := tablesOf(fresh.Session), tablesOf(shared.Session)
		for i := range min(len(want), len(got)) {
			if got[i] == nil {
				want[i] = nil
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("the tables (-fresh +shared):\n%s", diff)
		}
	})
}

func TestAForkEqualsAFreshIndex(t *testing.T) {
	previous := prepare(t, cluster.Input{})
	forRandomClusters(t, func(in cluster.Input, chance *rand.Rand) {
		var loss cluster.Delta
		for object := range in.Cluster.All() {
			if chance.IntN(12) == 0 {
				loss.Remove = append(loss.Remove, cluster.KeyOf(object))
			}
		}
		for _, objects := range []*cluster.Cluster{in.Cluster, in.Cluster.Apply(loss), in.Cluster} {
			in.Cluster = objects
			fork, err := previous.Fork(in)
			must(t, err)
			if previous = fork; !sameEvents(fork.Run(scheduler.Options{}), run(t, in)) {
				t.Error("the events differ")
			}
		}
	})
}

func TestARecordedInputGivesItsEventsAgain(t *testing.T) {
	dir := t.TempDir()
	writer, err := trace.NewWriter(dir, trace.WriterOptions{})
	must(t, err)
	abridged := 0
	forRandomClusters(t, func(in cluster.Input, chance *rand.Rand) {
		recorded := prepare(t, in).Run(scheduler.Options{RowLimit: chance.IntN(80)}).Session
		if recorded.Abridged {
			abridged++
		}
		must(t, writer.Append(recorded))
	})
	must(t, writer.Close())
	if abridged == 0 {
		t.Error("no session was abridged")
	}
	log, err := trace.OpenLog(dir)
	must(t, err)
	for id := range *clusters {
		recorded, err := log.Session(id + 1)
		must(t, err)
		if err := scheduler.Verify(recorded); err != nil {
			t.Fatalf("on random.Cluster(%d): %v", id, err)
		}
	}
}
