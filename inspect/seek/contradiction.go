package seek

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

// traits says which terms a kind of step can meet. A test holds it against the recorded sessions.
type traits struct {
	keys   []key
	points []trace.Point
	// figures lists those that only some kinds have, and that terms often compare.
	figures []string
	// judged steps have an outcome of their own, besides their plugins'.
	judged bool
}

var (
	ofQueue = []key{action, queue}
	ofJob   = []key{action, queue, job}
	ofPod   = []key{action, queue, job, pod}
	ofNode  = []key{action, queue, job, pod, node}
)

func ruled(subjects []key) []key { return slices.Concat(subjects, []key{plugin, code}) }

var traitsOf = map[trace.Kind]traits{
	trace.KindOpen:       {},
	trace.KindPlugin:     {keys: []key{plugin}},
	trace.KindWarning:    {keys: slices.Concat(ofNode, []key{code})},
	trace.KindSkip:       {keys: slices.Concat(ofNode, []key{code})},
	trace.KindShareRound: {keys: []key{queue}},
	trace.KindQueueState: {keys: []key{queue, plugin}},
	trace.KindAction:     {keys: []key{action}},
	trace.KindQueue:      {keys: ruled(ofQueue), points: []trace.Point{trace.PointQueueOrder}},
	trace.KindTurn:       {keys: ruled(ofJob), points: []trace.Point{trace.PointJobOrder}},
	trace.KindTask:       {keys: ruled(ofPod), points: []trace.Point{trace.PointTaskOrder}},
	trace.KindAsk: {keys: ruled(ofNode), judged: true, points: []trace.Point{
		trace.PointJobValid, trace.PointEnqueueable, trace.PointOverused, trace.PointAllocatable, trace.PointPrePredicate,
		trace.PointJobReady, trace.PointJobPipelined, trace.PointJobStarving, trace.PointPreemptive,
		trace.PointPreemptable, trace.PointReclaimable,
	}},
	trace.KindAdmit:     {keys: slices.Concat(ofJob, []key{code}), points: []trace.Point{trace.PointEnqueueable}},
	trace.KindFilter:    {keys: ruled(ofPod), points: []trace.Point{trace.PointPredicate}},
	trace.KindScore:     {keys: slices.Concat(ofPod, []key{plugin}), points: []trace.Point{trace.PointNodeOrder}},
	trace.KindChoice:    {keys: ofNode, points: []trace.Point{trace.PointBestNode}, figures: []string{"score", "ties"}},
	trace.KindAllocate:  {keys: ofNode},
	trace.KindPipeline:  {keys: ofNode},
	trace.KindEvict:     {keys: ofNode},
	trace.KindAttempt:   {keys: ruled(ofNode), judged: true},
	trace.KindCommit:    {keys: ofNode},
	trace.KindDiscard:   {keys: ofNode},
	trace.KindHold:      {keys: ofNode},
	trace.KindClose:     {},
	trace.KindJobStatus: {keys: []key{queue, job}},
}

// askedAbout narrows the subjects of an ask by its question.
var askedAbout = map[trace.Point][]key{
	trace.PointOverused: ofQueue, trace.PointJobValid: ofJob, trace.PointEnqueueable: ofJob, trace.PointJobStarving: ofJob,
	trace.PointJobPipelined: ofJob, trace.PointJobReady: ofPod, trace.PointPrePredicate: ofPod, trace.PointPreemptive: ofPod,
}

// allows reports whether the terms that name kinds let this one through.
func (b Breakpoint) allows(kind trace.Kind) bool {
	return (len(b.kinds) == 0 || slices.Contains(b.kinds, kind)) && !slices.Contains(b.notKinds, kind)
}

// Kinds returns the kinds of step that can meet the terms.
func (b Breakpoint) Kinds() (kinds []trace.Kind) {
	for kind := trace.KindOpen; kind.Known(); kind++ {
		if b.allows(kind) && b.lacking(kind) == "" {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// lacking says what the terms ask for that no step of a kind has, if anything.
func (b Breakpoint) lacking(kind trace.Kind) string {
	t := traitsOf[kind]
	asked := b.askedBy(kind)
	if len(b.points) > 0 && len(asked) == 0 {
		return "asks " + text.Either(lists.Map(b.points, trace.Point.String))
	}
	if len(asked) == 1 && askedAbout[asked[0]] != nil && kind == trace.KindAsk {
		t.keys = ruled(askedAbout[asked[0]])
	}
	for k := range keyCount {
		if b.names[k].set() && !slices.Contains(t.keys, k) {
			return lacks[k]
		}
	}
	if figure := b.lackedFigure(kind); figure != "" {
		return "has the figure " + figure
	}
	if b.outcome != 0 && !t.judged && !b.names[plugin].set() && !b.names[code].set() {
		return "ends in " + b.outcome.String()
	}
	return ""
}

func (b Breakpoint) askedBy(kind trace.Kind) []trace.Point {
	return lists.Filter(b.points, func(p trace.Point) bool { return slices.Contains(traitsOf[kind].points, p) })
}

func (b Breakpoint) lackedFigure(kind trace.Kind) string {
	figure, _ := lists.Find(b.figures, func(figure string) bool { return !slices.Contains(traitsOf[kind].figures, figure) })
	return figure
}

func isFigure(name string) bool { return slices.Contains(traitsOf[trace.KindChoice].figures, name) }

var lacks = [keyCount]string{
	job: "is about a job", pod: "is about a pod", node: "is about one node", queue: "is about a queue",
	action: "is part of an action", plugin: "names a plugin", code: "has a code",
}

// contradiction says why no step can meet the terms, whatever the session.
func (b Breakpoint) contradiction() error {
	for k := range keyCount {
		if f := &b.names[k]; f.is != "" && f.excludes(string(f.is)) || slices.Contains(f.not, "*") {
			return fmt.Errorf("%s!= rules out every %[1]s that the terms allow", k)
		}
	}
	if len(b.Kinds()) > 0 {
		return nil
	}
	var reasons []string
	for kind := trace.KindOpen; kind.Known(); kind++ {
		switch {
		case !b.allows(kind):
		case len(b.kinds) > 0:
			reasons = append(reasons, fmt.Sprintf("no %s step %s", kind, b.lacking(kind)))
		case len(b.askedBy(kind)) > 0:
			reasons = lists.AppendNew(reasons, fmt.Sprintf("no %s step %s", b.askedBy(kind)[0], b.lacking(kind)))
		}
	}
	if len(reasons) == 0 {
		return errors.New("the terms contradict each other: no kind of step meets them all")
	}
	return errors.New(text.Colon("the terms contradict each other", strings.Join(lists.First(reasons, 2), ", and ")))
}
