package trace

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace/wire"
)

// A filler sets every field to a value of its own, so that a field that a
// codec drops or swaps shows.
type filler struct{ n int }

func (f *filler) fill(v reflect.Value) {
	f.n++
	switch {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(epoch.Add(time.Duration(f.n) * 1234567891)))
	case v.CanInt():
		v.SetInt(int64(f.n))
	case v.CanUint():
		v.SetUint(uint64(f.n%250 + 1))
	case v.CanFloat():
		v.SetFloat(float64(f.n) / 3)
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.Kind() == reflect.String:
		v.SetString(fmt.Sprint("s", f.n))
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		f.fill(v.Index(0))
		f.fill(v.Index(1))
	case v.Type() == reflect.TypeFor[*Followed]():
		v.Set(reflect.ValueOf(filled[Followed](f)))
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			f.fill(field)
		}
	case v.Type() == reflect.TypeFor[*Check](): // A reader makes it, and it is never stored.
	case v.Type() != reflect.TypeFor[Detail]() && v.Type() != reflect.TypeFor[*cluster.Cluster]():
		panic("the test cannot fill a " + v.Type().String())
	}
}

func filled[T any](f *filler) *T {
	value := new(T)
	f.fill(reflect.ValueOf(value).Elem())
	return value
}

// everyEvent has an event of each kind, with all that it can hold filled.
func everyEvent(f *filler) (events []Event) {
	for kind, info := range kinds {
		e := filled[Event](f)
		e.Kind, e.Derived = Kind(kind), false // What a reader derives is never stored.
		if info.detail != nil {
			info.detail(wire.NewDecoder(nil), &e.Detail) // It makes the detail before it fails.
			f.fill(reflect.ValueOf(e.Detail).Elem())
		}
		events = append(events, *e, *e)
	}
	return events
}

// The numbers are released, so a kind can only be added at the end.
func TestTheKindsKeepTheirNumbersAndDetails(t *testing.T) {
	const want = "1 open *trace.Open, 2 plugin *trace.Registration, 3 warning *trace.Warning, 4 skip *trace.Skip, " +
		"5 share-round *trace.ShareRound, 6 queue-state *trace.QueueState, 7 action *trace.Action, 8 queue <nil>, " +
		"9 turn *trace.Gang, 10 task *trace.Task, 11 ask *trace.Gang, 12 admit <nil>, 13 filter *trace.Filter, " +
		"14 score *trace.Score, 15 choice *trace.Choice, 16 allocate *trace.Step, 17 pipeline *trace.Step, 18 evict *trace.Step, " +
		"19 attempt *trace.Attempt, 20 commit *trace.Statement, 21 discard *trace.Statement, 22 hold *trace.Statement, " +
		"23 close <nil>, 24 job-status *trace.JobStatus"
	rows := lists.Map(everyEvent(new(filler)), func(e Event) string { return fmt.Sprintf("%d %s %T", e.Kind, e.Kind, e.Detail) })
	if got := strings.Join(slices.Compact(rows)[1:], ", "); got != want {
		t.Errorf("got %s", got)
	}
}

func TestALaterDetailLiesInAnExtension(t *testing.T) {
	for i, info := range kinds {
		kind := Kind(i)
		later := kind > KindJobStatus || kind == KindQueue || kind == KindAdmit || kind == KindClose
		if info.detail != nil && later != (info.extension > 0) {
			t.Errorf("the detail of %s is in extension %d, where an earlier release does not expect it", kind, info.extension)
		}
	}
}

func TestADetailOfAnotherKindIsRefused(t *testing.T) {
	for _, kind := range []Kind{KindTurn, KindClose} {
		s := &Session{Events: []Event{{Kind: kind, Detail: new(Skip)}}}
		if _, err := eventsMessage(s); err == nil || FirstDifference(s, s) != 0 {
			t.Errorf("a %s was recorded with a Skip", kind)
		}
	}
}

