package fix

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

// tolerate is for a taint that was set on purpose. One that reports a node's state calls for a repair.
func tolerate(s *situation) {
	taint, parsed := s.cause.Subject, cluster.ParseTaint(s.cause.Subject)
	switch {
	case scaledDown.MatchString(taint):
		return
	case isOutOfOrder(taint):
		repairNodes(s)
		return
	case parsed.Key == "":
		return // A capture does not name the taint.
	}
	pods, toleration := s.alike(s.pod()), corev1.Toleration{Key: parsed.Key, Value: parsed.Value, Effect: parsed.Effect}
	if parsed.Value == "" {
		toleration.Operator = corev1.TolerationOpExists
	}
	add := func(t *corev1.PodTemplateSpec) {
		if !slices.Contains(t.Spec.Tolerations, toleration) {
			t.Spec.Tolerations = append(t.Spec.Tolerations, toleration)
		}
	}
	owner := pods.members[0].Owner
	inPlace := owner.Kind != cluster.KindPod && s.areAllThereIs(pods)
	if !inPlace {
		pods = s.withOtherRoles(pods, func(other *cluster.Pod) bool { return wantSameNodes(other, pods.pod) })
	}
	m := pods.editing("tolerate "+taint, fmt.Sprintf("let %s tolerate the taint %s", pods.words, taint), costConstraint, add)
	if inPlace {
		m.notes = []string{"A pod that is made again lacks it, so add it to the template when you next submit the " + owner.Kind.Name() + "."}
		m.apply = func(d *draft.Draft) { d.EditInPlace(pods.members, add) }
	}
	s.offer(m)
}

// wantSameNodes reports whether two pods ask the same of a node.
func wantSameNodes(a, b *cluster.Pod) bool {
	return maps.Equal(a.Spec.NodeSelector, b.Spec.NodeSelector) && equality.Semantic.DeepEqual(a.Spec.Affinity, b.Spec.Affinity) &&
		equality.Semantic.DeepEqual(a.Requests(), b.Requests())
}

// areAllThereIs reports whether the pods exist and no more are to come, and
// their template cannot be edited without submitting the job again.
func (s *situation) areAllThereIs(pods podSet) bool {
	// An operator may have more pods to make, so its own fields are changed unless that would stop work.
	if o := s.described(s.answer.Workload); o != nil && s.input.Cluster.TopOwner(o) == cluster.KeyOf(o) &&
		(slices.Contains(o.Description().Patchable, custom.FieldTemplate) || len(s.runningPodsOf(cluster.KeyOf(o))) == 0) {
		return false
	}
	return len(s.goal.denials(s.sim)) == 0 && !slices.ContainsFunc(pods.members, func(m draft.Member) bool {
		job, _ := s.input.Cluster.Get(m.Owner).(*batchv1.Job)
		moreToCome := job != nil && ptr.Deref(job.Spec.Completions, 0) > ptr.Deref(job.Spec.Parallelism, 1)+job.Status.Succeeded
		// The plan may have had the pod made again, under its old name.
		read := s.input.Cluster.Pods().Get(m.Pod.Namespace, m.Pod.Name)
		return moreToCome || draft.Scalable(m.Owner.Kind) ||
			read == nil || read.UID != m.Pod.UID || !read.CreationTimestamp.Equal(&m.Pod.CreationTimestamp)
	})
}

// offerForNodes offers a move on as many nodes that the cause's rule refuses as the job
// could use, those with the fewest other faults first.
func (s *situation) offerForNodes(moveOf func(names []string) move) {
	if names := lists.Map(s.refusedNodes(), (*corev1.Node).GetName); len(names) > 0 {
		s.offer(upTo(min(len(names), s.cause.Pod.Count), func(n int) move { return moveOf(names[:n]) }))
	}
}

func uncordon(s *situation) {
	s.offerForNodes(func(names []string) move {
		return move{
			sets: setting{"cordon", names[0]}, words: "uncordon " + text.List(names, maxNames), cost: costLimit,
			notes: []string{"Ask first why it was cordoned."}, apply: func(d *draft.Draft) { d.Uncordon(names...) },
		}
	})
}

