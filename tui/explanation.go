package tui

import (
	"context"
	"io"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/tui/draw"
	"github.com/vcdebug/vcdebug/tui/pane"
	"github.com/vcdebug/vcdebug/tui/record"
	"github.com/vcdebug/vcdebug/tui/report"
)

// explanation shows an answer, and links to what it names.
type explanation struct {
	*screen
	m       *model
	answer  *answer
	text    pane.Text
	links   pane.List
	verbose bool
	// progress stands where the fixes will.
	progress string
}

// explain opens the explanation of an object as of the step on the screen, or else over its session.
func (m *model) explain(target pane.Target) { m.explainScored(target, noFilter) }

func (m *model) explainScored(target pane.Target, filter int) {
	at := new(*m.top().at)
	m.await("Explaining", func(ctx context.Context) outcome {
		a, err := answerAt(ctx, at, target, filter)
		return func() {
			if err != nil {
				m.warn("%s", sentence(err))
				return
			}
			m.push(newExplanation(m, at, a).screen)
		}
	})
}

func newExplanation(m *model, at *pane.Position, a *answer) *explanation {
	e := &explanation{m: m, answer: a}
	e.text.Name, e.links.Name = a.title, "Links"
	e.screen = &screen{
		board: pane.NewBoard(&e.text), name: "Explanation", at: at, subject: a.subject, layout: e.arrange,
		heading: func(width int) draw.Line { return sourceLine(at, width) },
		bindings: []binding{
			{keys: "d", hint: "deciding step", help: "go to the step that decided it", run: m.decidingStep},
			{keys: "v", hint: "more", help: "show or hide the tables", run: func() { e.verbose = !e.verbose; e.show() }},
		},
	}
	if a.job != nil && len(a.job.Causes) > 0 {
		e.board = pane.NewBoard(&e.text, &e.links)
		e.bindings = append(e.bindings,
			binding{keys: "y", hint: "copy fix", help: "copy the commands of the selected fix, or of the first", run: e.copyFix},
			binding{keys: "enter", hint: "link", help: "go to the links; follow the selected one", run: e.followLink},
		)
		e.searchFixes()
	}
	e.show()
	return e
}

func (e *explanation) show() {
	e.text.Show(func(width int) []draw.Line {
		var written strings.Builder
		e.answer.write(&written, report.Terminal{Width: width, Color: true}, report.Options{Verbose: e.verbose})
		lines := draw.Styled(written.String(), width)
		if e.progress != "" {
			lines = append(append(lines, nil), draw.Dim.Wrap(e.progress, width)...)
		}
		return lines
	})
	if e.answer.job != nil {
		e.links.Show(e.at.Links(e.answer.job))
	}
}

func (e *explanation) searchFixes() {
	var ctx context.Context
	ctx, e.stop = context.WithCancel(e.m.ctx)
	e.progress = "Looking for fixes…"
	trials := make(chan int, 1)
	search, options := e.answer.withFixes, fix.Options{KubectlArgs: e.m.options.KubectlArgs, Progress: func(count int) {
		select {
		case trials <- count:
		default: // The screen has yet to show an earlier one.
		}
	}}
	counting, stopCounting := context.WithCancel(ctx)
	e.countTrials(counting, trials)
	e.m.spawn(ctx, func() outcome {
		defer stopCounting()
		fixed, err := search(ctx, options)
		return func() {
			if err != nil {
				e.progress = "The search for fixes failed: " + err.Error()
			} else {
				e.answer, e.progress = fixed, ""
			}
			e.show()
		}
	})
}

func (e *explanation) countTrials(ctx context.Context, trials <-chan int) {
	e.m.spawn(ctx, func() outcome {
		select {
		case <-ctx.Done():
			return nil
		case count := <-trials:
			return func() {
				e.progress = "Looking for fixes: " + text.Count(count, "trial") + "…"
				e.show()
				e.countTrials(ctx, trials)
			}
		}
	})
}

func (e *explanation) followLink() {
	switch target := e.m.target(); target.Kind {
	case "":
		e.board.Focus(&e.links)
	case pane.Fix:
		e.copyFix()
	default:
		e.m.open(target)
	}
}

