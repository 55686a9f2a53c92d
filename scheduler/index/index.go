// Package index turns a cluster into the sums and lists that a session starts
// from. An index never changes; the next one shares all that stayed the same.
package index

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/profile"
	"github.com/vcdebug/vcdebug/scheduler/vector"
)

// Index is a cluster, ready for sessions. It is safe for concurrent use.
type Index struct {
	Input   cluster.Input
	Profile *profile.Profile
	Space   *vector.Space
	// Nodes is sorted by name, and Total is all that they offer.
	Nodes []*Node
	Total vector.Vector
	// Loads is parallel to Nodes.
	Loads []*Load
	// Outside holds the nodes that the setup's NodeSelector leaves out.
	Outside []*corev1.Node
	// NotReady names the other nodes that the release leaves out.
	NotReady []string
	// Jobs holds the groups that have a PodGroup, by namespace and name.
	Jobs []*Group
	// Work is what making this version of the cluster and its index took, as a session counts work.
	Work int

	groups map[groupKey]*Group
	loads  map[string]*Load
	noLoad *Load
	labels labelIndex
}

// Fork indexes a cluster, at a cost that follows the difference from ix. A nil
// ix is a start from nothing.
func (ix *Index) Fork(in cluster.Input, p *profile.Profile) *Index {
	if ix != nil && sameView(ix.Input.Setup, in.Setup) {
		if delta := ix.Input.Cluster.Diff(in.Cluster); ix.spaceHolds(in.Cluster, delta) {
			return ix.apply(in, p, delta)
		}
	}
	all := cluster.Delta{Put: slices.Collect(in.Cluster.All())}
	empty := &Index{Space: spaceOf(slices.Values(all.Put), p), groups: map[groupKey]*Group{}, loads: map[string]*Load{}}
	empty.noLoad = empty.newLoad(nil)
	return empty.apply(in, p, all)
}

// sameView reports whether two setups show the scheduler the same objects.
func sameView(a, b cluster.Setup) bool {
	return a.Behavior == b.Behavior && a.Unlimited == b.Unlimited && a.Uncorrected == b.Uncorrected &&
		slices.Equal(a.SchedulerNames, b.SchedulerNames) &&
		slices.Equal(a.NodeSelector, b.NodeSelector) && slices.Equal(a.IgnoredProvisioners, b.IgnoredProvisioners)
}

func (ix *Index) apply(in cluster.Input, p *profile.Profile, delta cluster.Delta) *Index {
	next := &Index{
		Input: in, Profile: p, Space: ix.Space, Nodes: ix.Nodes, Loads: ix.Loads, Total: ix.Total, Outside: ix.Outside, Jobs: ix.Jobs,
		NotReady: ix.NotReady, groups: ix.groups, loads: ix.loads, noLoad: ix.noLoad,
	}
	// Lists are copied and walked whole, but only what differs is made anew.
	const perChange, perGroup = 40, 4
	next.Work = perChange*(len(delta.Put)+len(delta.Remove)) + in.Cluster.Pods().Len() + perGroup*in.Cluster.PodGroups().Len()
	u := update{
		old: ix, next: next,
		groups: map[groupKey]*podEdits{}, loads: map[string]*podEdits{}, demands: map[*cluster.PodSpec]*Demand{},
	}
	for _, key := range delta.Remove {
		u.touch(key, nil)
	}
	for _, object := range delta.Put {
		u.touch(cluster.KeyOf(object), object)
	}
	if u.storageChanged {
		u.revisitClaims()
	}
	u.updateLoads()
	if u.nodesChanged || u.storageChanged && in.Cluster.Attachments().Len() > 0 || next.Total == nil {
		next.indexNodes(ix.Nodes)
		next.Loads = lists.Map(next.Nodes, func(n *Node) *Load { return next.LoadOn(n.Object.Name) })
	}
	u.updateGroups()
	return next
}

// An update gathers the groups and nodes that a delta touches.
type update struct {
	old, next                    *Index
	groups                       map[groupKey]*podEdits
	loads                        map[string]*podEdits
	demands                      map[*cluster.PodSpec]*Demand
	nodesChanged, storageChanged bool
}

type podEdits struct {
	gone  map[*cluster.Pod]bool
	added []*Pod
}

func editsOf[K comparable](all map[K]*podEdits, key K) *podEdits {
	edits := all[key]
	if edits == nil {
		edits = &podEdits{}
		all[key] = edits
	}
	return edits
}

