package volcano

import (
	"slices"

	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture/peek"
)

// ask is a question that the session has put to its plugins and that has yet
// to be answered. The session passes on only the result, so each plugin's own
// function is probed where the result would not tell who said what.
type ask struct {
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
	return func() bool { return r.ask != nil && r.ask.point == point }
}

func (r *recorder) newAsk(point trace.Point) *ask {
	r.ask = &ask{point: point, event: -1, queue: r.queue, job: r.job}
	for _, v := range r.voters[point] {
		r.ask.verdicts = append(r.ask.verdicts, trace.Verdict{Plugin: v.plugin, Tier: v.tier, Outcome: trace.Unknown})
	}
	return r.ask
}

// put records a question at once, so that it stays unknown if the capture
// ends before the answer.
func (r *recorder) put(depth uint8, point trace.Point, detail trace.Detail) {
	a := r.newAsk(point)
	a.event = r.add(depth, trace.Event{Kind: trace.KindAsk, Point: point, Outcome: trace.Unknown, Verdicts: a.verdicts, Detail: detail})
}

func (r *recorder) awaitedVoter() peek.Code {
	a := r.ask
	if a == nil || a.event < 0 || a.heard == len(a.verdicts) || len(a.verdicts) == 1 && !byVote(a.point) {
		return 0
	}
	return r.voters[a.point][a.heard].code
}

func (r *recorder) vote(results struct{ Vote peek.Value }) error {
	a := r.ask
	var outcome trace.Outcome
	if byVote(a.point) {
		vote, err := peek.As[int](results.Vote)
		if err != nil {
			return err
		}
		outcome = [...]trace.Outcome{trace.Reject, trace.Abstain, trace.Permit}[min(max(vote, -1), 1)+1]
	} else {
		yes, err := peek.As[bool](results.Vote)
		if err != nil {
			return err
		}
		outcome = a.outcomeOf(yes)
	}
	a.verdicts[a.heard].Outcome = outcome
	a.heard++
	return nil
}

func (a *ask) outcomeOf(yes bool) trace.Outcome {
	if yes == (a.point == trace.PointOverused) {
		return trace.Reject
	}
	return trace.Permit
}

func (r *recorder) answer(results struct{ Yes bool }) error {
	a, outcome := r.ask, r.ask.outcomeOf(results.Yes)
	r.ask, r.events[a.event].Outcome = nil, outcome
	r.cleared = a.point == trace.PointAllocatable && outcome == trace.Permit
	r.discardDue = a.point == trace.PointJobPipelined && outcome == trace.Reject
	a.settle(outcome)
	for i := range a.verdicts {
		if a.verdicts[i].Outcome == trace.Reject {
			return r.explainRejection(a, &a.verdicts[i])
		}
	}
	return nil
}

