package tui

import (
	"context"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/tui/draw"
	"github.com/vcdebug/vcdebug/tui/pane"
	"github.com/vcdebug/vcdebug/tui/record"
)

// overview shows how a session ended, and the timeline.
type overview struct {
	*screen
	objectLists
	m                 *model
	waiting, sessions pane.List

	captions *record.Captions
	keepers  map[*pane.List]*pane.Keeper

	diagnosed diagnosis
	// diagnosing is set while a diagnosis, perhaps of another session, is made. abandon cuts it short.
	diagnosing  bool
	abandon     func()
	briefQueues bool
}

// objectLists are the lists that the overview and the stepper both have.
type objectLists struct{ queues, nodes, jobs, pods pane.List }

// nameLists gives them their titles, and returns them by the commands that show them.
func (l *objectLists) nameLists() map[string]pane.Pane {
	l.queues.Name, l.nodes.Name, l.jobs.Name, l.pods.Name = "Queues", "Nodes", "Jobs", "Pods"
	return map[string]pane.Pane{"queues": &l.queues, "nodes": &l.nodes, "jobs": &l.jobs, "pods": &l.pods}
}

func (l *objectLists) showLists(at *pane.Position, briefQueues bool) {
	l.queues.Show(at.Queues(briefQueues))
	l.nodes.Show(at.Nodes())
	l.jobs.Show(at.Jobs())
	l.pods.Show(at.Pods())
}

type diagnosis struct {
	of      *record.Session
	answers []*inspect.JobAnswer
	err     error
}

const (
	// A terminal is wide from the size at which two tables fit side by side.
	wideFrom = 140
	// causeLines is the room below the waiting jobs for the selected one's cause.
	causeLines     = 4
	minTableHeight = 6
)

func newOverview(m *model) *overview {
	o := &overview{m: m, briefQueues: true, captions: record.NewCaptions(), keepers: map[*pane.List]*pane.Keeper{}}
	o.waiting.Name, o.sessions.Name = "Waiting", "Sessions"
	if m.options.Namespace != "" {
		o.waiting.Name += " in " + m.options.Namespace
	}
	o.screen = &screen{
		board: pane.NewBoard(&o.waiting, &o.queues, &o.nodes, &o.jobs, &o.pods, &o.sessions),
		name:  "Overview", layout: o.arrange, heading: o.source, lists: o.nameLists(),
		bindings: []binding{
			m.openBinding(),
			{keys: "d", hint: "deciding step", help: "go to the step that decided the selected job's cause, or to the first about the selected row",
				run: m.decidingStep},
			{keys: "s", hint: "step", help: "step through the session", run: func() { m.stepper.enter(m.stepper.at.Step) }},
			m.continueBinding(),
		},
	}
	o.lists["sessions"] = &o.sessions
	return o
}

func (o *overview) show() {
	s := o.m.session
	if o.diagnosing {
		o.abandon()
	}
	o.at = &pane.Position{Session: s, Step: s.Len()}
	o.keepingSelections(func() { o.showLists(o.at, o.briefQueues) }, &o.queues, &o.nodes, &o.jobs, &o.pods)
	o.showTimeline()
	if !o.m.live.following || o.board.Focused() != &o.sessions {
		o.sessions.Select(o.m.timeline.Entry(s.Ref))
	}
	o.showWaiting()
}

func (o *overview) showTimeline() { o.sessions.Show(pane.Sessions(o.m.timeline, o.at.Ref, o.captions)) }

func (o *overview) showWaiting() {
	switch d := o.diagnosed; {
	case d.of != o.at.Session:
		o.keeper(&o.waiting).Leave(&o.waiting)
		o.waiting.Show(pane.Rows{Empty: "Finding out why jobs wait…"})
		o.diagnose()
	case d.err != nil:
		o.waiting.Show(pane.Rows{Empty: "The causes are unknown: " + d.err.Error()})
	default:
		o.keepingSelections(func() { o.waiting.Show(pane.Waiting(d.answers, d.of.Session.Input.Now)) }, &o.waiting)
	}
}

// diagnose works on one session at a time, however fast the user turns them.
func (o *overview) diagnose() {
	if o.diagnosing {
		return
	}
	ctx, cancel := context.WithCancel(o.m.ctx)
	o.diagnosing, o.abandon = true, cancel
	s, namespace := o.at.Session, o.m.options.Namespace
	o.m.spawn(o.m.ctx, func() outcome {
		answers, err := s.Waiting(ctx, namespace)
		return func() {
			defer cancel()
			o.diagnosing = false
			if ctx.Err() == nil {
				o.diagnosed = diagnosis{s, answers, err}
			}
			o.showWaiting()
		}
	})
}

func (o *overview) source(width int) draw.Line {
	if lost := o.m.timeline.Lost; lost != "" {
		return draw.Bad.Text(lost)
	}
	return sourceLine(o.at, width)
}

func (o *overview) arrange(area draw.Rect) []pane.Slot {
	o.captions.Forget()
	bars := o.at.State.Queues.Len() * len(o.at.QueueResources())
	if brief := bars > area.Height/3-2; brief != o.briefQueues {
		o.briefQueues = brief
		o.queues.Show(o.at.Queues(brief))
	}
	if area.Width < wideFrom {
		return o.stacked(area)
	}
	top, rest := area.Above(min(max(o.waiting.WantsIn(area.Width, area.Height)+causeLines, area.Height/4), area.Height/2))
	left, right := rest.Beside(area.Width / 2)
	queues, sessions := left.Above(min(max(o.queues.Wants(), minTableHeight), rest.Height*2/3))
	nodes, jobs := right.Above(min(max(o.nodes.Wants(), queues.Height), max(rest.Height/2, queues.Height)))
	return []pane.Slot{
		pane.In(top, &o.waiting), pane.In(queues, &o.queues), pane.In(sessions, &o.sessions),
		pane.In(nodes, &o.nodes), pane.In(jobs, &o.jobs, &o.pods),
	}
}

// stacked puts the waiting jobs first: where they need the room, the timeline
// becomes a tab.
func (o *overview) stacked(area draw.Rect) []pane.Slot {
	const roomy = 30
	tables, waiting := []pane.Pane{&o.queues, &o.nodes, &o.jobs, &o.pods}, o.waiting.WantsIn(area.Width, area.Height)+causeLines
	if waiting+2*minTableHeight > area.Height && area.Height < roomy {
		top, rest := area.Above(min(waiting, area.Height-minTableHeight))
		return []pane.Slot{pane.In(top, &o.waiting), pane.In(rest, append(tables, &o.sessions)...)}
	}
	top, rest := area.Above(min(waiting, max(area.Height/2, area.Height-3*minTableHeight)))
	middle, bottom := rest.Above(max(minTableHeight, min(o.queues.Wants(), rest.Height-minTableHeight, rest.Height*2/3)))
	return []pane.Slot{pane.In(top, &o.waiting), pane.In(middle, tables...), pane.In(bottom, &o.sessions)}
}
