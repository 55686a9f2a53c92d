package rerun

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
)

// inputChanges words how two inputs differ: the setup first, then the nodes, queues and other objects,
// then the jobs. It has minor changes only if there are no others.
func inputChanges(ctx context.Context, before, after cluster.Input) []clause {
	c := comparison{before: before.Cluster, after: after.Cluster}
	for _, words := range setupWords(before, after) {
		c.add(clause{what: words})
	}
	delta := c.before.Diff(c.after)
	for _, o := range delta.Put {
		if old := c.before.Get(cluster.KeyOf(o)); ctx.Err() == nil && !reflect.DeepEqual(old, o) { // Each segment has its own copy.
			c.object(old, o)
		}
	}
	for _, key := range delta.Remove {
		c.object(c.before.Get(key), nil)
	}
	rank := func(c clause) int { return lists.OneIf(c.name != "") + lists.OneIf(c.noun == "job" || c.noun == "pod") }
	slices.SortStableFunc(c.clauses, func(a, b clause) int { return rank(a) - rank(b) })
	if major := lists.Filter(c.clauses, func(c clause) bool { return !c.minor }); len(major) > 0 {
		return major
	}
	switch {
	case len(c.clauses) > 0:
	case c.slight:
		return []clause{{what: "only details of status or metadata", minor: true}}
	case c.ownStatus:
		return []clause{{what: "only the status that the scheduler wrote", minor: true}}
	}
	return c.clauses
}

func setupWords(before, after cluster.Input) (words []string) {
	if before.Setup.Config != after.Setup.Config || before.Setup.Behavior != after.Setup.Behavior {
		words = settingChanges(shownConfig(before), shownConfig(after))
	}
	if before.Seed != after.Seed {
		words = append(words, arrow("seed", fmt.Sprint(before.Seed), fmt.Sprint(after.Seed)))
	}
	if !slices.Equal(before.CutOffs, after.CutOffs) {
		words = append(words, arrow("scripts cut off", fmt.Sprint(len(before.CutOffs)), fmt.Sprint(len(after.CutOffs))))
	}
	flags := func(s cluster.Setup) cluster.Setup {
		s.Config, s.ConfigFile, s.ConfigMap = "", "", cluster.Key{}
		s.BehaviorAssumed, s.Behavior = false, cmp.Or(s.Behavior, cluster.Volcano115)
		return s
	}
	for _, f := range fieldChanges(flags(before.Setup), flags(after.Setup)) {
		words = append(words, arrow(f.Field, f.Before, f.After))
	}
	return words
}

// A comparison collects the clauses about two clusters.
type comparison struct {
	tally
	before, after *cluster.Cluster
	// ownStatus is set if a status that the scheduler writes has changed, and slight if anything else has that gets no clause.
	ownStatus, slight bool
}

// object takes one that is new, changed or gone. Either side may be nil.
func (c *comparison) object(old, now cluster.Object) {
	o, in := now, c.after
	if now == nil {
		o, in = old, c.before
	}
	switch kind := cluster.KindOf(o); {
	case kind == cluster.KindEvent:
		c.add(clause{what: "events", minor: true})
	case kind == cluster.KindNodeMetrics, kind == cluster.KindIndicant:
		c.add(clause{what: "load measured anew", minor: true})
	case kind == cluster.KindPod, kind == cluster.KindPodGroup, cluster.IsWorkload(o):
		c.ofJob(old, now, jobKey(in, o))
	default:
		about := clause{noun: kind.Name(), name: cluster.NameOf(o)}
		if kind == cluster.KindNode || kind == cluster.KindQueue {
			about.noun = strings.ToLower(about.noun)
		}
		switch {
		case old == nil:
			c.say(about, "added")
		case now == nil:
			c.say(about, "removed")
		case old.GetUID() != now.GetUID():
			c.say(about, "replaced")
		case kind == cluster.KindNode:
			c.node(about, old.(*corev1.Node), now.(*corev1.Node))
		case kind == cluster.KindConfigMap: // What the scheduler has loaded of it is in the setup.
			about.minor = true
			c.say(about, "edited")
		default:
			c.fields(about, old, now)
		}
	}
}

func (c *comparison) say(about clause, what string) {
	about.what = what
	c.add(about)
}

// jobKey returns the object by which a person knows the job that o is part of.
func jobKey(c *cluster.Cluster, o cluster.Object) cluster.Key {
	if pod, ok := o.(*cluster.Pod); ok {
		if group := c.PodGroups().Get(pod.Namespace, pod.Group()); group != nil {
			o = group
		}
	}
	return c.TopOwner(o)
}

