package seek

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// Vet refuses a breakpoint that can never stop in the history of a scene, which
// must have been read whole, because it asks for what no session has. If the
// history is growing, only what can never come is refused, and the note says
// what has yet to. If a session cannot be read, it is taken to have everything.
func Vet(ctx context.Context, scene *Scene, growing bool, b Breakpoint) (note string, err error) {
	h := scene.History()
	if err := uncompared(scene, b); err != nil {
		return "", err
	}
	wants := unmet(wantsOf(b, scene, growing), scene)
	switch {
	case len(wants) == 0:
	case !growing:
		wants = unmetIn(ctx, wants, h, h.Summaries())
	case !trace.IsLatest(h, scene.Session):
		if newest, err := trace.Latest(h); err == nil {
			scene = NewScene(h, step.NewTree(newest))
			wants = unmet(wantsOf(b, scene, growing), scene)
		}
	}
	for _, w := range wants {
		if !growing || w.yet == "" {
			return "", cmp.Or(ctx.Err(), errors.New(w.never))
		}
		note = cmp.Or(note, w.yet)
	}
	return note, ctx.Err()
}

// Answerable is Vet for a search. It refuses only where finding nothing would
// mislead: a name that the sessions merely lack has the answer that no step has it.
func Answerable(ctx context.Context, scene *Scene, b Breakpoint) error {
	if err := uncompared(scene, b); err != nil {
		return err
	}
	h, wants := scene.History(), lists.Filter(wantsOf(b, scene, false), func(w want) bool { return w.yet == "" })
	if wants = unmetIn(ctx, unmet(wants, scene), h, h.Summaries()); len(wants) > 0 {
		return cmp.Or(ctx.Err(), errors.New(wants[0].never))
	}
	return ctx.Err()
}

// WhyNone looks for a slip behind a search of some sessions that found nothing:
// a name that neither they nor the scene has, or else an [Absence].
func WhyNone(ctx context.Context, scene *Scene, sessions []trace.Summary, b Breakpoint) string {
	h, wants := scene.History(), lists.Filter(wantsOf(b, scene, false), func(w want) bool { return w.yet != "" })
	if wants = unmetIn(ctx, unmet(wants, scene), h, sessions); len(wants) > 0 && ctx.Err() == nil {
		return "of those searched, " + wants[0].never
	}
	return Absence(ctx, h, sessions, b)
}

func uncompared(s *Scene, b Breakpoint) error {
	if b.differs && s.Session.Origin.Kind != cluster.FromShadow && trace.ComparedIn(s.History().Summaries()).IsZero() {
		return errors.New("only a shadow sets its decisions beside Volcano's, and these sessions are not a shadow's")
	}
	return nil
}

// A want is one term, which some step must meet for the breakpoint to stop anywhere.
type want struct {
	term Breakpoint
	// never says why none does. yet is for a history that may come to have one.
	never, yet string
}

func unmetIn(ctx context.Context, wants []want, h trace.History, sessions []trace.Summary) []want {
	if len(wants) == 0 {
		return nil
	}
	for found := range Search(ctx, h, sessions, step.Backward, nil) {
		if wants = unmet(wants, found.Scene); len(wants) == 0 {
			break
		}
	}
	return wants
}

func unmet(wants []want, s *Scene) []want {
	if s == nil {
		return nil
	}
	return slices.DeleteFunc(wants, func(w want) bool {
		m := newMatcher(w.term, s)
		for i := range s.Len() {
			if m.matches(i) {
				return true
			}
		}
		return false
	})
}

