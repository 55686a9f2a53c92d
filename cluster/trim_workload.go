package cluster

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
)

func trimReplicationController(rc *corev1.ReplicationController) *corev1.ReplicationController {
	return &corev1.ReplicationController{
		ObjectMeta: trimMeta(rc.ObjectMeta),
		Spec: corev1.ReplicationControllerSpec{
			Replicas: rc.Spec.Replicas, Selector: rc.Spec.Selector, Template: trimIfSet(rc.Spec.Template, trimTemplate),
		},
		Status: rc.Status,
	}
}

func trimDeployment(d *appsv1.Deployment) *appsv1.Deployment {
	return &appsv1.Deployment{
		ObjectMeta: trimMeta(d.ObjectMeta),
		Spec: appsv1.DeploymentSpec{
			Replicas: d.Spec.Replicas, Selector: d.Spec.Selector, Template: trimTemplate(&d.Spec.Template),
			Strategy: d.Spec.Strategy, Paused: d.Spec.Paused,
		},
		Status: d.Status,
	}
}

func trimReplicaSet(rs *appsv1.ReplicaSet) *appsv1.ReplicaSet {
	return &appsv1.ReplicaSet{
		ObjectMeta: trimMeta(rs.ObjectMeta),
		Spec:       appsv1.ReplicaSetSpec{Replicas: rs.Spec.Replicas, Selector: rs.Spec.Selector, Template: trimTemplate(&rs.Spec.Template)},
		Status:     rs.Status,
	}
}

func trimStatefulSet(set *appsv1.StatefulSet) *appsv1.StatefulSet {
	claims := editEach(set.Spec.VolumeClaimTemplates, func(c *corev1.PersistentVolumeClaim) { *c = *trimClaim(c) })
	return &appsv1.StatefulSet{
		ObjectMeta: trimMeta(set.ObjectMeta),
		Spec: appsv1.StatefulSetSpec{
			Replicas: set.Spec.Replicas, Selector: set.Spec.Selector, Template: trimTemplate(&set.Spec.Template),
			Ordinals: set.Spec.Ordinals, PodManagementPolicy: set.Spec.PodManagementPolicy, UpdateStrategy: set.Spec.UpdateStrategy,
			PersistentVolumeClaimRetentionPolicy: set.Spec.PersistentVolumeClaimRetentionPolicy, VolumeClaimTemplates: claims,
		},
		Status: set.Status,
	}
}

func trimBatchJob(job *batchv1.Job) *batchv1.Job {
	status := job.Status
	status.UncountedTerminatedPods = nil
	status.Conditions = editEach(status.Conditions, func(c *batchv1.JobCondition) { c.LastProbeTime = metav1.Time{} })
	spec := &job.Spec
	return &batchv1.Job{
		ObjectMeta: trimMeta(job.ObjectMeta),
		Spec: batchv1.JobSpec{
			Parallelism: spec.Parallelism, Completions: spec.Completions, CompletionMode: spec.CompletionMode,
			Suspend: spec.Suspend, BackoffLimit: spec.BackoffLimit, ManagedBy: spec.ManagedBy,
			Selector: spec.Selector, ManualSelector: spec.ManualSelector, Template: trimTemplate(&spec.Template),
		},
		Status: status,
	}
}

func trimVolcanoJob(job *vcbatch.Job) *vcbatch.Job {
	spec := job.Spec
	spec.Tasks = editEach(spec.Tasks, func(t *vcbatch.TaskSpec) { t.Template = trimTemplate(&t.Template) })
	if len(spec.Plugins) > 0 {
		spec.Plugins = map[string][]string{}
		for name, args := range job.Spec.Plugins {
			spec.Plugins[name] = trimPluginArguments(name, args)
		}
	}
	status := job.Status
	status.RunningDuration, status.ControlledResources = nil, nil
	return &vcbatch.Job{ObjectMeta: trimMeta(job.ObjectMeta), Spec: spec, Status: status}
}