func (c *comparison) ofJob(old, now cluster.Object, top cluster.Key) {
	about := clause{noun: "job", name: top.Namespace + "/" + top.Name}
	o := cmp.Or(now, old)
	if top.Kind == cluster.KindPod {
		about.noun = "pod"
	}
	was, is := c.before.Get(top), c.after.Get(top)
	// Where its owner was not read, a job comes and goes with its PodGroup.
	if was == nil && is == nil && cluster.KindOf(o) == cluster.KindPodGroup {
		was, is = old, now
	}
	switch pod, isPod := o.(*cluster.Pod); {
	case was == nil && is != nil:
		c.say(about, "submitted")
	case was != nil && is == nil:
		c.say(about, "deleted")
	case was != nil && was.GetUID() != is.GetUID():
		c.say(about, "submitted again")
	case isPod:
		about.what, about.minor = podChange(old, now)
		if about.what == "" {
			c.slight = c.slight || !sameButForReport(old.(*cluster.Pod), pod)
			c.ownStatus = true
			return
		}
		if top != cluster.KeyOf(pod) {
			about.pods, about.field, about.bare = 1, true, true
		}
		c.add(about)
	case old == nil:
		about.field = true
		c.say(about, cluster.KindOf(o).Name()+" created")
	case now == nil:
		about.field = true
		c.say(about, cluster.KindOf(o).Name()+" deleted")
	default:
		c.fields(about, old, now)
	}
}

// podChange is empty for a change too slight for words. Pods are many, so it encodes none.
func podChange(old, now cluster.Object) (what string, minor bool) {
	was, _ := old.(*cluster.Pod)
	is, _ := now.(*cluster.Pod)
	switch {
	case is == nil:
		return "gone", false
	case was == nil, was.UID != is.UID:
		return "created", false
	case was.DeletionTimestamp == nil && is.DeletionTimestamp != nil:
		return "terminating", false
	case was.Status.Phase != is.Status.Phase && is.Finished():
		return strings.ToLower(string(is.Status.Phase)), false
	case len(was.Spec.SchedulingGates) > 0 && len(is.Spec.SchedulingGates) == 0:
		return "ungated", false
	case was.Status.Phase != is.Status.Phase && is.Status.Phase == corev1.PodRunning:
		return "now running", true
	case was.Node != is.Node:
		return "now placed", true
	case !reflect.DeepEqual(was.Spec, is.Spec) || !reflect.DeepEqual(was.Labels, is.Labels) || !reflect.DeepEqual(was.Annotations, is.Annotations):
		return "edited", false
	}
	return "", false
}

// sameButForReport reports whether two versions of a pod differ only in the status that the scheduler writes.
func sameButForReport(was, is *cluster.Pod) bool {
	rest := func(p cluster.Pod) *cluster.Pod {
		p.ResourceVersion, p.Binding, p.Status.NominatedNodeName = "", false, ""
		others := lists.Filter(p.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type != corev1.PodScheduled })
		p.Status.Conditions = append([]corev1.PodCondition{}, others...) // Empty and nil are not deeply equal.
		return &p
	}
	return reflect.DeepEqual(rest(*was), rest(*is))
}

func (c *comparison) node(about clause, was, is *corev1.Node) {
	if is.Spec.Unschedulable && !was.Spec.Unschedulable {
		c.say(about, "cordoned")
	} else if was.Spec.Unschedulable && !is.Spec.Unschedulable {
		c.say(about, "uncordoned")
	}
	lacking := func(taints, others []corev1.Taint, what string) {
		for _, taint := range taints {
			if taint.Key != corev1.TaintNodeUnschedulable && !slices.ContainsFunc(others, func(t corev1.Taint) bool { return t.ToString() == taint.ToString() }) {
				c.say(about, what+taint.ToString())
			}
		}
	}
	lacking(is.Spec.Taints, was.Spec.Taints, "tainted ")
	lacking(was.Spec.Taints, is.Spec.Taints, "rid of the taint ")
	rest := *is
	rest.Spec.Unschedulable, rest.Spec.Taints = was.Spec.Unschedulable, was.Spec.Taints
	c.fields(about, was, &rest)
}

// fields words each value that differs. A status only follows from the rest, but for a node's and a queue's state.
func (c *comparison) fields(about clause, old, now cluster.Object) {
	if group, ok := now.(*vcscheduling.PodGroup); ok {
		rest := *group
		rest.ResourceVersion, rest.Generation, rest.Status = old.GetResourceVersion(), old.GetGeneration(), old.(*vcscheduling.PodGroup).Status
		if reflect.DeepEqual(old, &rest) {
			c.ownStatus = true
			return
		}
	}
	kind := cluster.KindOf(now)
	about.field = true
	for _, f := range objectFields(old, now) {
		name, isStatus := strings.CutPrefix(f.Field, "status.")
		condition, isCondition := strings.CutPrefix(name, "conditions[")
		switch {
		case f.Own:
			c.ownStatus = true
		case kind == cluster.KindNode && isCondition && strings.HasSuffix(condition, "].status"):
			c.say(about, arrow(strings.TrimSuffix(condition, "].status"), f.Before, f.After))
		case f.Minor, isStatus && cluster.IsWorkload(now) && isCount(cmp.Or(f.After, f.Before)): // Its pods say the same.
			c.slight = true
		default:
			about.minor = isStatus && kind != cluster.KindNode && kind != cluster.KindQueue
			c.say(about, arrow(fieldName(name), f.Before, f.After))
		}
	}
}

func isCount(value string) bool {
	_, err := strconv.Atoi(value)
	return err == nil
}

// fieldName shortens a path, such as spec.capability.cpu to "capability cpu".
func fieldName(path string) string {
	path = strings.TrimPrefix(strings.TrimPrefix(path, "spec."), "metadata.")
	if field, key, _ := strings.Cut(path, "."); slices.Contains(stringMaps, field) || slices.Contains(amountMaps, field) {
		return strings.TrimSpace(field + " " + key)
	}
	return path
}
