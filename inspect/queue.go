package inspect

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// QueuesAnswer lists the queues, each before its children.
type QueuesAnswer struct {
	Source Source `json:"source"`
	// Total is all that the nodes offer.
	Total cluster.Resources `json:"total"`
	Items []QueueSummary    `json:"items"`
	Notes []string          `json:"notes,omitempty"`
}

// QueueSummary is a queue's account as the session opened.
type QueueSummary struct {
	Queue string                  `json:"queue"`
	State vcscheduling.QueueState `json:"state"`
	// Plugin is proportion or capacity, or empty if neither limits queues.
	Plugin string `json:"plugin,omitempty"`
	// Parent and Depth are set if the plugin treats queues as a tree. A parent's
	// figures include its descendants'.
	Parent   string `json:"parent,omitempty"`
	Depth    int    `json:"depth,omitempty"`
	Weight   int32  `json:"weight"`
	Priority int32  `json:"priority,omitempty"`
	// Weighted is set if shares go by weight.
	Weighted bool `json:"-"`
	// Jobs counts the PodGroups, and WaitingJobs those left short of pods on nodes.
	Jobs        int `json:"jobs"`
	WaitingJobs int `json:"waitingJobs"`
	// Share is the largest ratio of held to deserved.
	Share float64 `json:"share"`
	// Overused is set if the queue ends the session holding its whole share of
	// every resource, which is true too of one that has all it asks for.
	Overused bool `json:"overused"`
	// Skipped is set if that made the session pass over waiting pods.
	Skipped bool `json:"skipped,omitempty"`
	// Resources holds those that the queue holds, wants or is promised.
	Resources []QueueResource `json:"resources"`
}

// QueueResource is a queue's account of one resource, in cores, bytes or devices.
type QueueResource struct {
	Resource corev1.ResourceName `json:"resource"`
	// Total is all that the nodes offer.
	Total float64 `json:"total"`
	// Held is what placed pods take, and Change what the session adds to that.
	Held   float64 `json:"held"`
	Change float64 `json:"change,omitempty"`
	// Reserved is promised to admitted jobs and not yet taken.
	Reserved float64 `json:"reserved"`
	// Requested is Held and what the waiting pods request.
	Requested  float64 `json:"requested"`
	Guaranteed float64 `json:"guaranteed,omitempty"`
	Deserved   float64 `json:"deserved"`
	// Limit is the most it may hold, or nil for no limit.
	Limit *float64    `json:"limit"`
	Basis trace.Basis `json:"basis,omitempty"`
	// Matters is set for the few resources that tell how the queue stands.
	Matters bool `json:"-"`
}

// Queues returns every queue's account.
func (in *Inspector) Queues() *QueuesAnswer {
	a := &QueuesAnswer{
		Source: in.Source(), Total: append(cluster.Resources{}, in.outline().Total...), Items: in.summarizeQueues(in.refusalsByQueue()),
		Notes: in.caveats(cluster.KindQueue, cluster.KindNode, cluster.KindPod, cluster.KindPodGroup),
	}
	if fault := in.treeFault(); fault != "" {
		a.Notes = slices.Insert(a.Notes, 0, "The tree of queues is broken, so "+fault+".")
	}
	return a
}

// treeFault returns the session's warning of a broken tree of queues, if any.
func (in *Inspector) treeFault() string {
	for _, i := range in.outline().Warnings {
		if w := in.session.Events[i].Detail.(*trace.Warning); rules[w.Code].cause == QueueTreeInvalid {
			return cmp.Or(w.Message, narrate.Code(w.Code, w.Subject))
		}
	}
	return ""
}

// summarizeQueues lists every queue, each before its children.
func (in *Inspector) summarizeQueues(refused map[string]queueRefusals) []QueueSummary {
	summaries, paths := map[string]*QueueSummary{}, map[string][]string{}
	for q := range in.cluster.Queues().All() {
		summary := in.summarizeQueue(q, refused[q.Name])
		summaries[q.Name], paths[q.Name] = summary, []string{q.Name}
		if summary.Parent != "" {
			paths[q.Name] = in.chainOf(q.Name)
			slices.Reverse(paths[q.Name])
		}
		summary.Depth = len(paths[q.Name]) - 1
	}
	waiting := in.session.Waiting()
	for group := range in.cluster.PodGroups().All() {
		for _, queue := range paths[in.queueOf(group)] {
			summaries[queue].Jobs++
			summaries[queue].WaitingJobs += lists.OneIf(waiting[cluster.NameOf(group)])
		}
	}
	names := slices.SortedFunc(maps.Keys(paths), func(a, b string) int { return slices.Compare(paths[a], paths[b]) })
	return lists.Map(names, func(name string) QueueSummary { return *summaries[name] })
}