// wantsOf leaves out the objects that the session holds: they are no slip, even if no step is about them.
func wantsOf(b Breakpoint, s *Scene, growing bool) (wants []want) {
	for k := range keyCount {
		name := b.names[k].is
		if name == "" {
			continue
		}
		var w want
		w.term.names[k].is = name
		present := namesIn(s, k)
		switch possible := known(k); {
		case slices.ContainsFunc(present, name.matches):
			continue
		case possible == nil:
			near := cmp.Or(text.DidYouMean(string(name), spelledAs(name, present)), ".")
			w.never = fmt.Sprintf("no session deals with a %s named %q%s", k, name, strings.TrimSuffix(near, "."))
			w.yet = fmt.Sprintf("There is no %s %q at present%s", k, name, near)
		case !slices.ContainsFunc(possible, name.matches):
			w.never = fmt.Sprintf("there is no %s %q%s", k, name, text.DidYouMean(string(name), slices.Concat(possible, present)))
		default:
			w.never = fmt.Sprintf("no session runs the %s %q; session %d has %s", k, name, max(s.Session.ID, 1), cmp.Or(text.List(present, len(present)), "none"))
			w.yet = fmt.Sprintf("The scheduler does not run the %s %q at present.", k, name)
		}
		wants = append(wants, w)
	}
	if what := uncaptured(b); what != "" && !growing && s.Session.Origin.Kind == cluster.FromProcess &&
		!strings.HasPrefix(s.Session.Origin.Version, "vcdebug") {
		// Any such step shows that they were derived, whatever plugin or rule it names.
		term := Breakpoint{kinds: b.Kinds(), points: b.points, outcome: b.outcome}
		for _, k := range [...]key{plugin, code} {
			if b.names[k].is != "" {
				term.names[k].is = "*"
			}
		}
		wants = append(wants, want{term: term, never: "a capture of stock Volcano does not record " + what})
	}
	return wants
}

// uncaptured names the steps that b asks for if a capture cannot see them, though it may have derived some.
func uncaptured(b Breakpoint) string {
	unseen := []trace.Point{
		trace.PointQueueOrder, trace.PointJobOrder, trace.PointTaskOrder, trace.PointJobStarving, trace.PointPreemptable, trace.PointReclaimable,
	}
	byRule := b.names[plugin].is != "" || b.names[code].is != ""
	only := func(kinds ...trace.Kind) bool {
		return !slices.ContainsFunc(b.Kinds(), func(k trace.Kind) bool { return !slices.Contains(kinds, k) })
	}
	switch {
	case len(b.points) > 0 && !slices.ContainsFunc(b.points, func(p trace.Point) bool { return !slices.Contains(unseen, p) }):
		return "what the plugins answer at " + text.Either(lists.Map(b.points, trace.Point.String))
	case only(trace.KindShareRound):
		return "the rounds of dividing the cluster"
	case only(trace.KindAttempt) && (byRule || b.outcome != 0 && b.outcome != trace.Permit):
		return "the searches for victims that fail, or who spares whom"
	case byRule && only(trace.KindQueue, trace.KindTurn, trace.KindTask, trace.KindScore, trace.KindAttempt):
		return "which plugin orders or scores"
	}
	return ""
}

// known returns every name that an action, a plugin or a code can have, and nil for an object.
func known(k key) (names []string) {
	if k == code {
		return lists.Map(narrate.Codes(), func(c trace.Code) string { return string(c) })
	}
	for _, feature := range scheduler.Features() {
		if k == action && feature.Kind == config.ActionKind || k == plugin && feature.Kind == config.PluginKind {
			names = append(names, feature.Name)
		}
	}
	return names
}

// namesIn returns the names of a key that a session holds. Any code may come up in any.
func namesIn(s *Scene, k key) (names []string) {
	c := s.Session.Input.Cluster
	switch k {
	case job:
		names = objectNames(c.PodGroups())
		return slices.Concat(names, lists.Map(names, s.Owner))
	case pod:
		return objectNames(c.Pods())
	case node:
		return objectNames(c.Nodes())
	case queue:
		return objectNames(c.Queues())
	case code:
		return known(code)
	}
	for i := range s.Len() {
		if registration, ok := s.Event(i).Detail.(*trace.Registration); ok && k == plugin {
			names = append(names, registration.Plugin)
		} else if k == action && s.Kind(i) == trace.KindAction {
			names = lists.AppendNew(names, s.Action(i))
		}
	}
	return names
}

func objectNames[T cluster.Object](set cluster.Set[T]) []string {
	return lists.Map(slices.Collect(set.All()), func(o T) string { return cluster.NameOf(o) })
}

// spelledAs drops the namespaces of names, unless the pattern has one.
func spelledAs(p pattern, names []string) []string {
	if strings.Contains(string(p), "/") {
		return names
	}
	return lists.Map(names, func(name string) string { return name[strings.IndexByte(name, '/')+1:] })
}
