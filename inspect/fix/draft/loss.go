package draft

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/internal/lists"
)

// Loss is what a draft's commands take beside the jobs that they name.
type Loss struct {
	// Restarted counts the running pods that are stopped and started again, and
	// Redone the pods whose finished work is done again.
	Restarted, Redone int
	// Claims and other Objects go because their owners do. Pods, what owns
	// them, PodGroups, ReplicaSets and what an operator makes, which are the job itself, are not listed.
	Claims, Objects []cluster.Key
	// Cascading holds the deleted objects that also take what they own and was not read.
	Cascading []cluster.Key
	// Freed holds what is kept but has no owner any more, and Orphaning the
	// objects whose unread dependents fare the same.
	Freed, Orphaning []cluster.Key
	// Shared holds the edited templates that other workloads may use too.
	Shared []cluster.Key
	// Saved is the pattern of the file in which the first replacement is left.
	Saved string
}

// Loss is worked out from the edits, so that no move can leave a part out.
func (d *Draft) Loss() Loss {
	loss := Loss{Restarted: len(d.restarted)}
	gone, ownsPods := d.gone(), map[cluster.Key]bool{}
	for _, o := range gone {
		if pod, ok := o.(*cluster.Pod); ok {
			for _, key := range d.in.Cluster.OwnerChain(cluster.KeyOf(pod)) {
				ownsPods[key] = true
			}
		}
	}
	for _, o := range gone {
		switch key := cluster.KeyOf(o); {
		case d.byKey[key] != nil, ownsPods[key], key.Kind == cluster.KindPodGroup, key.Kind == cluster.KindReplicaSet:
		case key.Kind == cluster.KindClaim:
			loss.Claims = append(loss.Claims, key)
		case describedAt(d.in.Cluster, key) != nil:
		default:
			loss.Objects = append(loss.Objects, key)
		}
	}
	for _, e := range d.edits {
		loss.Freed = append(loss.Freed, e.spared...)
		if e.cascades {
			loss.Cascading = append(loss.Cascading, e.key)
		}
	}
	for _, e := range d.commanded() {
		switch e.verb() {
		case remove:
			loss.Claims = append(loss.Claims, d.unreadClaimsOf(e.before)...)
			if e.key.Kind != cluster.KindPodGroup {
				loss.Cascading = append(loss.Cascading, e.key)
			}
		case resubmit:
			loss.resubmit(d.in.Cluster, e, d.ownedBy(e))
		default:
			if o, described := e.before.(*custom.Object); described && o.Description().Part {
				loss.Shared = append(loss.Shared, e.key)
			}
		}
	}
	return loss
}

func (l *Loss) resubmit(c *cluster.Cluster, e *edit, own owned) {
	if own.orphaned {
		l.Orphaning = append(l.Orphaning, e.key)
	} else {
		l.Cascading = append(l.Cascading, e.key)
	}
	l.Freed = append(l.Freed, slices.DeleteFunc(own.kept, func(key cluster.Key) bool { return key.Kind == cluster.KindPodGroup })...)
	if !e.overStored() {
		l.Saved = cmp.Or(l.Saved, fileStem(e.key)+".new.*")
	}

	var succeeded int32
	for _, key := range own.remade {
		if pod, ok := c.Get(key).(*cluster.Pod); ok && pod.Status.Phase == corev1.PodSucceeded {
			succeeded++
		}
	}
	switch job := e.before.(type) {
	case *vcbatch.Job:
		succeeded = max(succeeded, job.Status.Succeeded)
	case *batchv1.Job:
		succeeded = max(succeeded, job.Status.Succeeded)
	}
	l.Redone += int(succeeded)
}

// gone returns the objects that the edits delete, each before its owner.
func (d *Draft) gone() []cluster.Object {
	// A resubmitted object takes only what is remade with it.
	var roots, resubmitted []cluster.Key
	for _, e := range d.edits {
		switch verb := e.verb(); {
		case verb == remove, e.anew && e.implied:
			roots = append(roots, e.key)
		case verb == update:
			roots = append(roots, e.outdated...)
		case verb == resubmit && !e.implied:
			roots = append(roots, d.ownedBy(e).remade...)
			if e.anew {
				resubmitted = append(resubmitted, e.key)
			}
		}
	}
	kept := d.kept()
	dependents := lists.Filter(d.ownership.Dependents(roots...), func(o cluster.Object) bool { return !slices.Contains(kept, cluster.KeyOf(o)) })
	return slices.Concat(dependents, d.objects(roots), d.objects(resubmitted))
}

// kept returns what would go with the objects that are submitted anew or suspended, and does not.
func (d *Draft) kept() (keys []cluster.Key) {
	for _, e := range d.edits {
		keys = append(keys, e.spared...)
		if e.anew && !e.implied && !e.inManifest {
			keys = append(keys, d.ownedBy(e).kept...)
		}
	}
	return keys
}

// Stopped returns the running pods that go at once, as in no rolling update.
func (d *Draft) Stopped() (pods []*cluster.Pod) {
	objects := d.gone()
	for _, key := range d.retemplated {
		e := d.byKey[key]
		o, ok := e.after.(*appsv1.Deployment)
		if ok && o.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType || e.verb() == update && e.restartsPods(d.in.Cluster) {
			objects = append(objects, d.ownership.Dependents(key)...)
		}
	}
	for _, o := range objects {
		if pod, ok := o.(*cluster.Pod); ok && pod.Placed() {
			pods = append(pods, pod)
		}
	}
	return pods
}
