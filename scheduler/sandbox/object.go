package sandbox

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/dop251/goja"
)

// fields is a JSON object whose members are decoded when they are read.
type fields map[string]json.RawMessage

var null = json.RawMessage("null")

func number(n int64) json.RawMessage { return strconv.AppendInt(nil, n, 10) }

// decode reads JSON that this program wrote, so it cannot fail.
func decode[T any](raw json.RawMessage) (value T) {
	_ = json.Unmarshal(raw, &value)
	return value
}

// An object shows JSON to a script and reports what the script reads of it.
// Writes stay within the run.
type object struct {
	run    *run
	path   Path
	fields fields
	values map[string]goja.Value
	note   func(Read)
}

func (r *run) object(members fields, note func(Read)) *goja.Object {
	return r.vm.NewDynamicObject(&object{r, root, members, map[string]goja.Value{}, note})
}

func (o *object) convert(path Path, raw json.RawMessage) goja.Value {
	vm := o.run.vm
	if len(raw) == 0 {
		return goja.Null()
	}
	switch raw[0] {
	case '{':
		return vm.NewDynamicObject(&object{o.run, path, decode[fields](raw), map[string]goja.Value{}, o.note})
	case '[':
		var items []any
		for i, item := range decode[[]json.RawMessage](raw) {
			items = append(items, o.convert(path.child(strconv.Itoa(i)), item))
		}
		return vm.NewArray(items...)
	}
	return vm.ToValue(decode[any](raw))
}

func (o *object) Get(key string) goja.Value {
	if o.Has(key) && o.values[key] == nil {
		o.values[key] = o.convert(o.path.child(key), o.fields[key])
	}
	return o.values[key]
}

func (o *object) Has(key string) bool {
	o.note(Read{Path: o.path.child(key)})
	_, has := o.fields[key]
	return has
}

func (o *object) Keys() []string {
	o.note(Read{Path: o.path, Keys: true})
	return slices.Sorted(maps.Keys(o.fields))
}

func (o *object) Set(key string, value goja.Value) bool {
	o.fields[key], o.values[key] = null, value
	return true
}

func (o *object) Delete(key string) bool {
	delete(o.fields, key)
	delete(o.values, key)
	return true
}
