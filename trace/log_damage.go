package trace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
)

// Damage implements [History]. Listing segments finds those that are missing
// or cut short; damage within a session is found when it is read, or by
// [Log.Check].
func (l *Log) Damage() []Damage {
	l.mu.Lock()
	defer l.mu.Unlock()
	var all []Damage
	for i, s := range l.segments {
		for _, offset := range slices.Sorted(maps.Keys(s.damage)) {
			all = append(all, s.damage[offset])
		}
		if d, damaged := endOf(s, l.segments[i+1:]); damaged {
			all = append(all, d)
		}
	}
	return append(all, l.aside...)
}

// endOf says what is lost between the end of s and the later segments.
func endOf(s *segment, later []*segment) (d Damage, damaged bool) {
	d = Damage{Segment: s.Name, Offset: s.end, Reason: string(s.flaw), First: s.last + 1}
	switch {
	case s.flaw != "":
		d.Unfinished = len(later) == 0 && s.flaw == errCut
	case len(later) == 0, s.newer() != nil:
		return d, false
	case !s.closed:
		d.Reason = string(errNoIndex)
	case s.end > 0 && later[0].after > s.last && !rolledBack(s, later[0]):
		d.Reason = "the segment that followed it is missing"
	default:
		return d, false
	}
	next := slices.IndexFunc(later, func(s *segment) bool { return s.format > 0 })
	switch {
	case s.closed && s.flaw != "", next >= 0 && later[next].after == s.last:
		d.First = 0
	case next >= 0 && later[next].after > s.last:
		d.Last = later[next].after
	}
	return d, true
}

// blame turns a failure to read the part of s at offset into the error that
// callers see, and remembers it if it is damage.
func (l *Log) blame(s *segment, offset int64, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: retention has deleted it", ErrNoSession)
	}
	f, damaged := errors.AsType[flaw](err)
	if !damaged {
		return fmt.Errorf("read the trace: %w", err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if known, found := s.damage[offset]; found {
		return known
	}
	d := Damage{Segment: s.Name, Offset: offset, Reason: string(f)}
	input := slices.IndexFunc(s.inputs, func(b block) bool { return b.offset == offset })
	for i, e := range l.entries {
		if e.segment == s && (e.events.offset == offset || input >= 0 && input < e.inputs) {
			d.First, d.Last = cmp.Or(d.First, l.summaries[i].ID), l.summaries[i].ID
		}
	}
	if s.damage == nil {
		s.damage = map[int64]Damage{}
	}
	s.damage[offset] = d
	return d
}

// Check implements [History] by testing every checksum.
func (l *Log) Check() error {
	if _, err := l.Tail(nil); err != nil {
		return err
	}
	l.mu.Lock()
	segments := slices.Clone(l.segments)
	l.mu.Unlock()
	for _, s := range segments {
		if err := l.check(s); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("check the trace: %w", err)
		}
	}
	return nil
}

func (l *Log) check(s *segment) error {
	r := l.reader(s)
	pass, err := readSegment(l.store, r.SegmentFile, 0)
	if err != nil {
		return err
	}
	r.ahead = readAhead
	for _, each := range pass.records {
		if err := l.checkRecord(s, r, each); err != nil {
			return err
		}
	}
	return nil
}

func (l *Log) checkRecord(s *segment, r *segmentReader, each *record) error {
	keep := func(offset int64, err error) error {
		if !isFlaw(err) {
			return err
		}
		_ = l.blame(s, offset, err) // Damage lists it.
		return nil
	}
	_, err := r.record(each.offset)
	if errors.Is(err, errCut) { // The index knows better than the record's own length.
		err = errChecksum
	}
	err = keep(each.offset, err)
	for _, b := range [...]block{each.input, each.content} {
		if err == nil && b.size > 0 {
			_, err = r.packed(b)
			err = keep(b.offset, err)
		}
	}
	return err
}
