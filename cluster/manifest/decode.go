package manifest

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/internal/fields"
)

// Ignored is the type of a field whose content is passed over.
type Ignored struct{}

// UnmarshalJSON accepts anything.
func (*Ignored) UnmarshalJSON([]byte) error { return nil }

// decoder fills Go values from a tree. Unlike a detour through JSON, it knows
// the line and the path of whatever is wrong.
type decoder struct {
	source  *yamlSource
	path    Path
	unknown []Unknown
	// lax leaves unknown empty.
	lax bool
}

func (d *decoder) fail(node *yaml.Node, format string, args ...any) *Error {
	return d.within(d.source.errorAt(node, format, args...))
}

func (d *decoder) within(problem *Error) *Error {
	if len(d.path) == 0 {
		return problem
	}
	return &Error{problem.Line, fmt.Errorf("%s: %w", d.path, problem.Err)}
}

func (d *decoder) descend(s Step, node *yaml.Node, value reflect.Value) *Error {
	d.path = append(d.path, s)
	err := d.decode(resolve(node), value)
	d.path = d.path[:len(d.path)-1]
	return err
}

func (d *decoder) decode(node *yaml.Node, value reflect.Value) *Error {
	if err := d.source.spend(node); err != nil {
		return err
	}
	if isNull(node) {
		return nil
	}
	switch value.Kind() {
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		value = value.Elem()
	case reflect.Interface: // The caller has put a pointer there.
		value = value.Elem().Elem()
	}
	_, selfDecoding := value.Addr().Interface().(json.Unmarshaler)
	switch value.Addr().Interface().(type) {
	case *Ignored, *metav1.FieldsV1, *[]byte:
		return nil
	}
	switch kind := value.Kind(); {
	case selfDecoding || kind != reflect.Struct && kind != reflect.Map && kind != reflect.Slice:
		return d.decodeScalar(node, value)
	case kind == reflect.Slice:
		return d.decodeSlice(node, value)
	case node.Kind != yaml.MappingNode:
		return d.fail(node, "expected fields, found %s", shapeOf(node))
	}
	entries, err := d.source.entries(node, 0)
	if err != nil {
		return d.within(err)
	}
	for _, e := range entries {
		if strings.HasPrefix(e.key.Value, "\u00A0") {
			return d.fail(e.key, noBreakSpace)
		}
		// In braces, {cpu:1} is a key without a value.
		if key, rest, tight := strings.Cut(e.key.Value, ":"); tight && isNull(e.value) {
			if value.Kind() != reflect.Map || value.Type().Elem() != quantityType {
				rest = "***"
			}
			return d.fail(e.key, "%s: %s", describe(&yaml.Node{Value: key + ":" + rest}), spaceAfterColon)
		}
	}
	if value.Kind() == reflect.Map {
		return d.decodeMap(entries, value)
	}
	return d.decodeStruct(entries, value)
}

// shapeOf describes a node without its value, which may be a command or an environment.
func shapeOf(node *yaml.Node) string {
	if node.Kind == yaml.ScalarNode {
		return "a single value"
	}
	return describe(node)
}

func describe(node *yaml.Node) string {
	const longest = 60
	switch {
	case node.Kind == yaml.SequenceNode:
		return "a list"
	case node.Kind == yaml.MappingNode:
		return "fields"
	case len(node.Value) > longest:
		return strconv.Quote(node.Value[:longest] + "...")
	}
	return strconv.Quote(node.Value)
}

func (d *decoder) decodeSlice(node *yaml.Node, value reflect.Value) *Error {
	if node.Kind != yaml.SequenceNode {
		return d.fail(node, `expected a list, each entry after a "- ", found %s`, shapeOf(node))
	}
	value.Set(reflect.MakeSlice(value.Type(), len(node.Content), len(node.Content)))
	for i, item := range node.Content {
		if err := d.descend(Step{Index: i}, item, value.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) decodeMap(entries []entry, value reflect.Value) *Error {
	value.Set(reflect.MakeMapWithSize(value.Type(), len(entries)))
	for i, e := range entries {
		// In braces, a comma ends an entry: {cpu: 1,5} has the keys "cpu" and "5".
		if i > 0 && value.Type().Elem() == quantityType && isNull(e.value) && strings.IndexAny(e.key.Value, "0123456789") == 0 {
			e = entry{entries[i-1].key, &yaml.Node{Kind: yaml.ScalarNode, Line: e.key.Line, Value: entries[i-1].value.Value + "," + e.key.Value}}
		}
		item := reflect.New(value.Type().Elem()).Elem()
		if err := d.descend(Step{Key: e.key.Value}, e.value, item); err != nil {
			return err
		}
		value.SetMapIndex(reflect.ValueOf(e.key.Value).Convert(value.Type().Key()), item)
	}
	return nil
}

func (d *decoder) decodeStruct(entries []entry, value reflect.Value) *Error {
	byName := fields.Of(value.Type()).ByName
	for _, e := range entries {
		field, known := byName[e.key.Value]
		if !known {
			d.noteUnknown(e, byName, entries)
		} else if err := d.descend(Step{Key: e.key.Value}, e.value, value.FieldByIndex(field.Index)); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) noteUnknown(unknown entry, known map[string]reflect.StructField, present []entry) {
	const most = 100
	if d.lax || len(d.unknown) == most {
		return
	}
	absent := maps.Clone(known)
	for _, e := range present {
		delete(absent, e.key.Value)
	}
	name := unknown.key.Value
	meant := meantField(name, slices.Sorted(maps.Keys(absent)))
	// In braces, what follows a comma in a value reads as a key without one.
	if meant == "" && isNull(unknown.value) {
		name = "***"
	}
	d.unknown = append(d.unknown, Unknown{
		Line:  unknown.key.Line + d.source.lineOffset,
		Path:  strings.TrimPrefix(d.path.String()+"."+name, "."),
		Meant: meant,
	})
}
