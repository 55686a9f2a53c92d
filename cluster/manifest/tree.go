package manifest

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	nullTag  = "!!null"
	mergeTag = "!!merge"
)

// An entry is a key of a mapping and its value, with aliases followed.
type entry struct{ key, value *yaml.Node }

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == nullTag }

func (s *yamlSource) errorAt(node *yaml.Node, format string, args ...any) *Error {
	return errorAt(node.Line+s.lineOffset, format, args...)
}

// spend charges for visiting a node, which aliases can make happen very often.
func (s *yamlSource) spend(node *yaml.Node) *Error {
	s.budget -= 1 + len(node.Value)
	if s.budget < 0 {
		return s.errorAt(node, "aliases expand the document to more than %d times its size", maxExpansion)
	}
	return nil
}

// entries returns a mapping's own entries and then those that it merges in,
// each key once. Other nodes have none. With an error, it returns those found.
func (s *yamlSource) entries(mapping *yaml.Node, depth int) ([]entry, *Error) {
	if mapping.Kind != yaml.MappingNode {
		return nil, nil
	}
	if depth > maxLists {
		return nil, s.errorAt(mapping, "merge keys are nested more than %d deep", maxLists)
	}
	found, values := make([]entry, 0, len(mapping.Content)/2), map[string]*yaml.Node{}
	var merged []*yaml.Node
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		key, value := resolve(mapping.Content[i]), resolve(mapping.Content[i+1])
		if err := s.spend(key); err != nil {
			return found, err
		}
		switch earlier := values[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			return found, s.errorAt(key, unrendered)
		case key.Tag == mergeTag && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.Tag == mergeTag:
			merged = append(merged, value)
		case earlier == nil:
			found, values[key.Value] = append(found, entry{key, value}), value
		case value.Kind != yaml.ScalarNode || earlier.Kind != yaml.ScalarNode || value.Value != earlier.Value:
			return found, s.repeated(key)
		}
	}
	for _, other := range merged {
		if err := s.spend(other); err != nil {
			return found, err
		}
		inherited, err := s.entries(resolve(other), depth+1)
		if err != nil {
			return found, err
		}
		for _, e := range inherited {
			if values[e.key.Value] == nil {
				found, values[e.key.Value] = append(found, e), e.value
			}
		}
	}
	return found, nil
}

func (s *yamlSource) repeated(key *yaml.Node) *Error {
	hint := ""
	if key.Value == "apiVersion" || key.Value == "kind" || key.Value == "metadata" || key.Value == "items" {
		hint = `; is a "---" missing between two objects?`
	}
	return s.errorAt(key, "%q is given twice%s", key.Value, hint)
}

// Path leads from an object to one of its values.
type Path []Step

// Step is a key or, without one, an index.
type Step struct {
	Key   string
	Index int
}

// String writes p as in "spec.tasks[0].replicas".
func (p Path) String() string {
	var path strings.Builder
	for _, s := range p {
		if s.Key == "" {
			path.WriteString("[" + strconv.Itoa(s.Index) + "]")
		} else {
			path.WriteString("." + s.Key)
		}
	}
	return strings.TrimPrefix(path.String(), ".")
}

// ErrorAt returns a problem with a value, at its line or else at that of the
// nearest value around it.
func (d *Document) ErrorAt(path Path, message string) *Error {
	node := d.tree()
	for _, step := range path {
		inner := d.child(node, step)
		if inner == nil {
			break
		}
		node = inner
	}
	return d.ErrorOn(node.Line+d.source.lineOffset, path.String()+": "+message)
}

func (d *Document) child(node *yaml.Node, step Step) *yaml.Node {
	if node.Kind == yaml.SequenceNode && step.Key == "" && step.Index < len(node.Content) {
		return resolve(node.Content[step.Index])
	}
	// A mapping that is at fault is reported when it is decoded.
	entries, _ := d.source.entries(node, 0)
	for _, e := range entries {
		if e.key.Value == step.Key {
			return e.value
		}
	}
	return nil
}
