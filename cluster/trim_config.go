package cluster

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	yamlv2 "go.yaml.in/yaml/v2"
	"go.yaml.in/yaml/v3"
)

// leftOut stands for text that was not kept.
const leftOut = "***"

const (
	// trimmedNote ends a configuration from which something was left out.
	trimmedNote = "# Trimmed: comments are left out, and " + leftOut + " stands for a value that no session reads.\n"
	// notYAML stands for a text that is no YAML, and is none itself.
	notYAML = leftOut + " The configuration was not YAML, and is left out.\n"
)

// TrimConfig returns what a session reads of a scheduler's configuration, which
// gives the same decisions. Comments go, and so does every value that is not
// known to be a setting, since it may be a credential. A text from which
// nothing has to go is returned as it is.
func TrimConfig(text string) string {
	body := strings.TrimSuffix(text, trimmedNote)
	root, exact, err := parseConfig(body)
	if err != nil {
		return notYAML
	}
	// The parser does not report every comment, but each starts with this sign.
	t := configTrimmer{cut: !exact || strings.Contains(body, "#")}
	var trimmed strings.Builder
	if root != nil {
		root = configFile(&t, root)
	}
	if !t.cut {
		return text
	}
	if root != nil {
		encoder := yaml.NewEncoder(&trimmed)
		encoder.SetIndent(2)
		encoder.CompactSeqIndent()
		if errors.Join(encoder.Encode(root), encoder.Close()) != nil {
			return notYAML
		}
	}
	return trimmed.String() + trimmedNote
}

// ConfigIsWhole reports whether nothing was left out of a configuration. Any
// other text must not be written over the one in a cluster.
func ConfigIsWhole(text string) bool { return !strings.Contains(text, leftOut) }

// parseConfig returns the first document, or nil for none. It is exact if the
// text holds nothing else.
func parseConfig(text string) (root *yaml.Node, exact bool, err error) {
	// Volcano's parser says what is YAML, and refuses aliases that loop or
	// multiply. Only the newer one keeps each value as it was written.
	var value any
	if err := yamlv2.Unmarshal([]byte(text), &value); err != nil {
		return nil, false, err
	}
	var document yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	switch err := decoder.Decode(&document); {
	case errors.Is(err, io.EOF):
		return nil, true, nil
	case err != nil:
		// It looks further ahead, into text that Volcano never reaches.
		return &document, false, document.Encode(value)
	}
	return document.Content[0], utf8.ValidString(text) && errors.Is(decoder.Decode(new(yaml.Node)), io.EOF), nil
}

// configTrimmer notes whether anything was left out of a configuration.
type configTrimmer struct{ cut bool }

// A shape returns a copy of what is kept of a value, with aliases resolved.
type shape func(*configTrimmer, *yaml.Node) *yaml.Node

// shapes gives the shapes of a mapping's values. A key that ends in a dot
// stands for every key with that prefix, and "" for all.
type shapes map[string]shape

const switches = `(?i)^(|~|null|true|false|t|f|0|1|y|n|yes|no|on|off)$`

var (
	// aSwitch is all that is kept under an unknown key: it can hold no secret.
	aSwitch = scalar(switches)
	aNumber = scalar(switches + `|^[-+]?(0[box][\da-f_]+|[\d_.]+(e[-+]?\d+)?)$`)
	aPeriod = scalar(switches + `|^[-+]?([\d.]+[a-zµμ]{0,2})+$`)
	aName   = scalar(`^(<<|~|[\w./-]*)$`)
	anyText = scalar(``)
	// aHost is a URL without a user, a path or a query.
	aHost = scalar(switches + `|^(https?://)?([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?/?$`)

	configFile = mapping(shapes{
		"actions":        scalar(`^~?[\w\s\pZ,-]*$`),
		"tiers":          list(mapping(shapes{"plugins": list(entry)})),
		"configurations": list(entry),
		"metrics":        mapping(shapes{"type": aName, "interval": aPeriod, "address": aHost}),
	})
)

// arguments lists, by action or plugin, those that a session reads and that
// are more than a switch. A test holds it to the scheduler's features.
var arguments = map[string]shapes{
	"preempt": {
		"topologyAwarePreemptWorkerNum": aNumber, "minCandidateNodesPercentage": aNumber,
		"minCandidateNodesAbsolute": aNumber, "maxCandidateNodesAbsolute": aNumber,
	},
	"overcommit": {"overcommit-factor": aNumber},
	"capacity":   {"ancestorReclaimLevel": aNumber},
	"predicates": {
		"volumebinding.weight": aNumber, "volumebinding.bindTimeoutSeconds": aNumber,
		"predicate.resources": anyText, "predicate.resources.": aNumber,
	},
	"nodeorder": {
		"leastrequested.weight": aNumber, "mostrequested.weight": aNumber, "balancedresource.weight": aNumber,
		"nodeaffinity.weight": aNumber, "tainttoleration.weight": aNumber, "podaffinity.weight": aNumber,
		"podtopologyspread.weight": aNumber, "imagelocality.weight": aNumber,
	},
	"binpack": {
		"binpack.weight": aNumber, "binpack.cpu": aNumber, "binpack.memory": aNumber,
		"binpack.resources": anyText, "binpack.resources.": aNumber,
	},
	"sla": {"sla-waiting-time": aPeriod},
	"usage": {
		"usage.weight": aNumber, "cpu.weight": aNumber, "memory.weight": aNumber,
		"thresholds": mapping(shapes{"cpu": aNumber, "mem": aNumber}),
	},
	"arbiter": {
		"arbiter.weight": aNumber, "arbiter.namespace": aName,
		"arbiter.runMilliseconds": aNumber, "arbiter.sessionMilliseconds": aNumber,
	},
	"kube-policy": {"predicates": anyText, "priorities": mapping(shapes{"": aNumber})},
}

