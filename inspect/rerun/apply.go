package rerun

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
)

// Refusal is a change that the API server or Volcano's webhooks would refuse.
type Refusal struct {
	Object inspect.Object `json:"object"`
	*admission.Refusal
}

func (r Refusal) String() string {
	return fmt.Sprintf("%s would be refused: %s", r.Object.Key(), r.Reason)
}

// Submit returns the input of base once objects are applied to it and the
// controllers have seen them. A new workload that would be refused is there
// all the same if an answer can say why, and what would get it accepted.
func Submit(base *scheduler.Scheduler, origin cluster.Origin, objects []cluster.Object) (cluster.Input, []Refusal, error) {
	s, err := new(Scenario).start(base, origin)
	if err != nil {
		return cluster.Input{}, nil, err
	}
	s.keepsRefused = true
	if err := s.apply(objects...); err != nil {
		return cluster.Input{}, nil, err
	}
	return s.sim.Scheduler().Input(), s.refused, nil
}

// admits takes note of a refusal, unless that only misses a queue that was not read.
func (s *staging) admits(o cluster.Object, err error) bool {
	refusal, refused := errors.AsType[admission.RefusedError](err)
	if !refused || (refusal.Rule == admission.QueueMissing || refusal.Rule == admission.QueueParent) && s.origin.IsUnread(cluster.KindQueue) {
		return true
	}
	s.refused = append(s.refused, Refusal{inspect.ObjectFor(cluster.KeyOf(o)), refusal.Refusal})
	return false
}

// apply adds or replaces objects, as kubectl apply would if each came after
// those that it needs.
func (s *staging) apply(objects ...cluster.Object) error {
	var queues, settings, workloads []cluster.Object
	for _, o := range objects {
		o = overStored(s.sim.Cluster().Get(cluster.KeyOf(o)), o)
		switch kind := cluster.KindOf(o); {
		case kind == cluster.KindQueue:
			queues = append(queues, o)
		case cluster.IsWorkload(o):
			workloads = append(workloads, o)
		default:
			settings = append(settings, o)
		}
	}
	if err := s.applyQueues(queues); err != nil {
		return err
	}
	if err := s.applyAtOnce(settings); err != nil {
		return err
	}
	return s.applyAtOnce(workloads)
}

// applyQueues reviews each queue after those before it, since it may need its parent first, or a
// sibling to give something up. The controllers then react to them all at once.
func (s *staging) applyQueues(queues []cluster.Object) error {
	var all []simulation.Change
	in := s.sim.Scheduler().Input()
	for stuck := false; len(queues) > 0; {
		var later []cluster.Object
		for _, o := range queues {
			if !stuck && review(in.Cluster, o) != nil {
				later = append(later, o)
				continue
			}
			changes, err := s.changesFor(in.Cluster, []cluster.Object{o}, nil)
			if err == nil {
				in, err = simulation.Apply(in, changes...)
			}
			if err != nil {
				return err
			}
			all = append(all, changes...)
		}
		stuck, queues = len(later) == len(queues), later
	}
	return s.change(all)
}

// review returns why o would be refused, or nil.
func review(c *cluster.Cluster, o cluster.Object) error {
	switch old := c.Get(cluster.KeyOf(o)); {
	case old == nil:
		return admission.Create(c, submitted(o, nil))
	case fixedOnceCreated(c, old, o):
		return admission.Replace(c, old, submitted(o, old))
	default:
		return admission.Update(c, completed(c, old), completed(c, o))
	}
}

// ruleQuota is broken by a pod that a ResourceQuota has no room for.
const ruleQuota admission.Rule = "QuotaExceeded"

// podRefusals returns why pods among objects would be refused, once admission has added to them.
func (s *staging) podRefusals(objects []cluster.Object) map[cluster.Key]error {
	c := s.sim.Cluster()
	var pods []*cluster.Pod
	for _, o := range objects {
		if old := c.Get(cluster.KeyOf(o)); cluster.KindOf(o) == cluster.KindPod && (old == nil || fixedOnceCreated(c, old, o)) {
			pods = append(pods, submitted(o, old).(*cluster.Pod))
		}
	}
	refusals := map[cluster.Key]error{}
	for key, denial := range s.sim.WouldDeny(pods...) {
		refusal := &admission.Refusal{Rule: ruleQuota, Subject: denial.Quota.Name, Reason: "it would exceed " + denial.Quota.String()}
		if broken := admission.PodRefusals(c, denial.Refused[0]); len(broken) > 0 {
			refusal = &admission.Refusal{Rule: admission.Rule(broken[0].Rule), Subject: broken[0].By.Name, Reason: denial.Reason}
		}
		refusals[key] = admission.RefusedError{Refusal: refusal}
	}
	return refusals
}

