package redact

import (
	"regexp"
	"strings"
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
	case strings.HasSuffix(name, "storage-provisioner"), name == "provisioned-by", name == "migrated-plugins":
		return r.driver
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

// enumerated keeps a constant of the API. Some enumerations are open to values
// with a domain, such as a condition that an operator adds.
func (r *redactor) enumerated(value string) string {
	if strings.Contains(value, "/") {
		return r.key(value)
	}
	return value
}

var nodeConditions = setOf("Ready MemoryPressure DiskPressure PIDPressure NetworkUnavailable")

func (r *redactor) nodeCondition(name string) string {
	if nodeConditions[name] {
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
