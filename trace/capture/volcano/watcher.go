package volcano

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture/peek"
	"github.com/vcdebug/vcdebug/trace/capture/probe"
)

// A watcher waits for a session in three stages, each dearer and rarer than the last. It
// looks at the jobs of every session, follows the steps of one that has the job
// wanted, and at the end reads the input of one whose steps were.
type watcher struct {
	recorder
	wanted probe.Wanted
	seen   probe.Seen
	// pc is the scheduler, which never moves.
	pc peek.Value
	// lost holds the wanted jobs that the last look found without a queue, with its name.
	lost map[string]string
	// promising is the outcome of the last look.
	promising bool
}

func (w *watcher) Seen() probe.Seen { return w.seen }

func (w *watcher) Probes() []probe.Probe {
	known := func() bool { return w.pc.Address() != 0 }
	between := func() bool { return known() && w.stage == betweenSessions }
	promising := func() bool { return w.promising }
	return append(w.stepProbes(),
		probe.Entry(runOnce, func() bool { return !known() }, func(args struct{ Pc peek.Value }) { w.pc = args.Pc }),
		probe.Return(openSession, between, w.lookAtJobs),
		probe.Return(openSession, between, w.follow).HoldingAll().If(promising),
		probe.Entry(statusesWritten, w.at(closing), w.lookAtSteps),
		probe.Entry(statusesWritten, w.at(closing), w.keep).HoldingAll().If(promising),
	)
}

// ownTurn lists the kinds of step that a job has only while it waits.
var ownTurn = []trace.Kind{
	trace.KindTurn, trace.KindTask, trace.KindAdmit, trace.KindFilter, trace.KindScore, trace.KindChoice, trace.KindAllocate,
	trace.KindPipeline, trace.KindAttempt, trace.KindCommit, trace.KindDiscard, trace.KindHold,
}

// onlyOf reports whether the steps wanted are all of these kinds.
func (w *watcher) onlyOf(kinds ...trace.Kind) bool {
	return len(w.wanted.Kinds) > 0 && !slices.ContainsFunc(w.wanted.Kinds, func(k trace.Kind) bool { return !slices.Contains(kinds, k) })
}

func (w *watcher) lookAtJobs(results struct {
	Session struct{ Jobs, Queues map[string]peek.Value }
}) {
	w.seen.Sessions++
	w.heads.nextSession()
	mustWait := w.onlyOf(ownTurn...)
	w.promising, w.lost, w.seen.MissingQueue = w.focus == "" && !mustWait, nil, ""
	present := false
	for name, info := range results.Session.Jobs {
		if w.focus != "" && !w.focus.Includes(w.heads.of(name, info)) || w.promising {
			continue
		}
		progress := peek.As[jobProgress](info)
		present = true
		w.promising = (!mustWait || waits(progress.PodGroup.PodGroup.Status.Phase, int(progress.TaskStatusIndex[statusPending]))) &&
			(w.wanted.Queue == "" || probe.Matches(w.wanted.Queue, peek.As[jobPlace](info).Queue))
	}
	skips := len(w.wanted.Kinds) == 0 || slices.Contains(w.wanted.Kinds, trace.KindSkip)
	if skips || w.focus != "" && !present {
		_ = tryShared(func() { w.lookAtCache(results.Session.Jobs, results.Session.Queues) }) // The next session has another look.
		w.promising = w.promising || skips && len(w.lost) > 0
	}
}

// lookAtCache finds the jobs that no session is given for want of their queue. The cache may
// change meanwhile, so this is a hint: a session that is kept has them read again, with every thread held.
func (w *watcher) lookAtCache(jobs, queues map[string]peek.Value) {
	w.lost = map[string]string{}
	cache := peek.As[schedulerCache](peek.As[schedulerState](w.pc).Cache)
	for name, info := range peek.As[map[string]peek.Value](cache.Jobs) {
		if _, given := jobs[name]; given {
			continue
		}
		place := peek.As[jobPlace](info)
		if _, exists := queues[place.Queue]; !exists && place.PodGroup.Address() != 0 && w.focus.Includes(w.heads.of(name, info)) {
			if w.lost[name] = place.Queue; w.focus != "" {
				w.seen.MissingQueue = place.Queue
			}
		}
	}
}

func (w *watcher) follow(results struct{ Session sessionState }) {
	w.seen.Followed++
	w.beginSession(struct{ Pc schedulerState }{peek.As[schedulerState](w.pc)})
	w.open(&results.Session)
	// Asking after validity takes a hit for each job.
	if len(w.wanted.Kinds) > 0 && !slices.Contains(w.wanted.Kinds, trace.KindAsk) && w.focus != "" && len(w.jobs) <= maxValidityJobs {
		w.validityAction = "none"
		w.noteMissing("validity", "while it waits for other steps, a capture does not trace the jobs that are passed over for having too few pods")
	}
	w.stage = acting
}

func (w *watcher) lookAtSteps(struct{}) {
	w.addStatuses()
	steps := w.steps()
	steps.Events = slices.Insert(steps.Events, len(w.opening), queueSkips(w.lost)...)
	isJob := func(job string) bool { return w.follows(job) || w.lost[job] != "" }
	if w.promising = w.wanted.Shows(steps, isJob); !w.promising {
		w.recording = recording{}
	}
}

func (w *watcher) keep(struct{}) {
	w.readInput()
	w.wanted.Take(new(w.recording).session)
	w.recording = recording{}
}

// heads keeps the names and owners of the PodGroups of two sessions, so that a look reads only those of new ones.
type heads struct {
	last, now map[string]*vcscheduling.PodGroup
}

func (h *heads) nextSession() {
	h.last, h.now = h.now, make(map[string]*vcscheduling.PodGroup, len(h.now))
}

func (h *heads) of(name string, info peek.Value) *vcscheduling.PodGroup {
	if h.now[name] == nil {
		h.now[name] = h.last[name]
	}
	if h.now[name] == nil {
		meta := peek.As[jobHead](info).PodGroup.PodGroup.ObjectMeta
		h.now[name] = &vcscheduling.PodGroup{ObjectMeta: metav1.ObjectMeta{Namespace: meta.Namespace, Name: meta.Name, OwnerReferences: meta.OwnerReferences}}
	}
	return h.now[name]
}

// otherCodes are those that a capture can hold besides the refusals of nodes.
var otherCodes = []trace.Code{
	trace.CodeQueueMissing, trace.CodeQueueNotOpen, trace.CodeQueueLimit, trace.CodeQueueShare, trace.CodeQueueOverused, trace.CodeOvercommitted,
	trace.CodeNoMinResources, trace.CodeTooFewPods, trace.CodeUnreadable, trace.CodeGated,
	trace.CodeRoleFailed, trace.CodeClaimMissing, trace.CodeClaimUnbound, trace.CodeInsufficient,
}

// Codes returns the rules that a capture can wait for.
func Codes() []trace.Code {
	codes := slices.Clone(otherCodes)
	for _, reason := range nodeRules {
		codes = append(codes, reason.Code)
	}
	return codes
}
