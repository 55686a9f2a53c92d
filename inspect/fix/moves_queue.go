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
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
	"github.com/vcdebug/vcdebug/trace"
)

const rootQueue = "root"

// editQueue patches a queue. Volcano's webhook refuses one whose deserved is
// below its guarantee, and the scheduler takes the larger of the two anyway.
func editQueue(d *draft.Draft, name string, change func(*vcscheduling.QueueSpec)) {
	draft.Edit(d, queueKey(name), func(queue *vcscheduling.Queue) {
		change(&queue.Spec)
		for resource, guarantee := range queue.Spec.Guarantee.Resource {
			if deserved, found := queue.Spec.Deserved[resource]; !found || deserved.Cmp(guarantee) < 0 {
				set(&queue.Spec.Deserved, resource, guarantee.AsFloat64Slow())
			}
		}
	})
}

// lineage returns a queue, then those above it.
func (s *situation) lineage(name string) []*vcscheduling.Queue {
	var line []*vcscheduling.Queue
	for queue := s.cluster().Queues().Get("", name); queue != nil && !slices.Contains(line, queue); {
		line, queue = append(line, queue), s.cluster().Queues().Get("", cmp.Or(queue.Spec.Parent, rootQueue))
	}
	return line
}

func (s *situation) children(name string) []*vcscheduling.Queue {
	return filter(slices.Collect(s.cluster().Queues().All()), func(q *vcscheduling.Queue) bool {
		return q.Name != name && cmp.Or(q.Spec.Parent, rootQueue) == name
	})
}

func (s *situation) takesJobs(queue *vcscheduling.Queue) bool {
	return admission.TakesJobs(s.cluster(), queue.Name) == nil
}

func (s *situation) createQueue(name string) []move {
	return []move{{id: "queue " + name, words: "create the queue " + name, cost: costLimit, apply: func(d *draft.Draft) {
		d.Create(&vcscheduling.Queue{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: vcscheduling.QueueSpec{Weight: 1}})
	}}}
}

func (s *situation) openQueue(name string) []move {
	closed := filter(s.lineage(name), func(q *vcscheduling.Queue) bool { return q.Status.State != vcscheduling.QueueStateOpen })
	if len(closed) == 0 {
		return nil
	}
	slices.Reverse(closed) // A queue opens only below an open one.
	names := mapped(closed, (*vcscheduling.Queue).GetName)
	m := move{id: "open " + name, words: "open " + the("queue", names), cost: costLimit, apply: func(d *draft.Draft) {
		for _, name := range names {
			d.OpenQueue(name)
		}
	}}
	if closed[len(closed)-1].Status.State == "" {
		m.caveat = "the queue has no state, so the controller that would open it may not be running"
	}
	return []move{m}
}

// changeQueue moves the job to a queue whose name it may have misspelt, or else to the default one.
func (s *situation) changeQueue() []move {
	open := mapped(filter(slices.Collect(s.cluster().Queues().All()), s.takesJobs), (*vcscheduling.Queue).GetName)
	names, price := text.Near(s.answer.Queue, open), costRepair
	if fallback := s.input.Setup.QueueOr(""); len(names) == 0 && slices.Contains(open, fallback) {
		names, price = []string{fallback}, costOthersDue
	}
	if len(names) == 0 {
		return nil
	}
	if s.cluster().Queues().Get("", s.answer.Queue) != nil {
		price = costOthersDue
	}
	return s.moveToQueue(s.answer.Workload, names[0], "move it to the queue "+names[0], price)
}