func (s *staging) applyAtOnce(objects []cluster.Object) error {
	changes, err := s.changesFor(s.sim.Cluster(), objects, s.podRefusals(objects))
	if err != nil {
		return err
	}
	return s.change(changes)
}

func (s *staging) change(changes []simulation.Change) error {
	if len(changes) == 0 {
		return nil
	}
	return s.sim.Apply(simulation.Changes(changes...))
}

// changesFor returns the changes that apply to c those of the objects which are admitted.
func (s *staging) changesFor(c *cluster.Cluster, objects []cluster.Object, podRefusals map[cluster.Key]error) (changes []simulation.Change, _ error) {
	for _, o := range objects {
		key := cluster.KeyOf(o)
		old := c.Get(key)
		anew := old != nil && fixedOnceCreated(c, old, o)
		switch {
		case old == nil:
			s.words = append(s.words, "add "+key.String())
		case anew:
			s.words = append(s.words, "resubmit "+key.String()+" with the change")
		default:
			s.words = append(s.words, "change "+key.String())
			s.noteStale(old, o)
		}
		refused := cmp.Or(admission.ByRelease(s.sim.Scheduler().Input().Setup, c, o, review(c, o)), podRefusals[key])
		if explained := s.keepsRefused && (old == nil || anew) && hasCause(key, refused); !explained && !s.admits(o, refused) {
			continue
		}
		s.edited = append(s.edited, key)
		// What is submitted now is last in every line.
		meta := metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(s.sim.Scheduler().Input().Now)}
		switch {
		case anew:
			changes = append(changes, simulation.Delete(old))
			o, old = submitted(o, old), nil
		case old == nil:
			o = submitted(o, nil)
		case key.Kind == cluster.KindPod:
			o = relabelled(old.(*cluster.Pod), o.(*cluster.Pod))
			fallthrough
		default:
			meta.UID, meta.ResourceVersion, meta.CreationTimestamp = old.GetUID(), old.GetResourceVersion(), old.GetCreationTimestamp()
			cluster.MarkEdited(&meta, o, old)
		}
		change, err := creation(o, meta, old)
		if err != nil {
			return nil, err
		}
		changes = append(changes, change)
	}
	return changes, nil
}

// hasCause reports whether an answer about a new workload gives its refusal as a cause.
func hasCause(key cluster.Key, err error) bool {
	refusal, refused := errors.AsType[admission.RefusedError](err)
	return refused && (key.Kind == cluster.KindVolcanoJob || refusal.AboutQueue())
}

// submitted clears what the cluster will decide anew for a pod that replaces old, which may be nil.
func submitted(o, old cluster.Object) cluster.Object {
	pod, ok := o.(*cluster.Pod)
	if !ok {
		return o
	}
	fresh := pod.API()
	fresh.Spec.Priority = nil // The class may be one that only the cluster has.
	if old, ok := old.(*cluster.Pod); ok && old.Node == pod.Node {
		fresh.Spec.NodeName = ""
	}
	return cluster.NewPod(fresh)
}

// statusIsInput holds the kinds whose status a person writes in a what-if.
var statusIsInput = []cluster.Kind{cluster.KindNode, cluster.KindIndicant, cluster.KindDisruptionBudget}

// creation returns the change that creates o with the identity in meta, and
// with the status of old, which may be nil.
func creation(o cluster.Object, meta metav1.ObjectMeta, old cluster.Object) (simulation.Change, error) {
	meta.Namespace, meta.Name, meta.OwnerReferences = o.GetNamespace(), o.GetName(), o.GetOwnerReferences()
	meta.Labels, meta.Annotations = o.GetLabels(), o.GetAnnotations()
	change, err := simulation.Create(o)
	var fields, oldFields map[string]json.RawMessage
	errs := []error{err, json.Unmarshal(change.Object, &fields)}
	if old != nil {
		encoded, err := cluster.Marshal(old)
		errs = append(errs, err, json.Unmarshal(encoded, &oldFields))
	}
	if !slices.Contains(statusIsInput, cluster.KindOf(o)) {
		fields["status"] = oldFields["status"]
	}
	fields["metadata"], err = json.Marshal(meta)
	errs = append(errs, err)
	change.Object, err = json.Marshal(fields)
	return change, errors.Join(append(errs, err)...)
}
