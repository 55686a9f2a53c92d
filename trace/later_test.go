package trace

import (
	"bytes"
	"hash/crc32"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace/wire"
)

// These tests write traces as a later release would, and read them as this one.

const (
	extensionLater = 40
	kindSubGroup   = KindJobStatus + 49
	kindDomain     = KindJobStatus + 50
)

// A laterStep is a Step with a field added.
type laterStep struct {
	Step
	Devices []string
}

func (s *laterStep) code(c *wire.Coder) {
	s.Step.code(c)
	wire.List(c.Extension(extensionLater), &s.Devices, wire.Name)
}

// A domain is the detail of a new kind of event.
type domain struct {
	Name string
	Free float64
	Step laterStep
}

func (d *domain) code(c *wire.Coder) {
	wire.Name(c, &d.Name)
	wire.Float(c, &d.Free)
	d.Step.code(c)
}

// asLater runs f with the table of events that a later release has.
func asLater(f func()) {
	ours := kinds
	defer func() { kinds = ours }()
	kinds = append(slices.Clone(kinds), make([]kindInfo, int(kindDomain)+1-len(kinds))...)
	kinds[KindAllocate].detail = holds[laterStep]
	kinds[KindQueue] = kindInfo{"queue", holds[domain], extensionLater + 1}
	kinds[kindDomain] = kindInfo{"domain", holds[domain], extensionLater + 1}
	kinds[kindSubGroup] = kindInfo{"sub-group", holds[Gang], extensionLater}
	f()
}

// loggedWith returns a log of one session, after edit has had the writer.
func loggedWith(t *testing.T, s *Session, edit func(w *Writer)) *Log {
	t.Helper()
	dir := t.TempDir()
	w := must(NewWriter(dir, WriterOptions{}))
	asLater(func() { check(t, w.Append(s)) })
	edit(w)
	check(t, w.Close())
	l := must(OpenLog(dir))
	expectSound(t, l)
	return l
}

func expectSkipped(t *testing.T, s *Session, want ...string) {
	t.Helper()
	doubted := slices.Contains(s.Origin.Doubts, cluster.Doubt{Code: cluster.DoubtSkipped})
	if some := len(want) > 0; !slices.Equal(s.Skipped, want) || doubted != some || slices.Contains(s.Origin.WarningCodes, cluster.WarnSkipped) != some {
		t.Errorf("skipped %q, want %q; the origin is %+v", s.Skipped, want, s.Origin)
	}
}

func TestALaterReleasesEventsAreSkipped(t *testing.T) {
	// A pod is first named in what is skipped, and then in what is not.
	step := Step{Share: 0.5, For: "lab/b"}
	commit := Event{Kind: KindCommit, Depth: 1, Detail: &Statement{[]Operation{{KindAllocate, "lab/b", "n1"}}}}
	rack := &domain{"lab/b", 0.25, laterStep{step, []string{"gpu-1"}}}
	later := []Event{
		{Kind: KindQueue, Queue: "q", Detail: rack},
		{Kind: kindDomain, Depth: 1, Queue: "q", Job: "lab/j", Detail: rack},
		{Kind: KindAllocate, Depth: 2, Queue: "q", Job: "lab/j", Pod: "lab/b", Detail: &laterStep{step, []string{"gpu-0", "n1"}}},
		commit,
	}
	l := loggedWith(t, &Session{Events: later}, func(*Writer) {})
	s := must(l.Session(1))
	want := slices.Clone(later)
	want[0].Detail, want[1].Detail, want[2].Detail = nil, nil, &step
	if diff := cmp.Diff(want, s.Events); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if s.Parent(2) != 1 || s.End(1) != 3 || s.Summary().Binds != 1 {
		t.Errorf("the tree or the decisions have changed: %+v", s.Summary())
	}
	expectSkipped(t, s, "events or their fields")

	asLater(func() {
		s := must(must(OpenStore(l.store)).Session(1))
		if diff := cmp.Diff(later, s.Events); diff != "" {
			t.Errorf("as the later release reads them (-want +got):\n%s", diff)
		}
		expectSkipped(t, s)
	})
}

func TestEachSortOfLaterEventIsNoticed(t *testing.T) {
	for name, e := range map[string]Event{
		"a field":  {Kind: KindAllocate, Detail: &laterStep{Devices: []string{"gpu-0"}}},
		"a gang":   {Kind: kindSubGroup, Detail: &Gang{Minimum: 2}},
		"a kind":   {Kind: kindDomain},
		"a detail": {Kind: KindQueue, Detail: &domain{Free: 1}},
		"a point":  {Kind: KindAsk, Point: PointReclaimable + 50},
		"a result": {Kind: KindAsk, Outcome: Unknown + 50},
		"a scope":  {Kind: KindFilter, Detail: &Filter{Scope: ScopeSeen + 50}},

		"a plugin's answer": {Kind: KindAsk, Verdicts: []Verdict{{Outcome: Unknown + 50}}},
		"a plugin's point":  {Kind: KindPlugin, Detail: &Registration{Points: []Point{PointReclaimable + 50}}},
		"an operation":      {Kind: KindCommit, Detail: &Statement{[]Operation{{Kind: kindDomain}}}},
	} {
		t.Run(name, func(t *testing.T) {
			expectSkipped(t, must(loggedWith(t, &Session{Events: []Event{e}}, func(*Writer) {}).Session(1)), "events or their fields")
		})
	}
}

