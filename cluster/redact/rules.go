package redact

import (
	"regexp"
	"strings"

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
