package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "sigs.k8s.io/json"

	"github.com/vcdebug/vcdebug/cluster/intake"
	"github.com/vcdebug/vcdebug/internal/text"
)

// Document is one object or list, parsed but not yet decoded.
type Document struct {
	Type metav1.TypeMeta
	// Line is where it starts.
	Line int

	// A JSON object keeps its text, and gets a tree only if that is needed.
	json    []byte
	members []member
	node    *yaml.Node
	source  *yamlSource
}

// yamlSource is what the trees of one piece share.
type yamlSource struct {
	lineOffset int
	// budget is how much more may be decoded, in nodes and bytes.
	budget int
}

func (d Document) typed() *Document {
	d.Type = metav1.TypeMeta{APIVersion: d.String("apiVersion"), Kind: d.String("kind")}
	return &d
}

func yamlDocumentOf(node *yaml.Node, source *yamlSource) *Document {
	return Document{Line: node.Line + source.lineOffset, node: resolve(node), source: source}.typed()
}

// FromJSON returns the document of an object that an API server sent.
func FromJSON(data []byte) (*Document, error) {
	p := piece{line: 1, isJSON: true}
	j := &jsonSplitter{tokens: newTokenizer(bytes.NewBuffer(data))}
	if j.tokens.PeekKind() != '{' {
		return nil, errors.New("it is not a JSON object")
	}
	if err := j.readMembers(&p, 0, false); err != nil {
		return nil, err
	}
	p.text = data
	documents, err := parse(p)
	return documents[0], err
}

func (d *Document) tree() *yaml.Node {
	if d.node == nil {
		d.node = jsonTree(d.json)
	}
	return d.node
}

// JSON returns the text of a top-level field, or nil unless the file is JSON.
func (d *Document) JSON(field string) []byte {
	for _, m := range slices.Backward(d.members) {
		if string(m.name.in(d.json)) == field {
			return m.value.in(d.json)
		}
	}
	return nil
}

// HasOnly reports whether d is JSON, and has no top-level field twice and none but the given ones.
func (d *Document) HasOnly(fields ...string) bool {
	found := 0
	for _, field := range fields {
		if d.JSON(field) != nil {
			found++
		}
	}
	return d.members != nil && found == len(d.members)
}

// A null leaves what the target holds, as it does in a tree.
var strictly = json.JoinOptions(json.RejectUnknownMembers(true), jsonv1.MergeWithLegacySemantics(true))

// DecodeJSON is the quick way to fill a target. It fails if anything needs a closer look:
// an unknown field, one that is given twice, or a value of another type.
func DecodeJSON(text []byte, target any) bool { return json.Unmarshal(text, target, strictly) == nil }

// Has reports whether d has a top-level field.
func (d *Document) Has(field string) bool {
	if d.members != nil {
		return d.JSON(field) != nil
	}
	return d.find(field) != nil
}

// HasBelow reports whether an entry at any depth of a top-level field matches. The value is "" unless it is a scalar.
func (d *Document) HasBelow(field string, matches func(key, value string) bool) bool {
	seen := map[*yaml.Node]bool{} // Aliases may lead to a node very often.
	var holds func(node *yaml.Node) bool
	holds = func(node *yaml.Node) bool {
		if node = resolve(node); seen[node] {
			return false
		}
		seen[node] = true
		for i, child := range node.Content {
			if node.Kind == yaml.MappingNode && i%2 == 0 && matches(child.Value, resolve(node.Content[i+1]).Value) || holds(child) {
				return true
			}
		}
		return false
	}
	node := d.find(field)
	return node != nil && holds(node)
}

// String returns the scalar at a path of fields, or "".
func (d *Document) String(path ...string) string {
	if d.members != nil && len(path) == 1 {
		if s, err := strconv.Unquote(string(d.JSON(path[0]))); err == nil || !d.Has(path[0]) {
			return s
		}
	}
	if node := d.find(path...); node != nil && !isNull(node) {
		return node.Value
	}
	return ""
}

func (d *Document) find(path ...string) *yaml.Node {
	node := d.tree()
	for _, field := range path {
		if node = d.child(node, Step{Key: field}); node == nil {
			return nil
		}
	}
	return node
}

