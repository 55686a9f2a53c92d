package fix

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
	"github.com/vcdebug/vcdebug/trace"
)

// editQueue patches a queue. Volcano's webhook refuses one whose deserved is
// below its guarantee, and the scheduler takes the larger of the two anyway.
func editQueue(d *draft.Draft, name string, change func(*vcscheduling.QueueSpec)) {
	draft.Edit(d, cluster.KindQueue.Named(name), func(queue *vcscheduling.Queue) {
		change(&queue.Spec)
		for resource, guarantee := range queue.Spec.Guarantee.Resource {
			if deserved, found := queue.Spec.Deserved[resource]; !found || deserved.Cmp(guarantee) < 0 {
				set(&queue.Spec.Deserved, resource, guarantee.AsFloat64Slow())
			}
		}
	})
}

// editingQueue returns the move that changes the queue which it sets a field of.
func editingQueue(sets setting, words string, price cost, change func(*vcscheduling.QueueSpec)) move {
	return move{sets: sets, words: words, cost: price, apply: func(d *draft.Draft) { editQueue(d, sets.of, change) }}
}

func (s *situation) queueNames() []string {
	return lists.Map(slices.Collect(s.cluster().Queues().All()), (*vcscheduling.Queue).GetName)
}

// leafQueues returns the names of the queues that take jobs.
func (s *situation) leafQueues() []string {
	return lists.Filter(s.queueNames(), func(name string) bool { return admission.TakesJobs(s.cluster(), name) == nil })
}

func creatingQueue(name string) move {
	return move{sets: setting{"queue", name}, words: "create the queue " + name, cost: costLimit, apply: func(d *draft.Draft) {
		d.Create(&vcscheduling.Queue{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: vcscheduling.QueueSpec{Weight: 1}})
	}}
}

func createMissingQueue(s *situation) {
	s.offer(creatingQueue(s.cause.Subject).unlessSlip(s.cause.Subject, s.meantQueue()))
}

func createRoot(s *situation) { s.offer(creatingQueue(cluster.RootQueue)) }

func createParent(s *situation) {
	if queue := s.cluster().Queues().Named(s.cause.Subject); queue != nil {
		s.offer(creatingQueue(queue.Spec.Parent).unlessSlip(queue.Spec.Parent, s.meantParent()))
	}
}

func correctParent(s *situation) {
	if meant := s.meantParent(); meant != "" {
		s.offer(editingQueue(setting{"parent", s.cause.Subject}, "put the queue "+s.cause.Subject+" under "+meant, costRepair,
			func(spec *vcscheduling.QueueSpec) { spec.Parent = meant }).ifSlip(s.cluster().Queues().Named(s.cause.Subject).Spec.Parent))
	}
}

// meantParent returns the queue that the missing parent of the cause's queue is a slip for, if any.
func (s *situation) meantParent() string {
	queue := s.cluster().Queues().Named(s.cause.Subject)
	if queue == nil {
		return ""
	}
	return text.SlipFor(queue.Spec.Parent, lists.Filter(s.queueNames(), func(name string) bool { return name != queue.Name }))
}

func putUnderRoot(s *situation) {
	s.offer(editingQueue(setting{"parent", s.cause.Subject}, "put the queue "+s.cause.Subject+" directly under root", costLimit,
		func(spec *vcscheduling.QueueSpec) { spec.Parent = cluster.RootQueue }))
}

func openQueue(s *situation) {
	isClosed := func(q *vcscheduling.Queue) bool { return q.Status.State != vcscheduling.QueueStateOpen }
	closed := lists.Filter(s.cluster().QueueChain(s.cause.Subject), isClosed)
	if len(closed) == 0 {
		return
	}
	names := lists.Map(closed, (*vcscheduling.Queue).GetName)
	slices.Reverse(names) // A queue opens only below an open one.
	m := move{sets: setting{"state", s.cause.Subject}, words: "open " + the("queue", names), cost: costLimit, apply: func(d *draft.Draft) {
		for _, name := range names {
			d.OpenQueue(name)
		}
	}}
	if closed[0].Status.State == "" {
		m.caveat = "the queue has no state, so the controller that would open it may not be running"
	} else {
		m = m.noting("Ask first why it was closed.")
	}
	s.offer(m)
}

// queue returns the job's. That of a Job which a CronJob or a JobFlow cannot make is known only from the cause.
func (s *situation) queue() string {
	if s.cause.Code == inspect.QueueMissing && s.answer.Workload.PodGroup == nil {
		return s.cause.Subject
	}
	return s.answer.Queue
}

