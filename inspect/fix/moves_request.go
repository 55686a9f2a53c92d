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
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
	"github.com/vcdebug/vcdebug/trace"
)

// leastPart is the least part of a request that a pod might still do with.
const leastPart = 0.25

func (s *situation) shrinkForRoom(c *inspect.Cause) []move {
	if c.Pod == nil || c.Nodes == nil {
		return nil
	}
	var moves []move
	pods := s.alike(c.Pod.Pods[0])
	for _, room := range first(c.Nodes.Room, 2) {
		fitting := largestFitting(c.Nodes.Survey, room.Resource, c.Pod.Count)
		if c.Pod.After > 0 {
			// The survey counts the room of the job's other pods as taken.
			fitting = max(fitting, room.Wanted*float64(c.Pod.After)/float64(c.Pod.After+c.Pod.Count), room.Wanted/2)
		}
		moves = append(moves, s.shrink(pods, room.Resource, fitting)...)
	}
	return moves
}

// largestFitting returns the most of a resource with which so many pods fit
// the nodes that no other rule refuses.
func largestFitting(survey *scheduler.Survey, resource corev1.ResourceName, pods int) float64 {
	at := slices.Index(survey.Resources, resource)
	var free []float64
	for i := range survey.Nodes {
		if node := &survey.Nodes[i]; !slices.ContainsFunc(node.Reasons, func(r trace.Reason) bool { return r.Code != trace.CodeInsufficient }) {
			free = append(free, max(node.Free[at], 0))
		}
	}
	fits, fails := 0.0, survey.Request[at]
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

func (s *situation) shrinkForLimit(c *inspect.Cause) []move {
	waiting := s.waiting()
	if len(waiting) == 0 || len(c.Limits) == 0 || c.Code == inspect.QueueOverused {
		return nil
	}
	if c.Code == inspect.NamespaceQuota && s.cluster().ResourceQuotas().Named(c.Subject) == nil {
		return nil // No trial would meet the quota.
	}
	l := c.Limits[0]
	name := corev1.ResourceName(strings.TrimPrefix(string(l.Resource), corev1.DefaultResourceRequestsPrefix))
	request := func(pod *cluster.Pod) float64 { return s.in.Scheduler().Request(pod).Of(name) }
	pods := s.alike(slices.MaxFunc(waiting, func(a, b *cluster.Pod) int { return cmp.Compare(request(a), request(b)) }))
	return s.shrink(pods, name, request(pods.pod)-excess(c, l)/float64(len(pods.members)))
}

// shrink lowers a request to at most the given amount. Its dial is the cut, in steps.
func (s *situation) shrink(pods crew, resource corev1.ResourceName, to float64) []move {
	id := fmt.Sprint("request ", resource)
	total, _ := valueIn(pods.pod.Spec.Requests, resource)
	container := largestContainer(&pods.pod.Spec.PodSpec, resource)
	if container == nil || pods.pod.Spec.Resources != nil || to+tolerance >= total {
		return nil
	}
	name, own := container.Name, amountOr(container.Resources, resource, 0)
	if at := s.plan.index(id + " " + pods.id); at >= 0 {
		return s.plan[at].cutFurther(total - to)
	}
	step := stepOf(resource, total)
	if resource == corev1.ResourceCPU && s.pinsCores(pods.members[0]) {
		step = 1
	}
	cut := steps(total-to, step)
	tooFar := func(cut int) bool { return own-float64(cut)*step < own*leastPart-tolerance }
	if tooFar(cut) {
		return nil
	}
	follow := s.followInGroup(pods, resource)
	var at func(cut int) move
	at = func(cut int) move {
		less := float64(cut) * step
		words := fmt.Sprintf("lower the %s request of %s from %s to %s", resource, pods.name, text.Amount(resource, total), text.Amount(resource, total-less))
		m := pods.editing(id, words, costSmallerJob+cost(2*less/total), func(t *corev1.PodTemplateSpec) {
			for _, container := range filter(containersOf(&t.Spec), func(c *corev1.Container) bool { return c.Name == name }) {
				setRequest(container, resource, own-less)
			}
		})
		inPods := m.apply
		m.notes, m.apply = []string{"The job must be able to work with that."}, func(d *draft.Draft) {
			inPods(d)
			follow(d, less)
		}
		if s.answer.Workload.Owner.Kind == cluster.KindDeployment && total-less < to-step {
			m.notes = append(m.notes, "Until the rollout ends, the old pods' requests still count against limits.")
		}
		m.cutFurther = func(by float64) []move {
			if further := cut + steps(by, step); !tooFar(further) {
				return []move{dialled(further, 1, at)}
			}
			return nil
		}
		return m
	}
	return []move{dialled(cut, 1, at)}
}

// pinsCores reports whether a pod's task has a topologyPolicy, which takes whole cores.
func (s *situation) pinsCores(m draft.Member) bool {
	job, _ := s.input.Cluster.Get(m.Owner).(*vcbatch.Job)
	return job != nil && slices.ContainsFunc(job.Spec.Tasks, func(task vcbatch.TaskSpec) bool {
		return task.Name == m.Pod.Role() && admission.PinsCores(&task)
	})
}

// followInGroup returns what takes a cut in each pod's request off the
// PodGroup's minResources, where no controller does that.
func (s *situation) followInGroup(pods crew, resource corev1.ResourceName) func(*draft.Draft, float64) {
	w, total := s.answer.Workload, 0.0
	for _, pod := range s.everyPod() {
		total += s.in.Scheduler().Request(pod).Of(resource)
	}
	return func(d *draft.Draft, cut float64) {
		if w.PodGroup == nil || total == 0 {
			return
		}
		if keeper := draft.KeeperOf(s.cluster(), w.PodGroup, w.Owner); keeper == draft.VolcanoJob ||
			keeper == draft.PodGroupController && w.Owner.Kind != cluster.KindStatefulSet && w.Owner.Kind != cluster.KindReplicaSet {
			return
		}
		draft.Edit(d, groupKey(w.Group), func(group *vcscheduling.PodGroup) {
			for _, name := range []corev1.ResourceName{resource, corev1.DefaultResourceRequestsPrefix + resource} {
				if amount, found := valueIn(minResourcesOf(group), name); found {
					set(group.Spec.MinResources, name, roundUp(name, amount*(1-cut*float64(len(pods.members))/total)))
				}
			}
		})
	}
}

func containersOf(spec *corev1.PodSpec) []*corev1.Container {
	var all []*corev1.Container
	for _, containers := range [][]corev1.Container{spec.Containers, spec.InitContainers} {
		for i := range containers {
			all = append(all, &containers[i])
		}
	}
	return all
}

// largestContainer returns the one that requests most of a resource, or nil.
func largestContainer(spec *corev1.PodSpec, resource corev1.ResourceName) *corev1.Container {
	var largest *corev1.Container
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
func (s *situation) requestSomething(c *inspect.Cause) []move {
	const token = 0.1
	bare := filter(s.waiting(), func(pod *cluster.Pod) bool { return len(pod.Requests()) == 0 })
	if c.Code != inspect.QueueOverused || len(bare) == 0 {
		return nil
	}
	words := "give " + text.List(mapped(bare, (*cluster.Pod).GetName), maxNames) + " a request of 100m cpu"
	return []move{s.crewOf(bare).editing("request cpu", words, costRepair, func(t *corev1.PodTemplateSpec) {
		for _, container := range first(containersOf(&t.Spec), 1) {
			setRequest(container, corev1.ResourceCPU, token)
		}
	})}
}

// replaceResource is for a resource that no node offers: it is misspelt, or has
// to be done without.
func (s *situation) replaceResource(c *inspect.Cause) []move {
	wrong := corev1.ResourceName(c.Subject)
	offered := map[string]bool{}
	for node := range s.cluster().Nodes().All() {
		for name, amount := range node.Status.Allocatable {
			if name != wrong && amount.Sign() > 0 {
				offered[string(name)] = true
			}
		}
	}
	near := text.Near(c.Subject, slices.Sorted(maps.Keys(offered)))
	asking := filter(s.waiting(), func(pod *cluster.Pod) bool { return largestContainer(&pod.Spec.PodSpec, wrong) != nil })
	if len(asking) == 0 || !strings.Contains(c.Subject, "/") || s.total(wrong) > 0 {
		return nil
	}
	words, price, notes := "drop the request for "+c.Subject, costFence, []string{"This is only for a job that can work without it."}
	if len(near) > 0 {
		words, price, notes = fmt.Sprintf("request %s instead of %s", near[0], wrong), costLimit, nil
	}
	rename := func(list corev1.ResourceList) {
		for _, prefix := range []corev1.ResourceName{"", corev1.DefaultResourceRequestsPrefix} {
			if amount, found := list[prefix+wrong]; found {
				delete(list, prefix+wrong)
				for _, right := range first(near, 1) {
					list[prefix+corev1.ResourceName(right)] = amount
				}
			}
		}
	}
	w := s.answer.Workload
	m := s.crewOf(asking).editing("rename "+c.Subject, words, price, func(t *corev1.PodTemplateSpec) {
		for _, container := range containersOf(&t.Spec) {
			rename(container.Resources.Requests)
			rename(container.Resources.Limits)
		}
	})
	inPods := m.apply
	m.notes, m.apply = notes, func(d *draft.Draft) {
		if inPods(d); w.PodGroup != nil && draft.KeeperOf(s.cluster(), w.PodGroup, w.Owner) != draft.VolcanoJob {
			draft.Edit(d, groupKey(w.Group), func(group *vcscheduling.PodGroup) { rename(minResourcesOf(group)) })
		}
	}
	return []move{m}
}
