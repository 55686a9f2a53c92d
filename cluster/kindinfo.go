package cluster

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/internal/text"
)

// KindInfo is all that is declared of a kind.
type KindInfo struct {
	Kind       Kind
	APIVersion string
	// Resource is the plural name in URLs, such as "podgroups".
	Resource   string
	Namespaced bool
	Need       Need
	// New returns an empty API object to decode into and then [Trim].
	New func() Object

	// kubectlNames are short names. The first is also safe where other projects serve the same Resource.
	kubectlNames []string
	heldType     reflect.Type
	trim         func(Object) Object
}

// GroupVersionResource returns the address that a dynamic client takes.
func (i KindInfo) GroupVersionResource() schema.GroupVersionResource {
	return schema.FromAPIVersionAndKind(i.APIVersion, "").GroupVersion().WithResource(i.Resource)
}

// Need says when a kind is read from an API server, and what for.
type Need string

// The needs. The last two are the names of the plugins that have them.
const (
	ForSessions Need = "sessions" // No session runs without the kind.
	ForAccuracy Need = "accuracy" // A session makes do without it.
	ForAnswers  Need = "answers"  // Only explanations and fixes read it.
	ForUsage    Need = "usage"
	ForArbiter  Need = "arbiter"
)

// AddOn reports whether the kind is served only where something besides
// Kubernetes and Volcano is installed.
func (n Need) AddOn() bool { return n == ForUsage || n == ForArbiter }

const (
	namespaced  = true
	clusterWide = false
)

// knownKinds declares each kind, the most needed first. Its trim function gives
// its Go type.
var knownKinds = []KindInfo{
	declare(KindNode, "v1/nodes", clusterWide, ForSessions, trimNode, "nodes no"),
	declare(KindPod, "v1/pods", namespaced, ForSessions, NewPod, "pods po"),
	declare(KindQueue, "v1beta1/queues", clusterWide, ForSessions, trimQueue, "queues.scheduling.volcano.sh q"),
	declare(KindPodGroup, "v1beta1/podgroups", namespaced, ForSessions, trimPodGroup, "podgroups.scheduling.volcano.sh pg"),
	declare(KindVolcanoJob, "v1alpha1/jobs", namespaced, ForAnswers, trimVolcanoJob, "vcjob vcjobs vj"),
	declare(KindConfigMap, "v1/configmaps", namespaced, ForAnswers, trimConfigMap, "cm"),
	declare(KindPriorityClass, "v1/priorityclasses", clusterWide, ForSessions, trimPriorityClass, "pc"),
	declare(KindNamespace, "v1/namespaces", clusterWide, ForSessions, trimNamespace, "ns"),
	declare(KindResourceQuota, "v1/resourcequotas", namespaced, ForSessions, trimQuota, "quota"),
	declare(KindEvent, "v1/events", namespaced, ForAnswers, trimEvent, "events ev"),
	declare(KindVolume, "v1/persistentvolumes", clusterWide, ForSessions, trimVolume, "pv"),
	declare(KindClaim, "v1/persistentvolumeclaims", namespaced, ForSessions, trimClaim, "pvc"),
	declare(KindStorageClass, "v1/storageclasses", clusterWide, ForSessions, trimStorageClass, "sc"),
	declare(KindCSINode, "v1/csinodes", clusterWide, ForSessions, trimCSINode, "csinodes"),
	declare(KindAttachment, "v1/volumeattachments", clusterWide, ForAccuracy, trimAttachment, "volumeattachments"),
	declare(KindDisruptionBudget, "v1/poddisruptionbudgets", namespaced, ForSessions, trimBudget, "pdb"),
	declare(KindDeployment, "v1/deployments", namespaced, ForAnswers, trimDeployment, "deploy"),
	// Default topology spreading selects pods as ReplicaSets, StatefulSets, Services and ReplicationControllers do.
	declare(KindReplicaSet, "v1/replicasets", namespaced, ForSessions, trimReplicaSet, "rs"),
	declare(KindStatefulSet, "v1/statefulsets", namespaced, ForSessions, trimStatefulSet, "sts"),
	declare(KindBatchJob, "v1/jobs", namespaced, ForAnswers, trimBatchJob, "jobs.batch"),
	declare(KindLimitRange, "v1/limitranges", namespaced, ForAnswers, trimLimitRange, "limits"),
	declare(KindRuntimeClass, "v1/runtimeclasses", clusterWide, ForAnswers, trimRuntimeClass, "runtimeclasses"),
	declare(KindService, "v1/services", namespaced, ForSessions, trimService, "svc"),
	declare(KindReplicationController, "v1/replicationcontrollers", namespaced, ForSessions, trimReplicationController, "rc"),
	declare(KindNodeMetrics, "v1beta1/nodes", clusterWide, ForUsage, trimNodeMetrics, "nodes.metrics.k8s.io"),
	declare(KindScore, "v1alpha1/scores", namespaced, ForArbiter, trimScore, "scores.arbiter.k8s.com.cn"),
	declare(KindIndicant, "v1alpha1/observabilityindicants", namespaced, ForArbiter, trimIndicant, "observabilityindicants"),
}

