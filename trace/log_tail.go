package trace

import (
	"fmt"
	"slices"
	"sort"
)

// This file lets a Log list its segments from the newest back, as far as it is asked.

// recentSessions is how far back a folder is read in any case, to notice that
// time ran backwards in it, and how far a [List] looks for runs and damage.
const recentSessions = 2000

// OpenTail is [OpenStore] for a reader that may need only the newest sessions.
// It leaves earlier segments unread until [Log.Tail] or a session's ID calls for
// them, provided that their names show them all to be of one trace.
func OpenTail(store Store) (*Log, error) {
	files, err := store.Segments()
	if err != nil {
		return nil, fmt.Errorf("list the trace: %w", err)
	}
	l := &Log{store: store, catalogue: newCatalogue(), unread: files[:max(len(files)-1, 0)]}
	if _, err := l.update(files); err != nil {
		return nil, err
	}
	// The last session of a running scheduler is its latest, whatever the dates.
	_, served := store.(Sieve)
	if _, err := l.Tail(func(sessions []Summary) bool { return served || len(sessions) >= recentSessions }); err != nil {
		return nil, err
	}
	return l, l.refuseNewer()
}

// leaveUnread returns the files that are not among those left unread so far.
func (l *Log) leaveUnread(files []SegmentFile) []SegmentFile {
	l.mu.Lock()
	defer l.mu.Unlock()
	at := 0
	if n := len(l.unread); n > 0 && inOneLine(files) {
		at = sort.Search(len(files), func(i int) bool { return files[i].Name > l.unread[n-1].Name })
	}
	if at == len(files) { // Another trace has taken the folder.
		at = 0
	}
	l.unread = files[:at]
	return files[at:]
}

// inOneLine reports whether each file's name says that it follows the one before.
func inOneLine(files []SegmentFile) bool {
	var previous segmentName
	for i, file := range files {
		name := parseSegmentName(file.Name)
		if !name.linked || i > 0 && (name.trace != previous.trace || name.sequence != previous.sequence+1) {
			return false
		}
		previous = name
	}
	return true
}

// Tail implements [History].
func (l *Log) Tail(enough func([]Summary) bool) (Tail, error) {
	for {
		l.mu.Lock()
		tail, unread, read := Tail{slices.Clip(l.summaries), len(l.unread) > 0}, len(l.unread), len(l.segments)
		// What a segment without a header has lost shows only by the one before.
		placed := read > 0 && l.segments[0].format > 0
		l.mu.Unlock()
		if unread == 0 || enough != nil && placed && len(tail.Sessions) > 0 && enough(tail.Sessions) {
			return tail, nil
		}
		// Growing steps bound both the copying and what is read in vain.
		more := unread
		if enough != nil {
			more = min(max(read/2, 1), unread)
		}
		if err := l.readBack(unread - more); err != nil {
			return tail, err
		}
	}
}

// readBack lists earlier segments until no more than left are unread.
func (l *Log) readBack(left int) error {
	l.refreshing.Lock()
	defer l.refreshing.Unlock()
	if len(l.unread) <= left {
		return nil
	}
	earlier := &Log{store: l.store}
	if _, err := earlier.takeIn(l.unread[left:]); err != nil {
		return err
	}
	l.mu.Lock()
	joined := len(earlier.traces) == 1 && len(l.traces) == 1 && l.prepend(earlier.traces[0])
	l.unread = l.unread[:left]
	if !joined {
		l.unread, l.traces = nil, nil
	}
	l.mu.Unlock()
	if joined {
		return nil
	}
	// The names have misled, so only all segments together tell which belong to which.
	_, err := l.refresh()
	return err
}

// prepend makes c what it would be had it taken the segments of earlier first.
// It reports false, and changes nothing, if it does not continue them.
func (c *catalogue) prepend(earlier *catalogue) bool {
	if slices.ContainsFunc(c.segments, func(s *segment) bool { return s.end > 0 && s.after < earlier.last }) {
		return false
	}
	shift := earlier.run
	if len(c.summaries) == 0 {
		c.parted = c.parted || earlier.parted
	} else if len(earlier.summaries) > 0 && c.partFrom(earlier) {
		shift++
	}
	for _, s := range c.segments {
		s.last = max(s.last, earlier.last)
	}
	for _, s := range earlier.segments {
		s.of = c
	}
	c.segments, c.entries = append(earlier.segments, c.segments...), append(earlier.entries, c.entries...)
	c.summaries = append(earlier.summaries, c.summaries...)
	for i := len(earlier.summaries); i < len(c.summaries); i++ {
		c.summaries[i].Run += shift
	}
	for id, r := range c.results {
		known := earlier.results[id]
		earlier.results[id] = results{known.failed + r.failed, append(known.places, r.places...)}
	}
	for id, r := range earlier.results {
		if at, found := slices.BinarySearchFunc(c.summaries, id, byID); found {
			c.summaries[at].Failed = r.failed
		}
	}
	c.results, c.run, c.last = earlier.results, c.run+shift, max(c.last, earlier.last)
	c.raisePeak(earlier.peak)
	return true
}

// partFrom reports whether c's first session begins another run than the last of
// earlier, and notes that where its writer has not.
func (c *catalogue) partFrom(earlier *catalogue) bool {
	first, s := c.summaries[0], c.entries[0].segment
	announces := func(n Note) bool { return n.Kind == NoteRun && n.After < first.ID }
	noted := earlier.parted || slices.ContainsFunc(c.segments, func(s *segment) bool { return slices.ContainsFunc(s.notes, announces) })
	if !first.Time.Before(earlier.latest()) {
		return noted
	}
	c.raisePeak(earlier.latest())
	if !noted {
		n := runNote(backInTime)
		n.Time, n.After = first.Time, first.ID-1
		s.notes = slices.Insert(s.notes, sort.Search(len(s.notes), func(i int) bool { return s.notes[i].After >= first.ID }), n)
	}
	return true
}