func (e *podEdits) drop(pod *cluster.Pod) {
	if e.gone == nil {
		e.gone = map[*cluster.Pod]bool{}
	}
	e.gone[pod] = true
}

func (e *podEdits) applyTo(old []*Pod) []*Pod {
	pods := e.added
	for _, pod := range old {
		if !e.gone[pod.Pod] {
			pods = append(pods, pod)
		}
	}
	slices.SortFunc(pods, comparePods)
	return pods
}

func (u *update) touch(key cluster.Key, object cluster.Object) {
	switch key.Kind {
	case cluster.KindPod:
		pod, _ := object.(*cluster.Pod)
		u.replacePod(u.old.Input.Cluster.Pods().Get(key.Namespace, key.Name), pod)
	case cluster.KindPodGroup:
		editsOf(u.groups, groupKey{key.Namespace, key.Name})
	case cluster.KindNode, cluster.KindCSINode, cluster.KindAttachment:
		u.nodesChanged = true
	case cluster.KindClaim, cluster.KindVolume, cluster.KindStorageClass:
		u.storageChanged = true
	default:
	}
}

func (u *update) replacePod(old, pod *cluster.Pod) {
	if old != nil && old.Group() != "" {
		editsOf(u.groups, groupKey{old.Namespace, old.Group()}).drop(old)
	}
	if old != nil && old.Node != "" {
		editsOf(u.loads, old.Node).drop(old)
	}
	if pod == nil || pod.Node == "" && !u.next.Input.Setup.Schedules(pod.Spec.SchedulerName) {
		return
	}
	indexed := u.next.newPod(pod, u.demands)
	if indexed.Job != "" {
		edits := editsOf(u.groups, groupKey{pod.Namespace, indexed.Job})
		edits.added = append(edits.added, indexed)
	}
	if indexed.OnNode() {
		edits := editsOf(u.loads, pod.Node)
		edits.added = append(edits.added, indexed)
	}
}

// revisitClaims re-reads unchanged pods whose attached volumes are now others, or that a claim brings into view.
func (u *update) revisitClaims() {
	before, after := u.old.Input.Cluster, u.next.Input.Cluster
	for pod := range before.Pods().All() {
		if HasClaims(pod.Spec) && after.Pods().Get(pod.Namespace, pod.Name) == pod &&
			(!slices.Equal(attachmentsOf(before, pod), attachmentsOf(after, pod)) || u.old.leavesOut(pod) != u.next.leavesOut(pod)) {
			u.replacePod(pod, pod)
		}
	}
}

func (u *update) updateLoads() {
	if len(u.loads) == 0 {
		return
	}
	u.next.loads, u.next.Loads = maps.Clone(u.old.loads), slices.Clone(u.old.Loads)
	for node, edits := range u.loads {
		if pods := edits.applyTo(u.old.LoadOn(node).Pods); len(pods) > 0 {
			u.next.loads[node] = u.next.newLoad(pods)
		} else {
			delete(u.next.loads, node)
		}
		if at, found := u.old.FindNode(node); found {
			u.next.Loads[at] = u.next.LoadOn(node)
		}
	}
}

func (u *update) updateGroups() {
	if len(u.groups) == 0 {
		return
	}
	objects := u.next.Input.Cluster.PodGroups()
	u.next.groups = maps.Clone(u.old.groups)
	for key, edits := range u.groups {
		var pods []*Pod
		if old := u.old.groups[key]; old != nil {
			pods = append(slices.Clip(old.Pods), old.Unseen...)
		}
		pods = edits.applyTo(pods)
		if object := objects.Get(key.namespace, key.name); object != nil || len(pods) > 0 {
			u.next.groups[key] = u.next.newGroup(key, object, pods)
		} else {
			delete(u.next.groups, key)
		}
	}
	rest := u.old.Jobs
	u.next.Jobs = make([]*Group, 0, objects.Len())
	for _, key := range slices.SortedFunc(maps.Keys(u.groups), groupKey.compare) {
		at, found := findJob(rest, key)
		u.next.Jobs, rest = append(u.next.Jobs, rest[:at]...), rest[at:]
		if found {
			rest = rest[1:]
		}
		if group := u.next.groups[key]; group != nil && group.Object != nil {
			u.next.Jobs = append(u.next.Jobs, group)
		}
	}
	u.next.Jobs = append(u.next.Jobs, rest...)
}
