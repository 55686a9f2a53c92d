package fix_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix"
	"github.com/vcdebug/vcdebug/inspect/source"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

func searchUnder(t *testing.T, behavior cluster.Behavior, objects ...string) *inspect.JobAnswer {
	in, origin, err := cluster.Parse("test", manifests(objects...))
	in.Setup.Behavior = behavior
	src := source.FromInput(must(in, err), origin)
	inspector := must(inspect.Run(src.Input(), src.Origin()))
	answer := must(inspector.ExplainJob("lab", "job"))
	if err := fix.Search(t.Context(), inspector, answer, fix.Options{}); err != nil {
		t.Fatal(err)
	}
	return answer
}

func TestAFixThatNeedsABugIsNotVerified(t *testing.T) {
	// In 1.10, nodegroup keeps predicates from seeing the taint.
	answer := searchUnder(t, "volcano-1.10", config("  - name: predicates", "  - name: nodegroup\n  - name: predicates"),
		node("a", "cpu: 4, pods: 110", "", "taints: [{key: broken, effect: NoSchedule}]"), queue("default", "capability: {cpu: 1}"),
		group("job", "minMember: 1"), pod("job-0", "job", "cpu: 2"))
	if len(answer.Fixes) == 0 {
		t.Fatalf("there is no fix: %s", answer.FixNote)
	}
	for _, f := range answer.Fixes {
		if f.Verified || !strings.Contains(f.Notes[0], "only a bug of Volcano lets job-0 onto a") {
			t.Errorf("%q is verified: %t, with the notes %q", f.Summary, f.Verified, f.Notes)
		}
	}
}

func TestAPodIsSteeredToItsVolumeWhereVolumesAreTestedLast(t *testing.T) {
	answer := searchUnder(t, "volcano-1.11",
		node("a", "cpu: 4, pods: 110", "kubernetes.io/hostname: a"), node("b", "cpu: 4, pods: 110", "kubernetes.io/hostname: b"),
		`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: lab, annotations: {pv.kubernetes.io/bind-completed: "yes"}}, `+
			`spec: {volumeName: data}}`,
		"{apiVersion: v1, kind: PersistentVolume, metadata: {name: data}, spec: {nodeAffinity: {required: {nodeSelectorTerms: "+
			"[{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [b]}]}]}}}}",
		vcjob("job", task("worker", 1, "cpu: 2", "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]")))
	if root := answer.Root(); root.Code != inspect.Volume || root.Rule != trace.CodeVolumeElsewhere {
		t.Errorf("the root cause is %s by %s: %s", root.Code, root.Rule, answer.Verdict)
	}
	if !slices.ContainsFunc(answer.Fixes, func(f inspect.Fix) bool {
		return f.Verified && strings.HasPrefix(f.Summary, "Select kubernetes.io/hostname=b")
	}) {
		t.Errorf("no verified fix selects the volume's node: %+v %s", answer.Fixes, answer.FixNote)
	}
}

func TestAPanicGetsNoFix(t *testing.T) {
	answer := searchUnder(t, "volcano-1.9", node("a", "cpu: 4, pods: 110", ""), queue("q", "guarantee: {resource: {cpu: 8}}"),
		group("job", "minMember: 1"), pod("job-0", "job", "cpu: 1"))
	if !strings.HasPrefix(answer.FixNote, "No fix is sought for a panic.") {
		t.Errorf("the note is %q", answer.FixNote)
	}
}

func TestAQueueIsPatchedOnlyAsItsReleaseAllows(t *testing.T) {
	for _, c := range []struct {
		amounts string
		allowed map[cluster.Behavior]bool
	}{
		{"guarantee: {resource: {cpu: 1}}", map[cluster.Behavior]bool{"volcano-1.12": true, "volcano-1.13": true}},
		{"deserved: {cpu: 1, memory: 1Gi}", map[cluster.Behavior]bool{"volcano-1.12": true, "volcano-1.13": false, "volcano-1.14.1": false, "volcano-1.14": true}},
	} {
		for behavior, want := range c.allowed {
			answer := searchUnder(t, behavior, node("a", "cpu: 4, memory: 8Gi, pods: 110", ""), queue("default", "capability: {cpu: 1}", c.amounts),
				group("job", "minMember: 1"), pod("job-0", "job", "cpu: 2"))
			raises := func(f inspect.Fix) bool {
				return f.Verified && strings.Contains(f.Summary, "capability") && !strings.Contains(strings.Join(f.Commands, " "), "memory")
			}
			if slices.ContainsFunc(answer.Fixes, raises) != want {
				t.Errorf("under %s, with %s, want %t of raising the capability: %+v %s", behavior, c.amounts, want, answer.Fixes, answer.FixNote)
			}
		}
	}
}

