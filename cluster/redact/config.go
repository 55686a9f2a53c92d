package redact

import (
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/vcdebug/vcdebug/cluster"
)

// ConfigNames is what the scheduler says of the names in a configuration.
type ConfigNames struct {
	// Unknown holds the keys, plugins and rules that are not Volcano's.
	Unknown sets.Set[string]
	// Modelled holds the actions and plugins whose arguments a session reads.
	Modelled sets.Set[string]
}

// config returns a configuration with only Volcano's own words, numbers and
// switches. Of one that Volcano would refuse, nothing is left.
func (r *redactor) config(text string) string {
	if text == "" {
		return ""
	}
	// An anchor's name is the author's own.
	if strings.Contains(text, "&") {
		text = markedAsCut(text)
	}
	text = cluster.TrimConfig(text)
	names, err := r.parseConfig(text)
	var document yaml.Node
	if err != nil || yaml.Unmarshal([]byte(text), &document) != nil {
		return masked + "\n"
	}
	c := configRedactor{redactor: r, ConfigNames: names}
	c.visit(&document)
	if !c.changed {
		return text
	}
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if encoder.Encode(&document) != nil {
		return masked + "\n"
	}
	return markedAsCut(out.String())
}

// markedAsCut gives [cluster.TrimConfig] a comment to leave out. It then
// resolves anchors, and marks the text as one that no fix may write back.
func markedAsCut(text string) string { return cluster.TrimConfig(text + "\n#") }

type configRedactor struct {
	*redactor
	ConfigNames
	changed bool
}

func (c *configRedactor) visit(node *yaml.Node) {
	if node.Kind != yaml.MappingNode {
		for _, child := range node.Content {
			c.visit(child)
		}
		return
	}
	name := ""
	for pair := range slices.Chunk(node.Content, 2) {
		if pair[0].Value == "name" {
			name = pair[1].Value
		}
	}
	var kept []*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		c.visit(value)
		unread := key.Value == "arguments" && name != "" && !c.Modelled.Has(name)
		if unread || key.Value == "address" || strings.HasPrefix(key.Value, "elasticsearch.") {
			c.changed = true
			continue
		}
		c.setting(key, value)
		kept = append(kept, key, value)
	}
	node.Content = kept
}

func (c *configRedactor) setting(key, value *yaml.Node) {
	const resourceWeight, deviceRate = "binpack.resources.", "predicate.resources."
	inList := func(c rune) bool { return c != ',' && c != ' ' && c != '\n' }
	switch resource, weighs := strings.CutPrefix(key.Value, resourceWeight); {
	case weighs:
		c.set(key, resourceWeight+c.resourceName(resource))
	case strings.HasPrefix(key.Value, deviceRate) && slices.Contains([]string{".cpu", ".memory"}, path.Ext(key.Value)):
		device, of := strings.TrimPrefix(key.Value, deviceRate), path.Ext(key.Value)
		c.set(key, deviceRate+c.resourceName(strings.TrimSuffix(device, of))+of)
	case c.Unknown.Has(key.Value), strings.HasPrefix(key.Value, deviceRate):
		c.set(key, c.names.of(key.Value))
	case value.Kind != yaml.ScalarNode:
	case key.Value == "binpack.resources", key.Value == "predicate.resources":
		c.set(value, replaceRuns(value.Value, inList, c.resourceName))
	case key.Value == "arbiter.namespace", key.Value == "type" && !metricsTypes.Has(value.Value):
		c.set(value, c.names.of(value.Value))
	case key.Value == "name", key.Value == "predicates":
		c.set(value, replaceRuns(value.Value, inList, func(name string) string {
			if c.Unknown.Has(name) {
				return c.names.of(name)
			}
			return name
		}))
	}
}

var metricsTypes = setOf("metrics-server prometheus prometheus_adaptor elasticsearch")

func (c *configRedactor) set(node *yaml.Node, value string) {
	if value != node.Value {
		node.SetString(value)
		c.changed = true
	}
}
