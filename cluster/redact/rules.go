package redact

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
)

// node replaces a node's name whole, since it often spells an address. Any
// other name is replaced word by word.
func (r *redactor) node(name string) string {
	if alias, found := r.nodes[name]; found {
		return alias
	}
	return r.names.of(name)
}

// setting matches a number, a duration, a percentage or a list of weights.
var setting = regexp.MustCompile(`^-?(\d+(\.\d+)?(ns|us|ms|s|m|h|%|/)?)+$`)

// valueOf returns the rule for the values of a label or an annotation.
func (r *redactor) valueOf(key string) func(string) string {
	domain, name, _ := strings.Cut(key, "/")
	switch {
	case key == cluster.NodeGroupLimitsAnnotation:
		return r.groupLimits
	case strings.HasSuffix(name, "storage-provisioner"), name == "provisioned-by", name == "migrated-plugins":
		return r.driver
	case strings.HasSuffix(name, "name") && name != "hostname", name == "task-spec", name == "hierarchy":
		return r.names.of
	case within(domain, "volcano.sh"), key == "sla-waiting-time", name == "revision", strings.HasSuffix(name, "index"), r.compared[key]:
		return r.unlessSetting
	}
	return r.node
}

// groupLimits gives each group the name that its nodes' label gets.
func (r *redactor) groupLimits(written string) string {
	limits, readable := cluster.NodeGroupLimits(written)
	if !readable || len(limits) == 0 {
		return r.names.of(written)
	}
	renamed := map[string]corev1.ResourceList{}
	for _, group := range slices.Sorted(maps.Keys(limits)) {
		list := corev1.ResourceList{}
		for _, name := range slices.Sorted(maps.Keys(limits[group])) {
			list[corev1.ResourceName(r.resourceName(string(name)))] = limits[group][name]
		}
		renamed[r.names.of(group)] = list
	}
	encoded, _ := json.Marshal(renamed) // Names and quantities always encode.
	return string(encoded)
}

func (r *redactor) unlessSetting(value string) string {
	if _, isNode := r.nodes[value]; !isNode && setting.MatchString(value) && strings.Count(value, ".") <= 1 {
		return value
	}
	return r.node(value)
}

// enumerated keeps a constant of the API. Some enumerations are open to values
// with a domain, such as a condition that an operator adds.
func (r *redactor) enumerated(value string) string {
	if strings.Contains(value, "/") {
		return r.key(value)
	}
	return value
}

// reasonWords are those of the known reasons and condition types that no message has.
var reasonWords = setOf(`abort aborted crash criteria deferred disruption drain gated graceful infeasible initialized
	initializing loop met mem node oom out pid readiness resize resumed suspend target to unexpected warning normal`)

var camelWord = regexp.MustCompile(`OutOf(cpu|memory|pods|ephemeral-storage)|[A-Z][a-z]+|PVC|OOM|API|[A-Z]+|[^A-Z]+`)

// reason redacts a reason or a type, such as FailedCreate, word by word.
func (r *redactor) reason(reason string) string {
	if strings.ContainsAny(reason, "./") && !strings.HasPrefix(reason, "OutOf") {
		return r.key(reason)
	}
	return camelWord.ReplaceAllStringFunc(reason, func(word string) string {
		known := cluster.TrimMessage(word) == word && !strings.ContainsAny(word, "0123456789")
		if known || reasonWords.Has(strings.ToLower(word)) || strings.HasPrefix(word, "OutOf") {
			return word
		}
		return r.names.of(word)
	})
}

var nodeConditions = setOf("Ready MemoryPressure DiskPressure PIDPressure NetworkUnavailable")

func (r *redactor) nodeCondition(name string) string {
	if nodeConditions.Has(name) {
		return name
	}
	return r.names.of(name)
}

// hostIP keeps the address that stands for all.
func (r *redactor) hostIP(address string) string {
	if address == "0.0.0.0" {
		return address
	}
	return r.names.of(address)
}

// projectDomains own the label keys and kinds that say nothing about who runs a cluster.
var projectDomains = strings.Fields(`kubernetes.io k8s.io x-k8s.io sigs.dev volcano.sh k8s.com.cn
	kubeflow.org ray.io argoproj.io apache.org helm.sh nvidia.com amd.com vcdebug.io`)

// vendorDomains do the same for resources and storage drivers.
var vendorDomains = strings.Fields(`intel.com huawei.com habana.ai google.com gke.io aws.com amazon.com amazonaws.com
	azure.com openstack.org vmware.com portworx.com`)

// openDomains, and the domains below them, are where Kubernetes lets anyone make up keys.
var openDomains = []string{"node-role.kubernetes.io", "node-restriction.kubernetes.io", "feature.node.kubernetes.io"}

// publicKeys are the ones without a domain that Kubernetes or Volcano reads.
var publicKeys = []string{metav1.ObjectNameField, "pod-template-hash", "controller-revision-hash", "sla-waiting-time", "kubernetes"}

func within(domain string, parents ...string) bool {
	return slices.ContainsFunc(parents, func(parent string) bool { return domain == parent || strings.HasSuffix(domain, "."+parent) })
}

// key redacts the key of a label, an annotation or a taint.
func (r *redactor) key(key string) string {
	domain, name, qualified := strings.Cut(key, "/")
	switch {
	case slices.Contains(publicKeys, key):
		return key
	case slices.Contains(openDomains, domain):
		return domain + "/" + r.names.of(name)
	case !qualified, !within(domain, projectDomains...), within(domain, openDomains...), strings.HasSuffix(domain, ".node.kubernetes.io"):
		return r.names.of(key)
	}
	return key
}

// isPublicGroup reports whether an API group is Kubernetes' own or a known project's.
func isPublicGroup(group string) bool {
	return !strings.Contains(group, ".") || within(group, projectDomains...)
}

// group redacts an API group, with or without a version.
func (r *redactor) group(apiVersion string) string {
	group, _, _ := strings.Cut(apiVersion, "/")
	if isPublicGroup(group) {
		return apiVersion
	}
	return r.names.of(group) + apiVersion[len(group):]
}

// driver redacts the name of a storage driver or of an extended resource.
func (r *redactor) driver(name string) string {
	domain, _, _ := strings.Cut(name, "/")
	if within(domain, projectDomains...) || within(domain, vendorDomains...) {
		return name
	}
	return r.names.of(name)
}

func (r *redactor) resourceName(name string) string {
	redacted := r.resource(name)
	r.resources[name] = redacted
	return redacted
}

func (r *redactor) resource(name string) string {
	const ofClass = ".storageclass.storage.k8s.io/"
	if class, rest, found := strings.Cut(name, ofClass); found {
		return r.names.of(class) + ofClass + rest
	}
	if counted, found := strings.CutPrefix(name, "count/"); found {
		if _, group, _ := strings.Cut(counted, "."); !isPublicGroup(group) {
			return "count/" + r.names.of(counted)
		}
		return name
	}
	for _, prefix := range []string{"requests.", "limits.", "attachable-volumes-csi-"} {
		if rest, found := strings.CutPrefix(name, prefix); found {
			return prefix + r.resourceName(rest)
		}
	}
	if !strings.ContainsAny(name, "./") {
		return name
	}
	return r.driver(name)
}
