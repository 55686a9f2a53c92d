package redact

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
)

// Credentials returns the input without the passwords that a scheduler's
// configuration may hold for its metrics server, and whether there were any.
func Credentials(in cluster.Input) (cluster.Input, bool) {
	var changed []cluster.Object
	for configMap := range in.Cluster.ConfigMaps().All() {
		if clean, found := withoutCredentials(configMap.Data[cluster.ConfigKey]); found {
			changed = append(changed, &corev1.ConfigMap{ObjectMeta: configMap.ObjectMeta, Data: map[string]string{cluster.ConfigKey: clean}})
		}
	}
	clean, found := withoutCredentials(in.Setup.Config)
	in.Setup.Config, in.Cluster = clean, in.Cluster.Apply(cluster.Delta{Put: changed})
	return in, found || len(changed) > 0
}

func withoutCredentials(config string) (string, bool) {
	clean, found := maskConfig(config, func(key, value string) bool {
		return isCredential(key) || strings.Contains(value, "://") && strings.Contains(value, "@")
	})
	if !found {
		return config, false
	}
	return clean, true
}

// publicConfig returns a configuration without its comments, credentials and addresses.
func publicConfig(config string) string {
	clean, _ := maskConfig(config, func(key, value string) bool {
		return isCredential(key) || key == "address" || strings.HasPrefix(key, "elasticsearch.") || strings.Contains(value, "://")
	})
	return clean
}

func isCredential(key string) bool {
	return slices.ContainsFunc([]string{"password", "secret", "token"}, func(word string) bool {
		return strings.Contains(strings.ToLower(key), word)
	})
}

// maskConfig rewrites a configuration without comments and with its private
// values masked, and says whether there were any. Of a text that is no YAML,
// nothing is left.
func maskConfig(config string, private func(key, value string) bool) (clean string, found bool) {
	var document yaml.Node
	if yaml.Unmarshal([]byte(config), &document) != nil || document.IsZero() {
		return "", private(config, "")
	}
	var visit func(node *yaml.Node, key string)
	visit = func(node *yaml.Node, key string) {
		node.HeadComment, node.LineComment, node.FootComment = "", "", ""
		if node.Kind == yaml.ScalarNode && key != "" && node.Value != "" && node.Value != masked && private(key, node.Value) {
			node.SetString(masked)
			found = true
		}
		for i, child := range node.Content {
			switch {
			case node.Kind != yaml.MappingNode:
				visit(child, key)
			case i%2 == 0:
				visit(child, "")
			default:
				visit(child, node.Content[i-1].Value)
			}
		}
	}
	visit(&document, "")
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if encoder.Encode(&document) != nil {
		return "", found
	}
	return text.String(), found
}