// settle fills in what follows from the result for the plugins not heard.
func (a *ask) settle(result trace.Outcome) {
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

func (r *recorder) turnOf(args jobArgument) (bool, error) {
	name, err := peek.As[jobName](args.Obj)
	if err != nil {
		return false, err
	}
	return r.enterTurn(name.UID)
}

func (r *recorder) askEnqueueable(args jobArgument) error {
	followed, err := r.turnOf(args)
	if followed && err == nil {
		r.put(underTurn, trace.PointEnqueueable, nil)
	}
	return err
}

func (r *recorder) admit(args jobArgument) error {
	followed, err := r.turnOf(args)
	if !followed || err != nil {
		return err
	}
	admission := trace.Event{Kind: trace.KindAdmit}
	if r.jobs[r.job].group.Spec.MinResources == nil {
		admission.Verdicts = []trace.Verdict{{Outcome: trace.Permit, Code: trace.CodeNoMinResources}}
	}
	r.add(underTurn, admission)
	return nil
}

func (r *recorder) askOverused(args struct{ Queue struct{ Name string } }) error {
	r.leaveTurn()
	if r.focus == "" || r.holdsFocus(args.Queue.Name) {
		r.enterQueue(args.Queue.Name)
		r.put(underQueue, trace.PointOverused, nil)
	}
	return nil
}

func (r *recorder) holdsFocus(queue string) bool {
	for _, j := range r.jobs {
		if j.queue == queue && r.focus.Includes(j.group) {
			return true
		}
	}
	return false
}

func (r *recorder) askAllocatable(args struct{ Candidate task }) error {
	return r.askOfTask(trace.PointAllocatable, &args.Candidate)
}

func (r *recorder) askPreemptive(args struct{ Candidates []task }) error {
	if len(args.Candidates) == 0 {
		return nil
	}
	return r.askOfTask(trace.PointPreemptive, &args.Candidates[0])
}

func (r *recorder) askOfTask(point trace.Point, t *task) error {
	followed, err := r.enterTask(t)
	if followed {
		r.put(underTask, point, nil)
	}
	return err
}

// awaitsReadiness spares the stops at which the question is only repeated.
func (r *recorder) awaitsReadiness() bool {
	return r.following(allocate, backfill)() && !r.readinessKnown
}

func (r *recorder) askGang(point trace.Point) func(jobArgument) error {
	return func(args jobArgument) error {
		if followed, err := r.turnOf(args); !followed || err != nil {
			return err
		}
		status, err := r.jobs[r.job].status()
		if err != nil {
			return err
		}
		depth := underTurn
		if last := r.events[len(r.events)-1].Kind; point == trace.PointJobReady && (last == trace.KindAllocate || last == trace.KindPipeline) {
			depth = underTask
		}
		r.put(depth, point, &status.Gang)
		r.ask.gang, r.readinessKnown = status.Gang, r.readinessKnown || point == trace.PointJobReady
		return nil
	}
}

func (r *recorder) tracesValidity() bool {
	return r.action != "" && len(r.jobs) <= maxValidityJobs && (r.validityAction == "" || r.validityAction == r.action)
}

func (r *recorder) askValid(args jobArgument) error {
	r.validityAction = r.action
	name, err := peek.As[jobName](args.Obj)
	if j := r.jobs[name.UID]; j != nil && r.focus.Includes(j.group) {
		a := r.newAsk(trace.PointJobValid)
		a.queue, a.job = j.queue, name.UID
	}
	return err
}

func (r *recorder) answerValid(results struct{ Failure *struct{ Reason string } }) error {
	a := r.ask
	if r.ask = nil; results.Failure == nil {
		return nil
	}
	status, err := r.jobs[a.job].status()
	if err != nil {
		return err
	}
	if len(a.verdicts) == 1 {
		v := &a.verdicts[0]
		v.Outcome, v.Code, v.Subject = trace.Reject, trace.CodeUnreadable, results.Failure.Reason
		if results.Failure.Reason == vcscheduling.NotEnoughPodsReason {
			gang := status.Gang
			v.Code, v.Subject, v.Limits = trace.CodeTooFewPods, "", tooFewPods(gang, gang.Ready+gang.Pipelined+gang.Pending)
		}
	}
	r.leaveTurn()
	r.queue = ""
	r.add(underAction, trace.Event{
		Kind: trace.KindAsk, Point: a.point, Outcome: trace.Reject, Queue: a.queue, Job: a.job, Verdicts: a.verdicts, Detail: &status.Gang,
	})
	return nil
}

// awaitsTask is true throughout the actions that show a pod to no plugin sooner.
func (r *recorder) awaitsTask() bool {
	return r.in(backfill, preempt)() || r.following(allocate, reclaim)()
}

func (r *recorder) askPrePredicate(args struct{ Task task }) error {
	followed, err := r.enterTask(&args.Task)
	if followed {
		r.newAsk(trace.PointPrePredicate)
		r.tested = true
	}
	return err
}

func (r *recorder) answerPrePredicate(results struct{ Err peek.Value }) error {
	verdicts := r.ask.verdicts
	if r.ask = nil; results.Err.Type() == "" {
		return nil
	}
	message, err := errorText(results.Err)
	code, subject := podRefusal(message)
	// Only one plugin has these words.
	if at := slices.IndexFunc(verdicts, func(v trace.Verdict) bool { return v.Plugin == "predicates" }); at >= 0 && code != trace.CodeUnreadable {
		verdicts[at].Outcome, verdicts[at].Code, verdicts[at].Subject = trace.Reject, code, subject
	} else {
		verdicts = append(verdicts, trace.Verdict{Outcome: trace.Reject, Code: code, Subject: subject})
	}
	r.add(underTask, trace.Event{Kind: trace.KindAsk, Point: trace.PointPrePredicate, Outcome: trace.Reject, Verdicts: verdicts})
	r.failed[r.task.TaskRole] = r.task.pod()
	return err
}

// errorText returns an error's message if that can be had without calling
// into the process, and else its type.
func errorText(held peek.Value) (string, error) {
	switch held.Type() {
	case "*errors.errorString":
		text, err := peek.As[struct{ S string }](held)
		return text.S, err
	case "*fmt.wrapError":
		text, err := peek.As[struct{ Msg string }](held)
		return text.Msg, err
	}
	return "an error of type " + held.Type(), nil
}
