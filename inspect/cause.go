package inspect

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/outline"
	"github.com/vcdebug/vcdebug/inspect/survey"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
	"github.com/vcdebug/vcdebug/trace"
)

// NoEvent is the Event of a cause that no event of the session decided.
const NoEvent = outline.None

// Cause is one thing that keeps a job from running.
type Cause struct {
	Code  Code  `json:"code"`
	Stage Stage `json:"stage"`
	// Summary is a sentence or two with the deciding numbers and names.
	Summary string `json:"summary"`
	// Headline is the cause in one clause, and Facts what it rests on.
	Headline string   `json:"headline"`
	Facts    []string `json:"facts,omitempty"`
	// Quotes holds the cluster's messages that Facts repeat.
	Quotes []string `json:"-"`
	// Objects holds the other parties, the one most to blame first.
	Objects []Object `json:"objects,omitempty"`
	// Blocker names, in a few words, what to act on: a job, a queue, a taint, a
	// resource. It is the same for all jobs that this one thing keeps waiting.
	Blocker string `json:"blocker,omitempty"`
	// Event is the index of the session's event that decided it, or [NoEvent].
	Event int `json:"event"`
	// Next marks a cause that the job has yet to meet, found by probing.
	Next bool `json:"next,omitempty"`
	// Follows marks a cause that only restates an earlier one, and ends with it.
	Follows bool `json:"follows,omitempty"`
	// Outlook is what this cause, taken alone, suggests.
	Outlook `json:"-"`

	// Plugin and Rule are the plugin that refused and its reason. Subject is
	// what Rule documents: a queue, quota, role, gate, taint, claim or
	// resource. For OtherScheduler it is the scheduler's name, and for the
	// eviction causes the action.
	Plugin  string     `json:"plugin,omitempty"`
	Rule    trace.Code `json:"rule,omitempty"`
	Subject string     `json:"subject,omitempty"`

	// Limits holds the sums that failed. For PodsMissing it is one sum of
	// pods: Wanted is the minimum, and Bound how many exist.
	Limits []Limit `json:"limits,omitempty"`
	// Pod is the pod that was refused, for causes from StageShare on.
	Pod *BlockedPod `json:"pod,omitempty"`
	// Nodes is set for the causes of StageNodes that tested any.
	Nodes *survey.Tally `json:"nodes,omitempty"`
	// Refused holds, for a refusal by a class, a LimitRange or a quota's demands, each kind of pod that it is about.
	Refused []RefusedPod `json:"-"`
	// Spared holds, for EvictionBlocked, the rules that protect running pods.
	Spared []Spared `json:"spared,omitempty"`
	// Refusals holds the rules of Volcano's webhook or controller that a Job breaks.
	Refusals []*admission.Refusal `json:"refusals,omitempty"`
	// RetryLimit is set if the cause ends a Volcano Job that it holds for long.
	RetryLimit *RetryLimit `json:"retryLimit,omitempty"`

	// Ahead is a younger job to which the session gives what this one lacks.
	Ahead *Ahead `json:"ahead,omitempty"`

	// def is its row of [definitions]. A check may give it another rank or other words.
	def definition
	// A permanent cause keeps a pod from every node, however empty. A minor one is
	// not the likelier thing to change. One that is aside only restates another,
	// or holds only pods that the gang can spare.
	permanent, minor, aside bool
	// later is set if it is about a pod that is made only after those that wait, so that placing these shows nothing.
	later bool
	// A fence keeps the pod from nodes that were never meant for it, while it has others.
	fence bool
	evidence
}

// Incidental reports whether the cause only says why some other way out is closed too.
func (c *Cause) Incidental() bool { return c.minor || c.fence }

// Permanent reports whether the cause keeps a pod that the gang needs from every node, however empty.
func (c *Cause) Permanent() bool { return c.order() == rankPermanent }

// evidence holds what a check found for the cause's words, beyond the exported fields.
type evidence struct {
	// pods are those that the words are about.
	pods []*cluster.Pod

	// A lack of room was judged on set, by room. amounts is what is lacking.
	set     *survey.Set
	room    survey.Room
	amounts cluster.Resources

	// The rule that is refusing is to blame on refused of its nodes, because of the
	// blockers. Of a pod's rules, the leading one also says how the rest stand.
	refusing survey.RuleCount
	refused  int
	blockers []scheduler.Placement
	leading  bool

	// malformed is set if the first of Objects has a value that could not be read,
	// and misqueued on the cause that tells of the queue which the job asks for.
	malformed, misqueued bool

	warning *trace.Warning
	failure bindFailure
	// degraded holds nodes that have lost some of a device that is lacking.
	degraded []*corev1.Node
	search   *victimSearch

	// needs is all that the job must hold for Pod to be bound, and ownUsage what
	// its pods count for under a quota.
	needs, ownUsage cluster.Resources
	// overruler is a plugin of an earlier tier that may yet admit the job.
	overruler string
	// claims are the pods that it has a right to displace, for the lacking resources.
	claims  []scheduler.Claim
	lacking []corev1.ResourceName
	// report is the event that tells of a refusal to create its pods.
	report *corev1.Event
}