func (in *Inspector) queueOf(group *vcscheduling.PodGroup) string {
	return in.session.Input.Setup.QueueOr(group.Spec.Queue)
}

// summarizeQueue also lists the resources that were refused, since what a job
// without pods wants appears in no account.
func (in *Inspector) summarizeQueue(q *vcscheduling.Queue, refused queueRefusals) *QueueSummary {
	opened := cmp.Or(in.outline().Opened[q.Name], new(trace.QueueState))
	closed := cmp.Or(in.outline().Closed[q.Name], opened)
	s := &QueueSummary{
		Queue: q.Name, State: q.Status.State, Weight: q.Spec.Weight, Priority: q.Spec.Priority, Resources: []QueueResource{},
		Plugin: opened.Plugin, Parent: opened.Parent, Share: opened.Share, Overused: closed.Overused, Skipped: refused.skipped,
		Weighted: opened.Plugin != "" && !in.opening().Lends,
	}
	guaranteed := opened.Guarantee
	if len(guaranteed) == 0 && s.Plugin != "" { // A queue without jobs has no account, yet its guarantee counts.
		guaranteed = cluster.ResourcesOf(q.Spec.Guarantee.Resource)
	}
	atOpen := slices.Concat(opened.Allocated, opened.Request, opened.Reserved, opened.Deserved, guaranteed)
	for _, resource := range resourcesIn(atOpen, closed.Allocated, closed.Reserved, refused.unadmittedBy) {
		r := QueueResource{
			Resource: resource, Total: in.outline().Total.Of(resource), Held: opened.Allocated.Of(resource),
			Reserved: opened.Reserved.Of(resource), Requested: opened.Request.Of(resource),
			Guaranteed: guaranteed.Of(resource), Deserved: opened.Deserved.Of(resource),
		}
		r.Change = closed.Allocated.Of(resource) - r.Held
		if limit := opened.Limit.Of(resource); len(opened.Limit) > 0 && limit < math.MaxInt64 {
			r.Limit = &limit
		}
		// A captured scheduler may have come to another limit than ours.
		if ours := in.opening().Limit(q.Name, resource); r.Limit != nil && near(*r.Limit, ours.Bound) {
			r.Basis = ours.Basis
		}
		s.Resources = append(s.Resources, r)
	}
	s.markWhatMatters(refused.unadmittedBy)
	return s
}

// markWhatMatters marks the queue's devices or, if it uses none, its CPU and
// memory; what it is short of; and what sets its share.
func (s *QueueSummary) markWhatMatters(refused cluster.Resources) {
	wanted := func(r QueueResource) float64 { return max(r.Requested, r.Held+r.Reserved, r.Held+r.Change) }
	usesDevice := slices.ContainsFunc(s.Resources, func(r QueueResource) bool { return IsDevice(r.Resource) && wanted(r) > 0 })
	sharesAt := func(r QueueResource) bool { return r.Held > 0 && r.Deserved > 0 && near(r.Held/r.Deserved, s.Share) }
	for i, r := range s.Resources {
		basic := r.Resource == corev1.ResourceCPU || r.Resource == corev1.ResourceMemory
		bound := min(r.Total, ptr.Deref(r.Limit, r.Total))
		if s.Weighted {
			bound = r.Deserved
		}
		s.Resources[i].Matters = IsDevice(r.Resource) || basic && !usesDevice || wanted(r) > bound+tolerance || refused.Of(r.Resource) > 0
	}
	// Of several that tie, one is enough.
	shown := slices.ContainsFunc(s.Resources, func(r QueueResource) bool { return r.Matters && sharesAt(r) })
	if at := slices.IndexFunc(s.Resources, sharesAt); at >= 0 && !shown {
		s.Resources[at].Matters = true
	}
}