// repairNodes is for nodes that are not ready, under pressure or tainted as out of order.
func repairNodes(s *situation) {
	var taint string
	if s.cause.Rule == trace.CodeTaint {
		taint = cluster.ParseTaint(s.cause.Subject).Key
	}
	s.offerForNodes(func(names []string) move {
		words := fmt.Sprintf("repair %s (%s)", the("node", names), s.cause.Subject)
		return move{
			sets: setting{"health", names[0]}, words: words, cost: costSmallerJob,
			apply: func(d *draft.Draft) { d.Heal(sentence(words), taint, names...) },
		}
	})
}

func widenSelector(s *situation) {
	const note = "The job must be able to work on the other nodes."
	// A selector that some nodes match was probably meant.
	pods, price := s.alike(s.pod()), costDeliberate
	if s.cause.Nodes != nil && s.cause.Nodes.Selected == 0 {
		price = costConstraint
	}
	offer := func(m move) {
		m.idea = otherNodes
		s.offer(m)
	}
	selector := pods.pod.Spec.NodeSelector
	for _, key := range lists.First(slices.Sorted(maps.Keys(selector)), maxNames) {
		values := s.labelValues(key)
		selecting := s.withOtherRoles(pods, func(other *cluster.Pod) bool { return other.Spec.NodeSelector[key] == selector[key] })
		if near := text.Near(selector[key], values); len(near) > 0 && !slices.Contains(values, selector[key]) {
			words := fmt.Sprintf("select %s=%s instead of %s", key, near[0], selector[key])
			m := selecting.editing("select "+key, words, costLimit, func(t *corev1.PodTemplateSpec) {
				if t.Spec.NodeSelector != nil {
					t.Spec.NodeSelector[key] = near[0]
				}
			})
			if text.SlipFor(selector[key], near[:1]) == "" {
				m = m.noting(note)
			}
			offer(m)
		}
		if meant := s.meantLabel(key, selector[key]); len(values) == 0 && meant != "" {
			words := fmt.Sprintf("select %s=%s instead of %s=%[2]s", meant, selector[key], key)
			offer(selecting.editing("select "+key, words, costLimit, func(t *corev1.PodTemplateSpec) {
				if value, found := t.Spec.NodeSelector[key]; found {
					delete(t.Spec.NodeSelector, key)
					t.Spec.NodeSelector[meant] = value
				}
			}))
		}
		if slices.Contains(values, selector[key]) { // The other roles may do well where they are.
			selecting = pods
		}
		offer(selecting.editing("unselect "+key, fmt.Sprintf("drop %s=%s from the node selector of %s", key, selector[key], selecting.words), price,
			func(t *corev1.PodTemplateSpec) { delete(t.Spec.NodeSelector, key) }).noting(note))
	}
	if requiresNodeAffinity(pods.pod.Spec.Affinity) {
		offer(pods.editing("node affinity", "make the node affinity of "+pods.words+" a preference", price, preferNodeAffinity).noting(note))
	}
}

// correctNodeAffinity mends the misspelt values that the pods' node affinity requires.
func correctNodeAffinity(s *situation) {
	pods := s.alike(s.pod())
	for _, r := range nodeRequirements(pods.pod.Spec.Affinity) {
		if r.Operator != corev1.NodeSelectorOpIn {
			continue
		}
		values := s.labelValues(r.Key)
		for _, value := range r.Values {
			meant := text.SlipFor(value, values)
			if meant == "" || slices.Contains(r.Values, meant) {
				continue
			}
			words := fmt.Sprintf("require %s=%s instead of %s in the node affinity of %s", r.Key, meant, value, pods.words)
			m := pods.editing("require "+r.Key+"="+value, words, costRepair, func(t *corev1.PodTemplateSpec) {
				for _, own := range nodeRequirements(t.Spec.Affinity) {
					if at := slices.Index(own.Values, value); at >= 0 && own.Key == r.Key && own.Operator == r.Operator {
						own.Values[at] = meant
					}
				}
			})
			m.idea = otherNodes
			s.offer(m.ifSlip(value))
		}
	}
}

// nodeRequirements returns those of every required term. Their values are the affinity's own.
func nodeRequirements(a *corev1.Affinity) (all []corev1.NodeSelectorRequirement) {
	if requiresNodeAffinity(a) {
		for _, term := range a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
			all = append(all, term.MatchExpressions...)
		}
	}
	return all
}

