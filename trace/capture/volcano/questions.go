package volcano

import (
	"cmp"
	"slices"

	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture/peek"
)

// A question is one that the session has put to its plugins and that has yet
// to be answered. The session passes on only the result, so each plugin's own
// function is probed where the result would not tell who said what.
type question struct {
	point trace.Point
	// event is -1 for a question that is recorded only if it is refused.
	event      int
	queue, job string
	gang       trace.Gang
	verdicts   []trace.Verdict
	// heard counts the plugins whose answers have been seen.
	heard int
}

// byVote reports whether plugins may abstain at a point, and a tier with a
// vote in favour settles it. At the others, one refusal is all that counts.
func byVote(point trace.Point) bool {
	return point == trace.PointEnqueueable || point == trace.PointJobPipelined
}

func (r *recorder) asking(point trace.Point) func() bool {
	return func() bool { return r.question != nil && r.question.point == point }
}

func (r *recorder) newQuestion(point trace.Point) *question {
	r.question = &question{point: point, event: -1, queue: r.queue, job: r.job}
	for _, v := range r.voters[point] {
		r.question.verdicts = append(r.question.verdicts, trace.Verdict{Plugin: v.plugin, Tier: v.tier, Outcome: trace.Unknown})
	}
	return r.question
}

// put records a question at once, so that it stays unknown if the capture
// ends before the answer.
func (r *recorder) put(depth uint8, point trace.Point, detail trace.Detail) {
	a := r.newQuestion(point)
	a.event = r.add(depth, trace.Event{Kind: trace.KindAsk, Point: point, Outcome: trace.Unknown, Verdicts: a.verdicts, Detail: detail})
}

func (r *recorder) awaitedVoter() peek.Code {
	a := r.question
	if a == nil || a.event < 0 || a.heard == len(a.verdicts) || len(a.verdicts) == 1 && !byVote(a.point) {
		return 0
	}
	return r.voters[a.point][a.heard].code
}

func (r *recorder) vote(results struct{ Vote peek.Value }) {
	a := r.question
	if byVote(a.point) {
		a.verdicts[a.heard].Outcome = outcomesBySign[cmp.Compare(peek.As[int](results.Vote), 0)]
	} else {
		a.verdicts[a.heard].Outcome = a.outcomeOf(peek.As[bool](results.Vote))
	}
	a.heard++
}

var outcomesBySign = map[int]trace.Outcome{-1: trace.Reject, 0: trace.Abstain, 1: trace.Permit}

func (a *question) outcomeOf(yes bool) trace.Outcome {
	if yes == (a.point == trace.PointOverused) {
		return trace.Reject
	}
	return trace.Permit
}

func (r *recorder) answer(results struct{ Yes bool }) {
	a, outcome := r.question, r.question.outcomeOf(results.Yes)
	r.question, r.events[a.event].Outcome = nil, outcome
	r.cleared = a.point == trace.PointAllocatable && outcome == trace.Permit
	r.discardDue = a.point == trace.PointJobPipelined && outcome == trace.Reject
	a.settle(outcome)
	if at := slices.IndexFunc(a.verdicts, func(v trace.Verdict) bool { return v.Outcome == trace.Reject }); at >= 0 {
		rejection := a.verdicts[at]
		a.verdicts[at] = unexplained(rejection) // This stands if the capture ends while the figures are read.
		a.verdicts[at] = r.explained(a, rejection)
	}
}

// settle fills in what follows from the result for the plugins not heard.
func (a *question) settle(result trace.Outcome) {
	heard := a.verdicts[:a.heard]
	for i := a.heard; i < len(a.verdicts); i++ {
		v := &a.verdicts[i]
		switch {
		case slices.ContainsFunc(heard, func(h trace.Verdict) bool {
			return h.Outcome == trace.Reject || byVote(a.point) && h.Outcome == trace.Permit && h.Tier < v.Tier
		}):
			v.Outcome = trace.NotAsked
		case result == trace.Permit && !byVote(a.point), result == trace.Reject && len(a.verdicts) == a.heard+1:
			v.Outcome = result
		}
	}
}

type jobArgument struct{ Obj peek.Value }

func (a jobArgument) name() string { return peek.As[jobName](a.Obj).UID }

func (r *recorder) askEnqueueable(job jobArgument) {
	if r.enterTurn(job.name()) {
		r.put(underTurn, trace.PointEnqueueable, nil)
	}
}

func (r *recorder) admit(job jobArgument) {
	if !r.enterTurn(job.name()) {
		return
	}
	admission := trace.Event{Kind: trace.KindAdmit}
	if r.jobs[r.job].group.Spec.MinResources == nil {
		admission.Verdicts = []trace.Verdict{{Outcome: trace.Permit, Code: trace.CodeNoMinResources}}
	}
	r.add(underTurn, admission)
}

