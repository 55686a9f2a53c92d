package trace

import (
	"slices"
	"strings"
)

// Selection picks events. Its zero value picks all; each field narrows that.
type Selection struct {
	// Job is a PodGroup's "namespace/name". Pod may lack its namespace.
	Job, Pod, Queue, Node string
	Action                string
	// Depth is the number of levels to show.
	Depth int
}

// Events returns the indexes of the events that match, of the events below
// them and of those above them, in order.
func (sel Selection) Events(s *Session) []int {
	var picked, path []int
	action, matchEnd, lastPicked := "", 0, -1
	for i := range s.Events {
		e := &s.Events[i]
		for len(path) > 0 && s.Events[path[len(path)-1]].Depth >= e.Depth {
			path = path[:len(path)-1]
		}
		path = append(path, i)
		if len(path) == 1 {
			action = actionName(e)
		}
		if i >= matchEnd {
			if sel.Action != "" && sel.Action != action || !sel.matches(e) {
				continue
			}
			matchEnd = s.End(i)
		}
		for level, above := range path {
			if above > lastPicked && (sel.Depth == 0 || level < sel.Depth) {
				picked, lastPicked = append(picked, above), above
			}
		}
	}
	return picked
}

func actionName(e *Event) string {
	if action, ok := e.Detail.(*Action); ok {
		return action.Name
	}
	return e.Kind.String()
}

func (sel Selection) matches(e *Event) bool {
	return (sel.Job == "" || e.Job == sel.Job) &&
		(sel.Queue == "" || e.Queue == sel.Queue || grantsTo(e, sel.Queue)) &&
		(sel.Pod == "" || sel.namesPod(e)) &&
		(sel.Node == "" || e.Node == sel.Node || hasOperation(e, func(op Operation) bool { return op.Node == sel.Node }))
}

func (sel Selection) namesPod(e *Event) bool {
	if attempt, ok := e.Detail.(*Attempt); ok &&
		slices.ContainsFunc(attempt.Candidates, func(c Candidate) bool { return sel.isPod(c.Pod) }) {
		return true
	}
	return sel.isPod(e.Pod) || hasOperation(e, func(op Operation) bool { return sel.isPod(op.Pod) })
}

func (sel Selection) isPod(name string) bool {
	namespace, found := strings.CutSuffix(name, sel.Pod)
	return found && (namespace == "" || strings.HasSuffix(namespace, "/"))
}

func hasOperation(e *Event, matches func(Operation) bool) bool {
	statement, ok := e.Detail.(*Statement)
	return ok && slices.ContainsFunc(statement.Operations, matches)
}

func grantsTo(e *Event, queue string) bool {
	round, ok := e.Detail.(*ShareRound)
	return ok && slices.ContainsFunc(round.Grants, func(g Grant) bool { return g.Queue == queue })
}
