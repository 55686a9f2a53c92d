package rerun

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/redact"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// SaveOptions says how a range of sessions is saved.
type SaveOptions struct {
	Redact bool
	// Renamed, if set, is told of each object that is redacted, when it first appears.
	Renamed func(redact.Renaming)
	// Progress, if set, is told how far the work has come, from 0 to 1.
	Progress func(done float64)
}

// Save copies the listed sessions of h, as they were recorded, into a new
// folder. If it fails or ctx ends, nothing is written.
func Save(ctx context.Context, dir string, h trace.History, list *trace.List, o SaveOptions) (trace.Saved, error) {
	passes, passed := 1, 0
	c := trace.Copy{History: trace.Unamended(h), List: list, Progress: func(done int) {
		if o.Progress != nil {
			o.Progress((float64(passed) + float64(done)/float64(len(list.Sessions))) / float64(passes))
		}
	}}
	if o.Redact && len(list.Sessions) > 0 {
		passes = 2
		r := &traceRedactor{
			Series: redact.NewSeries(configNames), renamed: o.Renamed, amended: h,
			last: new(scheduler.Scheduler).WithContext(ctx), began: list.Sessions[0].Time,
		}
		if err := trace.CheckNewFolder(dir); err != nil {
			return trace.Saved{}, err
		}
		if err := r.learn(ctx, c); err != nil {
			return trace.Saved{}, err
		}
		c.Edit, passed = r, 1
	}
	saved, err := c.Save(ctx, dir)
	if err != nil && ctx.Err() != nil { // A session that was cut short decides otherwise.
		err = ctx.Err()
	}
	return saved, err
}

// A traceRedactor is the [trace.Editor] that replaces names.
type traceRedactor struct {
	*redact.Series
	renamed func(redact.Renaming)
	amended trace.History
	last    *scheduler.Scheduler
	began   time.Time
}

// learn reads every input once, since aliases sort as the names do.
func (r *traceRedactor) learn(ctx context.Context, c trace.Copy) error {
	for done, summary := range c.List.Sessions {
		c.Progress(done)
		s, err := c.History.Session(summary.ID)
		if trace.IsLost(err) {
			continue
		}
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		if err := redactable(s.Input); errors.Is(err, ErrScripts) {
			return fmt.Errorf("session %d ran the scoring scripts of the plugin arbiter, which cannot be redacted", s.ID)
		} else if err != nil {
			return fmt.Errorf("session %d: %w", s.ID, err)
		}
		r.Learn(s.Input, s.Origin)
	}
	r.Settle()
	return nil
}

// Session records the redacted input's own events, so that no name can be left
// in them. A capture's are evidence that no re-run gives, and are renamed.
func (r *traceRedactor) Session(s *trace.Session) (*trace.Session, error) {
	origin, err := r.originOf(s)
	if err != nil {
		return nil, err
	}
	result := r.Next(s.Input, origin)
	for _, name := range result.Names {
		if r.renamed != nil {
			r.renamed(name)
		}
	}
	redacted := renameEvents(s, r.Series)
	redacted.Input = result.Input
	if scheduler.Repeatable(s) == nil {
		again, err := r.repeat(redacted)
		if differs, ok := errors.AsType[*scheduler.MismatchError](err); ok {
			return nil, whyUnlike(s, differs.Event)
		} else if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrDecisionsDiffer, err)
		}
		again.Comparisons, redacted = redacted.Comparisons, again
	}
	redacted.ID, redacted.Origin, redacted.Timing, redacted.Synthetic = s.ID, result.Origin, s.Timing, s.Synthetic
	if s.Summary().Compared.Partial { // Only its recorder says so.
		redacted.Recorder = s.Recorder
	}
	return redacted, nil
}

// originOf adds what a shadow's reader learns from the image of Volcano's pod, which is about to be replaced.
func (r *traceRedactor) originOf(s *trace.Session) (cluster.Origin, error) {
	origin := s.Origin
	if origin.Kind != cluster.FromShadow {
		return origin, nil
	}
	read, err := r.amended.Session(s.ID)
	if err != nil {
		return origin, err
	}
	isRelease := func(d cluster.Doubt) bool { return d.Code == cluster.DoubtRelease }
	origin.Doubts = slices.Concat(origin.Doubts, lists.Filter(read.Origin.Doubts, isRelease))
	return origin, nil
}

// repeat runs a renamed session's input, which must give its decisions.
func (r *traceRedactor) repeat(renamed *trace.Session) (again *trace.Session, err error) {
	in := renamed.Input
	if in.Seed != 0 && in.Follow == nil {
		in.Follow = movesOf(renamed)
		for i := range in.Follow {
			in.Follow[i].Tie = true
		}
	}
	if r.last, err = r.last.Fork(in); err != nil {
		return nil, err
	}
	again = r.last.Run(scheduler.ReplayOptions(renamed)).Session
	return again, scheduler.CompareDecisions(renamed, again)
}

// movesOf returns the node that each pod was last given, and the evictions that stood.
func movesOf(s *trace.Session) (moves []cluster.Move) {
	for i := range s.Events {
		if e := &s.Events[i]; e.Kind == trace.KindChoice {
			moves = append(moves, cluster.Move{Pod: e.Pod, Node: e.Node})
		}
	}
	for d := range s.Decisions() {
		if d.Kind == trace.KindEvict {
			moves = append(moves, cluster.Move{Pod: d.Pod, Node: d.Node, Evicted: true})
		}
	}
	return moves
}

func whyUnlike(s *trace.Session, event int) error {
	if scheduler.Verify(s) != nil {
		return errors.New("it does not give its decisions when run again, as trace verify shows, so it cannot be redacted")
	}
	return fmt.Errorf("%w, from step %d (%s) on; save a range without it", ErrDecisionsDiffer, event+1, describe(s, event)[0])
}

func (r *traceRedactor) Result(result trace.Result) trace.Result {
	return trace.Result{
		Session: result.Session, Kind: result.Kind, Time: result.Time,
		Pod: r.Name(result.Pod), Node: r.Node(result.Node), Error: r.Text(result.Error),
	}
}

func (r *traceRedactor) Note(n trace.Note) trace.Note {
	if n.Kind == trace.NoteRedacted {
		return r.Preface()
	}
	return trace.Note{Kind: n.Kind, Time: n.Time, Missing: n.Missing, Subject: r.Text(n.Subject), Text: r.Sentence(n.Text)}
}

func (r *traceRedactor) Preface() trace.Note {
	return trace.Note{Kind: trace.NoteRedacted, Time: r.began, Text: "names are replaced, and the decisions are the recorded ones"}
}