// changeQueue moves the job to the queue that it was meant for, or else to the default one.
func changeQueue(s *situation) {
	w, leaves := s.answer.Workload, s.leafQueues()
	offer := func(queue string, price cost) {
		if queue != s.queue() && slices.Contains(leaves, queue) {
			s.offerQueue(w, queue, "move it to the queue "+queue, price)
		}
	}
	offer(s.meantQueue(), costRepair)
	offer(s.teamQueue(), costLeftover)
	if sibling := cmp.Or(text.Near(s.queue(), leaves)...); s.cause.Code == inspect.QueueMissing && text.OfOneSeries(s.queue(), sibling) {
		offer(sibling, costConstraint)
	}
	offer(s.input.Setup.QueueOr(""), costOthersDue)
}

// meantQueue returns the queue that the job's is a slip for, if the job's does not
// exist. Queues are often numbered, so a near name alone says little.
func (s *situation) meantQueue() string {
	near := text.Near(s.queue(), s.leafQueues())
	switch team := s.teamQueue(); {
	case len(near) == 0 || s.cluster().Queues().Named(s.queue()) != nil:
		return ""
	case slices.Contains(near, team):
		return team
	case namedAlike(s.queue(), s.goal.namespace()), text.OfOneSeries(s.queue(), near[0]):
		return ""
	}
	return near[0]
}

// namedAlike reports whether one name is, or is a word of, the other.
func namedAlike(a, b string) bool {
	a, b = "-"+a+"-", "-"+b+"-"
	return strings.Contains(a, b) || strings.Contains(b, a)
}

// joinTeam is for a job that waits in a queue which no other job of its namespace uses.
func joinTeam(s *situation) {
	w, queue := s.answer.Workload, s.teamQueue()
	if queue == "" || queue == s.answer.Queue || s.queuesOfPeers(w)[s.answer.Queue] > 0 || namedAlike(s.answer.Queue, w.Owner.Namespace) && s.answer.Queue != s.input.Setup.QueueOr("") {
		return
	}
	// A job that names no queue gets the default one. Any other was probably chosen.
	price := costDeliberate
	if s.answer.Queue == s.input.Setup.QueueOr("") {
		price = costLeftover
	}
	s.offerQueue(w, queue, "move it to the queue "+queue, price)
}

// teamQueue returns the queue that the job's namespace usually submits to, if there is one.
func (s *situation) teamQueue() string { return s.usualQueue(s.answer.Workload, s.leafQueues()) }

// usualQueue returns which of the queues most other jobs of w's namespace use or,
// if they use none, the one that is named like the namespace.
func (s *situation) usualQueue(w *workload.Workload, queues []string) string {
	peers := s.queuesOfPeers(w)
	if used := lists.Filter(queues, func(queue string) bool { return peers[queue] > 0 }); len(used) > 0 {
		return slices.MaxFunc(used, func(a, b string) int { return peers[a] - peers[b] })
	}
	queue, _ := lists.Find(queues, func(queue string) bool { return namedAlike(queue, w.Owner.Namespace) })
	return queue
}

// queuesOfPeers counts the other gangs of w's namespace in each queue.
func (s *situation) queuesOfPeers(w *workload.Workload) map[string]int {
	peers := map[string]int{}
	for group := range s.input.Cluster.PodGroups().In(w.Owner.Namespace).All() {
		if cluster.NameOf(group) != w.Group && s.input.Cluster.TopOwner(group) != w.Owner {
			peers[s.input.Setup.QueueOr(group.Spec.Queue)]++
		}
	}
	return peers
}

// teamsOf returns the namespaces that use a queue, unless it is everybody's or w's own is among them.
func (s *situation) teamsOf(queue string, w *workload.Workload) []string {
	teams := map[string]bool{}
	for group := range s.input.Cluster.PodGroups().All() {
		if group.Spec.Queue == queue {
			teams[group.Namespace] = true
		}
	}
	if own := w.Owner.Namespace; teams[own] || namedAlike(queue, own) || queue == s.input.Setup.QueueOr("") {
		return nil
	}
	return slices.Sorted(maps.Keys(teams))
}