func (e *explanation) copyFix() {
	at, fixes := e.m.target().Fix, e.answer.job.Fixes
	if at >= len(fixes) || len(fixes[at].Commands) == 0 {
		e.m.say("There are no commands to copy.")
		return
	}
	commands := text.SafeLines(strings.Join(fixes[at].Commands, "\n"))
	e.m.commands = append(e.m.commands, tea.SetClipboard(commands))
	e.m.say("Sent the commands of fix %d to the terminal's clipboard. Nothing was run.", at+1)
}

func (e *explanation) arrange(area draw.Rect) []pane.Slot {
	const tallFrom = 36
	switch {
	case e.answer.job == nil || len(e.answer.job.Causes) == 0:
		return []pane.Slot{pane.In(area, &e.text)}
	case area.Height < tallFrom:
		return []pane.Slot{pane.In(area, &e.text, &e.links)}
	}
	above, below := area.Above(area.Height - min(e.links.Wants(), area.Height/3))
	return []pane.Slot{pane.In(above, &e.text), pane.In(below, &e.links)}
}

// answer is what the explain command would say of an object.
type answer struct {
	// subject has the object's full name, however it was typed.
	subject pane.Target
	title   string
	write   func(io.Writer, report.Terminal, report.Options)
	// job is set for a job or a pod, and so is withFixes, which is slow.
	job       *inspect.JobAnswer
	withFixes func(context.Context, fix.Options) (*answer, error)
}

// answerFor may be slow. A name without a namespace is looked up in all.
func answerFor(ctx context.Context, s *record.Session, target pane.Target) (*answer, error) {
	in, err := s.Inspector()
	if err != nil {
		return nil, err
	}
	asked := in.WithContext(ctx)
	switch target.Kind {
	case pane.Pod:
		pod, err := asked.ExplainPod("", target.Name)
		if err != nil {
			return nil, err
		}
		return podAnswer(in, pod), nil
	case pane.Queue:
		queue, err := asked.ExplainQueue(target.Name)
		return answerOf(target, queue, report.Queue), err
	case pane.Node:
		node, err := asked.ExplainNode(target.Name)
		return answerOf(target, node, report.Node), err
	}
	workload, err := workloadOf(s, in, target)
	if err != nil {
		return nil, err
	}
	job, err := asked.Explain(workload)
	if err != nil {
		return nil, err
	}
	return jobAnswer(in, job), nil
}

func workloadOf(s *record.Session, in *inspect.Inspector, target pane.Target) (*workload.Workload, error) {
	switch {
	case target.Answer != nil:
		return target.Answer.Workload, nil
	case s.State.Jobs.Row(target.Name) >= 0:
		return in.Group(target.Name), nil
	}
	return in.Find("", target.Name)
}

func answerOf[T any](subject pane.Target, facts T, write func(io.Writer, report.Terminal, T, report.Options)) *answer {
	return &answer{
		subject: subject,
		title:   string(subject.Kind) + " " + subject.Name,
		write:   func(w io.Writer, term report.Terminal, o report.Options) { write(w, term, facts, o) },
	}
}

func jobAnswer(in *inspect.Inspector, job *inspect.JobAnswer) *answer {
	a := answerOf(pane.Target{Kind: pane.Job, Name: job.Job, Answer: job}, job, report.Job)
	a.job, a.withFixes = job, func(ctx context.Context, o fix.Options) (*answer, error) {
		// The screen is reading the original.
		fixed := new(*job)
		err := fix.Search(ctx, in, fixed, o)
		return jobAnswer(in, fixed), err
	}
	return a
}

func podAnswer(in *inspect.Inspector, pod *inspect.PodAnswer) *answer {
	a := answerOf(pane.Target{Kind: pane.Pod, Name: pod.Pod, Answer: &pod.JobAnswer}, pod, report.Pod)
	a.job, a.withFixes = &pod.JobAnswer, func(ctx context.Context, o fix.Options) (*answer, error) {
		fixed := new(*pod)
		err := fix.SearchPod(ctx, in, fixed, o)
		return podAnswer(in, fixed), err
	}
	return a
}