func (s *situation) labelValues(key string) []string {
	values := map[string]bool{}
	for node := range s.cluster().Nodes().All() {
		if value, labelled := node.Labels[key]; labelled {
			values[value] = true
		}
	}
	return slices.Sorted(maps.Keys(values))
}

// meantLabel returns the key, under which some node has the value, that another is a slip for.
func (s *situation) meantLabel(key, value string) string {
	keys := map[string]bool{}
	for node := range s.cluster().Nodes().All() {
		for other := range node.Labels {
			if node.Labels[other] == value {
				keys[other] = true
			}
		}
	}
	return cmp.Or(text.Near(key, slices.Sorted(maps.Keys(keys)))...)
}

// dropHostPort is advice, since a patch of the ports that were read might hit others.
func dropHostPort(s *situation) {
	if len(s.plan) > 0 {
		return
	}
	pods := s.alike(s.pod())
	words := fmt.Sprintf("drop the host port %s from %s", s.cause.Subject, pods.words)
	if pods.pod.Spec.HostNetwork {
		words = fmt.Sprintf("turn off hostNetwork in %s, which makes %s a host port", pods.words, s.cause.Subject)
	}
	s.offer(move{
		sets: setting{field: "host port"}, words: words, cost: costDeliberate,
		caveat: "only its owner knows whether the job must be reached at its nodes' addresses",
	})
}

// fullWeight is the most that a preferred term can weigh.
const fullWeight = 100

func requiresNodeAffinity(a *corev1.Affinity) bool {
	return a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil
}

func preferNodeAffinity(t *corev1.PodTemplateSpec) {
	if !requiresNodeAffinity(t.Spec.Affinity) {
		return
	}
	a := t.Spec.Affinity.NodeAffinity
	for _, term := range a.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		a.PreferredDuringSchedulingIgnoredDuringExecution = append(a.PreferredDuringSchedulingIgnoredDuringExecution,
			corev1.PreferredSchedulingTerm{Weight: fullWeight, Preference: term})
	}
	a.RequiredDuringSchedulingIgnoredDuringExecution = nil
}

func preferAffinity(s *situation) {
	pods, kind, attracts := s.alike(s.pod()), "anti-affinity", s.cause.Rule == trace.CodePodAffinity
	if attracts {
		kind = "affinity"
	}
	termsOf := func(spec *corev1.PodSpec) *corev1.PodAffinity {
		a := ptr.Deref(spec.Affinity, corev1.Affinity{})
		if !attracts {
			a.PodAffinity = (*corev1.PodAffinity)(a.PodAntiAffinity)
		}
		return cmp.Or(a.PodAffinity, &corev1.PodAffinity{})
	}
	if len(termsOf(&pods.pod.Spec.PodSpec).RequiredDuringSchedulingIgnoredDuringExecution) == 0 {
		return
	}
	s.offer(pods.editing(kind, "make the pod "+kind+" of "+pods.words+" a preference", costConstraint, func(t *corev1.PodTemplateSpec) {
		a := termsOf(&t.Spec)
		for _, term := range a.RequiredDuringSchedulingIgnoredDuringExecution {
			a.PreferredDuringSchedulingIgnoredDuringExecution = append(a.PreferredDuringSchedulingIgnoredDuringExecution,
				corev1.WeightedPodAffinityTerm{Weight: fullWeight, PodAffinityTerm: term})
		}
		a.RequiredDuringSchedulingIgnoredDuringExecution = nil
	}))
}

// correctSpreading mends a misspelt topologyKey.
func correctSpreading(s *situation) {
	keys := map[string]string{}
	for node := range s.cluster().Nodes().All() {
		maps.Copy(keys, node.Labels)
	}
	pods, key := s.alike(s.pod()), s.cause.Subject
	meant := text.SlipFor(key, slices.Sorted(maps.Keys(keys)))
	if meant == "" {
		return
	}
	s.offer(pods.editing("spread "+key, fmt.Sprintf("spread %s over %s instead of %s", pods.words, meant, key), costRepair, func(t *corev1.PodTemplateSpec) {
		for i := range t.Spec.TopologySpreadConstraints {
			if c := &t.Spec.TopologySpreadConstraints[i]; c.TopologyKey == key {
				c.TopologyKey = meant
			}
		}
	}))
}

