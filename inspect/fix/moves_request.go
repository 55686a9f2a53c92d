package fix

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
	"github.com/vcdebug/vcdebug/trace"
)

func shrinkForRoom(s *situation) {
	blocked := s.cause.Pod
	if blocked == nil || s.cause.Nodes == nil {
		adviseSmallerPods(s)
		return
	}
	for _, room := range lists.First(s.cause.Nodes.Room, 2) {
		fitting := largestFitting(s.usableNodes(), slices.Index(s.survey().Resources, room.Resource), room.Wanted, blocked.Count)
		if blocked.After > 0 {
			// The survey counts the room of the job's other pods as taken.
			fitting = max(fitting, room.Wanted*float64(blocked.After)/float64(blocked.After+blocked.Count), room.Wanted/2)
		}
		s.offerRequest(s.alike(s.pod()), room.Resource, fitting)
	}
}

// adviseSmallerPods is for a job of which only the PodGroup is known.
func adviseSmallerPods(s *situation) {
	largest := cluster.Amount{Name: corev1.ResourceName(s.cause.Subject)}
	for node := range s.cluster().Nodes().All() {
		largest.Value = max(largest.Value, valueIn(node.Status.Allocatable, largest.Name))
	}
	if s.cause.Code == inspect.PodTooLarge && largest.Value > 0 {
		s.offer(move{
			sets: setting{field: "smaller pods"}, cost: costSmallerJob, caveat: "the job has neither pods nor a template that was read",
			words: fmt.Sprintf("split %s into pods that fit a node, of which the largest has %s", s.answer.Workload.Owner, largest),
		})
	}
}

// usableNodes returns the nodes that only a lack of room keeps the pod from. A pod
// that is too large for every node must shrink whatever else is wrong, so for it
// they are those with its resources that the fewest rules refuse.
func (s *situation) usableNodes() []scheduler.SurveyedNode {
	rules := func(n scheduler.SurveyedNode) int {
		return len(lists.Filter(n.Reasons, func(r trace.Reason) bool { return r.Code != trace.CodeInsufficient }))
	}
	nodes, fewest := lists.Filter(s.survey().List(), func(n scheduler.SurveyedNode) bool { return !slices.Contains(n.Allocatable, 0) }), 0
	if s.cause.Code == inspect.PodTooLarge && len(nodes) > 0 {
		fewest = slices.Min(lists.Map(nodes, rules))
	}
	return lists.Filter(nodes, func(n scheduler.SurveyedNode) bool { return rules(n) == fewest })
}

// largestFitting returns the most of a resource, up to what is wanted, with which
// so many pods fit the nodes. at is its place among their amounts.
func largestFitting(nodes []scheduler.SurveyedNode, at int, wanted float64, pods int) float64 {
	free := lists.Map(nodes, func(n scheduler.SurveyedNode) float64 { return max(n.Free[at], 0) })
	fits, fails := 0.0, wanted
	for range 40 {
		amount, slots := (fits+fails)/2, 0.0
		for _, room := range free {
			slots += math.Floor(room / amount)
		}
		if slots >= float64(pods) {
			fits = amount
		} else {
			fails = amount
		}
	}
	return fails
}

func shrinkForLimit(s *situation) {
	c, waiting := s.cause, s.waiting()
	// No trial would meet a quota that was not read.
	unread := c.Code == inspect.NamespaceQuota && s.cluster().ResourceQuotas().Named(c.Subject) == nil
	if len(waiting) == 0 || len(c.Limits) == 0 || c.Code == inspect.QueueOverused || unread || s.overstates() {
		return
	}
	name := corev1.ResourceName(strings.TrimPrefix(string(c.Limits[0].Resource), corev1.DefaultResourceRequestsPrefix))
	request := func(pod *cluster.Pod) float64 { return s.in.Scheduler().Request(pod).Of(name) }
	pods := s.alike(slices.MaxFunc(waiting, func(a, b *cluster.Pod) int { return cmp.Compare(request(a), request(b)) }))
	sharing := len(pods.members)
	if c.Code == inspect.NamespaceQuota && len(s.answer.Workload.Waiting) > 0 {
		for _, denial := range s.goal.denials(s.sim) {
			sharing += denial.Pods
		}
	}
	s.offerRequest(pods, name, request(pods.pod)-s.excess(c.Limits[0])/float64(sharing))
}

