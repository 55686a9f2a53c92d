package trace

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/text"
)

// This file sorts the segments of one folder into the traces that they are of.

// An affinity is how well a segment continues a trace.
type affinity int

const (
	unrelated affinity = iota
	// afterHole is the same run, with segments missing.
	afterHole
	// nextRun has the next numbers, but is another history.
	nextRun
	sameRun
)

// predecessor returns the trace that a new segment continues, or else a new one,
// and why it begins another run there, if only its content says so.
func (l *Log) predecessor(s *segment, pass reading) (best *catalogue, parting string) {
	closest := unrelated
	for _, c := range l.traces {
		if a, why := l.affinity(c, s, pass); a > closest || a == closest && best != nil && c.end().Name > best.end().Name {
			best, parting, closest = c, why, a
		}
	}
	if best == nil {
		best = newCatalogue()
		l.traces = append(l.traces, best)
	}
	return best, parting
}

func (l *Log) affinity(c *catalogue, s *segment, pass reading) (a affinity, parting string) {
	hasHeader := pass.end > 0
	inTrace := slices.ContainsFunc(c.segments, func(other *segment) bool { return other.trace == s.trace })
	switch {
	case hasHeader && pass.after < c.last, s.linked && !inTrace:
		return unrelated, ""
	case hasHeader && pass.after == c.last:
		a = sameRun
	default:
		a = afterHole
	}
	if first := pass.firstSession(); !s.linked && first != nil && len(c.summaries) > 0 {
		return l.affinityByContent(c, s, first, a)
	}
	return a, ""
}

// elect shows the trace whose last session is the latest.
func (l *Log) elect() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.catalogue, l.aside = newCatalogue(), nil
	if len(l.traces) > 0 {
		l.catalogue = slices.MaxFunc(l.traces, func(a, b *catalogue) int {
			return cmp.Or(a.latest().Compare(b.latest()), cmp.Compare(len(a.summaries), len(b.summaries)))
		})
	}
	for _, c := range l.traces {
		if c != l.catalogue && (len(c.summaries) > 0 || c.end().flaw != "" && c.end().flaw != errCut) {
			l.aside = append(l.aside, c.asDamage())
		}
	}
}

// warn tells a session's reader what it lacks, and of others in its folder
// that could be taken for newer ones.
func (l *Log) warn(s *Session, summary Summary) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(s.Skipped) > 0 {
		s.Origin.Warn(cluster.WarnSkipped,
			"A later release recorded this session, and some of its "+text.List(s.Skipped, 5)+" were skipped. Upgrade vcdebug.")
		s.Origin.Doubts = append(slices.Clip(s.Origin.Doubts), cluster.Doubt{Code: cluster.DoubtSkipped})
	}
	if at := slices.IndexFunc(l.segments, func(s *segment) bool { return s.newer() != nil }); at >= 0 {
		s.Origin.Warn(cluster.WarnSkipped, fmt.Sprintf("Part of the trace is left out: %v.", l.segments[at].newer()))
	}
	if others := len(l.aside); others > 0 {
		s.Origin.Warn(cluster.WarnMixedTraces,
			fmt.Sprintf("The folder mixes %d traces. Only the newest is read; trace ls names the others.", others+1))
	}
	if summary.Run == l.run && l.peak.After(l.latest()) {
		s.Origin.Warn(cluster.WarnMixedTraces,
			fmt.Sprintf("Time runs backwards in this trace: an earlier run reaches %s. trace ls lists the runs.", clock(l.peak)))
	}
}

func clock(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func (c *catalogue) asDamage() Damage {
	d, held := Damage{Segment: c.segments[0].Name}, "no readable session"
	for _, s := range c.segments {
		d.Aside = append(d.Aside, s.Name)
	}
	if n := len(c.summaries); n > 0 {
		held = fmt.Sprintf("sessions %d to %d, which ended at %s", c.summaries[0].ID, c.summaries[n-1].ID, clock(c.latest()))
	}
	d.Reason = fmt.Sprintf("the folder mixes two traces, and the older run is left out: %s; to read it, move %s to a folder of its own",
		held, text.List(d.Aside, 3))
	return d
}