func (s *situation) moveToQueue(w *inspect.Workload, queue, words string, price cost) []move {
	m := move{id: "queue of " + w.Owner.String(), words: words, cost: price}
	annotate := func(t *corev1.PodTemplateSpec) {
		metav1.SetMetaDataAnnotation(&t.ObjectMeta, vcscheduling.QueueNameAnnotationKey, queue)
	}
	patch := func(d *draft.Draft) {
		draft.Edit(d, groupKey(w.Group), func(group *vcscheduling.PodGroup) { group.Spec.Queue = queue })
	}
	switch {
	case w.Owner.Kind == cluster.KindVolcanoJob && s.input.Cluster.Get(w.Owner) != nil:
		m.apply = func(d *draft.Draft) { d.ResubmitJob(w.Owner, func(job *vcbatch.Job) { job.Spec.Queue = queue }) }
	case w.PodGroup == nil:
		return nil
	case draft.KeeperOf(s.cluster(), w.PodGroup, w.Owner) == draft.Operator:
		m.apply = func(d *draft.Draft) {
			d.ResubmitByHand(w.Owner, w.PodGroup.Name, "set the queue to "+queue)
			patch(d)
		}
	case s.isRebuilt(w) || len(w.Waiting) > 0 && s.input.Cluster.Get(groupKey(w.Group)) == nil:
		m.apply = s.throughTemplate(w, words, annotate, patch)
	default:
		m.apply = patch
	}
	return []move{m}
}

func (s *situation) repairTree(c *inspect.Cause) []move {
	adopt := move{id: "parent " + c.Subject, words: fmt.Sprintf("put the queue %s directly under root", c.Subject), cost: costLimit}
	adopt.apply = func(d *draft.Draft) {
		editQueue(d, c.Subject, func(spec *vcscheduling.QueueSpec) { spec.Parent = rootQueue })
	}
	switch c.Rule {
	case trace.CodeTreeNoRoot:
		return s.createQueue(rootQueue)
	case trace.CodeTreeCycle:
		return []move{adopt}
	case trace.CodeTreeParentMissing:
		if queue := s.cluster().Queues().Get("", c.Subject); queue != nil {
			return append(s.createQueue(queue.Spec.Parent), adopt)
		}
		return nil
	default:
		return s.rehouse(s.in.Group(c.Subject))
	}
}

// rehouse gets a job out of a queue that has children.
func (s *situation) rehouse(stray *inspect.Workload) []move {
	if stray.PodGroup == nil {
		return nil
	}
	var moves []move
	parent := s.cluster().Queues().Get("", s.input.Setup.QueueOr(stray.PodGroup.Spec.Queue))
	below := func(leaf *vcscheduling.Queue) bool {
		return s.takesJobs(leaf) && slices.Contains(s.lineage(leaf.Name), parent)
	}
	for _, leaf := range first(filter(slices.Collect(s.cluster().Queues().All()), below), 1) {
		words := fmt.Sprintf("move %s to the queue %s, which has no children", stray.Owner, leaf.Name)
		moves = s.moveToQueue(stray, leaf.Name, words, costLeftover)
	}
	if victims := s.withVictim(nil, stray); victims != nil {
		moves = append(moves, s.removing("stray", victims, nil, costOthersDue))
	}
	return moves
}

// excess returns by how much all the job's waiting pods would pass a limit.
func excess(c *inspect.Cause, l inspect.Limit) float64 {
	switch {
	case c.Pod != nil:
		return l.Shortfall + l.Wanted*float64(c.Pod.Count-1)
	case c.Code == inspect.QueueOverused:
		return 0
	}
	return l.Shortfall
}