func (d *Document) isNull() bool {
	node := d.tree()
	return isNull(node) || node.Kind == yaml.MappingNode && len(node.Content) == 0
}

// items returns the entries of a sequence, or of a list's "items". A named
// object of another kind may have a field of that name too.
func (d *Document) items() (items []*Document, isList bool, err error) {
	list := d.node
	switch {
	case d.Has("items") && !strings.HasSuffix(d.Type.Kind, "List") && d.String("metadata", "name") != "":
		return nil, false, nil
	case d.Has("items"):
		list = d.find("items")
		if _, err := d.source.entries(d.tree(), 0); err != nil {
			return nil, false, err
		}
	case d.members == nil:
		list = d.tree()
	}
	if list == nil || list.Kind != yaml.SequenceNode {
		return nil, d.Has("items") && isNull(list), nil
	}
	for _, item := range list.Content {
		if err := d.source.spend(item); err != nil {
			return nil, false, err
		}
		items = append(items, yamlDocumentOf(item, d.source))
	}
	return items, true, nil
}

// label returns the object's kind and name, to start a message with.
func (d *Document) label() string {
	name := d.String("metadata", "name")
	if namespace := d.String("metadata", "namespace"); namespace != "" {
		name = namespace + "/" + name
	}
	if label := strings.TrimSpace(d.Type.Kind + " " + name); label != "" {
		return label + ": "
	}
	return ""
}

// Errorf returns a problem with the object as a whole.
func (d *Document) Errorf(format string, args ...any) *Error {
	return d.ErrorOn(d.Line, fmt.Sprintf(format, args...))
}

// ErrorOn returns a problem on a line within the object, with the object named.
func (d *Document) ErrorOn(line int, message string) *Error {
	return errorAt(line, "%s%s", d.label(), message)
}

func (d *Document) misspeltType() string {
	entries, _ := d.source.entries(d.tree(), 0)
	for _, e := range entries {
		if meant := meantField(e.key.Value, []string{"apiVersion", "kind"}); meant != "" && meant != e.key.Value {
			return fmt.Sprintf("; is %q meant as %q?", e.key.Value, meant)
		}
	}
	return ""
}

// Unknown is a field that the type decoded into does not have.
type Unknown struct {
	Line int
	// Path leads to the field, as in "spec.tasks[0].replica".
	Path string
	// Meant is the absent field that it is a near miss of, if any.
	Meant string
}

// Decode fills target, a pointer to a struct with JSON tags. A scalar is taken
// as the type that its field needs, so "3" is a count and true a label's value.
func (d *Document) Decode(target any) ([]Unknown, error) {
	value := reflect.ValueOf(target).Elem()
	if d.members != nil && !intake.MayBeOutOfRange(d.json) {
		blank := reflect.New(value.Type()).Elem()
		blank.Set(value)
		if DecodeJSON(d.json, target) {
			return nil, nil
		}
		value.Set(blank)
	}
	decoder := decoder{source: d.source}
	if err := decoder.decode(d.tree(), value); err != nil {
		return nil, d.ErrorOn(err.Line, err.Err.Error())
	}
	return decoder.unknown, nil
}

// DecodeKnown is [Document.Decode] for a target that declares only some of the
// fields. Its error names the field, but not the object. Target is of no use after one.
func (d *Document) DecodeKnown(target any) error {
	if d.members != nil && !intake.MayBeOutOfRange(d.json) {
		value := reflect.ValueOf(target).Elem()
		blank := reflect.New(value.Type()).Elem()
		blank.Set(value)
		if kjson.UnmarshalCaseSensitivePreserveInts(d.json, target) == nil {
			return nil
		}
		value.Set(blank)
	}
	decoder := decoder{source: d.source, lax: true}
	if err := decoder.decode(d.tree(), reflect.ValueOf(target).Elem()); err != nil {
		return err.Err
	}
	return nil
}

// meantField returns the field that key is a likely misspelling of, or "".
func meantField(key string, fields []string) string {
	key = strings.ToLower(strings.NewReplacer("_", "", "-", "", " ", "").Replace(key))
	meant, nearest := "", 1+min(len(key)/4, 2)
	for _, field := range fields {
		if distance := text.Distance(key, strings.ToLower(field), 2); distance < nearest {
			meant, nearest = field, distance
		}
	}
	return meant
}