// IsDevice reports whether a resource is an extended one, such as nvidia.com/gpu.
func IsDevice(resource corev1.ResourceName) bool { return strings.Contains(string(resource), "/") }

// resourcesIn names the resources of which any list has some, other than pods.
func resourcesIn(amounts ...cluster.Resources) []corev1.ResourceName {
	some := lists.Filter(slices.Concat(amounts...), func(a cluster.Amount) bool { return a.Value != 0 && a.Name != corev1.ResourcePods })
	names := lists.Map(some, func(a cluster.Amount) corev1.ResourceName { return a.Name })
	place := func(name corev1.ResourceName) int {
		return lists.OneIf(name != corev1.ResourceCPU && name != corev1.ResourceMemory)
	}
	slices.SortFunc(names, func(a, b corev1.ResourceName) int { return cmp.Or(place(a)-place(b), cmp.Compare(a, b)) })
	return slices.Compact(names)
}

// QueueAnswer says whether a queue is overused, how its share came about, who
// holds it and who waits.
type QueueAnswer struct {
	QueueSummary
	Source Source `json:"source"`
	// Verdict completes "the queue ...".
	Verdict string `json:"verdict"`
	// Overuse holds each of the four things that Volcano calls overused.
	Overuse []Overuse `json:"overuse"`
	// Unadmitted gives the first job that the queue's limit keeps out, with the sum.
	Unadmitted string `json:"unadmitted,omitempty"`
	// Rounds derives the deserved share, if it goes by weight; Derivation says
	// in words what the rounds do not.
	Rounds []ShareRound `json:"rounds,omitempty"`
	// RoundsDerived is set if they were not captured, and are those of a re-run that gives the captured shares.
	RoundsDerived bool     `json:"roundsDerived,omitempty"`
	Derivation    []string `json:"derivation,omitempty"`
	// Rivals holds the other queues with jobs that share its parent or the
	// cluster, and Children the queues below it.
	Rivals   []QueueSummary `json:"rivals,omitempty"`
	Children []QueueSummary `json:"children,omitempty"`
	// Holders is largest first.
	Holders []Usage `json:"holders"`
	// Waiting is in the order served. It is empty for a queue with children.
	Waiting  []QueuedJob `json:"waiting"`
	Moves    []Move      `json:"moves,omitempty"`
	Activity *Activity   `json:"activity,omitempty"`
	Notes    []string    `json:"notes,omitempty"`
}

// ExplainQueue explains the named queue.
func (in *Inspector) ExplainQueue(name string) (*QueueAnswer, error) {
	refused := in.refusalsByQueue()
	all := in.summarizeQueues(refused)
	at := slices.IndexFunc(all, func(q QueueSummary) bool { return q.Queue == name })
	if at < 0 {
		return nil, in.missing(cluster.KindQueue, name)
	}
	a := &QueueAnswer{QueueSummary: all[at], Source: in.Source()}
	subtree := map[string]bool{}
	for _, other := range all {
		subtree[other.Queue] = other.Queue == name || subtree[other.Parent]
		switch {
		case other.Parent == name:
			a.Children = append(a.Children, other)
		case other.Queue != name && other.Parent == a.Parent && len(other.Resources) > 0:
			a.Rivals = append(a.Rivals, other)
		}
	}
	a.Holders, a.Waiting = in.queueHolders(name, subtree), in.queueLine(name)
	in.deriveShare(a)
	in.judgeOveruse(a, refused[name])
	concerns := func(step *trace.Event) bool { return subtree[step.Queue] }
	a.Moves, a.Activity = in.moves(concerns), in.activity(concerns)
	a.Notes = in.caveats(cluster.KindNode, cluster.KindPod, cluster.KindPodGroup)
	return unlessCancelled(in.ctx, a)
}

// missing returns the error for a queue or a node that is not there.
func (in *Inspector) missing(kind cluster.Kind, name string) error {
	names := namesIn(in.cluster.Of(kind).All())
	hint := text.DidYouMean(name, names)
	switch {
	case in.IsUnread(kind):
		hint = "; no " + kind.Name() + " objects were read"
	case hint == "" && len(names) > 0:
		hint = "; there " + text.Agree(len(names), "is ", "are ") + text.List(names, maxObjects)
	}
	return fmt.Errorf("%s %q %w%s", strings.ToLower(kind.Name()), name, workload.ErrNotFound, hint)
}