// offerRequest lowers a request to at most the given amount. The move's amount is the cut.
func (s *situation) offerRequest(pods podSet, resource corev1.ResourceName, to float64) {
	field, total := "request "+string(resource), valueIn(pods.pod.Spec.Requests, resource)
	container := largestContainer(s.ownContainers(pods.pod), resource)
	if container == nil || pods.pod.Spec.Resources != nil || to+tolerance >= total {
		return
	}
	step, own := stepOf(resource, total), amountOr(container.Resources, resource, 0)
	if resource == corev1.ResourceCPU && s.pinsCores(pods.members[0]) {
		step = 1
	}
	// No pod would do with less than a quarter, unless its request is a slip that no node could meet.
	most := int((own*3/4 + tolerance) / step)
	if s.cause.Code == inspect.PodTooLarge {
		most = steps(own, step) - 1
	}
	// The words give the figure that the manifest has.
	whose := pods.words
	if own+tolerance < total {
		whose = "container " + container.Name + " in " + whose
	}
	cuts := &searchRange{least: 1, most: most, step: step, moveOf: func(cut int) move {
		less := float64(cut) * step
		words := fmt.Sprintf("lower the %s request of %s from %s to %s", resource, whose, text.Amount(resource, own), text.Amount(resource, own-less))
		m := pods.editing(field, words, costSmallerJob+cost(4*less/total), func(t *corev1.PodTemplateSpec) {
			if c, found := lists.Find(containersOf(&t.Spec), func(c *corev1.Container) bool { return c.Name == container.Name }); found {
				setRequest(c, resource, own-less)
			}
		})
		if !pods.later {
			m = m.and(s.cutInGroup(resource, less*float64(len(pods.members))))
		}
		m.idea, m.harm = smallerPods, []string{shrinking(resource, less/total)}
		// A job is written for its number of devices, and half of anything makes it another job.
		if part := less / total; accelerator.MatchString(string(resource)) || part+tolerance >= 0.5 {
			m.cost, m.lastResort = costCrippling+cost(part), part > 0.5+tolerance && s.cause.Code != inspect.PodTooLarge
		}
		if s.answer.Workload.Owner.Kind == cluster.KindDeployment && total-less < to-step {
			return m.noting("Until the rollout ends, the old pods' requests still count against limits.")
		}
		return m
	}}
	if at := s.plan.index(setting{field, pods.id}); at >= 0 {
		cuts = s.plan[at].amount // The plan's cut was not enough, so it goes further.
	}
	if cut := cuts.value + steps(total-to, cuts.step); cut <= cuts.most {
		s.offer(cuts.at(cut))
	}
}

// shrinking is the harm of taking a part off a request.
func shrinking(resource corev1.ResourceName, part float64) string {
	return fmt.Sprintf("shrinks the job, which must work with %.0f%% less %s", math.Ceil(100*part-tolerance), resource)
}

// pinsCores reports whether a pod's task has a topologyPolicy, which takes whole cores.
func (s *situation) pinsCores(m draft.Member) bool {
	job, _ := s.input.Cluster.Get(m.Owner).(*vcbatch.Job)
	return job != nil && slices.ContainsFunc(job.Spec.Tasks, func(task vcbatch.TaskSpec) bool {
		return task.Name == m.Pod.Role() && admission.PinsCores(&task)
	})
}

// cutInGroup returns the edit that takes a cut in the pods' requests off the
// PodGroup's minResources, where no controller does that.
func (s *situation) cutInGroup(resource corev1.ResourceName, cut float64) func(*draft.Draft) {
	w, total := s.answer.Workload, 0.0
	for _, pod := range s.everyPod() {
		total += s.in.Scheduler().Request(pod).Of(resource)
	}
	outlivesPods := w.Owner.Kind == cluster.KindStatefulSet || w.Owner.Kind == cluster.KindReplicaSet
	if w.PodGroup == nil || total == 0 || s.specOwnerOf(w) == volcanoJob || s.specOwnerOf(w) == podGroupController && !outlivesPods {
		return func(*draft.Draft) {}
	}
	return s.editingMinResources(w, "lower minResources to match", func(stated *corev1.ResourceList) {
		for _, name := range []corev1.ResourceName{resource, corev1.DefaultResourceRequestsPrefix + resource} {
			if amount, found := (*stated)[name]; found {
				set(stated, name, roundUp(name, amount.AsFloat64Slow()*(1-cut/total)))
			}
		}
	})
}

