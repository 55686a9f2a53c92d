package trace

import (
	"hash/crc32"
	"os"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
)

// specimen1 is what newSpecimen gave in the release that wrote format 1.
func specimen1(tb testing.TB) *specimen {
	tb.Helper()
	sp := new(specimen)
	sp.fsys, sp.names = snapshot("testdata/specimen-v1")
	for _, name := range sp.names {
		for _, r := range must(readSegment(mapStore(sp.fsys), SegmentFile{name, int64(len(sp.fsys[name].Data))}, 0)).records {
			if r.kind == recordSession {
				sp.ends = append(sp.ends, SegmentFile{name, r.end})
			}
		}
	}
	c := new(churn)
	for id := range uint64(12) {
		s := c.next()
		s.ID, s.Recorder, s.Input.Setup.Unlimited, s.Input.Setup.Safeguards.HoldUnmodelled = id+1, "format 1", true, true
		s.Input.Setup.Uncorrected, s.Input.Setup.Safeguards.SoundRules = true, true
		s.Origin.Unread = []cluster.Kind{cluster.KindAttachment, cluster.KindLimitRange, cluster.KindRuntimeClass} // Its writer knew none of them.
		s.Origin.Unsought = cluster.DescribedKinds(nil)
		sp.sessions = append(sp.sessions, s)
	}
	return sp.decode(tb)
}

func eachFormat(t *testing.T, test func(*testing.T, *specimen)) {
	t.Run("format 1", func(t *testing.T) { test(t, specimen1(t)) })
	t.Run("format 2", func(t *testing.T) { test(t, newSpecimen(t)) })
}

// The specimen's writer was killed, so the upgraded one has a segment of format 1 to close.
func TestAWriterGoesOnInAFolderOfFormat1(t *testing.T) {
	sp, dir := specimen1(t), t.TempDir()
	check(t, os.CopyFS(dir, sp.fsys))
	follower := must(OpenLog(dir))
	w := must(NewWriter(dir, WriterOptions{}))
	check(t, w.folder.rotate())
	if must(follower.Refresh()); follower.Closed() {
		t.Error("the upgrade passes for the end of the trace")
	}
	added := add(t, w, &churn{n: 20}, 2)
	check(t, w.Close())
	must(follower.Refresh())
	for _, l := range []*Log{follower, must(OpenLog(dir))} {
		expectSound(t, l)
		expectSessions(t, l, slices.Concat(sp.sessions, added)...)
		formats := lists.Map(l.segments, func(s *segment) uint32 { return s.format })
		if !l.Closed() || !slices.Equal(formats, []uint32{1, 1, 1, 2}) || len(Runs(l.Summaries())) != 1 || len(l.Notes()) != 4 {
			t.Errorf("closed: %v; formats %v; runs %v; notes %v", l.Closed(), formats, Runs(l.Summaries()), l.Notes())
		}
	}

	// Its own release refuses a head with an extension, and that is where an ending would be.
	fsys, _ := snapshot(dir)
	if index := must(readSegment(mapStore(fsys), SegmentFile{sp.names[2], int64(len(fsys[sp.names[2]].Data))}, 0)).index; index.ending != 0 {
		t.Errorf("the segment of format 1 was given the ending %d", index.ending)
	}
}

func TestFormat1MarkedSyntheticSessionsInWords(t *testing.T) {
	const rescue = "finishing 1 gang left half bound, with no other waiting job in view: lab/train"
	dir, c := t.TempDir(), new(churn)
	w := must(NewWriter(dir, WriterOptions{}))
	add(t, w, c, 1)
	check(t, w.AppendNote(Note{Kind: NoteScheduler, Text: rescue}))
	for _, warning := range []string{
		"this session was " + rescue, "this session is a re-run on the cluster as it was before Volcano's latest decisions",
	} {
		s := c.next()
		s.Origin.WarningTexts = []string{warning}
		check(t, w.Append(s))
	}
	kill(t, w)
	fsys, names := snapshot(dir)
	data := fsys[names[0]].Data
	le.PutUint32(data[8:], format1)
	le.PutUint32(data[20:], crc32.Checksum(data[:20], castagnoli))

	l := must(openMap(fsys))
	got := []Synthetic{l.Summaries()[0].Synthetic, l.Summaries()[1].Synthetic, must(l.Session(2)).Synthetic, must(l.Session(3)).Synthetic}
	if !slices.Equal(got, []Synthetic{"", SyntheticRescue, SyntheticRescue, SyntheticEvidence}) || must(Latest(l)).ID != 1 {
		t.Errorf("marks %q, and the latest session is %d", got, must(Latest(l)).ID)
	}
}

func TestARollbackToFormat1IsNoDamage(t *testing.T) {
	old, current := specimen1(t), newSpecimen(t)
	files := fstest.MapFS{
		"0000000001-aaaaaaaa-aaaaaaaa.vctrace": current.fsys[current.names[0]],
		"0000000002-bbbbbbbb.vctrace":          old.fsys[old.names[2]],
	}
	l := must(openMap(files))
	expectSound(t, l)
	expectSessions(t, l, current.sessions[3], old.sessions[8])

	files["0000000003-bbbbbbbb.vctrace"] = files["0000000002-bbbbbbbb.vctrace"]
	delete(files, "0000000002-bbbbbbbb.vctrace")
	if d := must(openMap(files)).Damage(); len(d) != 1 || d[0].First != 5 || d[0].Last != 8 {
		t.Errorf("with a segment missing between them, the damage is %v", d)
	}
}
