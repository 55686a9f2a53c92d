// Package asof explains a job, pod, queue or node as of one step of a session.
// Where things stand it reads from the recorded steps. What the plugins would
// say there it asks of a re-run, if that agrees with the record so far.
package asof

import (
	"errors"
	"fmt"
	"strings"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/state"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// Step is a session once one of its steps is taken.
type Step struct {
	Inspector *inspect.Inspector
	State     *state.State
	At        int
	// Owner returns the name by which a person knows a PodGroup.
	Owner func(job string) string
}

// Answer says how one object stands.
type Answer struct {
	Step int
	// Subject is as "node gpu-1", and Verdict completes it.
	Subject, Verdict string
	// Facts are from the record.
	Facts []string
	// Asked holds what the plugins answer at this step, though the session may not ask them here.
	Asked []string
	// Derived is set if those are this release's answers, for the steps of another program or release.
	Derived bool
	// Unasked says why they could not be asked.
	Unasked error
	// Next says what the session goes on to do about it.
	Next string
}

// mostNamed bounds the names in a sentence.
const mostNamed = 5

func (s Step) answer(kind, name string) *Answer {
	return &Answer{Step: s.At, Subject: kind + " " + name}
}

// doubt qualifies the verdict unless the record shows every step that bears on it.
func (a *Answer) doubt(shown bool) {
	if !shown {
		a.Verdict += ", by the captured steps alone"
		a.fact("Steps that were not captured may have changed any of this")
	}
}

func (a *Answer) fact(format string, args ...any) {
	a.Facts = append(a.Facts, fmt.Sprintf(format, args...))
}

func (a *Answer) asked(format string, args ...any) {
	a.Asked = append(a.Asked, fmt.Sprintf(format, args...))
}

func (a *Answer) refusals(lead string, point trace.Point, checks []scheduler.Check) {
	for _, check := range checks {
		if check.Outcome == trace.Reject {
			a.asked("%s %s", lead, narrate.Verdict(point, check.Verdict))
		}
	}
}

// probe asks the plugins. That the re-run departs from the record is part of the answer, and no error.
func (s Step) probe(a *Answer, ask func(*scheduler.Probe)) (*Answer, error) {
	replay, err := s.Inspector.Replay()
	if err != nil {
		return nil, err
	}
	a.Derived, err = replay.Derived, replay.ProbeAt(s.At, ask)
	if _, departed := errors.AsType[*scheduler.DepartedError](err); departed {
		a.Unasked, err = err, nil
	}
	return a, err
}

func (s Step) events() []trace.Event { return s.Inspector.Session().Events }

// last returns the latest step so far that matches, or -1.
func (s Step) last(matches func(*trace.Event) bool) int {
	i, events := s.At, s.events()
	for i >= 0 && !matches(&events[i]) {
		i--
	}
	return i
}

// next words the first later step that matches.
func (s Step) next(matches func(*trace.Event) bool, otherwise string) string {
	for i, events := s.At+1, s.events(); i < len(events); i++ {
		if matches(&events[i]) {
			return "Next, at " + s.words(i)
		}
	}
	return otherwise
}

func (s Step) words(i int) string {
	lead, rest := narrate.Parts(s.Inspector.Session(), i, s.Owner(s.events()[i].Job))
	return fmt.Sprintf("step %d: %s%s", i+1, lead, rest)
}

func moves(e *trace.Event) bool {
	return e.Kind == trace.KindAllocate || e.Kind == trace.KindPipeline || e.Kind == trace.KindEvict
}

// pods returns the session's pods that keep says yes to. Was is their state before the session.
func (s Step) pods(keep func(state.Pod) bool) (pods []state.Value[state.Pod]) {
	for row := range s.State.Pods.Len() {
		if pod := s.State.Pods.At(row, s.At); keep(pod.Now) {
			pod.Was = s.State.Pods.At(row, -1).Now
			pods = append(pods, pod)
		}
	}
	return pods
}

var moveWords = []struct {
	status taskstatus.Status
	words  string
}{
	{taskstatus.Allocated, "Allocated, and not committed"}, {taskstatus.Binding, "Allocated and committed"},
	{taskstatus.Pipelined, "Promised room that is being freed"}, {taskstatus.Releasing, "Evicted"},
}

// moved lists those of the pods that the steps so far have moved.
func (a *Answer) moved(pods []state.Value[state.Pod], word func(state.Value[state.Pod]) string) {
	for _, move := range moveWords {
		some := lists.Filter(pods, func(pod state.Value[state.Pod]) bool { return pod.Now.Status == move.status && pod.Now != pod.Was })
		if len(some) > 0 {
			a.fact("%s: %s", move.words, text.List(lists.Map(some, word), mostNamed))
		}
	}
}

func bare(name string) string { return name[strings.IndexByte(name, '/')+1:] }
