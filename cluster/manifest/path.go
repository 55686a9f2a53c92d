package manifest

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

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
	return d.About(d.source.errorAt(node, "%s: %s", path, message))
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
