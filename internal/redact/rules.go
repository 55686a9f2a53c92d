package redact

import (
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// node replaces a node's name whole, since it often spells an address. Any
// other name is replaced word by word.
func (r *redactor) node(name string) string {
	if alias, found := r.nodes[name]; found {
		return alias
	}
	return r.names.of(name)
}

// publicDomains own the label keys that say nothing about who runs a cluster.
var publicDomains = []string{"kubernetes.io", "k8s.io", "volcano.sh", "nvidia.com", "amd.com", "kubeflow.org", "ray.io", "helm.sh"}

// publicKeys are the ones without a domain that Kubernetes or Volcano reads.
var publicKeys = []string{metav1.ObjectNameField, "pod-template-hash", "controller-revision-hash", "sla-waiting-time", "kubernetes"}

// key redacts the key of a label, an annotation or a taint.
func (r *redactor) key(key string) string {
	domain, name, qualified := strings.Cut(key, "/")
	public := qualified && slices.ContainsFunc(publicDomains, func(public string) bool { return within(domain, public) })
	switch {
	case domain == "node-role.kubernetes.io":
		// Anyone may make up a role.
		return domain + "/" + r.names.of(name)
	case public || slices.Contains(publicKeys, key):
		return key
	}
	return r.names.of(key)
}

func within(domain, parent string) bool {
	return domain == parent || strings.HasSuffix(domain, "."+parent)
}

// setting matches a number, a duration, a percentage or a list of weights.
var setting = regexp.MustCompile(`^-?(\d+(\.\d+)?(ns|us|ms|s|m|h|%|/)?)+$`)

// valueOf returns the rule for the values of a label or an annotation.
func (r *redactor) valueOf(key string) func(string) string {
	domain, name, _ := strings.Cut(key, "/")
	switch {
	case strings.HasSuffix(name, "storage-provisioner"), name == "provisioned-by", name == "migrated-plugins":
		return unchanged
	case strings.HasSuffix(name, "name") && name != "hostname", name == "task-spec", name == "hierarchy":
		return r.names.of
	case within(domain, "volcano.sh"), key == "sla-waiting-time", name == "revision", strings.HasSuffix(name, "index"), r.compared[key]:
		return r.unlessSetting
	}
	return r.node
}

func (r *redactor) unlessSetting(value string) string {
	if _, isNode := r.nodes[value]; !isNode && setting.MatchString(value) && strings.Count(value, ".") <= 1 {
		return value
	}
	return r.node(value)
}

func (r *redactor) resourceName(name string) string {
	const ofClass = ".storageclass.storage.k8s.io/"
	if class, rest, found := strings.Cut(name, ofClass); found {
		return r.names.of(class) + ofClass + rest
	}
	r.resources[name] = true
	return name
}

// enumerated keeps a constant of the API. Some enumerations are open to values
// with a domain, such as a condition that an operator adds.
func (r *redactor) enumerated(value string) string {
	if strings.Contains(value, "/") {
		return r.key(value)
	}
	return value
}
