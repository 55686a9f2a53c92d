package nodes

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	storagehelper "k8s.io/component-helpers/storage/volume"

	"github.com/vcdebug/vcdebug/scheduler/index"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/trace"
)

type claim = *corev1.PersistentVolumeClaim

// binder settles the claims that wait for their first consumer, and
// remembers what the session's placements have settled.
type binder struct {
	*view
	enabled bool
	// suitable holds the volumes that each claim could take, smallest first.
	suitable map[claim][]placedVolume
	settled  map[claim]settlement
	// taken holds the claim that each settled volume went to.
	taken map[string]claim
}

// A settlement gives a claim a volume or, without one, a node to provision for.
type settlement struct {
	by           *session.Task
	volume, node string
}

func newBinder(v *view, enabled bool) *binder {
	return &binder{v, enabled, map[claim][]placedVolume{}, map[claim]settlement{}, map[string]claim{}}
}

func (b *binder) volumesFor(c claim) []placedVolume {
	if known, ok := b.suitable[c]; ok {
		return known
	}
	var suitable []placedVolume
	for volume := range b.s.Cluster.Volumes().All() {
		// With no node and no delay, it tests all but the node affinity.
		if match, _ := storagehelper.FindMatchingVolume(c, []*corev1.PersistentVolume{volume}, nil, nil, false, true); match == nil {
			continue
		}
		if volume.Spec.ClaimRef != nil {
			suitable = []placedVolume{place(volume)}
			break
		}
		suitable = append(suitable, place(volume))
	}
	slices.SortStableFunc(suitable, func(a, b placedVolume) int { return a.Spec.Capacity.Storage().Cmp(*b.Spec.Capacity.Storage()) })
	b.suitable[c] = suitable
	return suitable
}

// settle returns how the claims would be bound on n, or the first that cannot be.
func (b *binder) settle(claims []claim, n *session.Node) (bindings []session.VolumeBinding, stuck claim) {
	for _, c := range claims {
		earlier := b.settled[c]
		selected := cmp.Or(earlier.node, c.Annotations[storagehelper.AnnSelectedNode])
		binding := session.VolumeBinding{Claim: c.Name}
		for _, volume := range b.volumesFor(c) {
			free := earlier.volume == volume.Name || earlier.volume == "" && b.taken[volume.Name] == nil
			if selected == "" && free && volume.reaches(n) &&
				!slices.ContainsFunc(bindings, func(other session.VolumeBinding) bool { return other.Volume == volume.Name }) {
				binding.Volume = volume.Name
				break
			}
		}
		if binding.Volume == "" && (selected != "" && selected != n.Name() || !b.provisionable(c, n)) {
			return nil, c
		}
		bindings = append(bindings, binding)
	}
	return bindings, nil
}

func (b *binder) provisionable(c claim, n *session.Node) bool {
	class := b.classOf(c)
	if class.Provisioner == "" || class.Provisioner == storagehelper.NotSupportedProvisioner {
		return false
	}
	unmet := func(r corev1.TopologySelectorLabelRequirement) bool {
		value, labelled := labels.Set(n.Object.Labels).Lookup(r.Key)
		return !labelled || !slices.Contains(r.Values, value)
	}
	return len(class.AllowedTopologies) == 0 || slices.ContainsFunc(class.AllowedTopologies, func(term corev1.TopologySelectorTerm) bool {
		return len(term.MatchLabelExpressions) > 0 && !slices.ContainsFunc(term.MatchLabelExpressions, unmet)
	})
}

// waitingClaims lets the smallest choose first, so that it takes no volume
// that a larger one needs.
func (b *binder) waitingClaims(t *session.Task) ([]claim, *trace.Verdict) {
	claims, rejection := b.claimsOf(t.Pod)
	slices.SortStableFunc(claims.waiting, func(x, y claim) int {
		return x.Spec.Resources.Requests.Storage().Cmp(*y.Spec.Resources.Requests.Storage())
	})
	return claims.waiting, rejection
}

func (b *binder) Reserve(t *session.Task, n *session.Node, r *session.Reservation) {
	if b.enabled && index.HasClaims(t.Pod.Spec) {
		claims, _ := b.waitingClaims(t)
		r.Volumes, _ = b.settle(claims, n)
	}
}

// Reserved leaves a claim that several pods share to the first that settled it.
func (b *binder) Reserved(change session.Change, r session.Reservation) {
	t := change.Task
	for _, reserved := range r.Volumes {
		c := b.s.Cluster.Claims().Get(t.Pod.Namespace, reserved.Claim)
		switch earlier := b.settled[c]; {
		case change.Sign < 0 && earlier.by == t:
			delete(b.settled, c)
			delete(b.taken, earlier.volume)
		case change.Sign < 0 || earlier.by != nil:
		case reserved.Volume == "":
			b.settled[c] = settlement{by: t, node: change.Node.Name()}
		default:
			b.settled[c], b.taken[reserved.Volume] = settlement{by: t, volume: reserved.Volume}, c
		}
	}
}

// bindingRule refuses the nodes on which a waiting claim cannot be settled.
type bindingRule struct {
	*binder
	claims []claim
}

func (b *binder) rule(t *session.Task) (session.Rule, *trace.Verdict) {
	claims, rejection := b.waitingClaims(t)
	if rejection != nil || len(claims) == 0 {
		return nil, rejection
	}
	return bindingRule{b, claims}, nil
}

func (r bindingRule) Refuse(n *session.Node, reasons trace.Refusal) trace.Refusal {
	if _, stuck := r.settle(r.claims, n); stuck != nil {
		return append(reasons, trace.Reason{Code: trace.CodeNoVolumeToBind, Subject: stuck.Name})
	}
	return reasons
}

func (bindingRule) Follow(change session.Change) bool {
	return change.Pod().Initial == taskstatus.Pending && index.HasClaims(change.Pod().Spec)
}