// caveats says what an answer that rests on the given kinds could not know.
func (in *Inspector) caveats(kinds ...cluster.Kind) (notes []string) {
	unread := lists.Filter(kinds, func(kind cluster.Kind) bool { return in.IsUnread(kind) && !in.Source().doubtsKind(kind) })
	if len(unread) > 0 {
		notes = append(notes, "No "+text.Either(lists.Map(unread, cluster.Kind.Name))+" objects were read, so these figures may be wrong.")
	}
	for _, i := range in.outline().Warnings {
		if w := in.session.Events[i].Detail.(*trace.Warning); w.Code == trace.CodeNotModelled {
			notes = append(notes, "The real scheduler may decide otherwise: "+cmp.Or(w.Message, w.Subject+" is not modelled")+".")
		}
	}
	return notes
}

// QueuedJob is a job that waits in a queue.
type QueuedJob struct {
	Job      Object    `json:"job"`
	Priority int32     `json:"priority"`
	State    State     `json:"state"`
	Since    time.Time `json:"since,omitzero"`
	// Cause is the root cause, and Verdict says it in a clause.
	Cause   Code   `json:"cause,omitempty"`
	Verdict string `json:"verdict"`
	// RankedBy is the plugin that puts it ahead of the next job, or "age" or
	// "name" where none does. Rule says so in words. Both are empty for the last.
	RankedBy string `json:"rankedBy,omitempty"`
	Rule     string `json:"rule,omitempty"`
}

func (in *Inspector) queueHolders(name string, subtree map[string]bool) []Usage {
	holders, reserved := []Usage{}, in.opening().Reservations(name)
	for group := range in.cluster.PodGroups().All() {
		job, queue := cluster.NameOf(group), in.queueOf(group)
		if !subtree[queue] {
			continue
		}
		u := Usage{Queue: queue, Reserved: reserved[job]}
		for _, pod := range lists.Filter(in.scheduler.JobPods(job), (*cluster.Pod).Placed) {
			in.addPod(&u, pod)
		}
		if u.Pods > 0 || len(u.Reserved) > 0 {
			u.Job = in.jobRef(job)
			holders = append(holders, u)
		}
	}
	sortUsage(holders, in.outline().Total)
	return holders
}

// queueLine returns the queue's waiting jobs in the order they are served.
func (in *Inspector) queueLine(name string) []QueuedJob {
	answers := map[string]*JobAnswer{}
	inQueue := lists.Filter(in.Waiting(), func(w *workload.Workload) bool { return w.PodGroup != nil && in.queueOf(w.PodGroup) == name })
	for _, d := range in.diagnose(depthLater, inQueue...) {
		if a := d.answer; a.State != Starting {
			answers[a.Workload.Group] = a
		}
	}
	ranks := in.opening().JobOrder(name, func(job string) bool { return answers[job] != nil })
	line := make([]QueuedJob, len(ranks))
	for i, rank := range ranks {
		a := answers[rank.Job]
		line[i] = QueuedJob{
			Job: in.jobRef(rank.Job), Priority: in.scheduler.JobPriority(rank.Job),
			State: a.State, Since: a.Since, Cause: codeOf(a.Root()), Verdict: a.Verdict,
		}
		if i+1 < len(ranks) {
			line[i].RankedBy, line[i].Rule = in.orderRule(rank, ranks[i+1].Job)
		}
	}
	return line
}

func (in *Inspector) orderRule(rank scheduler.Rank, next string) (by, rule string) {
	groups := in.cluster.PodGroups()
	older := groups.Named(next).CreationTimestamp.Sub(groups.Named(rank.Job).CreationTimestamp.Time)
	switch words := narrate.Plugin(rank.By); {
	case words.Ranks:
		return rank.By, fmt.Sprintf("priority %d > %d", in.scheduler.JobPriority(rank.Job), in.scheduler.JobPriority(next))
	case rank.By != "":
		return rank.By, text.Colon(rank.By, words.Orders)
	case older > 0:
		return "age", "older by " + text.Age(older)
	}
	return "name", "as old; by name"
}
