package simulation

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/cluster"
)

const revisionAnnotation = "deployment.kubernetes.io/revision"

// syncDeployments returns the namespace's ReplicaSets as their Deployments want them.
func (s *scope) syncDeployments() []*appsv1.ReplicaSet {
	var all []*appsv1.ReplicaSet
	owned := map[string][]*appsv1.ReplicaSet{}
	for set := range s.Base.ReplicaSets().In(s.namespace).All() {
		if owner, ok := cluster.NamedOwner(set); ok && owner.Kind == cluster.KindDeployment && s.Base.Get(owner) != nil {
			owned[owner.Name] = append(owned[owner.Name], set)
		} else {
			all = append(all, set)
		}
	}
	for deployment := range s.Base.Deployments().In(s.namespace).All() {
		all = append(all, s.syncDeployment(deployment, owned[deployment.Name])...)
	}
	return all
}

func (s *scope) syncDeployment(d *appsv1.Deployment, sets []*appsv1.ReplicaSet) []*appsv1.ReplicaSet {
	key := cluster.KeyOf(d)
	if s.first && len(sets) == 0 && (Served(d) || s.selectsAnyPod(d.Spec.Selector)) {
		s.stalled[key] = true // Its ReplicaSets were not read.
	}
	if d.DeletionTimestamp != nil || d.Spec.Paused || s.stalled[key] || s.pastLimit(d) {
		return sets
	}
	slices.SortStableFunc(sets, func(a, b *appsv1.ReplicaSet) int { return cmp.Compare(revisionOf(b), revisionOf(a)) })
	at := slices.IndexFunc(sets, func(set *appsv1.ReplicaSet) bool { return sameTemplate(&set.Spec.Template, &d.Spec.Template) })
	if at < 0 {
		sets = slices.Insert(sets, 0, s.newReplicaSet(d, sets))
	} else {
		sets[0], sets[at] = sets[at], sets[0]
	}
	for i, replicas := range s.rollOut(d, sets) {
		if replicas != ptr.Deref(sets[i].Spec.Replicas, 1) {
			scaled := *sets[i]
			scaled.Spec.Replicas, sets[i] = &replicas, &scaled
			s.resumed[cluster.KeyOf(&scaled)] = true
			s.put(&scaled)
		}
	}
	return sets
}

func (s *scope) selectsAnyPod(selector *metav1.LabelSelector) bool {
	return len(matching(slices.Collect(s.Base.Pods().In(s.namespace).All()), selector)) > 0
}

// rollOut returns the size that each set may have now. The first is the new one.
func (s *scope) rollOut(d *appsv1.Deployment, sets []*appsv1.ReplicaSet) []int32 {
	wanted := ptr.Deref(d.Spec.Replicas, 1)
	sizes, available := make([]int32, len(sets)), make([]int32, len(sets))
	if d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		sizes[0] = wanted
		return sizes
	}
	for i, set := range sets {
		sizes[i] = ptr.Deref(set.Spec.Replicas, 1)
		available[i] = min(count(s.podsOf(set, set.Spec.Selector), ready), sizes[i])
	}
	surge, unavailable := rollingUpdateLimits(d)
	for before := []int32(nil); !slices.Equal(before, sizes); {
		before = slices.Clone(sizes)
		sizes[0] = min(wanted, sizes[0]+max(wanted+surge-sum(sizes), 0))
		// Old pods that are not available go first; all go only as far as
		// leaves enough that are, or are about to be.
		spare := sum(sizes[1:]) + min(available[0], sizes[0]) - (wanted - unavailable)
		for i := len(sets) - 1; i > 0; i-- {
			cut := max(min(spare, sizes[i]-available[i]), 0)
			sizes[i], spare = sizes[i]-cut, spare-cut
		}
		spare = sum(available) - (wanted - unavailable)
		for i := len(sets) - 1; i > 0; i-- {
			cut := max(min(spare, sizes[i]), 0)
			sizes[i], spare = sizes[i]-cut, spare-cut
			available[i] = min(available[i], sizes[i])
		}
	}
	return sizes
}

// rollingUpdateLimits returns a rolling update's maxSurge and maxUnavailable in pods.
func rollingUpdateLimits(d *appsv1.Deployment) (surge, unavailable int32) {
	update := ptr.Deref(d.Spec.Strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
	pods := func(value *intstr.IntOrString, roundUp bool) int32 {
		value = intstr.ValueOrDefault(value, intstr.FromString("25%"))
		n, err := intstr.GetScaledValueFromIntOrPercent(value, int(ptr.Deref(d.Spec.Replicas, 1)), roundUp)
		if err != nil {
			return 0
		}
		return int32(min(max(n, 0), maxReplicas))
	}
	surge, unavailable = pods(update.MaxSurge, true), pods(update.MaxUnavailable, false)
	if surge == 0 && unavailable == 0 {
		return 0, 1
	}
	return surge, unavailable
}

func sum(numbers []int32) (total int32) {
	for _, n := range numbers {
		total += n
	}
	return total
}

func revisionOf(set *appsv1.ReplicaSet) int {
	revision, _ := strconv.Atoi(set.Annotations[revisionAnnotation]) // Without one, it is the oldest.
	return revision
}

func sameTemplate(a, b *corev1.PodTemplateSpec) bool {
	unhashed := func(t *corev1.PodTemplateSpec) map[string]string {
		return with(t.Labels, appsv1.DefaultDeploymentUniqueLabelKey, "")
	}
	return equality.Semantic.DeepEqual(unhashed(a), unhashed(b)) && equality.Semantic.DeepEqual(a.Annotations, b.Annotations) &&
		equality.Semantic.DeepEqual(&a.Spec, &b.Spec)
}

// newReplicaSet makes the empty set for d's template. older is sorted newest first.
func (s *scope) newReplicaSet(d *appsv1.Deployment, older []*appsv1.ReplicaSet) *appsv1.ReplicaSet {
	revision := 1
	if len(older) > 0 {
		revision += revisionOf(older[0])
	}
	digest := fnv.New32a()
	fmt.Fprint(digest, d.Name, revision)
	hash := rand.SafeEncodeString(fmt.Sprintf("%010d", digest.Sum32()))[5:]

	set := &appsv1.ReplicaSet{ObjectMeta: s.ownedMeta(d, cluster.KindReplicaSet, d.Name+"-"+hash)}
	set.Annotations = with(d.Annotations, revisionAnnotation, strconv.Itoa(revision))
	set.Spec = appsv1.ReplicaSetSpec{Replicas: new(int32), Template: d.Spec.Template}
	set.Spec.Template.Labels = with(d.Spec.Template.Labels, appsv1.DefaultDeploymentUniqueLabelKey, hash)
	set.Spec.Selector = new(ptr.Deref(d.Spec.Selector, metav1.LabelSelector{}))
	set.Spec.Selector.MatchLabels = with(set.Spec.Selector.MatchLabels, appsv1.DefaultDeploymentUniqueLabelKey, hash)
	s.put(set)
	return set
}
