package trace

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/vcdebug/vcdebug/fixtures/scale"
)

func TestSessionsReadInAnyOrder(t *testing.T) {
	dir := t.TempDir()
	w := must(NewWriter(dir, WriterOptions{SegmentSize: 20 << 10}))
	sessions := add(t, w, new(churn), 150)
	check(t, w.Close())
	l := must(OpenLog(dir))
	if !l.Closed() || w.Stats().Segments < 2 {
		t.Fatalf("closed: %v, %+v", l.Closed(), w.Stats())
	}
	memory := NewMemory(sessions...)
	if diff := cmp.Diff(memory.Summaries()[1:], l.Summaries()[1:]); diff != "" {
		t.Errorf("summaries (-memory +log):\n%s", diff)
	}
	if s := l.Summaries(); !s[3].Repeats || s[3].Changed != 0 || s[8].Repeats || s[8].Changed != 2 || s[8].Binds != 1 {
		t.Errorf("summaries: %+v, %+v", s[3], s[8])
	}
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(sessions), func(i, j int) { sessions[i], sessions[j] = sessions[j], sessions[i] })
	expectSessions(t, l, sessions...)
}

func TestNeighboursShareTheirObjects(t *testing.T) {
	dir := t.TempDir()
	w := must(NewWriter(dir, WriterOptions{}))
	add(t, w, new(churn), 30)
	check(t, w.Close())
	for _, pair := range [][2]uint64{{21, 22}, {22, 21}} {
		l := must(OpenLog(dir))
		first, second := must(l.Session(pair[0])), must(l.Session(pair[1]))
		if delta := first.Input.Cluster.Diff(second.Input.Cluster); len(delta.Put) != 1 {
			t.Errorf("from %d to %d, %d objects are new", pair[0], pair[1], len(delta.Put))
		}
	}
}

func TestASegmentIsReadableAlone(t *testing.T) { eachFormat(t, readAlone) }

func readAlone(t *testing.T, sp *specimen) {
	path := filepath.Join(t.TempDir(), "attachment.bin")
	check(t, os.WriteFile(path, sp.fsys[sp.names[1]].Data, 0o600))
	l := must(OpenLog(path))
	expectSound(t, l)
	expectSessions(t, l, sp.sessions[4:8]...)
}

func TestALogFollowsItsWriterByteByByte(t *testing.T) { eachFormat(t, followByteByByte) }

func followByteByByte(t *testing.T, sp *specimen) {
	growing := fstest.MapFS{}
	l := must(openMap(growing))
	for _, name := range sp.names {
		for size := range len(sp.fsys[name].Data) + 1 {
			growing[name] = &fstest.MapFile{Data: sp.fsys[name].Data[:size]}
			if !must(l.Refresh()) || must(l.Refresh()) {
				t.Fatalf("%s at %d: Refresh misreports the change", name, size)
			}
			if l.Closed() && l.end().format != format1 {
				t.Fatalf("%s at %d: a rotation passes for a close", name, size)
			}
			if damage := l.Damage(); slices.ContainsFunc(damage, func(d Damage) bool { return !d.Unfinished }) {
				t.Fatalf("%s at %d: %v", name, size, damage)
			}
		}
	}
	whole := must(openMap(sp.fsys))
	if diff := cmp.Diff(whole.Summaries(), l.Summaries()) + cmp.Diff(whole.Notes(), l.Notes()); diff != "" {
		t.Errorf("(-opened +followed):\n%s", diff)
	}
	if l.Summaries()[4].Failed != 1 || len(must(l.Results(5))) != 1 {
		t.Errorf("session 5 lacks its failed bind: %+v", l.Summaries()[4])
	}
	expectSessions(t, l, sp.sessions...)
}

func TestALogNoticesThatItWasReplaced(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "trace")
	write := func(n int) {
		check(t, os.RemoveAll(dir))
		w := must(NewWriter(dir, WriterOptions{}))
		add(t, w, new(churn), n)
		check(t, w.Close())
	}
	write(5)
	l := must(OpenLog(dir))
	write(2)
	if !must(l.Refresh()) || !slices.Equal(ids(l), []uint64{1, 2}) {
		t.Errorf("sessions: %v", ids(l))
	}
}

// A meter counts reads, as a remote folder would pay for them.
type meter struct {
	Store
	reads, bytes int
	fail         error
}

func (m *meter) ReadAt(segment string, p []byte, offset int64) (int, error) {
	if m.fail != nil {
		return 0, m.fail
	}
	m.reads++
	m.bytes += len(p)
	return m.Store.ReadAt(segment, p, offset)
}

