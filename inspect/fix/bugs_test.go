package fix_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix"
	"github.com/vcdebug/vcdebug/inspect/source"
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
