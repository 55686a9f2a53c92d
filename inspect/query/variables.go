package query

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace"
)

// root is what the variables are fields of.
type root struct{}

type variable struct {
	field
	needsInput bool
	// subject is set for one that stands for an object which the step is about.
	subject func(Subjects) string
	// ofStep marks the others that differ from step to step.
	ofStep bool
}

// Subjects names the objects that pod, task, job, queue and node stand for. Any may be empty.
type Subjects struct{ Queue, Job, Pod, Node string }

// SubjectsOf returns those of a step.
func SubjectsOf(e *trace.Event) Subjects { return Subjects{e.Queue, e.Job, e.Pod, e.Node} }

// variables has them in the order to suggest them. It is filled by init, since
// the fields that it declares lead back to it.
var variables []*variable

func init() {
	pod := func(s Subjects) string { return s.Pod }
	session := fact("session", func(*frame, root) sessionView { return sessionView{} })
	statement := fact("statement", func(*frame, root) statementView { return statementView{} })
	scores := figure("scores", func(f *frame, _ root) (*scoreTable, error) { return f.scores() })
	renamed := func(f field, name string) field { f.name = name; return f.asAlias() }
	variables = []*variable{
		subject[podView]("pod", "pod", pod),
		subject[taskView]("task", "pod", pod),
		subject[jobView]("job", "job", func(s Subjects) string { return s.Job }),
		subject[queueView]("queue", "queue", func(s Subjects) string { return s.Queue }),
		subject[nodeView]("node", "node", func(s Subjects) string { return s.Node }),
		{field: figure("step", func(f *frame, _ root) (stepView, error) { e, err := f.event(); return stepView{e}, err }), ofStep: true},
		{field: scores, ofStep: true},
		{field: statement, ofStep: true, needsInput: true},
		{field: session, needsInput: true},
		all[collection[podView]]("pods"), all[collection[taskView]]("tasks"), all[collection[jobView]]("jobs"),
		all[collection[queueView]]("queues"), all[collection[nodeView]]("nodes"), all[everything]("objects"),
		// These are Volcano's names for them.
		{field: renamed(session, "ssn"), needsInput: true},
		{field: renamed(scores, "nodeScores"), ofStep: true},
		{field: renamed(statement, "stmt"), ofStep: true, needsInput: true},
		{field: renamed(statement, "s"), ofStep: true, needsInput: true},
	}
}

func subject[View ~string](name, noun string, pick func(Subjects) string) *variable {
	return &variable{needsInput: true, subject: pick, field: figure(name, func(f *frame, _ root) (View, error) {
		e, err := f.event()
		if err != nil {
			return "", err
		}
		if chosen := pick(SubjectsOf(e)); chosen != "" {
			return View(chosen), nil
		}
		return "", absent("this step is about no %s: name one, as in %s/NAME", noun, name)
	})}
}

func all[Map keyed](name string) *variable {
	return &variable{needsInput: true, field: fact(name, func(*frame, root) (m Map) { return m })}
}

func (v *variable) shape() shape { return shapeOf(v.t, v.name) }

func variableNamed(name string) *variable {
	for _, v := range variables {
		if v.name == name {
			return v
		}
	}
	return nil
}

func variableNames() (names []string) {
	for _, v := range variables {
		if !v.alias {
			names = append(names, v.name)
		}
	}
	return names
}

// About returns the expression with its subjects named, where they are given:
// queue.share becomes queue/test.share, and means the same at every step.
func (e *Expr) About(subjects Subjects) (*Expr, error) {
	typed := e.typed
	// A macro may repeat what it was given.
	uses := slices.SortedFunc(slices.Values(e.uses), func(a, b use) int { return b.offset - a.offset })
	for _, u := range slices.Compact(uses) {
		if u.subject == nil || u.subject(subjects) == "" {
			continue
		}
		before, after := typed[:u.offset], typed[u.offset+len(u.name):]
		typed = before + refer(u.name, u.subject(subjects), after)
	}
	return Compile(typed)
}

// refer returns the expression for an object, such as a "queue", followed by rest.
func refer(variable, name, rest string) string {
	short, long := variable+"/"+name+rest, variable+"s["+strconv.Quote(name)+"]"+rest
	if spellOut(short).String() == spellOut(long).String() {
		return short
	}
	return long
}

// Subjects returns an object as a subject, with the others that it belongs to at a step.
func (s *Scope) Subjects(key cluster.Key, step int) (subjects Subjects) {
	f := s.frame(context.Background(), step)
	switch name := qualified(key); key.Kind {
	case cluster.KindPod:
		pod, _ := placement(name).now(f) // What is not known stays empty.
		subjects = Subjects{Job: pod.Job, Pod: name, Node: pod.Node}
	case cluster.KindPodGroup:
		subjects.Job = name
	case cluster.KindQueue:
		return Subjects{Queue: name}
	case cluster.KindNode:
		return Subjects{Node: name}
	}
	subjects.Queue = jobFigures(subjects.Job).now(f).Queue
	return subjects
}

// ReferenceTo returns the expression for any object.
func ReferenceTo(key cluster.Key) string {
	name := qualified(key)
	if variable := viewNames[key.Kind]; variable != "" {
		return refer(variable, name, "")
	}
	return "objects[" + strconv.Quote(strings.ToLower(string(key.Kind))+"/"+name) + "]"
}