func (s *situation) offerQueue(w *workload.Workload, queue, words string, price cost) {
	m := move{sets: setting{"queue " + queue, w.Owner.String()}, idea: otherQueue, words: words, cost: price}
	if teams := s.teamsOf(queue, w); len(teams) > 0 {
		m.harm = []string{fmt.Sprintf("takes from the queue %s, which so far serves only %s", queue, the("namespace", teams))}
		// A name that is a slip away says which queue was meant.
		if price >= costLeftover {
			m.cost += costTrespass
		}
	}
	if s.cause.Code == inspect.QueueMissing && queue == s.meantQueue() && queue != s.teamQueue() && text.SlipFor(s.queue(), []string{queue}) == "" {
		m = m.ifSlip(s.queue())
	}
	if o := s.described(w); o != nil {
		m.apply = s.movingToQueue(w, o, queue)
	}
	switch job := s.volcanoJobOf(w); {
	case m.apply != nil:
	case job != nil: // It has no PodGroup while its queue is missing.
		m.apply = func(d *draft.Draft) {
			d.ResubmitJob(cluster.KeyOf(job), func(job *vcbatch.Job) { job.Spec.Queue = queue })
		}
	case w.Group == "" && len(w.Waiting) > 0: // The webhook refused its pods their PodGroup.
		members := s.podSetOf(w.Waiting).members
		m.apply = func(d *draft.Draft) { d.EditPods(members, words, naming(queue)) }
	case w.PodGroup == nil:
		return
	default:
		if s.specOwnerOf(w) == operator {
			words = "set the queue to " + queue
		}
		m.apply = s.editingGroup(w, groupEdit{
			words:    words,
			group:    func(group *vcscheduling.PodGroup) { group.Spec.Queue = queue },
			template: naming(queue),
		})
	}
	s.offer(m)
}

// naming returns the edit that has pods name the queue of the PodGroup that Volcano makes for them.
func naming(queue string) draft.TemplateEdit {
	return func(t *corev1.PodTemplateSpec) {
		metav1.SetMetaDataAnnotation(&t.ObjectMeta, vcscheduling.QueueNameAnnotationKey, queue)
	}
}

// moveOutOfParent gets a job out of a queue that has children.
func moveOutOfParent(s *situation) {
	stray := s.in.Group(s.cause.Subject)
	if stray.PodGroup == nil {
		return
	}
	s.offerLeaves(stray, s.input.Setup.QueueOr(stray.PodGroup.Spec.Queue), func(leaf string) string {
		return fmt.Sprintf("move %s to the queue %s, which has no children", stray.Owner, leaf)
	})
	for _, victims := range s.waysToStop(s.withVictim(nil, stray)) {
		s.offer(s.removing(setting{field: "stray"}, victims, nil, costOthersDue))
	}
}

// leaveParent is for a Job that the webhook refuses since its queue has children.
func leaveParent(s *situation) {
	for _, r := range s.cause.Refusals {
		if r.Rule == admission.QueueNotLeaf {
			s.offerLeaves(s.answer.Workload, r.Subject, func(leaf string) string { return "move it to the queue " + leaf })
		}
	}
}

// offerLeaves offers to move a job out of a parent: to its team's queue, or else to one below that parent.
func (s *situation) offerLeaves(w *workload.Workload, parent string, words func(leaf string) string) {
	below := lists.Filter(s.leafQueues(), func(leaf string) bool {
		return slices.Contains(s.cluster().QueueChain(leaf), s.cluster().Queues().Named(parent))
	})
	// Everybody's queue is no team's.
	teams := lists.Filter(s.leafQueues(), func(leaf string) bool { return leaf != s.input.Setup.QueueOr("") })
	leaves := append([]string{s.usualQueue(w, below), s.usualQueue(w, teams)}, lists.First(below, maxNames)...)
	for i, leaf := range lists.Filter(leaves, func(leaf string) bool { return leaf != "" }) {
		s.offerQueue(w, leaf, words(leaf), costLeftover+cost(i)/10)
	}
}

// excess returns by how much all the job's waiting pods would pass a limit.
func (s *situation) excess(l inspect.Limit) float64 {
	switch c := s.cause; {
	case c.Pod != nil:
		return l.Shortfall + l.Wanted*float64(c.Pod.Count-1)
	case c.Code == inspect.QueueOverused:
		return 0
	}
	return l.Shortfall
}

// capabilities is what [raiseCapability] sets.
var capabilities = setting{field: "capability"}