func (r *recorder) askOverused(args struct{ Queue struct{ Name string } }) {
	r.leaveTurn()
	if r.focus == "" || r.holdsFocus(args.Queue.Name) {
		r.enterQueue(args.Queue.Name)
		r.put(underQueue, trace.PointOverused, nil)
	}
}

func (r *recorder) holdsFocus(queue string) bool {
	for _, j := range r.jobs {
		if j.queue == queue && r.focus.Includes(j.group) {
			return true
		}
	}
	return false
}

func (r *recorder) askAllocatable(args struct{ Candidate task }) {
	if r.enterTask(&args.Candidate) {
		r.put(underTask, trace.PointAllocatable, nil)
	}
}

func (r *recorder) askPreemptive(args struct{ Candidates []task }) {
	if len(args.Candidates) > 0 && r.enterTask(&args.Candidates[0]) {
		r.put(underTask, trace.PointPreemptive, nil)
	}
}

// awaitsReadiness spares the stops at which the question is only repeated.
func (r *recorder) awaitsReadiness() bool {
	return r.following(allocate, backfill)() && !r.readinessKnown
}

func (r *recorder) askGang(point trace.Point) func(jobArgument) {
	return func(job jobArgument) {
		if !r.enterTurn(job.name()) {
			return
		}
		gang, depth := r.jobs[r.job].status().Gang, underTurn
		if last := r.events[len(r.events)-1].Kind; point == trace.PointJobReady && (last == trace.KindAllocate || last == trace.KindPipeline) {
			depth = underTask
		}
		r.put(depth, point, &gang)
		r.question.gang, r.readinessKnown = gang, r.readinessKnown || point == trace.PointJobReady
	}
}

func (r *recorder) tracesValidity() bool {
	return r.action != "" && len(r.jobs) <= maxValidityJobs && (r.validityAction == "" || r.validityAction == r.action)
}

func (r *recorder) askValid(job jobArgument) {
	r.validityAction = r.action
	if name := job.name(); r.follows(name) {
		a := r.newQuestion(trace.PointJobValid)
		a.queue, a.job = r.jobs[name].queue, name
	}
}

func (r *recorder) answerValid(results struct{ Failure *struct{ Reason string } }) {
	a := r.question
	r.question = nil
	if results.Failure == nil {
		return
	}
	gang := r.jobs[a.job].status().Gang
	if len(a.verdicts) == 1 {
		v := &a.verdicts[0]
		v.Outcome, v.Code, v.Subject = trace.Reject, trace.CodeUnreadable, results.Failure.Reason
		if results.Failure.Reason == vcscheduling.NotEnoughPodsReason {
			v.Code, v.Subject, v.Limits = trace.CodeTooFewPods, "", tooFewPods(gang, gang.Ready+gang.Pipelined+gang.Pending)
		}
	}
	r.leaveTurn()
	r.queue = ""
	r.add(underAction, trace.Event{
		Kind: trace.KindAsk, Point: a.point, Outcome: trace.Reject, Queue: a.queue, Job: a.job, Verdicts: a.verdicts, Detail: &gang,
	})
}

// awaitsTask is true throughout the actions that show a pod to no plugin sooner.
func (r *recorder) awaitsTask() bool {
	return r.in(backfill, preempt)() || r.following(allocate, reclaim)()
}

func (r *recorder) askPrePredicate(args struct{ Task task }) {
	if r.enterTask(&args.Task) {
		r.newQuestion(trace.PointPrePredicate)
		r.tested = true
	}
}

func (r *recorder) answerPrePredicate(results struct{ Err peek.Value }) {
	verdicts := r.question.verdicts
	r.question = nil
	if results.Err.Type() == "" {
		return
	}
	code, subject := podRefusal(errorText(results.Err))
	// Only one plugin has these words.
	at := slices.IndexFunc(verdicts, func(v trace.Verdict) bool { return v.Plugin == "predicates" })
	if at >= 0 && code != trace.CodeUnreadable {
		verdicts[at].Outcome, verdicts[at].Code, verdicts[at].Subject = trace.Reject, code, subject
	} else {
		verdicts = append(verdicts, trace.Verdict{Outcome: trace.Reject, Code: code, Subject: subject})
	}
	r.add(underTask, trace.Event{Kind: trace.KindAsk, Point: trace.PointPrePredicate, Outcome: trace.Reject, Verdicts: verdicts})
	r.failed[r.task.TaskRole] = r.task.pod()
}

// errorText returns an error's message if that can be had without calling
// into the process, and else its type.
func errorText(held peek.Value) string {
	switch held.Type() {
	case "*errors.errorString":
		return peek.As[struct{ S string }](held).S
	case "*fmt.wrapError":
		return peek.As[struct{ Msg string }](held).Msg
	}
	return "an error of type " + held.Type()
}
