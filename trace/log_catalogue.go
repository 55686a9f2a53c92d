package trace

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// A catalogue is what the heads of one trace's records say.
type catalogue struct {
	segments []*segment
	// summaries and entries are parallel.
	summaries []Summary
	entries   []entry
	results   map[uint64]results
	// last is the highest ID that a header, a session or a gap accounts for.
	last uint64
	// run is that of the last session, and parted is set if the next begins another.
	run    uint32
	parted bool
	// peak is the latest time from which the sessions went back.
	peak time.Time
	// rescue1 is the session that a note of format 1 last announced as a rescue.
	rescue1 uint64
}

type segment struct {
	// Size is how much the last pass was given, and end how far it came.
	SegmentFile
	end int64
	segmentName
	// of is the trace that it belongs to.
	of     *catalogue
	flaw   flaw
	format uint32
	// closed is set by its index, which gives the ending.
	closed bool
	ending ending
	// skipped is set if a later release wrote records, or fields of them, that were passed over.
	skipped bool
	// after and last are the catalogue's last before and after its records.
	after, last uint64
	inputs      []block
	events      block
	notes       []Note
	// damage holds what reading its blocks has found, by offset.
	damage map[int64]Damage
	// signature is that of its first session, if it had to be read.
	signature *signature
}

// An entry says where a session is.
type entry struct {
	stamp
	segment *segment
	// inputs counts the segment's input blocks that make up the session's input.
	inputs int
	events block
}

type results struct {
	failed int
	places []place
}

type place struct {
	segment *segment
	block
}

func newCatalogue() *catalogue { return &catalogue{results: map[uint64]results{}} }

// end returns the last segment. Only a log without files has none.
func (c *catalogue) end() *segment { return c.segments[len(c.segments)-1] }

// latest returns the time of the last session, if there is one.
func (c *catalogue) latest() time.Time {
	if len(c.summaries) == 0 {
		return time.Time{}
	}
	return c.summaries[len(c.summaries)-1].Time
}

// forget drops the segments that retention has taken, given the sizes of those
// there are. It reports false for any other change than growth at the end.
func (c *catalogue) forget(sizes map[string]int64) bool {
	gone := slices.IndexFunc(c.segments, func(s *segment) bool { _, found := sizes[s.Name]; return found })
	if gone < 0 {
		return false
	}
	for _, s := range c.segments[gone:] {
		if size, found := sizes[s.Name]; !found || size != s.Size && (s != c.end() || size < s.end) {
			return false
		}
	}
	if gone > 0 {
		expired := c.segments[gone-1].last
		kept, _ := slices.BinarySearchFunc(c.summaries, expired+1, byID)
		c.segments, c.entries = slices.Delete(c.segments, 0, gone), slices.Delete(c.entries, 0, kept)
		c.summaries = c.summaries[kept:]
		maps.DeleteFunc(c.results, func(id uint64, _ results) bool { return id <= expired })
	}
	return true
}

func (c *catalogue) take(s *segment, size int64, pass reading) {
	if s.end == 0 {
		s.format, s.after, c.last = pass.format, pass.after, max(c.last, pass.after)
	}
	s.Size, s.end, s.flaw, s.closed = size, pass.end, pass.flaw, pass.closed
	shared := true
	for _, r := range pass.records {
		if f := c.admit(s, r); f != "" {
			s.end, s.flaw, s.closed = r.offset, f, false
			break
		}
		id, failed, differed := r.summary.ID, 0, Compared{}
		switch {
		case r.kind == recordResults && r.summary.Failed > 0:
			failed = r.summary.Failed
		case s.format == format1 && r.note.Kind == NoteShadow:
			id, differed.Differed = r.note.After, 1
		default:
			continue
		}
		if at, found := slices.BinarySearchFunc(c.summaries, id, byID); found {
			if shared { // Callers may be reading the list.
				c.summaries, shared = slices.Clone(c.summaries), false
			}
			c.summaries[at].Failed += failed
			c.summaries[at].Compared.Add(differed)
		}
	}
	if pass.index != nil && s.format != format1 {
		s.ending = pass.index.ending
		c.noteSkipped(s, pass.index)
	}
	s.last = c.last
}

func (c *catalogue) admit(s *segment, r *record) flaw {
	if s.format == format1 && !c.migrateRecord(s, r) {
		return ""
	}
	c.noteSkipped(s, r)
	switch r.kind {
	case recordSession:
		return c.admitSession(s, r)
	case recordResults:
		known := c.results[r.summary.ID]
		c.results[r.summary.ID] = results{known.failed + r.summary.Failed, append(known.places, place{s, r.content})}
	case recordNote:
		c.note(s, r.note)
	}
	return ""
}

func (c *catalogue) admitSession(s *segment, r *record) flaw {
	if r.summary.ID <= c.last {
		return flaw(fmt.Sprintf("session %d follows session %d", r.summary.ID, c.last))
	}
	if len(s.inputs) == 0 && (r.input.size == 0 || r.content.size == 0) {
		return "its first session is not whole"
	}
	if r.input.size > 0 {
		s.inputs = append(s.inputs, r.input)
	}
	if r.content.size > 0 {
		s.events = r.content
	}
	if r.summary.Time.Before(c.latest()) {
		c.part(s, r.summary.Time, backInTime)
		c.raisePeak(c.latest())
	}
	if c.parted && len(c.summaries) > 0 {
		c.run++
	}
	r.summary.Failed, r.summary.Run, c.parted = c.results[r.summary.ID].failed, c.run, false
	c.summaries = append(c.summaries, r.summary)
	c.entries = append(c.entries, entry{r.stamp, s, len(s.inputs), s.events})
	c.last = r.summary.ID
	return ""
}

const backInTime = "earlier in time"

func (c *catalogue) raisePeak(t time.Time) {
	if t.After(c.peak) {
		c.peak = t
	}
}

func (c *catalogue) note(s *segment, n Note) {
	s.notes = append(s.notes, n)
	c.last, c.parted = max(c.last, n.After+n.Missing), c.parted || n.Kind == NoteRun
}

// noteSkipped leaves one note in a segment whose records are not all known.
func (c *catalogue) noteSkipped(s *segment, r *record) {
	if r.skipped && !s.skipped {
		s.skipped = true
		words := "a later release recorded more than this one reads: upgrade vcdebug"
		c.note(s, Note{Kind: NoteSkipped, Time: c.latest(), Subject: s.Name, Text: words, After: c.last})
	}
}

// newer returns the refusal of a segment in a format that this release does not read, or nil.
func (s *segment) newer() error {
	if s.format <= formatVersion {
		return nil
	}
	return fmt.Errorf("segment %s has format version %d, and this release reads up to version %d: upgrade vcdebug",
		s.Name, s.format, formatVersion)
}

// refusal is newer for the segment that holds session id, or any later session if none follows it.
func (c *catalogue) refusal(id uint64) error {
	for _, s := range slices.Backward(c.segments) {
		if s.after < id && (s.newer() != nil || len(s.inputs) > 0) {
			return s.newer()
		}
	}
	return nil
}

// part notes that the next session begins a run, where its writer has not.
func (c *catalogue) part(s *segment, at time.Time, why string) {
	if !c.parted {
		n := runNote(why)
		n.Time, n.After = at, c.last
		c.note(s, n)
	}
}
