package trace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/scale"
)

func expectSound(t *testing.T, l *Log) {
	t.Helper()
	check(t, l.Check())
	if damage := l.Damage(); len(damage) > 0 {
		t.Fatalf("damage: %v", damage)
	}
}

func TestAnUnchangedSessionCostsUnder100Bytes(t *testing.T) {
	const count = 1000
	w, s := must(NewWriter(t.TempDir(), WriterOptions{})), new(churn).next()
	s.ID = 1 << 24
	check(t, w.Append(s))
	before := w.Stats().Bytes
	for i := range count {
		again, copied := *s, *s.Input.Cluster.Pods().At(0)
		again.ID, again.Input.Now = 0, s.Input.Now.Add(time.Duration(i)*1000123457)
		again.Origin.TakenAt, again.Timing.Total = again.Input.Now, 200*time.Millisecond+time.Duration(i*i)
		again.Input.Cluster = cluster.New(&copied)
		check(t, w.Append(&again))
	}
	check(t, w.Close())
	each := (w.Stats().Bytes - before) / count
	if t.Logf("%d bytes a session", each); each >= 100 {
		t.Fail()
	}
}

func TestAWriterTakesOverAfterAKillAtAnyByte(t *testing.T) { eachFormat(t, killAtAnyByte) }

func killAtAnyByte(t *testing.T, sp *specimen) {
	newest := sp.names[2]
	for size := 0; size <= len(sp.fsys[newest].Data); size += 13 {
		dir := t.TempDir()
		check(t, os.CopyFS(dir, sp.fsys))
		check(t, os.Truncate(filepath.Join(dir, newest), int64(size)))
		kept := slices.DeleteFunc(slices.Clone(sp.sessions), func(s *Session) bool {
			return sp.ends[s.ID-1].Name == newest && sp.ends[s.ID-1].Size > int64(size)
		})

		w := must(NewWriter(dir, WriterOptions{}))
		added := add(t, w, &churn{n: 20}, 2)
		check(t, w.Close())
		if added[0].ID != uint64(len(kept)+1) {
			t.Fatalf("cut at %d: session %d follows %d", size, added[0].ID, len(kept))
		}
		l := must(OpenLog(dir))
		expectSound(t, l)
		expectSessions(t, l, append(added, kept[len(kept)-1])...)
	}
}

func TestAWriterLeavesADamagedSegmentAlone(t *testing.T) {
	sp, dir := newSpecimen(t), t.TempDir()
	damaged := sp.fsys[sp.names[2]].Data
	damaged[sp.ends[8].Size+5]++
	check(t, os.CopyFS(dir, sp.fsys))
	w := must(NewWriter(dir, WriterOptions{}))
	added := add(t, w, &churn{n: 20}, 1)
	check(t, w.Close())
	if added[0].ID <= 12 {
		t.Errorf("ID %d is used twice", added[0].ID)
	}
	if !slices.Equal(damaged, must(os.ReadFile(filepath.Join(dir, sp.names[2])))) {
		t.Error("the segment was changed")
	}
	expectSessions(t, must(OpenLog(dir)), sp.sessions[8], added[0])
}

func TestAFolderHasOneWriter(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot lock a folder")
	}
	dir := t.TempDir()
	w := must(NewWriter(dir, WriterOptions{}))
	if _, err := NewWriter(dir, WriterOptions{}); err == nil || !strings.Contains(err.Error(), "another process") {
		t.Errorf("a second writer: %v", err)
	}
	check(t, w.Close())
	if err := w.Append(new(churn).next()); !errors.Is(err, fs.ErrClosed) {
		t.Errorf("after Close: %v", err)
	}
	check(t, must(NewWriter(dir, WriterOptions{})).Close())
}

// A fullFile writes part of the data and then fails, once room has run out.
type fullFile struct {
	file
	room *int
}

var errFull = &fs.PathError{Op: "write", Path: "segment", Err: syscall.ENOSPC}

func (f fullFile) WriteAt(data []byte, offset int64) (int, error) {
	n, err := f.file.WriteAt(data[:min(len(data), *f.room)], offset)
	if n < len(data) {
		return n, errFull
	}
	*f.room -= n
	return n, err
}