// raiseCapability raises that of the queue which refused and, since none may
// exceed its parent's, of those above it but root, which cannot be edited. It
// includes the plan's earlier raises.
func (s *situation) raiseCapability(c *inspect.Cause) []move {
	refusing := s.lineage(c.Subject)
	raised := map[string]corev1.ResourceList{}
	var names, clauses []string
	helps := false
	for _, queue := range filter(s.lineage(s.answer.Queue), func(q *vcscheduling.Queue) bool { return q.Name != rootQueue }) {
		var list corev1.ResourceList
		if read := s.input.Cluster.Queues().Get("", queue.Name); read != nil {
			list = differing(queue.Spec.Capability, read.Spec.Capability)
		}
		for _, l := range c.Limits {
			capability, limited := valueIn(queue.Spec.Capability, l.Resource)
			unlimited := !limited || capability <= 0 && (l.Resource == corev1.ResourceCPU || l.Resource == corev1.ResourceMemory)
			if need := l.Bound + excess(c, l); !unlimited && capability+tolerance < need && slices.Contains(refusing, queue) {
				set(&list, l.Resource, roundUp(l.Resource, need))
				helps = true
			}
		}
		if list != nil {
			raised[queue.Name], names = list, append(names, queue.Name)
			clauses = append(clauses, fmt.Sprintf("of queue %s to %s", queue.Name, amounts(cluster.ResourcesOf(list))))
		}
	}
	if !helps {
		return nil
	}
	return []move{{id: "capability", words: "raise the capability " + strings.Join(clauses, ", and "), cost: costLimit, apply: func(d *draft.Draft) {
		for _, name := range slices.Backward(names) {
			editQueue(d, name, func(spec *vcscheduling.QueueSpec) { maps.Copy(spec.Capability, raised[name]) })
		}
	}}}
}

func (s *situation) lowerGuarantee(c *inspect.Cause) []move {
	var moves []move
	for _, l := range filter(c.Limits, func(l inspect.Limit) bool { return l.Basis == trace.BasisGuarantees }) {
		for _, other := range first(l.Queues, 2) {
			lowered, floor := max(other.Value-roundUp(l.Resource, excess(c, l)), 0), 0.0
			for _, child := range s.children(other.Queue) {
				guarantee, _ := valueIn(child.Spec.Guarantee.Resource, l.Resource)
				floor += guarantee
			}
			if lowered = max(lowered, floor); lowered >= other.Value {
				continue
			}
			to := cluster.Amount{Name: l.Resource, Value: lowered}
			moves = append(moves, move{
				id: fmt.Sprint("guarantee ", other.Queue, " ", l.Resource), cost: costOthersDue,
				words: fmt.Sprintf("lower the guarantee of queue %s to %s", other.Queue, to),
				harm:  []string{fmt.Sprintf("queue %s can count on less %s", other.Queue, l.Resource)},
				apply: func(d *draft.Draft) {
					editQueue(d, other.Queue, func(spec *vcscheduling.QueueSpec) { set(&spec.Guarantee.Resource, l.Resource, lowered) })
				},
			})
		}
	}
	return moves
}

func (s *situation) raiseWeight(c *inspect.Cause) []move {
	const maxWeight = 65535 // The most that the Queue's schema takes.
	queue := s.cluster().Queues().Get("", c.Subject)
	shares := filter(c.Limits, func(l inspect.Limit) bool { return l.Basis == trace.BasisShare && len(l.Queues) > 0 })
	if queue == nil || len(shares) == 0 {
		return nil
	}
	weight := 0.0
	for _, l := range shares {
		need, total, others := l.Bound+excess(c, l), l.Bound, 0.0
		for _, rival := range l.Queues {
			total += rival.Value
			if q := s.cluster().Queues().Get("", rival.Queue); q != nil {
				others += float64(q.Spec.Weight)
			}
		}
		if need+tolerance >= total {
			return nil // No weight gives a queue everything.
		}
		weight = max(weight, float64(queue.Spec.Weight)+1, math.Ceil(others*need/(total-need)-tolerance))
	}
	read := cmp.Or(s.input.Cluster.Queues().Get("", queue.Name), queue)
	rivals := mapped(shares[0].Queues, func(q inspect.QueueAmount) string { return q.Queue })
	return []move{dialled(int(min(weight, maxWeight)), int(read.Spec.Weight)+1, func(weight int) move {
		return move{
			id: "weight " + queue.Name, words: fmt.Sprintf("raise the weight of queue %s to %d", queue.Name, weight), cost: costOthersDue,
			harm: []string{"lowers the share of " + the("queue", rivals)},
			apply: func(d *draft.Draft) {
				editQueue(d, queue.Name, func(spec *vcscheduling.QueueSpec) { spec.Weight = int32(weight) })
			},
		}
	})}
}
