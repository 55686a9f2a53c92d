package seek

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/trace"
)

func parse(tb testing.TB, terms string) Breakpoint {
	tb.Helper()
	b, err := ParseBreakpoint(terms)
	if err != nil {
		tb.Fatalf("%q: %v", terms, err)
	}
	return b
}

// placing returns a session that gives a job's pod the node a, which has a label.
func placing(job string, score float64, rack string) *trace.Session {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a", Labels: map[string]string{"rack": rack}}}
	return &trace.Session{Input: cluster.Input{Cluster: new(cluster.Cluster).Apply(cluster.Delta{Put: []cluster.Object{node}})}, Events: []trace.Event{
		{Kind: trace.KindOpen},
		{Kind: trace.KindPlugin, Depth: 1, Detail: &trace.Registration{Plugin: "gang"}},
		{Kind: trace.KindAction, Detail: &trace.Action{Name: "allocate"}},
		{Kind: trace.KindChoice, Depth: 1, Job: "lab/" + job, Pod: "lab/" + job + "-0", Node: "a", Detail: &trace.Choice{Score: score, Ties: 2}},
		{Kind: trace.KindCommit, Depth: 1, Job: "lab/" + job, Detail: &trace.Statement{}},
	}}
}

// counting counts the sessions that are read, and has lost one.
type counting struct {
	*trace.Memory
	reads int
	lost  uint64
}

func (c *counting) Events(id uint64) (*trace.Session, error) {
	if c.reads++; id == c.lost {
		return nil, trace.ErrNoSession
	}
	return c.Memory.Events(id)
}

// eight has a session of old, six of train during which the node moves to another rack, and one of old.
func eight() *counting {
	h := &counting{Memory: trace.NewMemory(placing("old", 5, "1"))}
	for _, rack := range "111122" {
		h.Add(placing("train", 20, string(rack)))
	}
	h.Add(placing("old", 5, "2"))
	return h
}

func describe(all iter.Seq[Found]) string {
	var runs []string
	for f := range all {
		for _, stop := range f.Stops {
			runs = append(runs, fmt.Sprintf("%d-%d:%d%s", f.First, f.Last, stop.Step, strings.Repeat("!", min(1, len(stop.Failure)))))
		}
	}
	return strings.Join(runs, " ")
}

func TestSearchReadsOnlySessionsThatMayDiffer(t *testing.T) {
	for _, c := range []struct {
		terms, want string
		reads       int
	}{
		{"commit", "1-1:4 2-7:4 8-8:4", 3},
		{"job!=old", "2-7:3 2-7:4", 3},
		{"score<10", "1-1:3 8-8:3", 3},
		{"score>=20 ties=2", "2-7:3", 3},
		{"job=train choice if(step.score > 1e3 || step.node == 'a')", "2-7:3", 3},
		{`choice if node.metadata.labels.rack == "2"`, "6-7:3 8-8:3", 6},
		{"commit if session.id == 4", "4-4:4", 8},
		{"job=old commit if 1 / (step.number - 5) == 1", "1-1:4! 8-8:4!", 3},
		{"job=nosuch commit if 1 / (step.number - 5) == 1", "", 3},
	} {
		h := eight()
		if got := describe(Runs(t.Context(), h, h.Summaries(), []Breakpoint{parse(t, c.terms)})); got != c.want || h.reads != c.reads {
			t.Errorf("%q: %q after %d reads, want %q after %d", c.terms, got, h.reads, c.want, c.reads)
		}
	}
}

