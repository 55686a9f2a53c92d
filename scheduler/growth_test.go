package scheduler_test

import (
	"slices"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/scale"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

func TestAwkwardWorkloadsAreDecidedAsWithoutSharing(t *testing.T) {
	const size = 12
	steps := map[scale.Workload][2]int{
		scale.LocalVolumes: {4 * size, 0}, scale.ZonalVolumes: {4 * size, 0}, scale.ZoneSpread: {10 * size, 0},
		scale.PreemptingGang: {0, 8 * (size - 1)},
	}
	for _, workload := range scale.Awkward() {
		for seed := range uint64(2) {
			in := scale.Build(workload, size)
			in.Seed = seed
			s := prepare(t, in)
			shared, fresh := s.Run(scheduler.Options{}), s.RunUnshared(scheduler.Options{RowLimit: -1})
			expect(t, string(workload)+": binds and evictions", [2]int{len(shared.Binds), len(shared.Evictions)}, steps[workload])
			expect(t, string(workload)+": the decisions", decisionsOf(shared), decisionsOf(fresh))
			expect(t, string(workload)+": the tables", tablesOf(shared.Session), tablesOf(fresh.Session))
		}
	}
}

func TestAnAbridgedSessionCountsTheNodesThatAGangPassesOver(t *testing.T) {
	type attempt struct {
		Pod, Node string
		Code      trace.Code
		Others    int32
	}
	attemptsOf := func(r *scheduler.Result) (attempts []attempt) {
		for e, a := range details[*trace.Attempt](r) {
			attempts = append(attempts, attempt{e.Pod, e.Node, a.Code, a.Others})
		}
		return attempts
	}
	for seed := range uint64(4) {
		in := scale.Build(scale.PreemptingGang, 30)
		in.Seed = seed
		s, abridged := prepare(t, in), scheduler.Options{RowLimit: 1}
		got := attemptsOf(s.Run(abridged))
		expect(t, "the attempts", got, attemptsOf(s.RunUnshared(abridged)))
		expect(t, "whether any stands for several", slices.ContainsFunc(got, func(a attempt) bool { return a.Others > 1 }), true)
	}
}

func TestSurveysShareOnlyTheRoomThatIsTheSame(t *testing.T) {
	in := input(t, configured("allocate"), node("n1", "cpu: 4"), node("n2", "cpu: 3"),
		group("a", 1), pod("a-0", "cpu: 5"), group("b", 1), pod("b-0", "cpu: 4"), group("c", 1), pod("c-0", "cpu: 5"))
	findings := prepare(t, in).Probe(func(string) bool { return true })
	freeFor := func(job string) []float64 {
		return lists.Map(findings[job].Blocked[0].Survey.List(), func(n scheduler.SurveyedNode) float64 { return n.Free[0] })
	}
	expect(t, "the cpu before b is placed", freeFor("default/a"), []float64{4, 3})
	expect(t, "the cpu after", freeFor("default/c"), []float64{0, 3})
}

func TestAVolumeThatIsGivenBackGoesToTheNextClaim(t *testing.T) {
	r := runWithVolumes(t, class(staticOnly), volume("small", "1Gi", onlyInB), volume("large", "2Gi"), claim("first"), claim("second"), claim("third"),
		group("a", 2), pod("a-0", "cpu: 1", mounting("first"), "spec.nodeSelector: {topology.kubernetes.io/zone: b}"), pod("a-1", "cpu: 9"),
		group("b", 2), pod("b-0", "cpu: 1", mounting("second"), "spec.nodeSelector: {topology.kubernetes.io/zone: b}"),
		pod("b-1", "cpu: 1", mounting("third")))
	taken := lists.Map(r.Binds, func(b scheduler.Bind) string { return cluster.NameOf(b.Pod) + " " + b.Volumes[0].Volume })
	expect(t, "the volumes", taken, []string{"default/b-0 small", "default/b-1 large"})
}
