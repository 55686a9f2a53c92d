package trace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func gaps(l *Log) []Note {
	return slices.DeleteFunc(l.Notes(), func(n Note) bool { return n.Kind != NoteGap })
}

func span(first, last uint64) (all []uint64) {
	for id := first; id <= last; id++ {
		all = append(all, id)
	}
	return all
}

func TestAWriterMakesAgainWhatWasDeleted(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not delete an open file")
	}
	// The folder has sessions 1 to 4 in a closed segment, and 5 to 8 in the open one.
	for name, c := range map[string]struct {
		harm    func(dir, closed, open string) error
		kept    []uint64
		deleted uint64
	}{
		"the folder":       {func(dir, _, _ string) error { return os.RemoveAll(dir) }, nil, 8},
		"its parent":       {func(dir, _, _ string) error { return os.RemoveAll(filepath.Dir(dir)) }, nil, 8},
		"only the files":   {func(_, closed, open string) error { return errors.Join(os.Remove(closed), os.Remove(open)) }, nil, 8},
		"the open segment": {func(_, _, open string) error { return os.Remove(open) }, span(1, 4), 4},
		"emptied in place": {func(_, _, open string) error { return os.Truncate(open, 0) }, span(1, 4), 4},
		"moved away":       {func(dir, _, _ string) error { return os.Rename(dir, dir+".old") }, nil, 8},
		"replaced by a copy": {func(dir, _, _ string) error {
			return errors.Join(os.Rename(dir, dir+".old"), os.CopyFS(dir, os.DirFS(dir+".old")))
		}, span(1, 8), 0},
	} {
		t.Run(name, func(t *testing.T) {
			dir, sessions := filepath.Join(t.TempDir(), "volume", "trace"), new(churn)
			w := must(NewWriter(dir, WriterOptions{}))
			add(t, w, sessions, 4)
			check(t, w.folder.rotate())
			add(t, w, sessions, 4)
			follower := must(OpenLog(dir))
			check(t, c.harm(dir, w.folder.path(w.folder.old[0].Name), w.folder.current.path))
			must(follower.Refresh())

			added := add(t, w, sessions, 2)
			if _, err := NewWriter(dir, WriterOptions{}); err == nil {
				t.Error("the folder is no longer locked")
			}
			check(t, w.Close())
			must(follower.Refresh())
			for _, l := range []*Log{follower, must(OpenLog(dir))} {
				expectSound(t, l)
				expectSessions(t, l, added...)
				if want := slices.Concat(c.kept, span(9, 10)); !slices.Equal(ids(l), want) || len(Runs(l.Summaries())) != 1 {
					t.Errorf("sessions %v in %v, want %v in one run", ids(l), Runs(l.Summaries()), want)
				}
				if gaps := gaps(l); len(gaps) != 1 || gaps[0].Missing != c.deleted || gaps[0].Text != errDeleted.Error() {
					t.Errorf("gaps %+v, want one of %d", gaps, c.deleted)
				}
			}
			if stats := w.Stats(); stats.Deleted != c.deleted || stats.Reopened != 1 || stats.Bytes != bytesIn(dir) {
				t.Errorf("stats %+v, with %d bytes in the folder", stats, bytesIn(dir))
			}
		})
	}
}

func bytesIn(dir string) (size int64) {
	for _, file := range must(dirStore(dir).Segments()) {
		size += file.Size
	}
	return size
}

func TestAWriterWaitsForItsFolderToComeBack(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not move an open folder")
	}
	dir, c := filepath.Join(t.TempDir(), "trace"), new(churn)
	w := must(NewWriter(dir, WriterOptions{}))
	add(t, w, c, 3)
	check(t, errors.Join(os.Rename(dir, dir+".away"), os.WriteFile(dir, nil, 0o600)))
	for range 2 {
		if w.Append(c.next()) == nil {
			t.Fatal("a session counts as recorded where nobody can read it")
		}
	}
	check(t, errors.Join(os.Remove(dir), os.Rename(dir+".away", dir)))
	add(t, w, c, 1)
	check(t, w.Close())
	l := must(OpenLog(dir))
	if expectSound(t, l); !slices.Equal(ids(l), []uint64{1, 2, 3, 6}) || w.Stats().Deleted != 0 {
		t.Errorf("sessions %v, stats %+v", ids(l), w.Stats())
	}
}

func TestAWriterDoesNotContinueATraceThatReplacedItsOwn(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not delete an open file")
	}
	dir, c := t.TempDir(), &churn{n: 100}
	w := must(NewWriter(dir, WriterOptions{}))
	add(t, w, c, 3)
	check(t, errors.Join(os.RemoveAll(dir), os.CopyFS(dir, newSpecimen(t).fsys)))
	added := add(t, w, c, 1)
	check(t, w.Close())
	if l := must(OpenLog(dir)); must(Latest(l)).Input.Now != added[0].Input.Now || len(l.Damage()) != 1 || len(l.Damage()[0].Aside) != 3 {
		t.Errorf("sessions %v, damage %v", ids(l), l.Damage())
	}
}

// A volume holds a folder's segments and somebody else's bytes.
type volume struct {
	dir          string
	size, others int64
	// greedy is set while that somebody takes whatever is freed.
	greedy bool
}

type volumeFile struct {
	file
	*volume
}

func (f volumeFile) WriteAt(data []byte, offset int64) (int, error) {
	if f.greedy {
		f.fill()
	}
	if bytesIn(f.dir)+f.others+int64(len(data)) > f.size {
		return 0, errFull
	}
	return f.file.WriteAt(data, offset)
}

func (v *volume) fill() { v.others = v.size - bytesIn(v.dir) }

