package fix

import (
	"fmt"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/vector"
)

// A line is the other jobs that wait, and so take part of any new room.
type line struct {
	// ahead holds those that the job's own queue serves before it, and others those of each other queue.
	ahead  []string
	others map[string][]string
}

// longLine is the number of jobs from which a line is long.
const longLine = 10

func (l line) size() int {
	n := len(l.ahead)
	for _, jobs := range l.others {
		n += len(jobs)
	}
	return n
}

// findLine returns the line that the job is in.
func (s *situation) findLine() line {
	l, own, waits := line{others: map[string][]string{}}, s.answer.Workload.Group, map[string]bool{}
	for group := range s.cluster().PodGroups().All() {
		if phase := group.Status.Phase; phase != vcscheduling.PodGroupRunning && phase != vcscheduling.PodGroupCompleted {
			job := cluster.NameOf(group)
			if queue := s.input.Setup.QueueOr(group.Spec.Queue); queue != s.answer.Queue {
				l.others[queue] = append(l.others[queue], job)
			}
			waits[job] = true
		}
	}
	for _, rank := range s.in.Scheduler().Open().JobOrder(s.answer.Queue, func(job string) bool { return waits[job] || job == own }) {
		if rank.Job == own {
			return l
		}
		l.ahead = append(l.ahead, rank.Job)
	}
	return line{} // No session lines it up.
}

// nodesForLine estimates how many more nodes like this one the job needs, now that others have
// taken some: own is for its queue up to it, and all also for the other queues, which get as many.
func (s *situation) nodesForLine(model *corev1.Node) (own, all int) {
	taken := func(jobs []string) (nodes float64) {
		for _, job := range jobs {
			nodes += s.nodesTakenBy(job, model)
		}
		return nodes
	}
	l := s.line()
	own = s.nodesNeeded(model) + steps(taken(l.ahead), 1)
	all = own
	for _, queue := range slices.Sorted(maps.Keys(l.others)) {
		all += min(steps(taken(l.others[queue]), 1), own)
	}
	return own, all
}

// nodesTakenBy returns how many nodes like this one a job's waiting pods fill or, without any, its minResources.
func (s *situation) nodesTakenBy(job string, model *corev1.Node) (nodes float64) {
	pods := lists.Filter(s.in.Scheduler().JobPods(job), (*cluster.Pod).Waiting)
	for _, pod := range pods {
		if slots := math.Floor(timesIn(model, pod.Requests())); slots >= 1 {
			nodes += 1 / slots
		}
	}
	if times := timesIn(model, minResourcesOf(s.cluster().PodGroups().Named(job))); len(pods) == 0 && times > 2*tolerance {
		return 1 / times
	}
	return nodes
}

// timesIn returns how many times a node's room holds some amounts.
func timesIn(node *corev1.Node, amounts corev1.ResourceList) float64 {
	times := math.Inf(1)
	for name := range amounts {
		if amount := valueIn(amounts, name); amount > 0 && vector.Counted(name) {
			times = min(times, valueIn(node.Status.Allocatable, name)/amount+tolerance)
		}
	}
	return times
}

// frontOfLine is what [jumpLine] sets.
var frontOfLine = setting{field: "front of line"}

// jumpLine is for a job at the back of a long line, to which a plan's new room has gone.
// An amount that allowed for all of those would be out of proportion.
func jumpLine(s *situation) {
	w := s.answer.Workload
	if w.PodGroup == nil || !s.othersGained || s.plan.index(frontOfLine) >= 0 || s.plan.index(jobPriority) >= 0 || len(s.line().ahead) < longLine {
		return
	}
	ahead := s.line().ahead
	if s.answer.Queue == s.search.answer.Queue { // It also passes those that the plan has started.
		stays := func(job string) bool { return s.cluster().PodGroups().Named(job) != nil }
		ahead = lists.SortedSet(append(lists.Filter(s.firstLine().ahead, stays), ahead...))
	}
	highest := slices.Max(lists.Map(ahead, s.in.Scheduler().JobPriority))
	if highest >= highestPriority {
		return
	}
	class, words := s.classAbove(highest), "give the job the PriorityClass %s"
	if class == nil {
		class, words = newClass(highest+1), "give the job a new PriorityClass, %s"
	}
	m := s.givingClass(class.Name, fmt.Sprintf(words, class.Name))
	m.sets, m.cost = frontOfLine, m.cost+costDisplacing
	m.harm = []string{fmt.Sprintf("puts it before the %s ahead of it in queue %s", text.Count(len(ahead), "other job"), s.answer.Queue)}
	if own := s.in.Scheduler().JobPriority(w.Group); highest > own {
		m.harm[0] += fmt.Sprintf(", some of which were given a higher priority (%d against %d)", highest, own)
		m.lastResort = !s.isLowestClass(highest)
	}
	if s.in.Scheduler().Config().HasAction("preempt") {
		m.harm = append(m.harm, "whenever it lacks room, it may preempt the queue's jobs of lower priority")
	}
	if !s.wasRead(class) {
		m = m.and(func(d *draft.Draft) { d.Create(class) })
		m.harm = append(m.harm, "any job of any namespace can then name the class to go first, until it is deleted")
	}
	s.offer(m)
}

// highestPriority is the most that a class may have which is not the system's own.
const highestPriority = 1_000_000_000

func newClass(priority int32) *schedulingv1.PriorityClass {
	return &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("priority-", priority)}, Value: priority}
}