// A cluster without devices costs a later release nothing, and reads whole here.
func TestALaterFieldThatIsEmptyIsNotWritten(t *testing.T) {
	ours := &Session{Events: []Event{{Kind: KindAllocate, Detail: &Step{For: "x"}}}}
	later := &Session{Events: []Event{{Kind: KindAllocate, Detail: &laterStep{Step: Step{For: "x"}}}}}
	message := must(eventsMessage(ours))
	asLater(func() {
		if !bytes.Equal(must(eventsMessage(later)), message) || !reflect.DeepEqual(must(decodeEvents(message)).Events, later.Events) {
			t.Error("an empty field differs from an absent one")
		}
	})
}

// laterMessage returns what code writes, and a field of a later release.
func laterMessage(code func(*wire.Coder)) []byte {
	var c wire.Coder
	code(&c)
	wire.Text(c.Extension(extensionLater), new("more"))
	return c.Message()
}

func laterDraft(h head, input, content []byte) draft {
	var d draft
	d.input, h.input = pack(input)
	d.content, h.content = pack(content)
	message := laterMessage(h.code)
	d.framed = append(le.AppendUint16(nil, uint16(len(message))), message...)
	return d
}

func TestALaterReleasesRecordsAreSkipped(t *testing.T) {
	for name, d := range map[string]draft{
		"a type":  must(newDraft(head{kind: recordIndex + 50}, nil, []byte("the history of a job"))),
		"a field": laterDraft(head{kind: recordResults, summary: Summary{ID: 9}}, nil, laterMessage(func(*wire.Coder) {})),
	} {
		for _, end := range []func(testing.TB, *Writer){kill, func(tb testing.TB, w *Writer) { check(tb, w.Close()) }} {
			t.Run(name, func(t *testing.T) {
				dir, c := t.TempDir(), new(churn)
				w := must(NewWriter(dir, WriterOptions{}))
				add(t, w, c, 1)
				check(t, w.folder.write(d))
				check(t, w.folder.write(d))
				add(t, w, c, 1)
				end(t, w)

				// This release goes on in the folder, and keeps what it does not know.
				w = must(NewWriter(dir, WriterOptions{}))
				ours := add(t, w, c, 1)
				check(t, w.Close())
				l := must(OpenLog(dir))
				expectSound(t, l)
				expectSkipped(t, must(l.Session(2)), "records")
				expectSessions(t, l, ours...)
				skips := lists.Filter(l.Notes(), func(n Note) bool { return n.Kind == NoteSkipped })
				if len(skips) != 1 || skips[0].After != 1 {
					t.Errorf("notes: %v", l.Notes())
				}
			})
		}
	}
}