func containersOf(spec *corev1.PodSpec) (all []*corev1.Container) {
	for _, containers := range [][]corev1.Container{spec.Containers, spec.InitContainers} {
		for i := range containers {
			all = append(all, &containers[i])
		}
	}
	return all
}

// largestContainer returns the one that requests most of a resource, or nil.
func largestContainer(spec *corev1.PodSpec, resource corev1.ResourceName) (largest *corev1.Container) {
	most := 0.0
	for _, container := range containersOf(spec) {
		if amount := amountOr(container.Resources, resource, 0); amount > most {
			largest, most = container, amount
		}
	}
	return largest
}

// setRequest also sets the limit of a resource that cannot be overcommitted,
// since the API server wants the two equal.
func setRequest(container *corev1.Container, resource corev1.ResourceName, value float64) {
	r := &container.Resources
	_, requested := r.Requests[resource]
	_, limited := r.Limits[resource]
	exact := resource != corev1.ResourceCPU && resource != corev1.ResourceMemory && resource != corev1.ResourceEphemeralStorage
	if limited && exact {
		set(&r.Limits, resource, value)
	}
	if requested || !exact || !limited {
		set(&r.Requests, resource, value)
	}
}

// requestSomething is for kube-batch, where a queue that has all it requests is
// skipped before the pods that request nothing are tried.
func requestSomething(s *situation) {
	const token = 0.1
	bare := lists.Filter(s.waiting(), func(pod *cluster.Pod) bool { return len(pod.Requests()) == 0 })
	if s.cause.Code != inspect.QueueOverused && s.cause.Rule != trace.CodeBackfillStopped || len(bare) == 0 {
		return
	}
	words := "give " + text.List(lists.Map(bare, (*cluster.Pod).GetName), maxNames) + " a request of 100m cpu"
	s.offer(s.podSetOf(bare).editing("first request", words, costRepair, func(t *corev1.PodTemplateSpec) {
		if containers := containersOf(&t.Spec); len(containers) > 0 {
			setRequest(containers[0], corev1.ResourceCPU, token)
		}
	}))
}

// replaceResource is for a resource that no node offers: it is misspelt, or has
// to be done without.
func replaceResource(s *situation) {
	c, wrong := s.cause, corev1.ResourceName(s.cause.Subject)
	offered := map[string]bool{}
	for node := range s.cluster().Nodes().All() {
		for name, amount := range node.Status.Allocatable {
			if name != wrong && amount.Sign() > 0 {
				offered[string(name)] = true
			}
		}
	}
	near := text.Near(c.Subject, slices.Sorted(maps.Keys(offered)))
	asking := lists.Filter(s.waiting(), func(pod *cluster.Pod) bool { return largestContainer(&pod.Spec.PodSpec, wrong) != nil })
	if !strings.Contains(c.Subject, "/") || s.total(wrong) > 0 {
		return
	}
	if len(near) == 0 {
		s.offer(move{
			sets: setting{"device plugin", c.Subject}, cost: costNodes, caveat: "nothing says which nodes have the hardware",
			words: "have the device plugin advertise " + c.Subject + " on the nodes that have it, or add such a node",
		})
	}
	if len(asking) == 0 {
		return
	}
	words, price, harm := "drop the request for "+c.Subject, costCrippling, []string{"shrinks the job, which must work without any " + c.Subject}
	if len(near) > 0 {
		words, price, harm = fmt.Sprintf("request %s instead of %s", near[0], wrong), costLimit, nil
	}
	rename := func(list corev1.ResourceList) {
		for _, prefix := range []corev1.ResourceName{"", corev1.DefaultResourceRequestsPrefix} {
			if amount, found := list[prefix+wrong]; found {
				delete(list, prefix+wrong)
				if len(near) > 0 {
					list[prefix+corev1.ResourceName(near[0])] = amount
				}
			}
		}
	}
	m := s.podSetOf(asking).editing("rename "+c.Subject, words, price, func(t *corev1.PodTemplateSpec) {
		for _, container := range containersOf(&t.Spec) {
			rename(container.Resources.Requests)
			rename(container.Resources.Limits)
		}
	})
	if w := s.answer.Workload; w.PodGroup != nil && s.specOwnerOf(w) != volcanoJob {
		m = m.and(s.editingMinResources(w, words, func(stated *corev1.ResourceList) { rename(*stated) }))
	}
	m.harm, m.lastResort = harm, harm != nil
	s.offer(m)
}
