package inspect

import (
	"slices"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/outline"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

// Moment is an event of a session.
type Moment struct {
	// Session is 0 for a re-run.
	Session uint64    `json:"session,omitempty"`
	Time    time.Time `json:"time"`
	Event   int       `json:"event"`
}

func momentOf(s *trace.Session, event int) Moment { return Moment{s.ID, s.Input.Now, event} }

// Evidence says how far an account of a decision can be relied on.
type Evidence string

// The kinds of evidence.
const (
	// Recorded decisions were made by the cluster's scheduler.
	Recorded Evidence = "recorded"
	// Shadowed decisions were made by a shadow scheduler, and not applied.
	Shadowed Evidence = "shadow"
	// Rerun decisions were made here, and are one possible outcome.
	Rerun Evidence = "rerun"
	// Reconstructed decisions come from placing a running pod again, in the
	// cluster as it is now.
	Reconstructed Evidence = "reconstructed"
	// Reported decisions are known only from events and conditions.
	Reported Evidence = "reported"
)

func evidenceOf(origin cluster.Origin) Evidence {
	switch {
	case origin.Kind == cluster.FromShadow:
		return Shadowed
	case origin.Kind.Recorded():
		return Recorded
	}
	return Rerun
}

// Activity counts what the latest sessions of a trace did to a queue or a node.
type Activity struct {
	// Since is the time of the first session counted.
	Since     time.Time `json:"since"`
	Sessions  int       `json:"sessions"`
	Binds     int       `json:"binds"`
	Evictions int       `json:"evictions"`
	LastBind  *Moment   `json:"lastBind,omitempty"`
}

// Activity is only a footnote to an answer, so the sessions read for it are bounded.
const (
	maxCountedSessions = 100
	maxCountedEvents   = 500_000
	// That is of the sessions that decided anything, and this of all.
	maxPassedSessions = 10_000
)

// activity counts the decisions whose Allocate or Evict event is of concern.
func (in *Inspector) activity(concerns func(step *trace.Event) bool) *Activity {
	past, _ := in.pastSummaries(func(past []trace.Summary) bool { // The answer says how many it counts.
		deciding := lists.Filter(past, func(s trace.Summary) bool { return s.Binds+s.Evictions > 0 })
		return len(past) >= maxPassedSessions || len(deciding) > maxCountedSessions
	})
	past = past[max(len(past)-maxPassedSessions, 0):]
	if len(past) < 2 || in.isShadow() { // A shadow decides the same bind again and again.
		return nil
	}
	a, scanned, events := new(Activity), 0, 0
	for _, summary := range slices.Backward(past) {
		if summary.Binds+summary.Evictions > 0 {
			scanned++
			if scanned > maxCountedSessions || events > maxCountedEvents {
				break
			}
			s, err := in.log.Events(summary.ID)
			if err != nil {
				break
			}
			events += summary.Events
			a.count(s, concerns)
		}
		a.Since, a.Sessions = summary.Time, a.Sessions+1
	}
	if a.Sessions == 0 {
		return nil
	}
	return a
}

func (a *Activity) count(s *trace.Session, concerns func(step *trace.Event) bool) {
	for i := range outline.Steps(s) {
		switch e := &s.Events[i]; {
		case !concerns(e):
		case e.Kind == trace.KindEvict:
			a.Evictions++
		case e.Kind == trace.KindAllocate:
			a.Binds++
			if a.LastBind == nil {
				a.LastBind = new(momentOf(s, i))
			}
		}
	}
}

// A pastStep is a bind or an eviction, with the session that decided it.
type pastStep struct {
	session *trace.Session
	index   int
}

func (p pastStep) event() *trace.Event { return &p.session.Events[p.index] }

// findStep looks for a pod's bind or eviction in this session, then in the
// earlier ones, back to shortly before the pod was created.
func (in *Inspector) findStep(kind trace.Kind, created, when time.Time, isPod func(string) bool) (step *pastStep, searched bool) {
	if i := outline.Step(in.session, kind, isPod); i != NoEvent {
		return &pastStep{in.session, i}, true
	}
	return in.findEarlier(kind, created.Add(-longestGrace), when, func(e *trace.Event) bool { return isPod(e.Pod) })
}

// skew allows for the cluster's clock, which may lag the scheduler's, and counts whole seconds.
const skew = 5 * time.Second

// longestGrace allows for an evicted pod to terminate before its namesake is made.
const longestGrace = time.Hour

// findEarlier looks for a bind or an eviction in the sessions before this one, from
// the newest back to earliest. If the cluster says when it happened, the sessions
// before that time come first. searched is false if some were left out.
func (in *Inspector) findEarlier(kind trace.Kind, earliest, when time.Time, matches func(*trace.Event) bool) (_ *pastStep, searched bool) {
	past, read := in.pastSince(earliest)
	likely := lists.Filter(past, func(s trace.Summary) bool {
		decides := kind == trace.KindEvict && s.Evictions > 0 || kind == trace.KindAllocate && s.Binds > 0
		return decides && s.ID != in.session.ID && !s.Time.Before(earliest)
	})
	slices.Reverse(likely)
	if at := slices.IndexFunc(likely, func(s trace.Summary) bool { return s.Time.Before(when.Add(skew)) }); at > 0 {
		likely = slices.Concat(likely[at:], likely[:at])
	}
	// A shadow's evidence follows Volcano, where its other sessions only foresee.
	foresees := func(s trace.Summary) int {
		return lists.OneIf(s.Synthetic != trace.SyntheticEvidence || s.Time.Sub(when).Abs() > reportDelay)
	}
	slices.SortStableFunc(likely, func(a, b trace.Summary) int { return foresees(a) - foresees(b) })
	searched = read && len(likely) <= maxScannedSessions
	for _, summary := range lists.First(likely, maxScannedSessions) {
		s, err := in.log.Events(summary.ID)
		if err != nil {
			searched = false
			continue
		}
		for i := range outline.Steps(s) {
			if e := &s.Events[i]; e.Kind != kind || !matches(e) {
				continue
			}
			if whole, err := in.log.Session(summary.ID); err == nil {
				return &pastStep{whole, i}, true
			}
			searched = false
			break
		}
	}
	return nil, searched
}

// failureOf returns the API server's refusal of a step, if it refused.
func (in *Inspector) failureOf(step *pastStep) string {
	if in.log == nil {
		return ""
	}
	results, _ := in.log.Results(step.session.ID) // Without them, the decision is still known.
	e := step.event()
	failed, _ := lists.Find(results, func(r trace.Result) bool { return r.Kind == e.Kind && r.Pod == e.Pod && r.Error != "" })
	return text.Clip(failed.Error, maxMessage)
}

// at returns an Inspector for looking up objects and events of another
// session. It cannot probe.
func (in *Inspector) at(s *trace.Session) *Inspector {
	if s == in.session {
		return in
	}
	return newInspector(s, Options{})
}

// probingAt is [Inspector.at] for probes too, which costs preparing the session. It is
// nil if this build refuses that session's setup.
func (in *Inspector) probingAt(s *trace.Session) *Inspector {
	if s == in.session {
		return in
	}
	fork, err := in.scheduler.Fork(s.Input)
	if err != nil {
		return nil
	}
	return newInspector(s, Options{Scheduler: fork})
}

// samePod reports whether two versions of a name are one pod.
func samePod(a, b *cluster.Pod) bool {
	return a != nil && b != nil && a.UID == b.UID && a.CreationTimestamp.Equal(&b.CreationTimestamp)
}
