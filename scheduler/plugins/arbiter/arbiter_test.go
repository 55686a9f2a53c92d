package arbiter_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

var now = time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)

func node(name string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: %s}, status: {allocatable: {cpu: 64, memory: 256Gi}}}`, name)
}

// pods returns a PodGroup with one pod for each set of labels.
func pods(namespace string, labels ...string) string {
	documents := []string{fmt.Sprintf(`{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: g, namespace: %s}, spec: {minMember: 1}}`, namespace)}
	for i, set := range labels {
		documents = append(documents, fmt.Sprintf(`{apiVersion: v1, kind: Pod,
  metadata: {name: g-p-%d, namespace: %s, labels: {%s}, annotations: {scheduling.k8s.io/group-name: g}},
  spec: {schedulerName: volcano, containers: [{name: c, image: i, args: [secret], resources: {requests: {cpu: 500m}}}]}}`, i, namespace, set))
	}
	return strings.Join(documents, "\n---\n")
}

func score(qualified string, weight int64, body string) string {
	namespace, name := cluster.SplitName(qualified)
	return fmt.Sprintf(`{apiVersion: arbiter.k8s.com.cn/v1alpha1, kind: Score, metadata: {name: %s, namespace: %s}, spec: {weight: %d, logic: %q}}`,
		name, namespace, weight, "function score() { "+body+" }")
}

func indicant(target string, age time.Duration, values ...string) string {
	records := make([]string, len(values))
	for i, value := range values {
		records[i] = fmt.Sprintf("{timestamp: %d, value: %q}", now.Add(-age).UnixMilli(), value)
	}
	return fmt.Sprintf(`{apiVersion: arbiter.k8s.com.cn/v1alpha1, kind: ObservabilityIndicant, metadata: {name: cpu, namespace: mon},
  spec: {targetRef: {group: "", version: v1, %s}}, status: {metrics: {load: [{targetItem: a, records: [%s]}, {records: []}]}}}`, target, strings.Join(records, ", "))
}

func input(tb testing.TB, arguments string, documents ...string) cluster.Input {
	in, _, err := cluster.Parse("test.yaml", []byte(strings.Join(documents, "\n---\n")))
	if err != nil {
		tb.Fatal(err)
	}
	in.Now, in.Setup.ArbiterWeight = now, 1 // The totals are then the scripts' own results.
	in.Setup.Config = "actions: allocate\ntiers: [{plugins: [{name: arbiter, arguments: {" + arguments + "}}]}]"
	return in
}

// run runs a session, and checks that its record can be replayed.
func run(t *testing.T, in cluster.Input) *trace.Session {
	t.Helper()
	s, err := scheduler.Prepare(in)
	if err != nil {
		t.Fatal(err)
	}
	session := s.Run(scheduler.Options{}).Session
	if err := scheduler.Verify(session); err != nil {
		t.Error(err)
	}
	return session
}

// rows returns the table of each placement, in order.
func rows(s *trace.Session) (tables [][]trace.Row) {
	for i := range s.Events {
		if table := s.Table(i); table != nil {
			tables = append(tables, table.Rows)
		}
	}
	return tables
}

func expectTotals(t *testing.T, s *trace.Session, want ...[]float64) {
	t.Helper()
	var got [][]float64
	for _, table := range rows(s) {
		var totals []float64
		for _, row := range table {
			totals = append(totals, row.Total)
		}
		got = append(got, totals)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("scores by pod and node (-want +got):\n%s", diff)
	}
}

func warnings(s *trace.Session, code trace.Code) (messages []string) {
	for _, e := range s.Events {
		if warning, ok := e.Detail.(*trace.Warning); ok && warning.Code == code {
			messages = append(messages, warning.Message)
		}
	}
	return messages
}

// The scores are those of Arbiter's published example.
func TestByDefaultTheLoadOutweighsTheRequests(t *testing.T) {
	small := func(name string) string { return strings.Replace(node(name), "cpu: 64", "cpu: 2", 1) }
	in := input(t, "", small("busy"), small("quiet"), pods("lab", "", "", "", ""),
		score("lab/a", 100, `return node.raw.metadata.name == "quiet" ? 82 : 68`))
	in.Setup.Config = "actions: allocate\ntiers: [{plugins: [{name: predicates}, {name: nodeorder}, {name: arbiter}]}]"
	for weight, want := range map[int]int{0: 4, 1: 2} {
		in.Setup.ArbiterWeight = weight
		quiet := 0
		for decision := range run(t, in).Decisions() {
			if decision.Node == "quiet" {
				quiet++
			}
		}
		if quiet != want {
			t.Errorf("with a recorded default of %d, the quiet node gets %d pods, want %d", weight, quiet, want)
		}
	}
}

func TestScoresCombineAndFallBackByNamespace(t *testing.T) {
	for name, c := range map[string]struct {
		arguments, namespace string
		scores               []string
		want                 float64
	}{
		"weighted and rounded down":   {"", "lab", []string{score("lab/a", 10, "return 100"), score("lab/b", 100, "return 0")}, 9},
		"all at the top":              {"", "lab", []string{score("lab/a", 10, "return 100"), score("lab/b", 100, "return 100")}, 100},
		"a failure keeps its weight":  {"", "lab", []string{score("lab/a", 1, "return 80"), score("lab/b", 1, "throw 1")}, 40},
		"a disabled one has none":     {"", "lab", []string{score("lab/a", 1, "return 80"), score("lab/b", -1, "return 0")}, 80},
		"huge weights":                {"", "lab", []string{score("lab/a", 1<<62, "return 80"), score("lab/b", 1<<62, "return 40")}, 60},
		"the plugin's weight":         {"arbiter.weight: 100", "lab", []string{score("lab/a", 1, "return 7")}, 700},
		"own namespace first":         {"arbiter.namespace: home", "lab", []string{score("lab/a", 1, "return 1"), score("home/a", 1, "return 2")}, 1},
		"then the scheduler's":        {"arbiter.namespace: home", "lab", []string{score("home/a", 1, "return 2"), score("kube-system/a", 1, "return 3")}, 2},
		"then kube-system":            {"arbiter.namespace: home", "lab", []string{score("other/a", 1, "return 2"), score("kube-system/a", 1, "return 3")}, 3},
		"a disabled one blocks it":    {"", "lab", []string{score("lab/a", 0, "return 1"), score("kube-system/a", 1, "return 3")}, 0},
		"kube-system ends the search": {"arbiter.namespace: home", "kube-system", []string{score("home/a", 1, "return 2")}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			expectTotals(t, run(t, input(t, c.arguments, append(c.scores, node("a"), pods(c.namespace, ""))...)), []float64{c.want})
		})
	}
}

func TestLikePodsOfTwoNamespacesGetTheirOwnScripts(t *testing.T) {
	s := run(t, input(t, "", node("a"), pods("x", ""), pods("y", ""), score("x/s", 1, "return 1"), score("y/s", 1, "return 2")))
	if got := rows(s); len(got) != 2 || got[0][0].Total+got[1][0].Total != 3 {
		t.Errorf("got %+v, want the scores 1 and 2", got)
	}
}

func TestIndicants(t *testing.T) {
	const named = "kind: Node, name: a"
	const printing = `const m = node.obi?.["mon-cpu"].metric.load; console.log(m ? [m.avg, m.max, m.min, m.records.length] : [node.obi]); return 1`
	for name, c := range map[string]struct {
		indicant, want string
		warning        trace.Code
	}{
		"unreadable samples are skipped": {indicant(named, 0, "2", "4", "x", "NaN", "+Inf"), "[3,4,2,5]", ""},
		"negative samples":               {indicant(named, 0, "-2", "-4"), "[-3,-2,-4,2]", ""},
		"named by its series":            {indicant("kind: Node", 0, "1"), "[1,1,1,1]", ""},
		"old samples are still given":    {indicant(named, time.Hour, "1"), "[1,1,1,1]", trace.CodeMetricsStale},
		"no samples yet":                 {indicant(named, 0), "[0,0,0,0]", trace.CodeMetricsMissing},
		"nothing readable":               {indicant(named, 0, "x"), `[{"mon-cpu":{"metric":{}}}]`, trace.CodeMetricsMissing},
		"about a pod":                    {indicant("kind: Pod, name: a", 0, "1"), "[null]", trace.CodeMetricsMissing},
	} {
		t.Run(name, func(t *testing.T) {
			s := run(t, input(t, "", node("a"), pods("lab", ""), score("lab/s", 1, printing), c.indicant))
			if got := rows(s)[0][0].Scripts[0]; !slices.Equal(got.Console, []string{c.want}) {
				t.Errorf("got %+v, want it to print %s", got, c.want)
			}
			for _, code := range []trace.Code{trace.CodeMetricsMissing, trace.CodeMetricsStale} {
				if got := warnings(s, code); len(got) > 0 != (code == c.warning) {
					t.Errorf("%s: got the warnings %q", code, got)
				}
			}
		})
	}
}

func TestScriptsSeeThePlacementsSoFar(t *testing.T) {
	s := run(t, input(t, "", node("a"), node("b"), pods("lab", "", "", ""), score("lab/s", 1, "return 100 - node.cpuReq / 100 - node.memReq / 2 ** 20 / 200")))
	// Each pod counts 500m, and 200Mi for the memory that it does not request.
	expectTotals(t, s, []float64{100, 100}, []float64{94, 100}, []float64{94, 94})
}

func TestScriptsSeeOnlyWhatIsRecorded(t *testing.T) {
	s := run(t, input(t, "", node("a"), pods("lab", ""), score("lab/s", 1, "const c = pod.raw.spec.containers[0]; console.log(c.args, c.resources.requests.cpu, Date.now()); return 0")))
	if got, want := rows(s)[0][0].Scripts[0].Console, fmt.Sprint("undefined 500m ", now.UnixMilli()); !slices.Equal(got, []string{want}) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPodsShareAResultOnlyIfTheyAgreeOnWhatItRead(t *testing.T) {
	in := input(t, "", node("a"), node("b"), pods("lab", "to: a, other: x", "to: a, other: z", "to: b", "to: a", ""),
		score("lab/s", 1, "return pod.raw.metadata.labels?.to === node.raw.metadata.name ? 50 : 1"))
	want := [][]float64{{50, 1}, {50, 1}, {1, 50}, {50, 1}, {1, 1}}
	// Three answers on two nodes make six runs, so a cut-off at the seventh is never reached.
	in.CutOffs = []cluster.CutOff{{Script: "lab/s", Run: 6, Reason: "recorded"}}
	expectTotals(t, run(t, in), want...)
	in.CutOffs[0].Run = 5
	want[4][1] = 0
	expectTotals(t, run(t, in), want...)
}

func TestACutOffIsRecordedAndEndsTheScriptForTheSession(t *testing.T) {
	s := run(t, input(t, "", node("a"), node("b"), node("c"), pods("lab", "", ""), score("lab/sound", 1, "return 20"),
		score("lab/stuck", 1, `while (node.raw.metadata.name === "b"); return 100`)))
	expectTotals(t, s, []float64{60, 10, 10}, []float64{10, 10, 10})
	if got := s.Input.CutOffs; len(got) != 1 || got[0].Script != "lab/stuck" || got[0].Run != 1 || !strings.HasPrefix(got[0].Reason, "it ran for more than 100ms") {
		t.Errorf("got the cut-offs %+v", got)
	}
	if got := warnings(s, trace.CodeScriptFailed); len(got) != 1 || !strings.Contains(got[0], "lab/stuck is cut off") {
		t.Errorf("got the warnings %q", got)
	}
}

func TestManyRunsWithinTheLimitExhaustTheSessions(t *testing.T) {
	slow := score("lab/slow", 1, "for (let i = 0; i < 1e6; i++); return pod.raw.metadata.name.length")
	s := run(t, input(t, "arbiter.runMilliseconds: 60000, arbiter.sessionMilliseconds: 1", node("a"), node("b"), pods("lab", "", ""), slow))
	if got := s.Input.CutOffs; len(got) != 1 || got[0].Reason != "its runs in one session took more than 1ms" {
		t.Errorf("got the cut-offs %+v", got)
	}
}

func TestFailuresAreWarnedOfOnceAndStopNoPod(t *testing.T) {
	s := run(t, input(t, "", node("a"), node("b"), pods("lab", "", ""), score("lab/broken", 1, "return ("), score("lab/throws", 1, "return node.obi.x")))
	want := []string{
		"the Score lab/broken gives every node 0: SyntaxError: Unexpected token } (line 1)",
		"the Score lab/throws fails, first on a: TypeError: Cannot read property 'x' of undefined (line 1)",
	}
	if diff := cmp.Diff(want, warnings(s, trace.CodeScriptFailed)); diff != "" {
		t.Error(diff)
	}
	if binds := len(slices.Collect(s.Decisions())); binds != 2 || len(s.Input.CutOffs) > 0 {
		t.Errorf("got %d binds and the cut-offs %v", binds, s.Input.CutOffs)
	}
}

func BenchmarkSession(b *testing.B) {
	documents := []string{pods("lab", make([]string, 1000)...), score("lab/s", 1, "return 100 - node.cpuReq / node.raw.status.allocatable.cpu / 10")}
	for i := range 1000 {
		documents = append(documents, node(fmt.Sprint("n", i)))
	}
	s, err := scheduler.Prepare(input(b, "", documents...))
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if result := s.Run(scheduler.Options{}); len(result.Binds) != 1000 || len(result.Session.Input.CutOffs) > 0 {
			b.Fatalf("%d binds, cut-offs %v", len(result.Binds), result.Session.Input.CutOffs)
		}
	}
}