func TestAFullDiskLeavesAGap(t *testing.T) {
	for start := 0; start < 2500; start += 37 {
		dir, room, c := t.TempDir(), start, new(churn)
		w := must(NewWriter(dir, WriterOptions{SegmentSize: 1}))
		w.folder.create = func(path string) (file, error) { return fullFile{must(createFile(path)), &room}, nil }
		var kept []*Session
		for range 16 {
			if s := c.next(); w.Append(s) == nil {
				kept = append(kept, s)
			}
			expectSound(t, must(OpenLog(dir)))
		}
		room = 1 << 30
		kept = append(kept, add(t, w, c, 2)...)
		check(t, w.Close())

		l, missing := must(OpenLog(dir)), uint64(0)
		expectSound(t, l)
		expectSessions(t, l, kept[max(0, len(kept)-3):]...)
		for _, n := range l.Notes() {
			if missing += n.Missing; n.Kind != NoteGap || n.Text != syscall.ENOSPC.Error() {
				t.Fatalf("room for %d: note %+v", start, n)
			}
		}
		if lost := uint64(18 - len(kept)); lost == 0 || missing != lost || len(l.Summaries()) != len(kept) {
			t.Fatalf("room for %d: %d lost, %d in gaps, stats %+v", start, lost, missing, w.Stats())
		}
	}
}

func TestSkippedIDsAreAGap(t *testing.T) {
	dir, c := t.TempDir(), new(churn)
	w := must(NewWriter(dir, WriterOptions{}))
	add(t, w, c, 2)
	late := c.next()
	late.ID = 7
	check(t, w.Append(late))
	if err := w.Append(late); err == nil {
		t.Error("an ID was used twice")
	}
	check(t, w.Close())

	l := must(OpenLog(dir))
	expectSessions(t, l, late)
	if notes := l.Notes(); len(notes) != 1 || notes[0].After != 2 || notes[0].Missing != 4 {
		t.Errorf("notes: %+v", notes)
	}
	if _, err := l.Session(5); !errors.Is(err, ErrNoSession) || !strings.Contains(err.Error(), "gap between 2 and 7") {
		t.Errorf("session 5: %v", err)
	}
}

func TestASessionLargerThanTheRetentionIsRefused(t *testing.T) {
	if _, err := NewWriter(t.TempDir(), WriterOptions{Retention: 100}); err == nil {
		t.Error("a retention of 100 bytes was accepted")
	}
	w := must(NewWriter(t.TempDir(), WriterOptions{Retention: 1024}))
	if err := w.Append(&Session{Input: scale.Build(scale.Burst, 50)}); err == nil || !strings.Contains(err.Error(), "more than the retention of 1024") {
		t.Errorf("got %v", err)
	}
	check(t, w.Close())
}

func heapInUse() int64 {
	runtime.GC()
	runtime.GC() // The first leaves pools and what cleanups free.
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// follow reads the newest session whenever the log has grown.
func follow(t *testing.T, l *Log, grown <-chan struct{}, read *atomic.Int64) {
	for range grown {
		if _, err := l.Refresh(); err != nil {
			t.Error(err)
		}
		s, err := Latest(l)
		switch {
		case errors.Is(err, ErrNoSession):
		case err != nil:
			t.Error(err)
		case !s.Input.Now.Equal(epoch.Add(time.Duration(s.ID)*time.Second)) || s.Input.Cluster.Pods().Named(s.Events[0].Pod) == nil:
			t.Errorf("session %d is wrong", s.ID)
		default:
			read.Add(1)
		}
	}
}

func TestChurnKeepsMemoryFlatAndTheFolderWithinRetention(t *testing.T) {
	const retention = 128 << 10
	dir, c := t.TempDir(), new(churn)
	w := must(NewWriter(dir, WriterOptions{Retention: retention}))
	add(t, w, c, 10)
	stalled := must(OpenLog(dir))

	var (
		readers sync.WaitGroup
		read    atomic.Int64
		early   int64
	)
	grown := make(chan struct{})
	for range 2 {
		l := must(OpenLog(dir))
		readers.Go(func() { follow(t, l, grown, &read) })
	}
	for c.n < 10_000 {
		id := add(t, w, c, 10)[0].ID
		check(t, w.AppendResults(Result{Session: id, Kind: KindAllocate, Error: "refused"}))
		grown <- struct{}{}
		var size int64
		for _, file := range must(dirStore(dir).Segments()) {
			size += file.Size
		}
		if size > retention || size != w.Stats().Bytes {
			t.Fatalf("after session %d the folder holds %d bytes; stats say %d", c.n, size, w.Stats().Bytes)
		}
		if c.n == 2000 {
			early = heapInUse()
		}
	}
	// One pod kept for each session would be 5 MiB.
	if growth := heapInUse() - early; growth > 1<<20 {
		t.Errorf("the heap grew by %d bytes", growth)
	}
	close(grown)
	readers.Wait()
	check(t, w.Close())

	if _, err := stalled.Session(10); !errors.Is(err, ErrNoSession) || read.Load() == 0 {
		t.Errorf("%d sessions were read; an expired one gives %v", read.Load(), err)
	}
	must(stalled.Refresh())
	expectSound(t, stalled)
	if kept := ids(stalled); len(kept) < 100 || kept[len(kept)-1] != 10_000 || int(kept[0])+len(kept) != 10_001 {
		t.Errorf("the stalled reader caught up with %v", kept)
	}
}
