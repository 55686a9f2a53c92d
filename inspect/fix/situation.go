package fix

import (
	"cmp"
	"slices"

	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// A situation is the job as a plan leaves it, from which the next moves are
// chosen. Moves are guesses: only a trial says whether one works.
type situation struct {
	*search
	plan   plan
	in     *inspect.Inspector
	answer *inspect.JobAnswer
	sim    *simulation.Simulation
	// othersGained is set if the plan has got other jobs further.
	othersGained bool
	line         func() line
	// cause is the one that moves are sought against, and offered those found so far.
	cause   *inspect.Cause
	offered []move
}

func (s *situation) cluster() *cluster.Cluster { return s.in.Session().Input.Cluster }

// wasRead reports whether the input has such an object, so that no controller or move has made it.
func (s *situation) wasRead(o cluster.Object) bool {
	return s.input.Cluster.Get(cluster.KeyOf(o)) != nil
}

func (s *situation) offer(m move) { s.offered = append(s.offered, m) }

// pod returns a pod that the cause is about, or nil for a job without any.
func (s *situation) pod() *cluster.Pod {
	if s.cause.Pod != nil {
		return s.cause.Pod.Pods[0]
	}
	if waiting := s.waiting(); len(waiting) > 0 {
		return waiting[0]
	}
	return nil
}

// survey returns what every rule makes of each node for [situation.pod]. It is empty
// for a pod that is refused whatever the node.
func (s *situation) survey() *scheduler.Survey {
	// A captured session's causes have none.
	if s.cause.Nodes != nil && s.cause.Nodes.Survey != nil {
		return s.cause.Nodes.Survey
	}
	return cmp.Or(s.in.Scheduler().SurveyPod(s.pod()), &scheduler.Survey{})
}

// namedPods returns the pods among the cause's other parties.
func (s *situation) namedPods() (pods []*cluster.Pod) {
	for _, o := range s.cause.Objects {
		if pod, ok := s.cluster().Get(o.Key()).(*cluster.Pod); ok {
			pods = append(pods, pod)
		}
	}
	return pods
}

// waiting returns the job's pods that need a node, or those that it will have.
func (s *situation) waiting() []*cluster.Pod {
	w := s.answer.Workload
	switch {
	case s.goal.only != nil:
		return lists.Filter([]*cluster.Pod{s.goal.standIn(s.cluster())}, func(pod *cluster.Pod) bool { return pod != nil })
	case len(w.Waiting) == 0 && w.PodGroup != nil:
		return s.in.Controllers().PodsFor(w.PodGroup)
	}
	return w.Waiting
}

// A podSet is the pods that an edit is for.
type podSet struct {
	members []draft.Member
	// pod is one of them, as it is now. id and words stand for all.
	pod       *cluster.Pod
	id, words string
	// later is set if pod stands for some that are made only after the present ones.
	later bool
}

func (s *situation) podSetOf(pods []*cluster.Pod) podSet {
	c := podSet{pod: pods[0], words: "its pods", later: s.isLater(pods[0])}
	for _, pod := range pods {
		c.members = append(c.members, draft.Member{Pod: pod, Owner: s.cluster().TopOwner(pod)})
	}
	all, role := s.everyPod(), s.roles()(c.pod)
	// A workload's pods change their names in a rollout.
	c.id = cmp.Or(role, slices.Min(lists.Map(c.members, func(m draft.Member) string {
		if simulation.Modelled(s.cluster(), m.Owner) {
			return m.Owner.Name
		}
		return m.Pod.Name
	})))
	switch step := c.pod.Annotations[vcbatch.JobNameKey]; {
	case c.later && step != "": // The steps of a JobFlow may call their tasks alike.
		c.id, c.words = step+"/"+role, "the "+role+" pods of "+step
	case c.later && role != "":
		c.words = "its " + role + " pods"
	case len(all) == 1 && len(pods) == 1:
		c.words = "its pod"
	case len(pods) >= len(all):
	case role != "":
		c.words = "its " + role + " pods"
	case len(pods) == 1:
		c.words = "pod " + c.pod.Name
	default:
		c.words = "the pods like " + c.pod.Name
	}
	return c
}

// everyPod returns the pods that are to be placed, also those that a trial has placed.
func (s *situation) everyPod() []*cluster.Pod {
	placed := lists.Filter(s.answer.Workload.Pods, func(pod *cluster.Pod) bool {
		read := s.input.Cluster.Pods().Get(pod.Namespace, pod.Name)
		return pod.Node != "" && (read == nil || read.Waiting())
	})
	return append(placed, s.waiting()...)
}

// alike returns the podSet of the job's pods that are made as this one is.
func (s *situation) alike(pod *cluster.Pod) podSet {
	roleOf := s.roles()
	role := roleOf(pod)
	oneTemplate := s.volcanoJobOf(s.answer.Workload) != nil || role != "" && s.described(s.answer.Workload) != nil
	pods := lists.Filter(s.everyPod(), func(other *cluster.Pod) bool {
		return roleOf(other) == role && (oneTemplate || other.Spec == pod.Spec)
	})
	if len(pods) == 0 || s.isLater(pod) && s.volcanoJobOf(s.answer.Workload) != nil {
		pods = []*cluster.Pod{pod}
	}
	return s.podSetOf(pods)
}

// editing returns the move that changes a field of the pods.
func (c podSet) editing(field, words string, price cost, change draft.TemplateEdit) move {
	return move{sets: setting{field, c.id}, words: words, cost: price, apply: func(d *draft.Draft) { d.EditPods(c.members, words, change) }}
}