func TestOpeningReadsOnlyTheIndex(t *testing.T) {
	dir := t.TempDir()
	w := must(NewWriter(dir, WriterOptions{}))
	sessions := add(t, w, new(churn), 2000)
	check(t, w.Close())
	remote := &meter{Store: dirStore(dir)}
	l := must(OpenStore(remote))
	if remote.reads > 5 || int64(remote.bytes) > w.Stats().Bytes/8 {
		t.Errorf("opening took %d reads of %d bytes, of %d", remote.reads, remote.bytes, w.Stats().Bytes)
	}

	remote.fail = errors.New("connection lost")
	if _, err := l.Session(2000); !errors.Is(err, remote.fail) || len(l.Damage()) > 0 {
		t.Errorf("a failed read gives %v and the damage %v", err, l.Damage())
	}
	remote.reads, remote.fail = 0, nil
	if expectSessions(t, l, sessions[1999]); remote.reads > 5 {
		t.Errorf("the last session took %d reads", remote.reads)
	}
}

func TestTheLatestSessionIsNotOneThatWasMadeUp(t *testing.T) {
	dir, c := t.TempDir(), new(churn)
	w := must(NewWriter(dir, WriterOptions{}))
	for _, step := range []struct {
		synthetic Synthetic
		latest    uint64
	}{{SyntheticRescue, 1}, {"", 2}, {SyntheticEvidence, 2}, {SyntheticRescue, 2}, {"", 5}} {
		s := c.next()
		s.Synthetic = step.synthetic
		check(t, w.Append(s))
		l := must(OpenLog(dir))
		if latest := must(Latest(l)); latest.ID != step.latest || !IsLatest(l, latest) || l.Summaries()[s.ID-1].Synthetic != step.synthetic {
			t.Errorf("after session %d the latest is %d, of %+v", s.ID, latest.ID, l.Summaries())
		}
	}
	check(t, w.Close())
	if l := must(OpenLog(dir)); IsLatest(l, must(l.Session(2))) || l.Summaries()[3].Continues(l.Summaries()[2]) {
		t.Errorf("a session passes for the latest, or for the one before: %+v", l.Summaries())
	}
}

func TestMemoryNumbersAndDropsSessions(t *testing.T) {
	c, m := new(churn), new(Memory)
	if _, err := Latest(m); !errors.Is(err, ErrNoSession) {
		t.Errorf("an empty history: %v", err)
	}
	for range 5 {
		m.Add(c.next())
	}
	m.Keep(2)
	if _, err := m.Session(3); !errors.Is(err, ErrNoSession) || !slices.Equal(ids(m), []uint64{4, 5}) || must(Latest(m)).ID != 5 {
		t.Errorf("sessions %v; session 3: %v", ids(m), err)
	}
}

func TestMemoryKeepsWhatFitsAndTheNewest(t *testing.T) {
	m := new(Memory)
	for _, events := range []int{1, 1000, 10, 10, 1000} {
		m.Add(&Session{Events: make([]Event, events)})
	}
	for _, c := range []struct {
		events int
		want   []uint64
	}{{2000, []uint64{1, 2, 3, 4, 5}}, {500, []uint64{3, 4, 5}}, {0, []uint64{5}}} {
		if m.KeepBytes(c.events * eventBytes); !slices.Equal(ids(m), c.want) {
			t.Errorf("in the room of %d events: %v, want %v", c.events, ids(m), c.want)
		}
	}
}

func BenchmarkOpenADay(b *testing.B) {
	dir := b.TempDir()
	w := must(NewWriter(dir, WriterOptions{}))
	add(b, w, new(churn), 86_400)
	check(b, w.Close())
	for b.Loop() {
		must(OpenLog(dir))
	}
}

func BenchmarkInputOfStuck5000(b *testing.B) {
	in := scale.Build(scale.Stuck, 5000)
	write := func(b *testing.B) string {
		dir := b.TempDir()
		w := must(NewWriter(dir, WriterOptions{}))
		check(b, w.Append(&Session{Input: in}))
		check(b, w.Close())
		b.ReportMetric(float64(w.Stats().Bytes), "bytes")
		return dir
	}
	b.Run("write", func(b *testing.B) {
		for b.Loop() {
			write(b)
		}
	})
	b.Run("read", func(b *testing.B) {
		dir := write(b)
		for b.Loop() {
			must(Latest(must(OpenLog(dir))))
		}
	})
}