// writer has a retention that the volume cannot hold.
func (v *volume) writer() *Writer {
	w := must(NewWriter(v.dir, WriterOptions{Retention: 512 << 20}))
	w.folder.create = func(path string) (file, error) { return volumeFile{must(createFile(path)), v}, nil }
	if s := w.folder.current; s != nil {
		s.file = volumeFile{s.file, v}
	}
	return w
}

func failures(w *Writer, c *churn, sessions int) (failed int) {
	for range sessions {
		if w.Append(c.next()) != nil {
			failed++
		}
	}
	return failed
}

func TestAFullVolumeGivesUpItsOldestSegments(t *testing.T) {
	v, c := &volume{dir: t.TempDir(), size: 128 << 10}, new(churn)
	strangers := []string{"notes.txt", "keep.vctrace", "._0000000001-0badf00d.vctrace", "0000000000-0badf00d.vctrace"}
	for _, name := range strangers {
		check(t, os.WriteFile(filepath.Join(v.dir, name), []byte(strings.Repeat("not a trace ", 9)), 0o600))
	}
	w := v.writer()
	add(t, w, c, 600)
	// So it does after a restart with no byte to spare.
	v.fill()
	kill(t, w)
	w = v.writer()
	added := add(t, w, c, 300)
	check(t, w.Close())

	for _, name := range strangers {
		check(t, os.Remove(filepath.Join(v.dir, name)))
	}
	l := must(OpenLog(v.dir))
	expectSound(t, l)
	expectSessions(t, l, added[len(added)-1])
	if kept := ids(l); kept[0] == 1 || !slices.Equal(kept, span(kept[0], w.NextID()-1)) || bytesIn(v.dir) < (v.size-v.others)/2 {
		t.Errorf("%d bytes hold %d sessions from %d on; want the newest, in most of the room", bytesIn(v.dir), len(kept), kept[0])
	}
}

func TestAVolumeSmallerThanASegmentStillRecords(t *testing.T) {
	v, c := &volume{dir: t.TempDir(), size: leastSegmentSize / 2}, new(churn)
	w := v.writer()
	if failed := failures(w, c, 200); failed == 0 || failed >= leastPatience {
		t.Errorf("%d sessions were lost; want the only segment to be kept for a while, once", failed)
	}
	added := add(t, w, c, 200)
	expectSessions(t, must(OpenLog(v.dir)), added[len(added)-1])
	check(t, w.Close())
}

func TestHistoryIsNotFedToWhoeverFillsTheVolume(t *testing.T) {
	v, c := &volume{dir: t.TempDir(), size: 1 << 20}, new(churn)
	w := v.writer()
	for w.Stats().Segments < 4 {
		add(t, w, c, 1)
	}
	v.greedy = true
	for _, step := range []struct{ sessions, segments int }{{leastPatience, 3}, {4 * leastPatience, 2}, {20 * leastPatience, 1}} {
		if failures(w, c, step.sessions); w.Stats().Segments != step.segments {
			t.Fatalf("after session %d there are %d segments, want %d", c.n, w.Stats().Segments, step.segments)
		}
	}
	v.greedy, v.others = false, 0
	added := add(t, w, c, 1)
	check(t, w.Close())
	l := must(OpenLog(v.dir))
	if expectSessions(t, l, added...); len(l.Summaries()) < 2 {
		t.Error("no history is left")
	}
}

func TestNothingIsDeletedForASessionThatCannotFit(t *testing.T) {
	v, c := &volume{dir: t.TempDir(), size: 1 << 20}, new(churn)
	w := v.writer()
	add(t, w, c, 2)
	check(t, w.folder.rotate())
	add(t, w, c, 2)
	v.fill()
	huge := c.next()
	for i := range 5000 {
		huge.Nodes = append(huge.Nodes, randomPart()[i%2:])
	}
	if err := w.Append(huge); !isFull(err) || !slices.Equal(ids(must(OpenLog(v.dir))), span(1, 4)) {
		t.Errorf("got %v and sessions %v; want a failure that costs nothing", err, ids(must(OpenLog(v.dir))))
	}
	kill(t, w)
}

func TestLostSessionsKeepTheirIDsOverARestart(t *testing.T) {
	v, c := &volume{dir: t.TempDir(), size: 1 << 20}, new(churn)
	w := v.writer()
	add(t, w, c, 3)
	v.fill()
	failures(w, c, 5)
	kill(t, w)
	v.others = 0
	w = v.writer()
	add(t, w, c, 1)
	check(t, w.Close())
	l := must(OpenLog(v.dir))
	if gaps := gaps(l); !slices.Equal(ids(l), []uint64{1, 2, 3, 9}) || len(gaps) != 1 || gaps[0].Missing != 5 {
		t.Errorf("sessions %v, gaps %+v; want 4 to 8 in a gap", ids(l), gaps)
	}
	if left := must(fs.Glob(os.DirFS(v.dir), reservationPrefix+"*")); len(left) > 0 {
		t.Errorf("%v stayed", left)
	}
}

func TestRotationIsNotTheEnd(t *testing.T) {
	dir, c := t.TempDir(), new(churn)
	w := must(NewWriter(dir, WriterOptions{}))
	add(t, w, c, 2)
	follower := must(OpenLog(dir))
	check(t, w.folder.rotate())
	if must(follower.Refresh()); follower.Closed() || must(OpenLog(dir)).Closed() || len(follower.Notes()) > 0 {
		t.Errorf("between two segments the log passes for closed, or has the notes %v", follower.Notes())
	}
	add(t, w, c, 1)
	check(t, w.Close())
	if must(follower.Refresh()); !follower.Closed() {
		t.Error("the log was closed")
	}
}