func TestEveryFieldOfAnEventIsCarried(t *testing.T) {
	want, got := Session{Events: everyEvent(new(filler))}, Session{}
	c := wire.NewDecoder(must(eventsMessage(&want)))
	codeEvents(c, &got)
	check(t, c.Finish())
	if diff := cmp.Diff(want.Events, got.Events); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestEveryFieldOfASessionIsCarried(t *testing.T) {
	f, dir := new(filler), t.TempDir()
	s, note, result := filled[Session](f), filled[Note](f), filled[Result](f)
	s.ID, result.Session, note.After, result.Kind = 1, 1, 1, KindEvict
	s.Events, s.Skipped, result.Skipped = []Event{{Kind: KindClose}}, nil, false // A reader sets the last two.
	s.Input.Setup.Config = "actions: allocate"
	s.Origin.Written = nil                              // It is about the files of one command, and is never stored.
	s.Origin.Unsought = cluster.DescribedKinds(nil)[:1] // Only a described kind can be.
	w := must(NewWriter(dir, WriterOptions{}))
	check(t, w.Append(s))
	check(t, w.AppendResults(*result))
	check(t, w.AppendNote(*note))
	check(t, w.Close())

	l := must(OpenLog(dir))
	expectSessions(t, l, s)
	if diff := cmp.Diff([]Note{*note}, l.Notes()) + cmp.Diff([]Result{*result}, must(l.Results(1))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestEveryFieldOfASummaryIsCarried(t *testing.T) {
	h := head{kind: recordSession, summary: *filled[Summary](new(filler))}
	h.summary.Failed, h.summary.Run, h.stamp.total = 0, 0, h.summary.Duration // A reader derives the first two.
	if diff := cmp.Diff(h.summary, must(parseRecord(new(wire.Coder), h.frame(), 0)).summary); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestScoresAreExact(t *testing.T) {
	special := []float64{0, math.Copysign(0, -1), 1, 100, -3, 1<<49 - 1, 1 << 49, 1 << 63, math.Inf(1), math.Inf(-1), math.NaN()}
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOf(rapid.OneOf(rapid.SampledFrom(special), rapid.Map(rapid.Uint64(), math.Float64frombits))).Draw(t, "scores")
		var encoder wire.Coder
		wire.Floats(&encoder, &want)
		var got []float64
		wire.Floats(wire.NewDecoder(encoder.Message()), &got)
		if !slices.EqualFunc(want, got, func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }) {
			t.Fatalf("got %v", got)
		}
	})
}

// Kinds that the fixtures lack.
const moreKinds = `
{apiVersion: kubeflow.org/v1, kind: PyTorchJob, metadata: {name: bert, namespace: lab}}
---
{apiVersion: example.com/v1, kind: Job, metadata: {name: other, namespace: lab}}
---
{apiVersion: v1, kind: LimitRange, metadata: {name: core, namespace: lab}, spec: {limits: [{type: Container, max: {cpu: 2}}]}}
---
{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: kata}, handler: kata, overhead: {podFixed: {cpu: 250m}}}
---
{apiVersion: metrics.k8s.io/v1beta1, kind: NodeMetrics, metadata: {name: a}, timestamp: "2025-01-06T09:00:00Z", window: 30s, usage: {cpu: 1500m}}
---
{apiVersion: arbiter.k8s.com.cn/v1alpha1, kind: Score, metadata: {name: quiet, namespace: lab}, spec: {logic: "function score() {}", weight: 2}}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: example.com/disk}
`

func TestObjectsAreCarried(t *testing.T) {
	in, _, err := cluster.ReadFS(fixtures.FS, "dump/cluster.yaml")
	check(t, err)
	more, _, err := cluster.Parse("more.yaml", []byte("---"+moreKinds))
	check(t, err)
	binding := *samplePod(1)
	binding.Node, binding.Binding, binding.CreationTimestamp.Time = "node-a", true, epoch.Add(123)
	if fields := reflect.TypeFor[cluster.Pod]().NumField(); fields != 5 {
		t.Errorf("a Pod now has %d fields: carry the new ones, and set them here", fields)
	}
	in.Cluster = in.Cluster.Apply(cluster.Delta{Put: append(slices.Collect(more.Cluster.All()), &binding)})

	dir, s := t.TempDir(), &Session{Input: in, Origin: cluster.Origin{TakenAt: in.Now}}
	w := must(NewWriter(dir, WriterOptions{}))
	check(t, w.Append(s))
	check(t, w.Close())
	l := must(OpenLog(dir))
	var events cluster.Delta
	for event := range in.Cluster.Events().All() {
		events.Put = append(events.Put, cluster.Shareable(event))
	}
	s.Input.Cluster = in.Cluster.Apply(events)
	expectSessions(t, l, s)
	if got := must(l.Session(1)).Input.Cluster.Pods().Get("lab", "pod-1"); got.Spec != binding.Spec {
		t.Error("equal pod specs are not shared")
	}
}

func TestATableThatCannotBeFollowedIsRefused(t *testing.T) {
	for name, f := range map[string]*Filter{
		"node":    {Rows: Rows{Nodes: []int32{1}, Fits: []Fit{FitsIdle}}},
		"refusal": {Rows: Rows{Nodes: []int32{0}, Fits: []Fit{0}}},
		"fits":    {Rows: Rows{Nodes: []int32{0}}},
		"scores":  {Scorers: []string{"binpack"}, Rows: Rows{Nodes: []int32{0}, Fits: []Fit{FitsIdle}}},
		"tally":   {Refused: []Tally{{Refusal: 3}}},
		"script":  {Scripts: []ScriptRun{{Node: -1}}},
	} {
		s := &Session{Nodes: []string{"a"}, Events: []Event{{Kind: KindFilter, Detail: f}}}
		if _, err := decodeEvents(must(eventsMessage(s))); err == nil {
			t.Errorf("a wrong %s was accepted", name)
		}
	}
}

func TestARowHasAScoreForEachScorerOrNone(t *testing.T) {
	s := &Session{Nodes: []string{"a"}, Events: []Event{
		{Kind: KindFilter, Detail: &Filter{Scorers: []string{"x"}, Rows: Rows{[]int32{0}, []Fit{FitsIdle}, []float64{1}}}},
		{Kind: KindFilter, Detail: &Filter{Scorers: []string{"x", "y"}, Idle: 1}},
	}}
	if rows := s.Table(1).Rows; len(rows) != 1 || len(rows[0].Scores) != 0 {
		t.Errorf("got %+v", rows)
	}
}

func TestAHeadThatItsLengthCannotExpressIsRefused(t *testing.T) {
	w := must(NewWriter(t.TempDir(), WriterOptions{}))
	if err := w.Append(&Session{Synthetic: Synthetic(strings.Repeat("x", 1<<16))}); err == nil || !strings.Contains(err.Error(), "64 KiB") {
		t.Errorf("got %v", err)
	}
	check(t, w.Close())
}

func TestLimitsAreEnforcedBeforeAllocating(t *testing.T) {
	var claim wire.Coder
	huge := uint64(1 << 40)
	wire.Bool(&claim, new(bool))
	wire.Int(&claim, new(int))
	wire.Uint(&claim, &huge)
	if _, err := decodeEvents(claim.Message()); err == nil {
		t.Error("a list longer than its message was accepted")
	}

	// Each byte could be an event, and so many events exceed the memory allowed.
	var many wire.Coder
	count, padding := uint64(wire.MaxMemory/reflect.TypeFor[Event]().Size()+1), strings.Repeat("x", 48<<20)
	for _, n := range []uint64{0, 0, 0, 0, count} {
		wire.Uint(&many, &n)
	}
	wire.Text(&many, &padding)
	if _, err := decodeEvents(many.Message()); err == nil || !strings.Contains(err.Error(), "more than 4 GiB") {
		t.Errorf("too many events: %v", err)
	}

	// A Zstandard frame that announces 2 GiB.
	bomb := le.AppendUint64([]byte{0x28, 0xb5, 0x2f, 0xfd, 0xc0, 0x00}, 2<<30)
	if _, err := decompress(append(bomb, 1, 0, 0)); err == nil || !strings.Contains(err.Error(), "limit of 1 GiB") {
		t.Errorf("too large a block: %v", err)
	}
}

// Checksums keep a fuzzer from the decoders, so they are also fuzzed directly.
func FuzzMessages(f *testing.F) {
	s := new(churn).next()
	f.Add(must(eventsMessage(s)))
	f.Add(must(inputMessage(&inputChange{setting: must(settingOf(s)), Delta: cluster.Delta{Put: slices.Collect(s.Input.Cluster.All())}})))
	for _, e := range everyEvent(new(filler)) {
		f.Add(laterMessage(func(c *wire.Coder) { codeEvents(c, &Session{Events: []Event{e}}) }))
	}
	old := must(OpenLog("../fixtures/golden/trace-v1"))
	for _, b := range []block{old.entries[0].events, old.segments[0].inputs[0]} {
		f.Add(must(old.reader(old.segments[0]).message(b)))
	}
	in, _, err := cluster.Parse("more.yaml", []byte("---"+moreKinds))
	check(f, err)
	f.Add(must(inputMessage(&inputChange{Delta: cluster.Delta{Put: slices.Collect(in.Cluster.All())}})))
	f.Fuzz(func(t *testing.T, message []byte) {
		asLater(func() { _, _ = decodeEvents(message) })
		if change, err := decodeInput(message); err == nil {
			cluster.New().Apply(change.Delta)
		}
		_, _ = decodeResults(message)
		_, _ = parseIndex(message, math.MaxInt64)
		s, err := decodeEvents(message)
		if err != nil {
			return
		}
		for i := range s.Events {
			s.Table(i)
		}
		again := must(eventsMessage(s))
		if !bytes.Equal(again, must(eventsMessage(must(decodeEvents(again))))) {
			t.Error("events change when encoded and decoded")
		}
	})
}
