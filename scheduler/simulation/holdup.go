package simulation

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
)

// Volcano's controller terminates a Job once it has failed to sync it this many
// times more, by default (--max-requeue-num; pkg/controllers/job, handleJobError).
// The waits between the tries double from 5 ms, and add up to RetryTime.
const (
	RetryLimit = 15
	RetryTime  = 164 * time.Second
)

// Holdup is what keeps a Volcano Job from getting its PodGroup.
type Holdup struct {
	// Refusals holds the rules that the Job breaks if it is [cluster.Unsubmitted], and
	// otherwise those that its PodGroup would.
	Refusals []*admission.Refusal
	// Claims holds those that spec.volumes names, and that do not exist.
	Claims []string
	// Quota, unless nil, has no room for the objects that come with the Job, which
	// count for Wanted.
	Quota  *corev1.ResourceQuota
	Wanted corev1.ResourceList
}

// None reports whether nothing holds the Job up.
func (h Holdup) None() bool { return len(h.Refusals) == 0 && len(h.Claims) == 0 && h.Quota == nil }

// HoldupOf judges a Job that has no PodGroup.
func (c *Controllers) HoldupOf(job *vcbatch.Job) Holdup {
	return holdupOf(c.input.Cluster, c.evidence, job)
}

func holdupOf(c *cluster.Cluster, evidence *admission.Evidence, job *vcbatch.Job) (h Holdup) {
	// A hand-written Job with a status is taken to have had its PodGroup before its queue closed.
	switch queue := evidence.GroupQueue(c, job.Namespace, job.Spec.Queue); {
	case cluster.Unsubmitted(job):
		h.Refusals = admission.Refusals(c, job)
	case Served(job) || job.Status.State.Phase == vcbatch.Restarting || c.Queues().Get("", queue) == nil:
		h.Refusals = admission.GroupRefusals(c, queue)
	}
	if c.Queues().Len() == 0 { // Volcano always has some, so they were not read.
		h.Refusals = slices.DeleteFunc(h.Refusals, (*admission.Refusal).AboutQueue)
	}
	for _, volume := range job.Spec.Volumes {
		if name := volume.VolumeClaimName; volume.VolumeClaim == nil && name != "" && c.Claims().Get(job.Namespace, name) == nil {
			h.Claims = append(h.Claims, name)
		}
	}
	if quotas := c.ResourceQuotas().In(job.Namespace); quotas.Len() > 0 {
		wanted := footprintOf(c, job)
		for quota := range quotas.All() {
			if h.Quota == nil && lacksRoom(quota, wanted) {
				h.Quota, h.Wanted = quota, wanted
			}
		}
	}
	return h
}

// JobCount is the name under which a quota counts Volcano Jobs.
const JobCount = "count/jobs.batch.volcano.sh"

var createdByPlugin = map[string][]string{
	"svc": {"services", "count/services", "configmaps", "count/configmaps"},
	"ray": {"services", "count/services"},
	"ssh": {"secrets", "count/secrets"},
}

// footprintOf returns what a Job has yet to count for in a quota before it has pods: its
// PodGroup and its claims and, if it is new, itself and what its plugins create. Whether
// an existing Job has those is not read.
func footprintOf(c *cluster.Cluster, job *vcbatch.Job) corev1.ResourceList {
	usage, one := corev1.ResourceList{}, *resource.NewQuantity(1, resource.DecimalSI)
	add := func(amount resource.Quantity, names ...string) {
		for _, name := range names {
			cluster.AddTo(usage, corev1.ResourceList{corev1.ResourceName(name): amount}, 1)
		}
	}
	add(one, "count/podgroups.scheduling.volcano.sh")
	if cluster.Unsubmitted(job) {
		add(one, JobCount)
		for plugin := range job.Spec.Plugins {
			add(one, createdByPlugin[plugin]...)
		}
	}
	for i, volume := range job.Spec.Volumes {
		claim := volume.VolumeClaim
		if claim == nil || volume.VolumeClaimName != "" || c.Claims().Get(job.Namespace, jobClaimName(job, i)) != nil {
			continue
		}
		class := ptr.Deref(claim.StorageClassName, "")
		if fallback := c.DefaultStorageClass(); claim.StorageClassName == nil && fallback != nil {
			class = fallback.Name
		}
		ofClass := class + ".storageclass.storage.k8s.io/"
		add(one, "persistentvolumeclaims", "count/persistentvolumeclaims", ofClass+"persistentvolumeclaims")
		add(*claim.Resources.Requests.Storage(), "requests.storage", ofClass+"requests.storage")
	}
	return usage
}

// lacksRoom goes by the quota's spec, which its status follows within moments.
func lacksRoom(quota *corev1.ResourceQuota, wanted corev1.ResourceList) bool {
	hard := quota.Spec.Hard
	if len(hard) == 0 {
		hard = quota.Status.Hard
	}
	for name, limit := range hard {
		if total := wanted[name].DeepCopy(); !total.IsZero() {
			if total.Add(quota.Status.Used[name]); total.Cmp(limit) > 0 {
				return true
			}
		}
	}
	return false
}