func declare[T any, API interface {
	*T
	Object
}, Held Object](kind Kind, address string, scope bool, need Need, trim func(API) Held, kubectl string) KindInfo {
	version, resource, _ := strings.Cut(address, "/")
	return KindInfo{
		Kind: kind, APIVersion: schema.GroupVersion{Group: kind.GroupKind().Group, Version: version}.String(),
		Resource: resource, Namespaced: scope, Need: need, kubectlNames: strings.Fields(kubectl),
		New: func() Object { return API(new(T)) }, heldType: reflect.TypeFor[Held](),
		trim: func(o Object) Object { return trim(o.(API)) },
	}
}

// These index knownKinds.
var (
	byKind     = indexKinds(func(info *KindInfo) Kind { return info.Kind })
	byHeldType = indexKinds(func(info *KindInfo) reflect.Type { return info.heldType })
	byAPIType  = indexKinds(func(info *KindInfo) reflect.Type { return reflect.TypeOf(info.New()) })
)

func indexKinds[K comparable](key func(*KindInfo) K) map[K]*KindInfo {
	index := map[K]*KindInfo{}
	for i := range knownKinds {
		index[key(&knownKinds[i])] = &knownKinds[i]
	}
	return index
}

// KnownKinds returns the kinds whose content is read, the most needed first.
func KnownKinds() []KindInfo { return slices.Clone(knownKinds) }

// Info describes k, unless it is held only as an [Owner].
func (k Kind) Info() (KindInfo, bool) {
	if info := byKind[k]; info != nil {
		return *info, true
	}
	return KindInfo{}, false
}

func (k Kind) addOn() bool { return byKind[k] != nil && byKind[k].Need.AddOn() }

// ownerShortNames are those of common kinds that are held only as an [Owner].
var ownerShortNames = map[string]Kind{"ds": "DaemonSet.apps", "cj": "CronJob.batch"}

// IsCalled reports whether kubectl would take word for k: a short name, or the
// singular or plural, with or without the group.
func (k Kind) IsCalled(word string) bool {
	word = strings.ToLower(word)
	name, group, grouped := strings.Cut(word, ".")
	singular := strings.ToLower(k.Name())
	info, _ := k.Info()
	described := slices.ContainsFunc(custom.Descriptions(nil).All(), func(d *custom.Description) bool {
		return (word == d.Resource || slices.Contains(d.ShortNames, word)) && KindFor(d.APIVersion, d.Kind) == k
	})
	return slices.Contains(info.kubectlNames, word) || described || ownerShortNames[word] == k ||
		(name == singular || name == text.Plural(singular)) && (!grouped || group == k.GroupKind().Group)
}

// DumpCommand returns the command that saves the kinds of an add-on or, for "",
// all others. They are apart since kubectl saves nothing if one is not served.
func DumpCommand(addOn Need) string {
	var names []string
	for _, info := range knownKinds {
		if info.Need == addOn || addOn == "" && !info.Need.AddOn() {
			names = append(names, info.kubectlNames[0])
		}
	}
	return "kubectl get " + strings.Join(names, ",") + " -A -o yaml > " + cmp.Or(string(addOn), "cluster") + ".yaml"
}