func preferSpreading(s *situation) {
	pods, key := s.alike(s.pod()), s.cause.Subject
	words := fmt.Sprintf("make the spreading of %s over %s a preference", pods.words, key)
	s.offer(pods.editing("spread "+key, words, costConstraint, func(t *corev1.PodTemplateSpec) {
		all := t.Spec.TopologySpreadConstraints
		at := func(action corev1.UnsatisfiableConstraintAction) int {
			return slices.IndexFunc(all, func(c corev1.TopologySpreadConstraint) bool {
				return c.TopologyKey == key && c.WhenUnsatisfiable == action
			})
		}
		switch hard := at(corev1.DoNotSchedule); {
		case hard < 0:
		case at(corev1.ScheduleAnyway) >= 0: // A key can have only one of each.
			t.Spec.TopologySpreadConstraints = slices.Delete(all, hard, hard+1)
		default:
			all[hard].WhenUnsatisfiable, all[hard].MinDomains = corev1.ScheduleAnyway, nil
		}
	}))
}

func allowNodeGroup(s *situation) {
	queue, group := s.answer.Queue, s.cause.Subject
	if group == "" {
		s.offerToGroupNodes()
		return
	}
	words := fmt.Sprintf("let queue %s use the node group %s", queue, group)
	s.offer(editingQueue(setting{"node group " + group, queue}, words, costOthersDue, allowing(group)))
}

// allowing returns the edit that lets a queue use a node group.
func allowing(group string) func(*vcscheduling.QueueSpec) {
	return func(spec *vcscheduling.QueueSpec) {
		spec.Affinity = cmp.Or(spec.Affinity, &vcscheduling.Affinity{})
		spec.Affinity.NodeGroupAffinity = cmp.Or(spec.Affinity.NodeGroupAffinity, &vcscheduling.NodeGroupAffinity{})
		if allowed := &spec.Affinity.NodeGroupAffinity.RequiredDuringSchedulingIgnoredDuringExecution; !slices.Contains(*allowed, group) {
			*allowed = append(*allowed, group)
		}
		if anti := spec.Affinity.NodeGroupAntiAffinity; anti != nil {
			barred := &anti.RequiredDuringSchedulingIgnoredDuringExecution
			*barred = slices.DeleteFunc(*barred, func(name string) bool { return name == group })
		}
	}
}

// emptyGroupLabel returns the label of the first node group that the job's queue may use, if no node is in any of them.
func (s *situation) emptyGroupLabel() map[string]string {
	if s.cause.Rule != trace.CodeNodeGroup {
		return nil
	}
	allowed, present := s.in.Scheduler().NodeGroups(s.answer.Queue), s.labelValues(inspect.NodeGroupLabel)
	if len(allowed) == 0 || slices.ContainsFunc(allowed, func(group string) bool { return slices.Contains(present, group) || text.SlipFor(group, present) != "" }) {
		return nil
	}
	return map[string]string{inspect.NodeGroupLabel: allowed[0]}
}

// offerToGroupNodes puts nodes that are in no group into the first that the job's queue may use.
// A queue whose affinity only bars groups gets one of its own name.
func (s *situation) offerToGroupNodes() {
	queue := s.answer.Queue
	if s.in.Scheduler().LeavesNoNode(queue) {
		return
	}
	allowed := s.in.Scheduler().NodeGroups(queue)
	group := append(slices.Clip(allowed), queue)[0]
	s.offerForNodes(func(names []string) move {
		m := move{
			sets: setting{"group", names[0]}, words: "put " + the("node", names) + " into the node group " + group, cost: costOthersDue,
			harm:  []string{"only the queues that name that group can then use " + text.List(names, maxNames)},
			apply: func(d *draft.Draft) { d.Label(inspect.NodeGroupLabel, group, names...) },
		}
		if len(allowed) == 0 {
			m.words += ", and let queue " + queue + " use it"
			m = m.and(func(d *draft.Draft) { editQueue(d, queue, allowing(group)) })
		}
		return m
	})
}
