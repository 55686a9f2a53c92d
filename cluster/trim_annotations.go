package cluster

import (
	"maps"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// schedulingAnnotations holds the annotations by which Volcano and Kubernetes
// place pods and bind volumes, and those that say who manages an object.
var schedulingAnnotations = sets.New(strings.Fields(`
	sla-waiting-time kubernetes.io/config.mirror batch.kubernetes.io/job-completion-index
	deployment.kubernetes.io/revision meta.helm.sh/release-name meta.helm.sh/release-namespace vcdebug.io/unreadable

	scheduling.k8s.io/group-name scheduler.alpha.kubernetes.io/node-selector
	scheduler.alpha.kubernetes.io/defaultTolerations scheduler.alpha.kubernetes.io/tolerationsWhitelist
	scheduler.alpha.kubernetes.io/preferAvoidPods scheduler.alpha.kubernetes.io/critical-pod

	pv.kubernetes.io/bind-completed pv.kubernetes.io/bound-by-controller pv.kubernetes.io/provisioned-by
	pv.kubernetes.io/migrated-to storage.alpha.kubernetes.io/migrated-plugins
	volume.kubernetes.io/selected-node volume.kubernetes.io/storage-provisioner
	volume.beta.kubernetes.io/storage-class volume.beta.kubernetes.io/storage-provisioner

	scheduling.volcano.sh/group-name scheduling.volcano.sh/queue-name volcano.sh/queue-name volcano.sh/job-name
	volcano.sh/job-namespace volcano.sh/job-type volcano.sh/template-uid volcano.sh/task-spec volcano.sh/task-priority
	volcano.sh/createdByJobFlow volcano.sh/createdByJobTemplate volcano.sh/preemptable volcano.sh/cooldown-time
	volcano.sh/sla-waiting-time volcano.sh/hierarchy volcano.sh/hierarchy-weights volcano.sh/nodegroup-name
	volcano.sh/resource-group volcano.sh/revocable-zone volcano.sh/qos-level volcano.sh/oversubscription-types
	volcano.sh/numa-topology-policy volcano.sh/topology-decision volcano.sh/task-topology-affinity
	volcano.sh/task-topology-anti-affinity volcano.sh/task-topology-task-order volcano.sh/network-topology-mode
	volcano.sh/job-allocated-hypernode volcano.sh/resource-strategy-scoring-type volcano.sh/resource-strategy-weight
	volcano.sh/gpu-index volcano.sh/gpu-unhealthy-ids volcano.sh/node-vgpu-register volcano.sh/vgpu-mode
	volcano.sh/vgpu-node volcano.sh/vgpu-ids-new volcano.sh/devices-to-allocate volcano.sh/bind-phase
	volcano.sh/oversubscription-cpu volcano.sh/oversubscription-memory scheduling.volcano.sh/queue-allocation-gate
	volcano.sh/task-index volcano.sh/job-version volcano.sh/job-retry-count scheduling.volcano.sh/nodegroup-resource-limits

	alpha.jobset.sigs.k8s.io/exclusive-topology alpha.jobset.sigs.k8s.io/node-selector
	leaderworkerset.sigs.k8s.io/exclusive-topology leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology
`)...)

// plainSetting matches a switch or a number, with or without a unit.
var plainSetting = regexp.MustCompile(`^(?i:|true|false|[-+]?[\d.]+(e[-+]?\d+|[a-z%]{0,2}))$`)

func trimAnnotations(annotations map[string]string) map[string]string {
	read := 0
	for key, value := range annotations {
		if annotationIsRead(key, value) {
			read++
		}
	}
	switch read {
	case 0:
		return nil
	case len(annotations):
		return annotations
	}
	kept := maps.Clone(annotations)
	maps.DeleteFunc(kept, func(key, value string) bool { return !annotationIsRead(key, value) })
	return kept
}

func annotationIsRead(key, value string) bool {
	if schedulingAnnotations.Has(key) {
		return true
	}
	// Anyone can make up a key in these domains, so the rest must be plain settings.
	switch domain, name, _ := strings.Cut(key, "/"); {
	case strings.Contains(name, "handshake"): // Device plugins rewrite it every few seconds.
		return false
	case domain == "volcano.sh", strings.HasSuffix(domain, ".volcano.sh"), domain == "scheduling.k8s.io",
		domain == "storageclass.kubernetes.io", domain == "storageclass.beta.kubernetes.io":
		return plainSetting.MatchString(value)
	}
	return false
}
