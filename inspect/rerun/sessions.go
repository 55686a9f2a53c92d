package rerun

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/scheduler/profile"
	"github.com/vcdebug/vcdebug/trace"
)

// SessionDiff is how two sessions differ in what they were given and what they decided.
type SessionDiff struct {
	Source cluster.Origin `json:"source"`
	Before uint64         `json:"before"`
	After  uint64         `json:"after"`
	// Seconds is how much later After ran.
	Seconds float64 `json:"seconds"`
	// Setup holds the changes to the configuration, the flags and the seed.
	Setup []FieldChange `json:"setup"`
	// Objects has the kinds with the fewest changes first, as those tell most.
	Objects []ObjectChange `json:"objects"`
	// Skipped is set if a later release recorded more of either than was compared.
	Skipped bool `json:"skipped,omitempty"`
	// Partial is set if either is a capture that leaves out some jobs or actions.
	Partial bool `json:"partial,omitempty"`
	// Summary says in a line what changed in the input, and what came of it.
	Summary string `json:"summary"`
	// Steps says where the two part. It is nil if every step says the same.
	Steps *StepDiff `json:"steps,omitempty"`
	*Diff
}

// StepDiff is how the steps of two sessions differ.
type StepDiff struct {
	// Course counts the places where they go different ways, and Figures the steps that only have other figures.
	Course  int `json:"course"`
	Figures int `json:"figures"`
	// First is the first of Course or, if there is none, of Figures.
	First step.Contrast `json:"first"`
}

// ObjectChange is an object that was added, changed or removed.
type ObjectChange struct {
	Change string        `json:"change"`
	Kind   cluster.Kind  `json:"kind"`
	Name   string        `json:"name"`
	Fields []FieldChange `json:"fields,omitempty"`
}

// CompareSessions compares two sessions. The only error is that of ctx.
func CompareSessions(ctx context.Context, before, after *trace.Session) (*SessionDiff, error) {
	steps, err := step.Align(ctx, step.NewTree(before), step.NewTree(after))
	if err != nil {
		return nil, err
	}
	brief, err := new(Briefer).Between(ctx, before, after)
	if err != nil {
		return nil, err
	}
	d := &SessionDiff{
		Source: after.Origin, Before: before.ID, After: after.ID, Seconds: after.Input.Now.Sub(before.Input.Now).Seconds(),
		Setup: setupChanges(before.Input, after.Input), Objects: objectChanges(ctx, before.Input.Cluster, after.Input.Cluster),
		Skipped: len(before.Skipped)+len(after.Skipped) > 0, Partial: Partial(before) || Partial(after),
		Summary: brief.String(), Diff: CompareDecisions(before, after),
	}
	if first := steps.First(); first >= 0 {
		d.Steps = &StepDiff{steps.Count(step.Course), steps.Count(step.Figures) - steps.Count(step.Course), steps.Contrast(first)}
	}
	return d, ctx.Err()
}

// CompareDecisions compares two sessions that followed one another: a job is
// not spared because its evicted pods are no longer there to evict.
func CompareDecisions(before, after *trace.Session) *Diff {
	d := Compare([]*trace.Session{before}, []*trace.Session{after})
	survived := func(p PodDiff) bool {
		was, is := before.Input.Cluster.Pods().Named(p.Pod), after.Input.Cluster.Pods().Named(p.Pod)
		return p.Before.State == Evicted && p.After.State == Running && was != nil &&
			is.UID == was.UID && is.Node == was.Node && is.DeletionTimestamp == nil
	}
	var rest []JobDiff
	d.Jobs = slices.DeleteFunc(d.Jobs, func(job JobDiff) bool {
		if job.Effect != Spared || slices.ContainsFunc(job.Pods, survived) {
			return false
		}
		job.Effect = Differs
		rest = append(rest, job)
		return true
	})
	d.Jobs = append(d.Jobs, rest...)
	d.doubtUncaptured(before)
	d.doubtUncaptured(after)
	d.withhold("")
	return d
}

// Partial reports whether s is a capture that was narrowed to some jobs, or cut short.
func Partial(s *trace.Session) bool {
	return slices.ContainsFunc(s.Events, func(e trace.Event) bool {
		w, warns := e.Detail.(*trace.Warning)
		return warns && w.LeavesOutPart()
	})
}

// doubtUncaptured marks the jobs of s that a partial capture did not follow to the session's close.
func (d *Diff) doubtUncaptured(s *trace.Session) {
	if !Partial(s) {
		return
	}
	closed := decisionsOf(s).phases
	for i := range d.Jobs {
		job := &d.Jobs[i]
		if _, followed := closed[job.PodGroup]; !followed && s.Input.Cluster.PodGroups().Named(job.PodGroup) != nil {
			job.Doubt = fmt.Sprintf("the capture of session %d may lack decisions on it", s.ID)
		}
	}
}

func setupChanges(before, after cluster.Input) []FieldChange {
	changes := lineChanges(shownConfig(before), shownConfig(after))
	before.Setup.Config, after.Setup.Config, before.Now = "", "", after.Now
	return append(changes, fieldChanges(before, after)...)
}

// shownConfig and shownObject trim what the writer of a trace may have left in.
func shownConfig(in cluster.Input) string {
	return cluster.TrimConfig(profile.ConfigText(in.Setup))
}

func shownObject(o cluster.Object) any {
	o = cluster.Shareable(o)
	if pod, ok := o.(*cluster.Pod); ok {
		return pod.API()
	}
	return o
}

// lineChanges returns the stretch of the configuration that differs.
func lineChanges(before, after string) []FieldChange {
	if before == after {
		return []FieldChange{}
	}
	a, b, line := strings.Split(before, "\n"), strings.Split(after, "\n"), 1
	for ; len(a) > 0 && len(b) > 0 && a[0] == b[0]; line++ {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	field := fmt.Sprint("configuration, from line ", line)
	return []FieldChange{{Field: field, Before: strings.Join(a, "\n"), After: strings.Join(b, "\n"), Lines: true}}
}

func objectChanges(ctx context.Context, before, after *cluster.Cluster) []ObjectChange {
	delta, changes, counts := before.Diff(after), []ObjectChange{}, map[cluster.Kind]int{}
	add := func(change string, key cluster.Key, fields []FieldChange) {
		counts[key.Kind]++
		changes = append(changes, ObjectChange{change, key.Kind, strings.TrimPrefix(key.Namespace+"/"+key.Name, "/"), fields})
	}
	for _, o := range delta.Put {
		switch old := before.Get(cluster.KeyOf(o)); {
		case old == nil:
			add("added", cluster.KeyOf(o), nil)
		case ctx.Err() != nil, reflect.DeepEqual(old, o): // Each segment has its own copy.
		case old.GetUID() != o.GetUID():
			add("replaced", cluster.KeyOf(o), nil)
		default:
			if fields := objectFields(old, o); len(fields) > 0 {
				add("changed", cluster.KeyOf(o), fields)
			}
		}
	}
	for _, key := range delta.Remove {
		add("removed", key, nil)
	}
	slices.SortStableFunc(changes, func(a, b ObjectChange) int {
		return cmp.Or(counts[a.Kind]-counts[b.Kind], cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Change, b.Change))
	})
	return changes
}
