package inspect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
)

// A definition is all that holds for a cause at one stage, whatever the job.
type definition struct {
	code  Code
	stage Stage
	rank  rank
	// actor is who must act, unless the facts show otherwise: see [diagnosis.actorFor].
	actor Actor
	// outlook holds unless the check knows better.
	outlook Outlook
	traits  trait
	// blocker gives the cause's Blocker.
	blocker func(*Cause) string
	// words writes its Headline and Facts from its other fields and the cluster.
	words func(*diagnosis, *Cause, *wording)
}

// A trait is something that the rest of an answer needs to know of a cause.
type trait uint8

const (
	// external causes begin and end outside sessions, so no trial shows what would help.
	external trait = 1 << iota
	// luck in the choice among equally good nodes may lift the cause.
	luck
	// shortage is a lack of the resource Subject on the nodes.
	shortage
	// sharedLimit is a sum that other jobs make up.
	sharedLimit
	// neighbour is a rule that other pods set off.
	neighbour
	// unevictable causes leave no point in asking why nobody is evicted for the job.
	unevictable

	// untried causes keep the pods from being tried at all.
	untried = external | unevictable
)

// The outlooks that several causes have.
var (
	hopeless        = Outlook{NoHelp, NoHelp}
	mayPass         = Outlook{MayHelp, NoHelp}
	needsNodes      = Outlook{NoHelp, Helps}
	needsRightNodes = Outlook{NoHelp, MayHelp}
	uncertain       = Outlook{MayHelp, MayHelp}
	passes          = Outlook{Helps, Helps}
)

// definitions is in the order in which a job meets the causes. A cause that
// can arise at several stages has a row for each, the usual one first.
var definitions = []definition{
	{PodGroupMissing, StagePodGroup, rankUnseen, Owner, hopeless, untried, ownFault, sayPodGroupMissing},
	{OtherScheduler, StagePodGroup, rankUnseen, Owner, hopeless, untried, subjectAs("%s"), sayOtherScheduler},
	{QueueMissing, StageQueue, rankQueue, Owner, hopeless, untried, subjectAs("queue %s"), sayQueueMissing},
	{QueueNotOpen, StageQueue, rankQueue, Admin, hopeless, untried, subjectAs("queue %s"), sayQueueNotOpen},
	{QueueTreeInvalid, StageQueue, rankQueue, Admin, hopeless, untried, firstObject, sayBrokenTree},
	{AdmissionRefused, StagePods, rankRefused, Owner, hopeless, untried, ownFault, sayRefused},
	{PodsMissing, StagePods, rankPods, Owner, hopeless, untried, ownFault, sayTooFewPods},
	{SchedulingGated, StagePods, rankPods, Owner, mayPass, untried, subjectAs("gate %s"), sayGated},
	{ActionDisabled, StagePods, rankPods, Admin, hopeless, untried, subjectAs("action %s"), sayActionDisabled},
	{ActionOrder, StageBind, rankPods, Admin, hopeless, untried, subjectAs("action %s"), sayActionOrder},

	{ClusterOvercommitted, StageEnqueue, rankGate, Nobody, passes, sharedLimit, limitBlocker, sayOvercommitted},
	{NamespaceQuota, StageEnqueue, rankGate, Nobody, Outlook{Helps, NoHelp}, external, subjectAs("quota %s"), sayQuotaGate},
	{NamespaceQuota, StagePods, rankRefused, Owner, hopeless, untried, subjectAs("quota %s"), sayRefused},
	{QueueCapability, StageEnqueue, rankGate, Nobody, passes, sharedLimit, limitBlocker, sayCapability},
	{QueueCapability, StageShare, rankCapability, Nobody, passes, sharedLimit, limitBlocker, sayCapability},
	{QueueShare, StageShare, rankShare, Nobody, passes, sharedLimit, limitBlocker, sayShare},
	{QueueOverused, StageShare, rankOverused, Nobody, Outlook{Helps, MayHelp}, sharedLimit, limitBlocker, sayOverused},

	{ResourceNotOffered, StageNodes, rankPermanent, Admin, needsNodes, 0, subjectAs("%s"), sayNotOffered},
	{PodTooLarge, StageNodes, rankPermanent, Owner, hopeless, 0, subjectAs("%s"), sayTooLarge},
	{Fragmentation, StageNodes, rankRoom, Nobody, passes, shortage | luck, subjectAs("%s"), sayFragmentation},
	{InsufficientResources, StageNodes, rankRoom, Nobody, passes, shortage | luck, subjectAs("%s"), sayShortage},
	{PlacementOrder, StageNodes, rankOrder, Owner, Outlook{MayHelp, Helps}, luck, ownFault, sayOrder},

	{NodeSelector, StageNodes, rankRule, Owner, needsNodes, 0, selectorBlocker, sayRule},
	{NodeTaint, StageNodes, rankRule, Owner, needsNodes, 0, taintBlocker, sayRule},
	{NodeUnschedulable, StageNodes, rankRule, Admin, needsNodes, 0, firstObject, sayRule},
	{NodePressure, StageNodes, rankRule, Admin, needsNodes, 0, subjectAs("%s"), sayRule},
	{NodeLoad, StageNodes, rankRule, Nobody, needsNodes, 0, subjectAs("%s load"), sayRule},
	{NodeGroup, StageNodes, rankRule, Admin, needsNodes, 0, firstObject, sayRule},
	{HostPort, StageNodes, rankRule, Owner, needsNodes, neighbour | luck, subjectAs("port %s"), sayRule},
	{PodAffinity, StageNodes, rankRule, Owner, needsNodes, neighbour | luck, firstObject, sayRule},
	{TopologySpread, StageNodes, rankRule, Owner, needsNodes, luck, subjectAs("%s"), sayRule},
	{Volume, StageNodes, rankRule, Owner, needsNodes, 0, firstObject, sayRule},
	{Volume, StagePods, rankRefused, Owner, hopeless, untried, firstObject, sayRefused},

	{EvictionDisabled, StageEviction, rankEviction, Nobody, Outlook{}, 0, ownFault, sayUnusedClaim},
	{EvictionBlocked, StageEviction, rankEviction, Nobody, Outlook{}, 0, ownFault, sayEvictionBlocked},

	{WaitingForRelease, StageBind, rankRelease, Nobody, passes, unevictable, firstObject, sayRelease},
	{BindFailed, StageBind, rankAfter, Admin, mayPass, external, ownFault, sayBindFailed},
	{PodsNotStarting, StageStart, rankAfter, Owner, mayPass, external, subjectAs("%s"), sayNotStarting},
	{SchedulerNotRunning, StageBind, rankSchedulerDown, Admin, hopeless, external, ownFault, saySchedulerDown},
	{NotModelled, StageModel, rankNotModelled, Undecided, Outlook{}, external, subjectAs("%s"), sayUnknownRule},
}