func TestBeyondPassesOverOnlyWhatRepeatsTheStops(t *testing.T) {
	const moved = `choice if node.metadata.labels.rack == "2"`
	for _, c := range []struct {
		terms string
		from  int
		d     step.Direction
		want  string
	}{
		{"commit", 3, step.Forward, "8-8:4"},
		{"commit", 3, step.Backward, "1-1:4"},
		{"commit", 8, step.Backward, "2-7:4 1-1:4"},
		{"commit", 8, step.Forward, ""},
		{"commit", 1, step.Backward, ""},
		{moved, 2, step.Forward, "6-6:3 7-7:3 8-8:3"},
		{moved, 6, step.Forward, "8-8:3"},
		{moved, 7, step.Backward, ""},
	} {
		h := eight()
		if got := describe(Beyond(t.Context(), h, h.Summaries(), c.from-1, c.d, []Breakpoint{parse(t, c.terms)})); got != c.want {
			t.Errorf("%+v: %q", c, got)
		}
	}
}

func TestALostSessionHidesNoRepeatOfIt(t *testing.T) {
	h := eight()
	h.lost = 2
	var tally Tally
	for run := range Runs(t.Context(), h, h.Summaries(), []Breakpoint{parse(t, "job=train commit")}) {
		tally.Add(run)
	}
	if got := tally.String() + "; " + tally.Gaps(); got != "5 hits in 5 of 7 sessions; 1 session could not be read" {
		t.Error(got)
	}
}

func TestAnAbridgedSessionSaysThatItMayHideHits(t *testing.T) {
	s := placing("train", 1, "1")
	s.Abridged = true
	s.Events[4] = trace.Event{Kind: trace.KindAttempt, Depth: 1, Job: "lab/train", Outcome: trace.Reject, Detail: &trace.Attempt{Others: 9}}
	h := trace.NewMemory(s)
	for terms, want := range map[string]int{"node=b": 1, "plugin=gang reject": 1, "attempt": 0, "evict node=b": 0, "attempt permit node=b": 0, "job=old node=b": 0} {
		var tally Tally
		for run := range Runs(t.Context(), h, h.Summaries(), []Breakpoint{parse(t, "node=a"), parse(t, terms)}) {
			tally.Add(run.Of(1))
		}
		if tally.Abridged != want || (tally.Gaps() != "") != (want > 0) {
			t.Errorf("%q: %+v", terms, tally)
		}
	}
}

func TestWhyASearchFoundNothing(t *testing.T) {
	const absent = "what the condition reads is absent wherever it is tested: "
	for terms, want := range map[string]string{
		"job=trian":                                 `of those searched, no session deals with a job named "trian"`,
		"plugin=sla":                                `of those searched, no session runs the plugin "sla"; session 8 has gang`,
		`if node.metadata.labels.rakc != "1"`:       absent + `at step 4 of session 8, labels has no "rakc"; did you mean "rack"?`,
		"commit if step.score < 3":                  absent + "at step 5 of session 8, this step has no score",
		`choice if node.metadata.labels.rack == ""`: "",
		"if step.score > 99":                        "",
		"job=train evict if step.score < 3":         "",
	} {
		h, b := eight(), parse(t, terms)
		if err := Answerable(t.Context(), latest(t, h), b); err != nil {
			t.Errorf("%q: %v", terms, err)
		}
		if got := WhyNone(t.Context(), latest(t, h), h.Summaries(), b); got != want {
			t.Errorf("%q: %q, want %q", terms, got, want)
		}
	}
}

func TestACancelledSearchClaimsNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	h := eight()
	if got := describe(Runs(ctx, h, h.Summaries(), []Breakpoint{parse(t, "commit")})); got != "" {
		t.Error(got)
	}
	if _, err := Vet(ctx, latest(t, h), false, parse(t, "job=train")); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestDifferedGoesByTheDifference(t *testing.T) {
	shadowed := placing("train", 20, "1")
	shadowed.Comparisons = []trace.Comparison{
		{Verdict: trace.Differed, Job: "lab/train", Pod: "lab/train-0", Node: "b", Text: "Volcano took b"},
		{Verdict: trace.Differed, Job: "lab/victim", Text: "Volcano evicted it"},
		{Verdict: trace.Agreed, Job: "lab/train"},
	}
	h := trace.NewMemory(placing("train", 20, "1"), shadowed, placing("train", 20, "1"))
	for terms, want := range map[string]string{"differed": "2-2:0 2-2:3", "differed node=b": "2-2:3", "node=a differed": "", "differed job=victim": "2-2:0"} {
		b := parse(t, terms)
		if _, err := Vet(t.Context(), latest(t, h), false, b); err != nil {
			t.Errorf("%q: %v", terms, err)
		}
		if got := describe(Runs(t.Context(), h, h.Summaries(), []Breakpoint{b})); got != want {
			t.Errorf("%q: %q, want %q", terms, got, want)
		}
	}
}