func TestAnEditOfAStatefulSetIsVerifiedOnlyWhereItsPodGroupFollows(t *testing.T) {
	for behavior, want := range map[cluster.Behavior]bool{"volcano-1.12.1": false, "volcano-1.12.2": true} {
		answer := searchUnder(t, behavior, node("a", "cpu: 4, pods: 110", ""), workload("StatefulSet", 1, "cpu: 4100m"))
		edits := func(f inspect.Fix) bool {
			return slices.ContainsFunc(f.Changes, func(c inspect.Change) bool { return c.Key().Kind == cluster.KindStatefulSet })
		}
		if at := slices.IndexFunc(answer.Fixes, edits); at < 0 || answer.Fixes[at].Verified != want {
			t.Errorf("under %s, want an edit that is verified: %t; got %+v", behavior, want, answer.Fixes)
		}
	}
}

func TestATrialLearnsWhatIsLeftToChance(t *testing.T) {
	running := func(name, queue string) []string {
		return []string{
			inState("phase: Running", group(name, "minMember: 1, queue: "+queue)),
			inState("phase: Running", pod(name+"-0", name, "cpu: 2", "nodeName: a")),
		}
	}
	objects := slices.Concat(running("low", "default"), running("other", "q"), []string{
		node("a", "cpu: 4, pods: 110", ""), queue("default"), queue("q"), class("high", 9), config("backfill", "preempt, backfill"),
		group("job", "minMember: 2, priorityClassName: high"), pod("job-0", "job", "cpu: 1", "nodeSelector: {zone: b}"), pod("job-1", "job", "cpu: 1"),
	})
	for behavior, want := range map[cluster.Behavior]string{"volcano-1.12.3": "the order of queues in preempt", "volcano-1.12.4": ""} {
		in, _, err := cluster.Parse("test", manifests(objects...))
		in.Setup.Behavior = behavior
		jobs := must(scheduler.Prepare(must(in, err))).Run(scheduler.Options{Untraced: true}).Jobs
		if jobs[0].Name != "lab/job" || jobs[0].ByChance != want {
			t.Errorf("under %s, a trial leaves %q to chance for %s, want %q", behavior, jobs[0].ByChance, jobs[0].Name, want)
		}
	}
}

func TestAnswersFollowTheControllersOfARelease(t *testing.T) {
	small := node("a", "cpu: 4, pods: 110", "")
	gang := withMeta(workload("Deployment", 1, "cpu: 1"), `annotations: {scheduling.volcano.sh/group-min-member: "2"}`)
	closed := inState("state: Closed", queue("default"))
	// Its first three pods ask for 3 cpu, and its tasks' minimums for 5.
	mixed := vcjob("job", strings.Replace(task("a", 3, "cpu: 1"), "{", "{minAvailable: 2, ", 1)+", "+task("b", 1, "cpu: 3"), "minAvailable: 3")
	for _, c := range []struct {
		behavior cluster.Behavior
		objects  []string
		want     string
	}{
		{"volcano-1.11", []string{gang}, "Schedulable"},
		{"volcano-1.12", []string{gang}, "Pending"},
		{"volcano-1.11", []string{closed, workload("Deployment", 1, "cpu: 1")}, "Unknown"},
		{"volcano-1.12", []string{closed, workload("Deployment", 1, "cpu: 1")}, "Pending"},
	} {
		if answer := searchUnder(t, c.behavior, append(c.objects, small)...); string(answer.State) != c.want {
			t.Errorf("under %s it is %s, want %s: %s", c.behavior, answer.State, c.want, answer.Verdict)
		}
	}
	for behavior, want := range map[cluster.Behavior]string{"volcano-1.9": "3", "volcano-1.10": "5"} {
		if got := searchUnder(t, behavior, small, mixed).Workload.PodGroup.Spec.MinResources.Cpu().String(); got != want {
			t.Errorf("under %s its minResources has %s cpu, want %s", behavior, got, want)
		}
	}
}