// A rank orders a job's causes, and means nothing else: the lowest is the root
// cause. docs/causes.md gives the reasons for this order.
type rank uint8

const (
	rankSchedulerDown rank = iota + 1
	rankUnseen             // No session sees the job or its pods.
	rankQueue              // Its queue takes nothing.
	rankRefused            // The API server refuses its pods.
	rankPods               // It is admitted, but too few pods may be tried.
	rankRelease            // It has been promised room.
	rankPermanent          // A pod fits no node, however empty.
	rankNeverAdmitted      // Enqueue would refuse it even if it were alone.
	rankGate               // Enqueue refuses it.
	rankPodsLater          // Once admitted, it would lack pods.
	rankCapability
	rankOverused
	rankShare
	rankOrder
	rankRule // A rule refuses a node that has room.
	rankRoom // The nodes lack room.
	rankMinor
	rankAside
	rankEviction
	rankAfter // It fails after the scheduler's decision.
	rankNotModelled
)

// order returns the rank of the cause's definition, unless what was found moves it.
func (c *Cause) order() rank {
	switch {
	case c.aside:
		return rankAside
	case c.minor:
		return rankMinor
	case c.permanent:
		return rankPermanent
	case c.def.rank == rankGate && slices.ContainsFunc(c.Limits, func(l Limit) bool { return l.Wanted > l.Bound+tolerance }):
		return rankNeverAdmitted
	case c.Next && c.Stage == StagePods:
		return rankPodsLater
	}
	return c.def.rank
}

func (c *Cause) is(t trait) bool { return c.def.traits&t != 0 }

// Codes returns every code, in the order a job meets them.
func Codes() []Code {
	return slices.Compact(lists.Map(definitions, func(def definition) Code { return def.code }))
}

// newCause returns a cause as its definition has it, for a check to fill in.
func newCause(code Code) Cause { return newCauseAt(code, "") }

// newCauseAt takes the cause's row for a stage or, if it has none, its first.
func newCauseAt(code Code, stage Stage) Cause {
	def, found := lists.Find(definitions, func(def definition) bool { return def.code == code && def.stage == stage })
	if !found {
		def, found = lists.Find(definitions, func(def definition) bool { return def.code == code })
	}
	if !found {
		panic(fmt.Sprintf("the cause %q has no definition", code))
	}
	return Cause{Code: code, Stage: def.stage, Event: NoEvent, Outlook: def.outlook, def: def}
}

// blockerOf prefers a reservation that will never be used to what the cause's
// definition names, if the job would be admitted without such, or never with them.
func (d *diagnosis) blockerOf(c *Cause) string {
	for _, l := range c.Limits {
		stuck, found := lists.Find(l.Holders, func(h Holder) bool { return h.Stuck != "" })
		if found && l.Wanted <= l.Bound+tolerance && (c.Waiting == NoHelp || d.shared.relieved[d.w.Group]) {
			return blockerName(stuck.Job)
		}
	}
	if c.Code == PodAffinity && len(c.blockers) > 0 && c.Objects[0].Top().Key() == d.w.Owner {
		return ownFault(c)
	}
	return c.def.blocker(c)
}

// ownFault is the blocker of a cause for which the job itself is to change.
func ownFault(*Cause) string { return "" }

func subjectAs(format string) func(*Cause) string {
	return func(c *Cause) string { return fmt.Sprintf(format, c.Subject) }
}

func taintBlocker(c *Cause) string { return "taint " + cluster.ParseTaint(c.Subject).Key }

func selectorBlocker(c *Cause) string { return selectorText(c.Pod.Pods[0]) }

func firstObject(c *Cause) string {
	if len(c.Objects) == 0 {
		return ""
	}
	return blockerName(c.Objects[0])
}

// limitBlocker prefers another queue's guarantee to the limit itself.
func limitBlocker(c *Cause) string {
	for _, l := range c.Limits {
		switch {
		case l.Basis == trace.BasisGuarantees && len(l.Queues) > 0:
			return "queue " + l.Queues[0].Queue
		case l.Basis == trace.BasisCluster || l.Basis == trace.BasisOvercommit:
			return string(l.Resource)
		}
	}
	if c.Subject == "" {
		return ""
	}
	return "queue " + c.Subject
}

func blockerName(o Object) string {
	switch top := o.Top(); {
	case o.Kind == "PersistentVolumeClaim":
		return "claim " + o.String()
	case o.Kind == "PersistentVolume":
		return "volume " + o.Name
	case o.Kind == "Pod" && top == o || o.Namespace == "":
		return strings.ToLower(o.Kind) + " " + o.String()
	default:
		return "job " + top.String()
	}
}
