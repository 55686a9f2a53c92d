package trace

import (
	"slices"
	"strings"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
)

// This file is all that format 1 needs. Its bytes decode as format 2 without
// any extension, so what is left is to supply what it did not record, or
// recorded only in words.

const (
	format1   = 1
	recorder1 = "format 1"
)

// rotation1 was the last record of a segment that another follows. The first
// writers left none, so their rotations look like a close until the next segment begins.
var rotation1 = Note{Kind: "rotation", Text: "the next segment follows"}

// migrateRecord sets the marks of a record, and reports whether it is more than a mark.
func (c *catalogue) migrateRecord(s *segment, r *record) bool {
	s.ending, r.summary.Compared.Partial = endClose, true
	switch {
	case r.note.Kind == rotation1.Kind:
		s.ending = endRotation
		return false
	case r.note.Kind == NoteScheduler && strings.Contains(r.note.Text, "left half bound, with no other waiting job in view"):
		c.rescue1 = r.note.After + 1
	case r.kind == recordSession && r.summary.ID == c.rescue1:
		r.summary.Synthetic = SyntheticRescue
	}
	return true
}

// migrateSession completes a session. A shadow's evidence shows only here, in
// its input, and not yet in its summary.
func migrateSession(s *Session, stored setting) {
	s.Recorder, s.Input.Setup.Unlimited = recorder1, !stored.Limited1
	s.Input.Setup.Uncorrected, s.Input.Setup.Safeguards.SoundRules = true, true
	if strings.Contains(s.Input.Setup.Config, "arbiter") {
		s.Input.Setup.ArbiterWeight = 1
	}
	for _, warning := range s.Origin.WarningTexts {
		switch {
		case strings.HasPrefix(warning, "this session was finishing"):
			s.Synthetic = SyntheticRescue
		case strings.HasPrefix(warning, "this session is a re-run on the cluster as it was before"):
			s.Synthetic = SyntheticEvidence
		}
	}
	// The daemon always held such jobs. Elsewhere the safeguard shows only by its effect.
	daemon := s.Origin.Kind == cluster.FromScheduler || s.Origin.Kind == cluster.FromShadow
	if daemon || slices.ContainsFunc(s.Events, holdsUnmodelled) {
		s.Input.Setup.Safeguards.HoldUnmodelled = true
	}
}

// comparisons1 returns a shadow's differences, for each of which it left a note after the session.
func comparisons1(s *Session, notes []Note) (comparisons []Comparison) {
	var jobs map[string]string
	for _, n := range notes {
		if n.Kind != NoteShadow || n.After != s.ID {
			continue
		}
		if jobs == nil {
			jobs = map[string]string{}
			for i := range s.Events {
				jobs[s.Events[i].Pod] = s.Events[i].Job
			}
		}
		c := Comparison{Verdict: Differed, Job: n.Subject, Text: n.Text}
		if job, isPod := jobs[n.Subject]; isPod {
			c.Job, c.Pod = job, n.Subject
		}
		comparisons = append(comparisons, c)
	}
	return comparisons
}

func holdsUnmodelled(e Event) bool {
	skip, ok := e.Detail.(*Skip)
	return ok && skip.Code == CodeNotModelled && e.Job != ""
}

// The names of format 1 do not say which trace a segment is of, so it is compared
// with the one before, unless its input is dearer than cheapInput and it follows within briefPause.
const (
	cheapInput = 16 << 10
	briefPause = 10 * time.Minute
)

// affinityByContent corrects the affinity that a segment's numbers suggest.
func (l *Log) affinityByContent(c *catalogue, s *segment, first *record, a affinity) (_ affinity, parting string) {
	pause := first.summary.Time.Sub(c.latest())
	if a != sameRun || pause < 0 || pause > briefPause || first.input.size <= cheapInput {
		before := c.entries[len(c.entries)-1].segment
		parting = l.signature(before, before.inputs[0]).parting(l.signature(s, first.input))
	}
	switch {
	case parting == "" && pause >= 0:
		return a, ""
	case a == sameRun:
		return nextRun, parting
	}
	return unrelated, ""
}

func (l *Log) signature(s *segment, first block) *signature {
	if s.signature == nil {
		s.signature = opening{s.SegmentFile, first}.signature(l.store)
	}
	return s.signature
}

// rolledBack reports whether the next writer had an earlier format. It could
// not read s, so it left out more numbers than s could hold, and nothing is lost.
func rolledBack(s, next *segment) bool {
	return next.format > 0 && next.format < s.format && next.sequence == s.sequence+1
}

// sealFormat1 closes a segment that a killed writer left, in a way that its own
// release can still read.
func (s *segmentWriter) sealFormat1(why ending) error {
	if why == endRotation {
		mark := head{kind: recordNote, note: rotation1}
		if err := s.append(draft{framed: mark.frame()}); err != nil {
			return err
		}
	}
	return s.writeIndex(0)
}
