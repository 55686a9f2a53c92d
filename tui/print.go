package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/query"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/tui/draw"
	"github.com/vcdebug/vcdebug/tui/pane"
)

var expressionHelp = topic{"Expressions: CEL, as of the current step", [][2]string{
	{"pod task job", "the subjects of the step or of the selected row, with queue and node"},
	{"queue/test", "any object by name; pods, jobs, queues and nodes hold them all"},
	{"step scores", "the step, its table of nodes, and likewise statement and session"},
	{"for example", "pod.spec.tolerations"},
	{"", "node.idle.nvidia.com/gpu"},
	{"", "nodes.filter(n, nodes[n].idle.memory < 4Gi)"},
}}

// completeExpression offers the first way to go on.
func (m *model) completeExpression(typed string) string {
	at := m.top().at
	whole := query.Complete(at.Scope, at.Step, typed)
	if len(whole) == 0 || typed == "" || slices.Contains(whole, typed) {
		return ""
	}
	return whole[0][len(typed):]
}

var targetKinds = map[pane.TargetKind]cluster.Kind{
	pane.Pod: cluster.KindPod, pane.Job: cluster.KindPodGroup, pane.Queue: cluster.KindQueue, pane.Node: cluster.KindNode,
}

// objectsHere lists the selected object or the step's subject, and then those that it belongs to.
func (m *model) objectsHere() (keys []cluster.Key, subjects query.Subjects) {
	at, target := m.top().at, m.subject()
	subjects = query.SubjectsOf(at.Current())
	switch kind, isObject := targetKinds[target.Kind]; {
	case target.Kind == pane.Job && target.Answer != nil && target.Answer.Workload.PodGroup == nil:
		keys, subjects = []cluster.Key{target.Answer.Workload.Owner}, query.Subjects{}
	case target.Kind == pane.Job && target.Answer != nil:
		keys = []cluster.Key{kind.Named(target.Answer.Workload.Group)}
	case isObject:
		keys = []cluster.Key{kind.Named(target.Name)}
	}
	if len(keys) > 0 {
		// A node in a table of scores leaves the pod that the table is for.
		own := at.Scope.Subjects(keys[0], at.Step)
		if keys[0].Kind == cluster.KindNode {
			subjects.Node = own.Node
		} else {
			subjects = own
		}
	}
	for _, key := range []cluster.Key{
		cluster.KindPod.Named(subjects.Pod), cluster.KindPodGroup.Named(subjects.Job),
		cluster.KindQueue.Named(subjects.Queue), cluster.KindNode.Named(subjects.Node),
	} {
		if key.Name != "" {
			keys = lists.AppendNew(keys, key)
		}
	}
	return keys, subjects
}

// compileHere reads an expression, and names its subjects so that it keeps its meaning at other steps.
func (m *model) compileHere(typed string) (*query.Expr, bool) {
	e, err := query.Compile(typed)
	if err == nil {
		_, subjects := m.objectsHere()
		e, err = e.About(subjects)
	}
	if err != nil {
		m.refuse(err)
	}
	return e, err == nil
}

// refuse leaves the case of a message alone, since it may begin with a field's name.
func (m *model) refuse(err error) {
	if message := err.Error(); strings.HasSuffix(message, "?") {
		m.warn("%s", message)
	} else {
		m.warn("%s.", message)
	}
}

func (m *model) printCommand(_, typed string) {
	if e, ok := m.compileHere(typed); ok {
		m.print(e, m.width-len(e.String())-len("  = "), nil)
	}
}

// showYAML opens the first of the objects here. On that page, y goes on to the next.
func (m *model) showYAML() {
	keys, _ := m.objectsHere()
	sources := lists.Map(keys, query.ReferenceTo)
	if at := m.top().at; at.Has(at.Step) {
		sources = append(sources, "step")
	}
	if len(sources) == 0 {
		m.say("Select a job, pod, queue or node first, or type :p.")
		return
	}
	m.turnTo(sources)
}

func (m *model) turnTo(sources []string) {
	if e, err := query.Compile(sources[0]); err != nil {
		m.refuse(err)
	} else {
		m.print(e, 0, append(slices.Clone(sources[1:]), sources[0]))
	}
}

// print shows a value as a notice if it fits in room, and else on a page, where y goes on to the next sources.
func (m *model) print(e *query.Expr, room int, next []string) {
	const mostOnAPage = 50_000
	at := new(*m.top().at)
	m.await("Evaluating", func(ctx context.Context) outcome {
		value, err := e.Eval(ctx, at.Scope, at.Step)
		if err != nil {
			return func() { m.refuse(err); m.remember(e) }
		}
		if line, whole := value.Line(max(room, 0)); whole {
			return func() { m.say("%s = %s", e, line); m.remember(e) }
		}
		lines := yamlLines(value.Cut(mostOnAPage).YAML())
		return func() { m.showValue(at, e, lines, next) }
	})
}

const valueScreen = "Value"

func (m *model) showValue(at *pane.Position, e *query.Expr, lines []draw.Line, next []string) {
	subject := m.subject()
	if m.top().name == valueScreen {
		m.pop()
	}
	page := &pane.Text{Name: e.String()}
	page.Show(func(width int) []draw.Line { return wrapLines(lines, width) })
	when := "the end of the session"
	if at.Has(at.Step) {
		when = fmt.Sprint("step ", at.Step+1)
	}
	s := single(valueScreen, page, at, func(int) draw.Line {
		return draw.Dim.Textf("As of %s. Objects have only what scheduling reads.", when)
	})
	s.subject = subject
	last := binding{keys: "w", help: "go to the step that last changed this value", run: func() { m.goToChange(e, false) }}
	if e.Watchable() == nil {
		last.hint = "last change"
	}
	s.bindings = []binding{last}
	if len(next) > 1 {
		kind, _, _ := strings.Cut(strings.Replace(next[0], "s[", "/", 1), "/")
		s.bindings = append(s.bindings, binding{keys: "y", hint: kind, help: "the next of the pod, its job, queue and node, and the step", run: func() { m.turnTo(next) }})
	}
	m.push(s)
}

// yamlLines sets keys and comments apart from values. A line that only looks like one gets a wrong colour at worst.
func yamlLines(document string) (lines []draw.Line) {
	for line := range strings.Lines(document) {
		line = strings.TrimSuffix(line, "\n")
		rest, _, _ := strings.Cut(" "+line, " # ")
		rest = strings.TrimPrefix(rest, " ")
		key := rest[:strings.Index(rest+" ", ": ")+1]
		lines = append(lines, draw.Join(draw.Accent.Text(key), draw.Plain.Text(rest[len(key):]), draw.Dim.Text(line[len(rest):])))
	}
	return lines
}

func wrapLines(lines []draw.Line, width int) []draw.Line {
	wrapped := make([]draw.Line, 0, len(lines))
	for _, line := range lines {
		// A line has no more columns than bytes, which are quicker to count.
		if plain := line.String(); len(plain) > width && line.Width() > width {
			wrapped = append(wrapped, draw.Plain.Wrap(plain, width)...)
		} else {
			wrapped = append(wrapped, line)
		}
	}
	return wrapped
}
