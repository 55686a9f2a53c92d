package nodes

import (
	"cmp"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	storagehelper "k8s.io/component-helpers/storage/volume"

	"github.com/vcdebug/vcdebug/internal/lists"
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
	stock   func() *stock
	settled map[claim]settlement
	// changes counts those to settled.
	changes int
}

// A settlement gives a claim a volume or, without one, a node to provision for.
type settlement struct {
	by           *session.Task
	volume, node string
}

func newBinder(v *view, enabled bool) *binder {
	return &binder{view: v, enabled: enabled, stock: sync.OnceValue(v.takeStock), settled: map[claim]settlement{}}
}

// A wish is where a waiting claim stands, whatever the node.
type wish struct {
	claim claim
	class *storagev1.StorageClass
	// node is set if its volume is to be provisioned there.
	node string
	// volume, with its reach, is set if that is the only one that it may take.
	volume string
	reach  *reach
	offer  offer
}

func (b *binder) wishOf(c claim) wish {
	earlier := b.settled[c]
	w := wish{claim: c, class: b.classOf(c), node: cmp.Or(earlier.node, c.Annotations[storagehelper.AnnSelectedNode])}
	if w.node != "" {
		return w
	}
	only, _ := lists.Find(b.stock().reserved[types.NamespacedName{Namespace: c.Namespace, Name: c.Name}],
		func(volume *corev1.PersistentVolume) bool { return suits(c, volume) })
	if earlier.volume != "" {
		only = b.s.Cluster.Volumes().Get("", earlier.volume)
	}
	if only != nil {
		w.volume, w.reach = only.Name, b.reachOf(only)
	} else {
		w.offer = b.stock().offerTo(c)
	}
	return w
}

// settle appends how the claims would be bound on n, or returns the first that cannot be.
func settle(bindings []session.VolumeBinding, wishes []wish, n *session.Node) (_ []session.VolumeBinding, stuck claim) {
	for i := range wishes {
		w := &wishes[i]
		binding := session.VolumeBinding{Claim: w.claim.Name, Volume: w.offer.smallestOn(n, bindings)}
		if w.volume != "" && w.reach.has(n) && !binds(bindings, w.volume) {
			binding.Volume = w.volume
		}
		if binding.Volume == "" && (w.node != "" && w.node != n.Name() || !provisionable(w.class, n)) {
			return nil, w.claim
		}
		bindings = append(bindings, binding)
	}
	return bindings, nil
}

func provisions(class *storagev1.StorageClass) bool {
	return class.Provisioner != "" && class.Provisioner != storagehelper.NotSupportedProvisioner
}

func provisionable(class *storagev1.StorageClass, n *session.Node) bool {
	if !provisions(class) {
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
		r.Volumes, _ = settle(nil, lists.Map(claims, b.wishOf), n)
	}
}

// Reserved leaves a claim that several pods share to the first that settled it.
func (b *binder) Reserved(change session.Change, r session.Reservation) {
	t := change.Task
	b.changes++
	for _, reserved := range r.Volumes {
		c := b.s.Cluster.Claims().Get(t.Pod.Namespace, reserved.Claim)
		switch earlier := b.settled[c]; {
		case change.Sign < 0 && earlier.by == t:
			delete(b.settled, c)
			b.stock().setTaken(earlier.volume, false)
		case change.Sign < 0 || earlier.by != nil:
		case reserved.Volume == "":
			b.settled[c] = settlement{by: t, node: change.Node.Name()}
		default:
			b.settled[c] = settlement{by: t, volume: reserved.Volume}
			b.stock().setTaken(reserved.Volume, true)
		}
	}
}

// bindingRule refuses the nodes on which a waiting claim cannot be settled.
type bindingRule struct {
	*binder
	claims []claim
	// wishes is as of so many of the binder's changes. anywhere is set if each
	// can be met by provisioning, on any node.
	wishes   []wish
	asOf     int
	anywhere bool
	scratch  []session.VolumeBinding
}

func (b *binder) rule(t *session.Task) (session.Rule, *trace.Verdict) {
	claims, rejection := b.waitingClaims(t)
	if rejection != nil || len(claims) == 0 {
		return nil, rejection
	}
	return &bindingRule{binder: b, claims: claims, scratch: make([]session.VolumeBinding, len(claims))}, nil
}

func (r *bindingRule) Refuse(n *session.Node, reasons trace.Refusal) trace.Refusal {
	if r.wishes == nil || r.asOf != r.changes {
		r.wishes, r.asOf = lists.Map(r.claims, r.wishOf), r.changes
		r.anywhere = !slices.ContainsFunc(r.wishes, func(w wish) bool {
			return w.node != "" || !provisions(w.class) || len(w.class.AllowedTopologies) > 0
		})
	}
	if r.anywhere {
		return reasons
	}
	if _, stuck := settle(r.scratch[:0], r.wishes, n); stuck != nil {
		return append(reasons, trace.Reason{Code: trace.CodeNoVolumeToBind, Subject: stuck.Name})
	}
	return reasons
}

func (*bindingRule) Follow(change session.Change) bool {
	return change.Pod().Initial == taskstatus.Pending && index.HasClaims(change.Pod().Spec)
}