func latest(t *testing.T, h trace.History) *Scene {
	session, err := trace.Latest(h)
	if err != nil {
		t.Fatal(err)
	}
	return NewScene(h, step.NewTree(session))
}

func TestVetRefusesOnlyWhatCanNeverStop(t *testing.T) {
	captured := func(edit func(*trace.Session)) trace.History {
		s := placing("train", 1, "1")
		s.Origin = cluster.Origin{Kind: cluster.FromProcess, Version: "v1.15.1"}
		edit(s)
		return trace.NewMemory(s)
	}
	damaged := eight()
	damaged.lost = 1
	histories := map[string]trace.History{
		"trace": eight(), "live": eight(), "damaged": damaged, "capture": captured(func(*trace.Session) {}),
		"custom":  captured(func(s *trace.Session) { s.Events[1].Detail = &trace.Registration{Plugin: "ours"} }),
		"derived": captured(func(s *trace.Session) { s.Events[1] = trace.Event{Kind: trace.KindShareRound, Depth: 1} }),
	}
	for _, c := range []struct{ history, terms, refusal, note string }{
		{"trace", "job=train pod=train-0 node=a", "", ""},
		{"trace", "job!=nosuch code=Taint", "", ""},
		{"trace", "share-round", "", ""},
		{"trace", "job=nosuch", `no session deals with a job named "nosuch"`, ""},
		{"trace", "node=aa", `no session deals with a node named "aa"; did you mean "a"?`, ""},
		{"trace", "plugin=gnag", `there is no plugin "gnag"; did you mean "gang"?`, ""},
		{"trace", "plugin=sla", `no session runs the plugin "sla"; session 8 has gang`, ""},
		{"trace", "preempt.Execute", `no session runs the action "preempt"; session 8 has allocate`, ""},
		{"trace", "code=taint", `there is no code "taint"; did you mean "Taint"?`, ""},
		{"trace", "differed", "only a shadow sets its decisions beside Volcano's, and these sessions are not a shadow's", ""},
		{"live", "job=late commit", "", `There is no job "late" at present.`},
		{"live", "plugin=sla", "", `The scheduler does not run the plugin "sla" at present.`},
		{"live", "job=late action=alocate", `there is no action "alocate"; did you mean "allocate"?`, ""},
		{"damaged", "job=nosuch", "", ""},
		{"capture", "TaskOrder", "a capture of stock Volcano does not record what the plugins answer at TaskOrder", ""},
		{"capture", "share-round", "a capture of stock Volcano does not record the rounds of dividing the cluster", ""},
		{"capture", "attempt reject", "a capture of stock Volcano does not record the searches for victims that fail, or who spares whom", ""},
		{"capture", "plugin=gang turn", "a capture of stock Volcano does not record which plugin orders or scores", ""},
		{"capture", "share-round evict", "", ""},
		{"custom", "plugin=ours", "", ""},
		{"derived", "share-round", "", ""},
	} {
		note, err := Vet(t.Context(), latest(t, histories[c.history]), c.history == "live", parse(t, c.terms))
		if refusal := strings.TrimPrefix(fmt.Sprint(err), "<nil>"); refusal != c.refusal || note != c.note {
			t.Errorf("%+v: refusal %q and note %q", c, refusal, note)
		}
	}
}
