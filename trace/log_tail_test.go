package trace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/vcdebug/vcdebug/cluster"
)

// A served store is a folder behind a network. It counts the bytes of each segment that cross it.
type served struct {
	mapStore
	mu    sync.Mutex
	bytes map[string]int
	fail  error
}

func serve(files fstest.MapFS) *served {
	return &served{mapStore: mapStore(files), bytes: map[string]int{}}
}

func (s *served) count(segment string, n int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bytes[segment] += n
	return s.fail
}

func (s *served) ReadAt(segment string, p []byte, offset int64) (int, error) {
	if err := s.count(segment, len(p)); err != nil {
		return 0, err
	}
	return s.mapStore.ReadAt(segment, p, offset)
}

func (s *served) Sift(segment string, part Part, from, to int64) ([]byte, error) {
	var sifted bytes.Buffer
	data := s.mapStore[segment].Data
	err := Sift(&sifted, io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), part, from, to)
	return sifted.Bytes(), errors.Join(err, s.count(segment, sifted.Len()))
}

// eventful writes a log with all that can lie across the end of a segment.
func eventful(t *testing.T, r *rand.Rand) (fstest.MapFS, []string) {
	dir, c, shift := t.TempDir(), new(churn), time.Duration(0)
	w := must(NewWriter(dir, WriterOptions{}))
	for range 60 {
		switch r.IntN(12) {
		case 0, 1, 2:
			if w.folder.current != nil {
				check(t, w.folder.rotate())
			}
		case 3:
			shift -= time.Duration(r.IntN(20)) * time.Second
		case 4:
			check(t, w.AppendNote(runNote("elsewhere")))
		case 5:
			check(t, w.AppendNote(Note{Kind: NoteGap, Missing: 2}))
		case 6:
			check(t, w.AppendResults(Result{Session: max(w.NextID(), 3) - uint64(r.IntN(3)), Kind: KindAllocate, Error: "refused"}))
		default:
			s := c.next()
			s.Input.Now = s.Input.Now.Add(shift)
			check(t, w.Append(s))
		}
	}
	kill(t, w)
	return snapshot(dir)
}

func TestReadingBackGivesWhatReadingOnDoes(t *testing.T) {
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 1))
		files, names := eventful(t, r)
		if victim := files[names[r.IntN(len(names))]]; seed%3 == 0 {
			victim.Data = victim.Data[:r.IntN(len(victim.Data))]
		} else if seed%3 == 1 {
			victim.Data[r.IntN(len(victim.Data))/(1+r.IntN(20))]++
		}
		whole, back := must(openMap(files)), must(OpenTail(serve(files)))
		describe := func(l *Log) (all []string) {
			for s := range Backward(l) {
				session, err := l.Session(s.ID)
				all = append(all, fmt.Sprint(s.ID, err, session != nil && session.Input.Now.Equal(s.Time)))
			}
			for _, s := range l.Summaries() {
				all = append(all, fmt.Sprint(s), fmt.Sprint(l.Results(s.ID)))
			}
			return append(all, fmt.Sprint(l.Notes()), fmt.Sprint(l.Damage()), fmt.Sprint(l.peak, l.run, l.last, l.parted))
		}
		if diff := cmp.Diff(describe(whole), describe(back)); diff != "" {
			t.Fatalf("seed %d (-on +back):\n%s", seed, diff)
		}
	}
}

func TestTheLatestSessionNeedsOnlyItsOwnBytes(t *testing.T) {
	dir, c := t.TempDir(), new(churn)
	w := must(NewWriter(dir, WriterOptions{}))
	add(t, w, c, 50)
	check(t, w.folder.rotate())
	sessions := add(t, w, c, 200)
	needed := len(w.folder.current.index) + headerSize + trailerSize
	kill(t, w)
	files, names := snapshot(dir)
	s := must(openMap(files)).end()
	for _, b := range append(s.inputs, s.events) {
		needed += int(b.size)
	}

	store := serve(files)
	l := must(OpenTail(store))
	expectSessions(t, l, sessions[199])
	if got := store.bytes; len(got) != 1 || got[names[1]] > needed {
		t.Errorf("fetched %v; its heads, inputs and events take %d", got, needed)
	}
	before := store.bytes[names[1]]
	expectSessions(t, l, sessions[100])
	if more := store.bytes[names[1]] - before; more != int(l.entries[100].events.size) {
		t.Errorf("an earlier session took %d bytes, more than its events", more)
	}

	store.fail = errors.New("connection lost")
	if tail, err := l.Tail(nil); !errors.Is(err, store.fail) || len(tail.Sessions) != 200 || !tail.Earlier || len(l.Damage()) > 0 {
		t.Errorf("a failed read gives %d sessions, %v and the damage %v", len(tail.Sessions), err, l.Damage())
	}
	store.fail = nil
	if s := must(l.Session(7)); s.ID != 7 || len(l.Summaries()) != 250 {
		t.Errorf("session %d, of %d", s.ID, len(l.Summaries()))
	}
}

func TestAnIdleTraceIsReadOnlyAtItsEnd(t *testing.T) {
	dir := t.TempDir()
	w := must(NewWriter(dir, WriterOptions{}))
	const sessions = 3*leastSegmentSessions + 10
	for i := range sessions {
		check(t, w.Append(&Session{Input: cluster.Input{Now: epoch.Add(time.Duration(i) * time.Second)}}))
	}
	check(t, w.Close())
	l := must(OpenTail(dirStore(dir)))
	list := NewList(l, cluster.Origin{}, Range{Last: 5})
	if must(Latest(l)).ID != sessions || len(l.unread) != 2 || len(list.Sessions) != 5 || list.Since != 2*leastSegmentSessions+1 {
		t.Errorf("%d segments are unread; the list is %+v", len(l.unread), list)
	}
	if list = NewList(l, cluster.Origin{}, Range{To: 9, Last: 5}); list.Since != 0 || list.Sessions[0].ID != 5 {
		t.Errorf("the list is %+v", list)
	}
}

func TestATailFollowsItsFolder(t *testing.T) {
	sp := newSpecimen(t)
	files := maps.Clone(sp.fsys)
	delete(files, sp.names[2])
	l := must(OpenTail(serve(files)))
	files[sp.names[2]] = sp.fsys[sp.names[2]]
	if !must(l.Refresh()) || must(Latest(l)).ID != 12 || len(l.unread) != 1 {
		t.Errorf("after a rotation, %v are unread", l.unread)
	}

	// Another trace is copied in, and is the newer.
	other, names := snapshot(stint{hour: 9, sessions: 2}.record(t, t.TempDir()))
	files[names[0]] = other[names[0]]
	if !must(l.Refresh()) || !slices.Contains(must(Latest(l)).Origin.WarningCodes, cluster.WarnMixedTraces) || len(l.Summaries()) != 2 {
		t.Errorf("in a mixed folder: %v", ids(l))
	}
}