func TestALaterReleasesResultsAreSkipped(t *testing.T) {
	l := loggedWith(t, new(Session), func(w *Writer) {
		message := laterMessage(func(c *wire.Coder) { codeResults(c, &[]Result{{Session: 1, Kind: KindEvict}}) })
		check(t, w.folder.writeOther(head{kind: recordResults, summary: Summary{ID: 1}}, message))
		check(t, w.AppendResults(Result{Session: 1, Kind: kindDomain}, Result{Session: 1, Kind: KindAllocate}))
	})
	want := []Result{{Session: 1, Kind: KindEvict, Skipped: true}, {Session: 1, Kind: kindDomain, Skipped: true}, {Session: 1, Kind: KindAllocate}}
	if got := must(l.Results(1)); !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestASessionThatWasPartlySkippedIsNotCopied(t *testing.T) {
	s := must(loggedWith(t, &Session{Events: []Event{{Kind: kindDomain}}}, func(*Writer) {}).Session(1))
	w := must(NewWriter(t.TempDir(), WriterOptions{}))
	if err := w.Append(s); err == nil || !strings.HasSuffix(err.Error(), "upgrade vcdebug") {
		t.Errorf("got %v", err)
	}
	check(t, w.Close())
}

func TestALaterReleasesInputIsSkipped(t *testing.T) {
	objects := []storedObject{
		{identity: identity{name: "rack"}, body: body{kind: "Rack", content: `{"spec":{"tier":1}}`}},
		{identity: identity{name: "cards"}, body: body{kind: "Card.example.com", protobuf: true, content: "\x0a\x00\x12\x01x"}},
		{identity: identity{name: "bert"}, body: body{
			kind: "LaterJob.example.com", content: `{"apiVersion":"example.com/v1","kind":"LaterJob","spec":{}}`,
		}},
		{identity: identity{name: "n1"}, body: body{kind: cluster.KindNode, content: `{}`}},
		{identity: identity{name: "gang"}, body: body{kind: cluster.KindPodGroup, content: `{"spec":{"minMember":2,"minRacks":2}}`}},
	}
	input := laterMessage(func(c *wire.Coder) {
		wire.Text(c, new(`{"setup":{"defaultQueue":"q","shareCards":true},"origin":{"kind":"scheduler"},"recorder":"v9/1"}`))
		wire.Size(c, new([]cluster.Key))
		wire.List(c, &objects, func(c *wire.Coder, o *storedObject) { o.code(c) })
	})
	l := loggedWith(t, new(Session), func(w *Writer) {
		check(t, w.folder.write(must(newDraft(head{kind: recordSession, summary: Summary{ID: 2}}, input, nil))))
		check(t, w.folder.write(must(newDraft(head{kind: recordSession, summary: Summary{ID: 3}}, nil, nil))))
	})
	expectSkipped(t, must(l.Session(1)))
	s := must(l.Session(3))
	expectSkipped(t, s, "fields of the input", "fields of the kind LaterJob.example.com", "fields of the kind "+string(cluster.KindPodGroup),
		"objects of the kind Card.example.com", "objects of the kind Rack", "settings")
	names := lists.Map(slices.Collect(s.Input.Cluster.All()), cluster.Object.GetName)
	if slices.Sort(names); !slices.Equal(names, []string{"bert", "gang", "n1"}) || s.Input.Setup.DefaultQueue != "q" || s.Recorder != "v9/1" {
		t.Errorf("objects %q under %+v, by %q", names, s.Input.Setup, s.Recorder)
	}
}

// inNewerFormat returns a segment with only its header left readable.
func inNewerFormat(segment []byte) []byte {
	newer := append(bytes.Clone(segment[:headerSize]), "whatever format 3 holds"...)
	le.PutUint32(newer[8:], formatVersion+1)
	le.PutUint32(newer[20:], crc32.Checksum(newer[:20], castagnoli))
	return newer
}

const refusal = "has format version 3, and this release reads up to version 2: upgrade vcdebug"

func expectRefusal(t *testing.T, err error) {
	t.Helper()
	if err == nil || !strings.HasSuffix(err.Error(), refusal) || IsLost(err) {
		t.Errorf("got %v", err)
	}
}

func TestATraceThatEndsInANewerFormatIsRefused(t *testing.T) {
	eachFormat(t, func(t *testing.T, sp *specimen) {
		newest := sp.names[2]
		data := sp.fsys[newest].Data
		delete(sp.fsys, newest)
		follower := must(openMap(sp.fsys))
		sp.fsys[newest] = &fstest.MapFile{Data: inNewerFormat(data)}
		for range 2 {
			_, err := follower.Refresh()
			expectRefusal(t, err)
			sp.fsys[newest].Data = append(sp.fsys[newest].Data, "more"...)
		}
		_, err := openMap(sp.fsys)
		expectRefusal(t, err)

		// A scheduler that was rolled back records again, and answers once it has a session.
		dir := t.TempDir()
		check(t, os.CopyFS(dir, sp.fsys))
		w := must(NewWriter(dir, WriterOptions{}))
		check(t, w.AppendNote(Note{Kind: NoteScheduler, Text: "started"}))
		_, err = OpenLog(dir)
		expectRefusal(t, err)
		added := add(t, w, &churn{n: 20}, 1)
		check(t, w.Close())
		if s := must(Latest(must(OpenLog(dir)))); s.ID != added[0].ID || s.ID <= 8 {
			t.Errorf("the latest session is %d", s.ID)
		}
	})
}

func TestANewerFormatAmongOthersIsNoDamage(t *testing.T) {
	eachFormat(t, func(t *testing.T, sp *specimen) {
		l := sp.with(sp.names[1], inNewerFormat(sp.fsys[sp.names[1]].Data))
		expectSound(t, l)
		_, err := l.Session(6)
		expectRefusal(t, err)
		if !slices.ContainsFunc(l.Notes(), func(n Note) bool { return n.Kind == NoteSkipped && strings.HasSuffix(n.Text, refusal) }) {
			t.Errorf("notes: %v", l.Notes())
		}
		if s := must(Latest(l)); s.ID != 12 || !slices.Contains(s.Origin.WarningCodes, cluster.WarnSkipped) {
			t.Errorf("session %d, from %+v", s.ID, s.Origin)
		}
	})
}