// CauseKey is equal for two causes, of the same or of different sessions, if they
// have the same rule, parties and deciding figures.
type CauseKey struct {
	code    Code
	stage   Stage
	rule    trace.Code
	subject string
	figures string
}

// Key returns the cause's key.
func (c *Cause) Key() CauseKey {
	figures := fmt.Append(nil, lists.Map(c.Objects, Object.Key), len(c.pods), c.Ended())
	for _, l := range c.Limits {
		figures = fmt.Appendln(figures, l.Resource, l.Wanted, l.Held, l.Reserved, l.Elastic, l.Bound, l.Basis)
	}
	for _, spared := range c.Spared {
		figures = fmt.Appendln(figures, spared.Plugin, spared.Rule, spared.Pods)
	}
	for _, r := range c.Refusals {
		figures = fmt.Appendln(figures, r.Rule, r.Field)
	}
	for _, refused := range c.Refused {
		for _, r := range refused.Refusals {
			figures = fmt.Appendln(figures, r.Rule, r.Container, r.Resource, r.Side, r.Field, r.Label, r.Unstated)
		}
	}
	if c.Pod != nil {
		figures = fmt.Appendln(figures, c.Pod.Name, c.Pod.Needed, c.Pod.After)
	}
	if c.Nodes != nil {
		own, _ := lists.Find(c.Nodes.Rules, func(r survey.RuleCount) bool { return r.Rule == c.Rule && r.Subject == c.Subject })
		figures = fmt.Appendln(figures, own.Nodes, own.Alone)
		figures = fmt.Append(figures, lists.Filter(c.Nodes.Room, func(r survey.Room) bool { return string(r.Resource) == c.Subject }))
	}
	return CauseKey{c.Code, c.Stage, c.Rule, c.Subject, string(figures)}
}

// Limit is a failed sum, with the parties to it.
type Limit struct {
	trace.Limit
	// Shortfall is by how much the sum passes Bound. At StageShare it is for
	// one pod; the pods after it need more.
	Shortfall float64 `json:"shortfall"`
	// Holders is largest first.
	Holders []Holder `json:"holders,omitempty"`
	// Queues holds the other queues that lower Bound: by their guarantees or,
	// for a share, by their own shares.
	Queues []trace.QueueAmount `json:"queues,omitempty"`
}

// Holder is a job's part of a limit.
type Holder struct {
	// Job is a PodGroup or, under a quota, the first pod of a workload that has
	// none. It is zero in the last entry, which sums Others.
	Job      Object  `json:"job,omitzero"`
	Others   int     `json:"others,omitempty"`
	Queue    string  `json:"queue,omitempty"`
	Held     float64 `json:"held,omitempty"`
	Reserved float64 `json:"reserved,omitempty"`
	// Idle is set if none of the pods that use a quota has a node.
	Idle bool `json:"idle,omitempty"`
	// Stuck is the root cause of a holder that waiting will never start:
	// PodsMissing for a leftover PodGroup, PodTooLarge, and so on.
	Stuck Code `json:"stuck,omitempty"`
}

// BlockedPod is a pod that was refused, with those like it.
type BlockedPod struct {
	Name    string            `json:"name"`
	Role    string            `json:"role,omitempty"`
	Request cluster.Resources `json:"request"`
	// Count is how many pods share its fate, itself included; Needed is how
	// many of them the gang cannot do without, and at least 1.
	Count  int `json:"count"`
	Needed int `json:"needed"`
	// After counts the job's pods that found a node before it.
	After int `json:"after"`
	// Pods holds all Count pods. Those of a job that has only a template are
	// not in the cluster.
	Pods []*cluster.Pod `json:"-"`
}

// Spared is a rule that keeps running pods from being evicted.
type Spared struct {
	// Plugin is empty for a rule of the action itself.
	Plugin string     `json:"plugin,omitempty"`
	Rule   trace.Code `json:"rule"`
	Pods   int        `json:"pods"`
	// Examples holds a few of the pods.
	Examples []Object `json:"examples"`
}
