package inspect

import (
	"cmp"
	"slices"
	"sync"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/inspect/outline"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// A diagnosis gathers the answer for one workload.
type diagnosis struct {
	in     *Inspector
	shared *sharedWork
	w      *workload.Workload
	answer *JobAnswer
	// described is the operator's workload that the job is or belongs to, or nil.
	described *custom.Object
	// recorded is what the session did about the job.
	recorded *outline.Record

	// waiting holds the pods to be placed. If they are synthesized from a
	// template, probed is a fork that has them, and outcome is what its session
	// did. Otherwise those two are in and recorded.
	waiting     []*cluster.Pod
	synthesized bool
	probed      *Inspector
	outcome     *outline.Record
	// finding is nil if no session would consider the job.
	finding *scheduler.Finding
	// asCaptured is set if finding holds only what a capture shows, because a
	// re-run of its input ends differently for the job.
	asCaptured bool
	// podsAccountedFor is set if the objects that were read show why pods are missing.
	podsAccountedFor bool
	// Plain pods, which stand in for those not known yet, may be too many to try, or find no room.
	plainUntried, plainRefused bool
	// plainQueue holds what the job's queue says to them.
	plainQueue []scheduler.Check
	gaps       []gap
	// gainedBefore is how many pods a trial had bound for the job by the time that is diagnosed.
	gainedBefore int
	// outlastsOthers is set if it waits on once the jobs that can end have ended, and the trials ran out before they showed why.
	outlastsOthers bool
	// repeats holds the causes of one pod that the answer has already for another.
	repeats []Cause
	// only is set if the question is about one pod of the job.
	only             *cluster.Pod
	reportedEviction func() *Eviction
}

// A gap is something that a check needed, and that the input lacks.
type gap uint8

const (
	podsUnread gap = iota
	podGroupsUnread
	claimsUnread
	volumesUnread
	controllerUnknown // The owner has made nothing, and its controller is not simulated.
	partUnread        // The owner is made from an object, such as a runtime, that was not read.
	templateForeign   // The owner has no pods, and would give them to another scheduler.
)

func newDiagnosis(in *Inspector, shared *sharedWork, w *workload.Workload) *diagnosis {
	d := &diagnosis{in: in, shared: shared, w: w, waiting: w.Waiting, probed: in, recorded: in.outline().Job(w.Group)}
	d.outcome, d.reportedEviction = d.recorded, sync.OnceValue(d.findReportedEviction)
	d.described = in.DescribedOwner(w)
	owner := ObjectFor(w.Owner)
	d.answer = &JobAnswer{
		Job: owner.String(), Owner: owner, PodGroup: cluster.KindPodGroup.Named(w.Group).Name, Queue: d.queueName(),
		Source: in.Source(), Pods: countPods(w), Causes: []Cause{}, Workload: w,
	}
	d.answer.State, d.answer.Verdict = in.ownerState(w)
	return d
}

func (d *diagnosis) needsProbe() bool {
	return d.answer.State == "" && d.w.PodGroup != nil && d.waits()
}

// admitted reports whether the job is past enqueue when the session ends.
func (d *diagnosis) admitted() bool { return d.w.Admitted() || d.recorded.Admitted }

// conclude finds the facts. Only the steps after that write sentences.
func (d *diagnosis) conclude() {
	a := d.answer
	if a.State == "" {
		d.findCauses()
		d.deferToDefaultScheduler()
		d.noteGaps()
		d.settleState()
		d.noteScope()
		d.noteDoubts()
		d.orderCauses()
		d.listStages()
		d.settleOutlook()
		d.warnOfRetryLimit()
		d.triage()
	} else {
		d.checkTermination()
		d.noteLeftovers()
	}
	d.noteSchedule()
	a.Warnings = d.warnings()
	d.noteOtherGroups()
}

// checks find the causes of a job that waits. None reads what another has found,
// and their order only breaks ties in rank.
var checks = []func(*diagnosis){
	(*diagnosis).checkReadable, (*diagnosis).checkScheduler, (*diagnosis).checkPodGroup, (*diagnosis).checkQueue,
	(*diagnosis).checkGates, (*diagnosis).checkGated, (*diagnosis).checkPods, (*diagnosis).checkPlacement,
	(*diagnosis).checkMinimumSize, (*diagnosis).checkSchedulerRuns, (*diagnosis).checkBinds, (*diagnosis).checkStart,
	(*diagnosis).checkJobPlugins, (*diagnosis).checkPodsToCome, (*diagnosis).checkCrash, (*diagnosis).checkUnseenPods,
}

func (d *diagnosis) findCauses() {
	if !d.waits() {
		d.checkJobPlugins()
		d.checkCreation()
		d.checkBinds()
		d.checkStart()
		return
	}
	for _, check := range checks {
		check(d)
	}
	// These depend on the causes found so far, each also on those of the one before.
	d.checkLaterPods()
	if d.triesPods() && !d.has(WaitingForRelease) {
		for _, blocked := range d.refusedByNodes() {
			d.checkLimitsAhead(&blocked)
		}
	}
	if d.shared.depth != depthHolders { // It is costly, and never finds the root.
		d.checkEviction()
	}
	d.checkAskedQueue()
	d.checkLostDevices()
}

// waits reports whether the job has pods to place, or has yet to get any.
func (d *diagnosis) waits() bool { return len(d.w.Waiting) > 0 || d.lacksAllPods() }

// checkPlacement finds why the waiting pods were not bound.
func (d *diagnosis) checkPlacement() {
	if d.finding == nil || d.belongsToOthers() {
		d.checkNodesAlone()
		return
	}
	d.answer.Placement = slices.Concat(d.recorded.Bound, d.recorded.Promised)
	if d.checkActionOrder() || d.checkRelease() || d.allBound() {
		return
	}
	d.checkActions()
	d.checkBackfill()
	d.checkOverused()
	for i := range lists.First(d.finding.Blocked, maxShapes) {
		d.checkQueueLimits(&d.finding.Blocked[i])
	}
	for _, blocked := range d.refusedByNodes() {
		d.checkNodes(&blocked)
	}
}

// triesPods reports whether a session would try the job's pods, and leaves some unbound.
func (d *diagnosis) triesPods() bool {
	return d.finding != nil && !d.belongsToOthers() && !d.allBound()
}

func (d *diagnosis) refusedByNodes() []scheduler.BlockedPod {
	return lists.First(lists.Filter(d.finding.Blocked, refusedByNodes), maxShapes)
}

// maxShapes bounds the kinds of refused pod that an answer goes through.
const maxShapes = 8

func refusedByNodes(b scheduler.BlockedPod) bool { return b.Survey != nil || len(b.Unfit) > 0 }

func (d *diagnosis) allBound() bool {
	return len(d.waiting) > 0 && len(d.outcome.Bound) >= len(d.waiting)
}

// add records a cause, unless one like it is known.
func (d *diagnosis) add(c Cause) {
	known := slices.ContainsFunc(d.answer.Causes, func(k Cause) bool {
		return k.Code == c.Code && k.Subject == c.Subject && k.order() <= c.order()
	})
	switch {
	case !known:
		d.answer.Causes = append(d.answer.Causes, c)
	case c.Nodes != nil:
		d.repeats = append(d.repeats, c)
	}
}

func (d *diagnosis) has(codes ...Code) bool {
	return slices.ContainsFunc(d.answer.Causes, func(c Cause) bool { return slices.Contains(codes, c.Code) })
}

func (d *diagnosis) orderCauses() {
	d.markFollowers()
	causes := d.answer.Causes
	slices.SortStableFunc(causes, func(a, b Cause) int { return cmp.Compare(a.order(), b.order()) })
	for i := range causes {
		causes[i].Follows = causes[i].Follows && i > 0
		causes[i].Objects = distinct(causes[i].Objects)
		d.word(&causes[i])
		causes[i].Blocker = d.blockerOf(&causes[i])
	}
	if root := d.answer.Root(); root != nil && d.answer.Verdict == "" {
		d.answer.Verdict = root.Headline
	}
}

// markFollowers marks the limits that fail only because no node has a resource,
// and drops those of them that the job has not met.
func (d *diagnosis) markFollowers() {
	if !d.has(ResourceNotOffered) {
		return
	}
	offered := func(l Limit) bool { return l.Basis == trace.BasisQuota || d.in.outline().Total.Of(l.Resource) > 0 }
	for i := range d.answer.Causes {
		if c := &d.answer.Causes[i]; c.Stage != StagePods && c.Stage != StageQueue && len(c.Limits) > 0 && !slices.ContainsFunc(c.Limits, offered) {
			c.Follows, c.aside = true, true
		}
	}
	d.answer.Causes = slices.DeleteFunc(d.answer.Causes, func(c Cause) bool { return c.Follows && c.Next })
}

// cite returns the event or, if there is none, the other.
func cite(event, other int) int {
	if event != NoEvent {
		return event
	}
	return other
}

// closedGates returns the votes that keep the job out at enqueue. A later
// tier's do not count: once this one permits, it is not asked.
func (d *diagnosis) closedGates() []scheduler.Check {
	if d.finding == nil || d.admitted() {
		return nil
	}
	gates := lists.Filter(d.finding.Gates, func(c scheduler.Check) bool { return c.Outcome == trace.Reject })
	return lists.Filter(gates, func(c scheduler.Check) bool { return c.Tier == gates[0].Tier })
}