// entry is the shape of a plugin or an action, whose name says what is read of it.
func entry(t *configTrimmer, node *yaml.Node) *yaml.Node {
	return mapping(shapes{"name": aName, "arguments": mapping(arguments[nameIn(node)])})(t, node)
}

// nameIn returns an entry's name as Volcano reads it: the last one, merged or not.
func nameIn(node *yaml.Node) (name string) {
	node = resolved(node)
	for i := 0; i < len(node.Content) && name == ""; i++ {
		switch last := len(node.Content) - 1 - i; {
		case node.Kind == yaml.SequenceNode:
			name = nameIn(node.Content[i])
		case last%2 == 0:
		case isMerge(node.Content[last-1]):
			name = nameIn(node.Content[last])
		case resolved(node.Content[last-1]).Value == "name":
			name = resolved(node.Content[last]).Value
		}
	}
	return name
}

func isMerge(key *yaml.Node) bool { return key.Kind == yaml.ScalarNode && key.ShortTag() == "!!merge" }

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func (s shapes) of(key string) shape {
	for known, shape := range s {
		if known == key || known == "" || strings.HasSuffix(known, ".") && strings.HasPrefix(key, known) {
			return shape
		}
	}
	return aSwitch
}

// mapping keeps unknown keys that are names, so that a warning can point at a misspelt one.
func mapping(values shapes) shape {
	return func(t *configTrimmer, node *yaml.Node) *yaml.Node {
		node = resolved(node)
		if node.Kind != yaml.MappingNode {
			return aSwitch(t, node)
		}
		kept := t.emptied(node)
		for pair := range slices.Chunk(node.Content, 2) {
			key := aName(t, pair[0])
			value := values.of(key.Value)
			if isMerge(pair[0]) {
				value = mapping(values)
				if pair[1].Kind == yaml.SequenceNode {
					value = list(value)
				}
			}
			kept.Content = append(kept.Content, key, value(t, pair[1]))
		}
		return kept
	}
}

func list(item shape) shape {
	return func(t *configTrimmer, node *yaml.Node) *yaml.Node {
		node = resolved(node)
		if node.Kind != yaml.SequenceNode {
			return aSwitch(t, node)
		}
		kept := t.emptied(node)
		for _, child := range node.Content {
			kept.Content = append(kept.Content, item(t, child))
		}
		return kept
	}
}

// scalar keeps a value that matches. What stands for any other is of its kind,
// so that a value of the wrong type stays one.
func scalar(pattern string) shape {
	matches := regexp.MustCompile(pattern).MatchString
	return func(t *configTrimmer, node *yaml.Node) *yaml.Node {
		switch node = resolved(node); {
		case node.Kind != yaml.ScalarNode:
			t.cut = t.cut || len(node.Content) > 0
			return t.emptied(node)
		case node.Value != leftOut && !matches(node.Value):
			t.cut = true
			return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.SingleQuotedStyle, Value: leftOut}
		}
		kept := t.emptied(node)
		switch kept.Value = node.Value; {
		case kept.Value == "" && kept.Style == 0:
			kept.Value = "null"
		case strings.Contains(kept.Value, "\n") || kept.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
			kept.Style = kept.Style&yaml.TaggedStyle | yaml.DoubleQuotedStyle
		}
		return kept
	}
}

var yamlTags = strings.Fields("!!null !!bool !!int !!float !!str !!binary !!timestamp !!seq !!map !!merge")

// emptied returns a node without its content, comments and anchor. A password
// that starts with ! or & reads as a tag or as the anchor of nothing.
func (t *configTrimmer) emptied(node *yaml.Node) *yaml.Node {
	empty := &yaml.Node{Kind: node.Kind, Style: node.Style}
	t.cut = t.cut || node.Anchor != "" && node.Value == "" && len(node.Content) == 0
	switch {
	case node.Style&yaml.TaggedStyle == 0:
	case slices.Contains(yamlTags, node.Tag):
		empty.Tag = node.Tag
	case node.Kind == yaml.ScalarNode:
		t.cut, empty.Style = true, yaml.DoubleQuotedStyle
	default:
		t.cut, empty.Style = true, 0
	}
	return empty
}