// raiseCapability raises that of the queue which refused and, since none may
// exceed its parent's, of those above it but root, which cannot be edited. It
// includes the plan's earlier raises.
func raiseCapability(s *situation) {
	refusing := s.cluster().QueueChain(s.cause.Subject)
	raised := map[string]corev1.ResourceList{}
	var names, clauses []string
	helps := false
	for _, queue := range s.cluster().QueueChain(s.answer.Queue) {
		list := differing(queue.Spec.Capability, s.asRead(queue).Spec.Capability)
		for _, l := range s.cause.Limits {
			capability, limited := scheduler.Capability(queue, l.Resource)
			need := l.Bound + s.excess(l)
			if limited && capability+tolerance < need && queue.Name != cluster.RootQueue && slices.Contains(refusing, queue) {
				set(&list, l.Resource, roundUp(l.Resource, need))
				helps = true
			}
		}
		if list != nil && queue.Name != cluster.RootQueue {
			raised[queue.Name], names = list, append(names, queue.Name)
			clauses = append(clauses, fmt.Sprintf("of queue %s to %s", queue.Name, listOf(cluster.ResourcesOf(list))))
		}
	}
	if !helps {
		return
	}
	words := "raise the capability " + strings.Join(clauses, ", and ")
	s.offer(move{sets: capabilities, words: words, cost: costLimit, apply: func(d *draft.Draft) {
		for _, name := range slices.Backward(names) {
			editQueue(d, name, func(spec *vcscheduling.QueueSpec) { maps.Copy(spec.Capability, raised[name]) })
		}
	}})
}

// asRead returns a queue as it was before the plan.
func (s *situation) asRead(queue *vcscheduling.Queue) *vcscheduling.Queue {
	return cmp.Or(s.input.Cluster.Queues().Named(queue.Name), queue)
}

func lowerGuarantee(s *situation) {
	for _, l := range lists.Filter(s.cause.Limits, func(l inspect.Limit) bool { return l.Basis == trace.BasisGuarantees }) {
		for _, other := range lists.First(l.Queues, 2) {
			floor := 0.0
			for _, child := range s.cluster().ChildQueues(other.Queue) {
				floor += valueIn(child.Spec.Guarantee.Resource, l.Resource)
			}
			to := cluster.Amount{Name: l.Resource, Value: max(other.Value-roundUp(l.Resource, s.excess(l)), floor)}
			if to.Value < other.Value {
				words := fmt.Sprintf("lower the guarantee of queue %s to %s", other.Queue, to)
				m := editingQueue(setting{"guarantee " + string(l.Resource), other.Queue}, words, costOthersDue,
					func(spec *vcscheduling.QueueSpec) { set(&spec.Guarantee.Resource, l.Resource, to.Value) })
				m.harm = []string{fmt.Sprintf("queue %s can count on less %s", other.Queue, l.Resource)}
				s.offer(m)
			}
		}
	}
}

func raiseWeight(s *situation) {
	const maxWeight = 65535 // The most that the Queue's schema takes.
	queue := s.cluster().Queues().Named(s.cause.Subject)
	shares := lists.Filter(s.cause.Limits, func(l inspect.Limit) bool { return l.Basis == trace.BasisShare && len(l.Queues) > 0 })
	if queue == nil || len(shares) == 0 {
		return
	}
	// This is only an estimate, from which trials go down.
	weight := float64(queue.Spec.Weight) + 1
	for _, l := range shares {
		need, total, others := l.Bound+s.excess(l), l.Bound, 0.0
		for _, rival := range l.Queues {
			total += rival.Value
			if q := s.cluster().Queues().Named(rival.Queue); q != nil {
				others += float64(q.Spec.Weight)
			}
		}
		if need+tolerance >= total {
			return // No weight gives a queue everything.
		}
		weight = max(weight, math.Ceil(others*need/(total-need)-tolerance))
	}
	rivals := lists.Map(shares[0].Queues, func(q trace.QueueAmount) string { return q.Queue })
	s.offer(searchRange{least: int(s.asRead(queue).Spec.Weight) + 1, most: maxWeight, moveOf: func(weight int) move {
		m := editingQueue(setting{"weight", queue.Name}, fmt.Sprintf("raise the weight of queue %s to %d", queue.Name, weight), costOthersDue,
			func(spec *vcscheduling.QueueSpec) { spec.Weight = int32(weight) })
		m.harm = []string{"lowers the share of " + the("queue", rivals)}
		return m
	}}.at(int(min(weight, maxWeight))))
}
