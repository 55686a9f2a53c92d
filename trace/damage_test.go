package trace

import (
	"bytes"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// A specimen is a log of three segments, the last of them still open.
type specimen struct {
	fsys  fstest.MapFS
	names []string
	// sessions are what was written, and decoded what the sound log gives for them.
	sessions, decoded []*Session
	// ends says in which segment, and where, each session's record ends.
	ends []SegmentFile
}

func newSpecimen(tb testing.TB) *specimen {
	tb.Helper()
	dir, c, sp := tb.TempDir(), new(churn), new(specimen)
	w := must(NewWriter(dir, WriterOptions{}))
	for i := range 12 {
		if i > 0 && i%4 == 0 {
			check(tb, w.folder.rotate())
		}
		sp.sessions = append(sp.sessions, add(tb, w, c, 1)...)
		sp.ends = append(sp.ends, SegmentFile{w.folder.current.path[len(dir)+1:], w.folder.current.size})
		if i%4 == 1 {
			check(tb, w.AppendResults(Result{Session: uint64(i), Kind: KindAllocate, Error: "refused"}))
			check(tb, w.AppendNote(Note{Kind: NoteConfiguration, Text: "loaded"}))
		}
	}
	kill(tb, w)
	sp.fsys, sp.names = snapshot(dir)
	return sp.decode(tb)
}

func (sp *specimen) decode(tb testing.TB) *specimen {
	tb.Helper()
	expectSessions(tb, must(openMap(sp.fsys)), sp.sessions...)
	sound := must(openMap(sp.fsys))
	for _, s := range sp.sessions {
		sp.decoded = append(sp.decoded, must(sound.Session(s.ID)))
	}
	return sp
}

func (sp *specimen) with(name string, data []byte) *Log {
	fsys := maps.Clone(sp.fsys)
	fsys[name] = &fstest.MapFile{Data: data}
	return must(openMap(fsys))
}

// judge checks what is read of a log whose segment is damaged at offset.
func (sp *specimen) judge(t *testing.T, l *Log, name string, offset int, mustNotice bool) {
	t.Helper()
	check(t, l.Check())
	damage := l.Damage()
	if mustNotice && len(damage) == 0 {
		t.Fatalf("byte %d: no damage is reported", offset)
	}
	for i, want := range sp.decoded {
		got, err := l.Session(want.ID)
		reported := slices.ContainsFunc(damage, func(d Damage) bool {
			return d.First != 0 && d.First <= want.ID && (d.Last == 0 || want.ID <= d.Last)
		})
		switch {
		case err == nil && !reflect.DeepEqual(got, want):
			t.Fatalf("byte %d: session %d is wrong", offset, want.ID)
		case err == nil && reported:
			t.Fatalf("byte %d: session %d is readable, yet reported lost: %v", offset, want.ID, damage)
		case err != nil && (sp.ends[i].Name != name || sp.ends[i].Size <= int64(offset)):
			t.Fatalf("byte %d: session %d is whole, yet: %v", offset, want.ID, err)
		case err != nil && mustNotice && !reported:
			t.Fatalf("byte %d: session %d is lost (%v), yet not reported: %v", offset, want.ID, err, damage)
		}
	}
}

func TestFlippingAnyByte(t *testing.T) { eachFormat(t, flipAnyByte) }

func flipAnyByte(t *testing.T, sp *specimen) {
	for _, name := range sp.names {
		for offset := range sp.fsys[name].Data {
			flipped := bytes.Clone(sp.fsys[name].Data)
			flipped[offset] ^= 1 << (offset % 8)
			sp.judge(t, sp.with(name, flipped), name, offset, true)
		}
	}
}

func TestCuttingAtAnyByte(t *testing.T) { eachFormat(t, cutAtAnyByte) }

func cutAtAnyByte(t *testing.T, sp *specimen) {
	for i, name := range sp.names {
		whole := sp.fsys[name].Data
		records := must(readSegment(mapStore(sp.fsys), SegmentFile{name, int64(len(whole))}, 0)).records
		for offset := range whole {
			// Cut between records, an open segment is as its writer once left it.
			between := slices.ContainsFunc(records, func(r *record) bool { return r.offset == int64(offset) })
			l := sp.with(name, whole[:offset])
			sp.judge(t, l, name, offset, i < len(sp.names)-1 || !between)
			if l.Closed() {
				t.Fatalf("byte %d: the log passes for closed", offset)
			}
		}
	}
}

func TestDamageIsPutIntoWords(t *testing.T) {
	sp := newSpecimen(t)
	middle := sp.fsys[sp.names[1]].Data
	missing := maps.Clone(sp.fsys)
	delete(missing, sp.names[1])
	for want, l := range map[string]*Log{
		"it does not begin as a vcdebug trace does; sessions 5 to 8 are lost": sp.with(sp.names[1], bytes.Repeat([]byte("yaml"), 9)),
		"it ends within a record; session 8 is lost":                          sp.with(sp.names[1], middle[:sp.ends[7].Size-1]),
		"it ends without its index; no session is lost":                       sp.with(sp.names[1], middle[:sp.ends[7].Size]),
		"the segment that followed it is missing; sessions 5 to 8 are lost":   must(openMap(missing)),
	} {
		if damage := l.Damage(); len(damage) != 1 || !strings.HasSuffix(damage[0].Error(), want) {
			t.Errorf("got %v, want %q", damage, want)
		}
	}
}

func TestLatestPassesOverDamage(t *testing.T) {
	sp := newSpecimen(t)
	data := bytes.Clone(sp.fsys[sp.names[2]].Data)
	data[sp.ends[10].Size-1]++
	l := sp.with(sp.names[2], data)
	if s := must(Latest(l)); s.ID != 10 {
		t.Errorf("the latest session is %d, want 10", s.ID)
	}
	if _, err := l.Session(12); !errors.As(err, new(Damage)) {
		t.Errorf("session 12 repeats damaged events, yet: %v", err)
	}
}

func FuzzSegment(f *testing.F) {
	sp := newSpecimen(f)
	for _, seed := range []*specimen{sp, specimen1(f)} {
		for _, name := range seed.names {
			f.Add(seed.fsys[name].Data)
		}
	}
	f.Add(inNewerFormat(sp.fsys[sp.names[1]].Data))
	f.Fuzz(func(t *testing.T, data []byte) {
		l := sp.with(sp.names[1], data)
		check(t, l.Check())
		for _, summary := range l.Summaries() {
			if _, err := l.Session(summary.ID); err != nil && !errors.As(err, new(Damage)) {
				t.Errorf("session %d: %v", summary.ID, err)
			}
			_, _ = l.Results(summary.ID)
		}
		if len(l.Damage()) == 0 && l.refusal(5) == nil && len(l.Summaries()) != len(sp.sessions) {
			t.Error("sessions are gone without a report")
		}
	})
}
