package trace

import (
	"encoding/json"
	"hash/crc32"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestTimesAreKeptButMakeNoSessionDiffer(t *testing.T) {
	dir, first := t.TempDir(), new(churn).next()
	first.Timing.Spans = []Span{{0, time.Microsecond}, {time.Microsecond, 7}}
	again, judging := *first, *first
	again.Timing.Spans = []Span{{0, time.Second}, {time.Second, 9}}
	judging.Comparisons = []Comparison{{Topic: TopicAdmit, Verdict: Agreed}, {Topic: TopicNode, Verdict: Tied}}
	w := must(NewWriter(dir, WriterOptions{}))
	for _, s := range []*Session{first, &again, &judging} {
		check(t, w.Append(s))
	}
	check(t, w.Close())

	l := must(OpenLog(dir))
	expectSessions(t, l, first, &judging)
	if spans := must(l.Events(2)).Spans(); spans != nil || !l.Summaries()[1].Repeats || FirstDifference(first, &again) >= 0 {
		t.Errorf("a repeat has the times %v, and the summary %+v", spans, l.Summaries()[1])
	}
	if got := must(l.Events(1)).Spans()[1]; got != first.Timing.Spans[1] {
		t.Errorf("the second event took %v", got)
	}
	if got := l.Summaries()[2]; got.Repeats || got.Compared != (Compared{Agreed: 1, Tied: 1}) || FirstDifference(first, &judging) >= 0 {
		t.Errorf("a session with comparisons has the summary %+v", got)
	}
}

func TestTimesThatDoNotMatchTheEventsAreNotGiven(t *testing.T) {
	for _, spans := range []int{1, 3} {
		s := Session{Events: []Event{{Kind: KindOpen}, {Kind: KindClose}}, Timing: Timing{Spans: make([]Span, spans)}}
		if got := s.Spans(); got != nil {
			t.Errorf("got %v", got)
		}
	}
}

func TestADifferenceIsShownAtTheStepThatDecided(t *testing.T) {
	node := Comparison{Verdict: Differed, Job: "a", Pod: "a-0"}
	untried := Comparison{Verdict: Differed, Job: "a", Pod: "a-1"}
	refused, absent := Comparison{Verdict: Differed, Job: "b"}, Comparison{Verdict: Differed, Job: "c"}
	s := Session{Comparisons: []Comparison{node, untried, refused, absent, {Verdict: Agreed, Job: "a"}}, Events: []Event{
		{Kind: KindOpen},
		{Kind: KindAsk, Job: "b", Outcome: Reject},
		{Kind: KindFilter, Job: "a", Pod: "a-0"}, {Kind: KindChoice, Job: "a", Pod: "a-0"}, {Kind: KindAllocate, Job: "a", Pod: "a-0"},
		{Kind: KindCommit, Job: "a"},
		{Kind: KindJobStatus, Job: "a"}, {Kind: KindJobStatus, Job: "b"},
	}}
	if diff := cmp.Diff(map[int][]Comparison{0: {absent}, 1: {refused}, 3: {node}, 5: {untried}}, s.Differences()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestFormat1KeptOnlyAShadowsDifferences(t *testing.T) {
	dir := t.TempDir()
	w := must(NewWriter(dir, WriterOptions{}))
	add(t, w, new(churn), 2)
	check(t, w.AppendNote(Note{Kind: NoteShadow, Subject: "lab/pod-2", Text: "words"}))
	kill(t, w)
	fsys, names := snapshot(dir)
	data := fsys[names[0]].Data
	le.PutUint32(data[8:], format1)
	le.PutUint32(data[20:], crc32.Checksum(data[:20], castagnoli))

	l := must(openMap(fsys))
	if got := string(must(json.Marshal(ComparedIn(l.Summaries())))); got != `{"differed":1,"partial":true}` {
		t.Errorf("the counts are %s", got)
	}
	want := map[int][]Comparison{0: {{Verdict: Differed, Pod: "lab/pod-2", Text: "words"}}}
	if diff := cmp.Diff(want, must(l.Events(2)).Differences()); diff != "" || must(l.Events(1)).Comparisons != nil {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
