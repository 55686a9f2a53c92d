package custom

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/vcdebug/vcdebug/internal/fields"
)

// A Path leads to a field, as in spec.runPolicy.suspend, spec.groups[1].size or
// metadata.labels[volcano.sh/queue-name]. In a [Description], [*] stands for each
// entry of a list, and .* for each of a map. The empty path leads nowhere.
type Path string

const (
	eachOfList = "[*]"
	eachOfMap  = ".*"
)

var (
	step      = regexp.MustCompile(`\.\*|\["(?:[^"\\]|\\.)*"\]|\[[^\]]+\]|[A-Za-z][\w-]*`)
	wellMade  = regexp.MustCompile(`^[A-Za-z][\w-]*(\.[A-Za-z][\w-]*|\.\*|\[\*\]|\[[\w./-]+\])*$`)
	plainName = regexp.MustCompile(`^[A-Za-z][\w-]*$`)
)

var splitPaths sync.Map // Path to []string

// steps returns a slice that is shared.
func (p Path) steps() []string {
	steps, found := splitPaths.Load(p)
	if !found {
		steps, _ = splitPaths.LoadOrStore(p, step.FindAllString(string(p), -1))
	}
	return steps.([]string)
}

// Below returns the path of one that starts at p.
func (p Path) Below(rest Path) Path {
	if rest == "" {
		return ""
	}
	return p + "." + rest
}

// Get returns the value at a path of o, or the zero value. T is the field's type, less any pointer.
func Get[T any](o *Object, p Path) (value T, found bool) {
	if v := indirect(follow(reflect.ValueOf(o), p.steps(), false)); v.IsValid() && p != "" {
		return v.Convert(reflect.TypeFor[T]()).Interface().(T), true
	}
	return value, false
}

// Set writes a value at a path of o, which must not be in a cluster yet.
func Set[T any](o *Object, p Path, value T) {
	steps := p.steps()
	last, parent := steps[len(steps)-1], made(follow(reflect.ValueOf(o), steps[:len(steps)-1], true))
	if parent.Kind() == reflect.Map {
		parent.SetMapIndex(keyIn(parent, last), reflect.ValueOf(value))
		return
	}
	field := made(follow(parent, []string{last}, true))
	field.Set(reflect.ValueOf(value).Convert(field.Type()))
}

// follow returns the invalid value if something on the way is absent, unless it is to create that.
func follow(v reflect.Value, steps []string, create bool) reflect.Value {
	for _, step := range steps {
		if create {
			v = made(v)
		}
		switch v = indirect(v); v.Kind() {
		case reflect.Struct:
			field, found := fields.Of(v.Type()).ByName[step]
			if !found {
				return reflect.Value{}
			}
			v = v.FieldByIndex(field.Index)
		case reflect.Map:
			v = v.MapIndex(keyIn(v, step))
		case reflect.Slice:
			i, err := strconv.Atoi(strings.Trim(step, "[]"))
			if err != nil || i >= v.Len() {
				return reflect.Value{}
			}
			v = v.Index(i)
		}
	}
	return v
}

func keyIn(m reflect.Value, step string) reflect.Value {
	key := strings.TrimSuffix(strings.TrimPrefix(step, "["), "]")
	if unquoted, err := strconv.Unquote(key); err == nil {
		key = unquoted
	}
	return reflect.ValueOf(key).Convert(m.Type().Key())
}

func indirect(v reflect.Value) reflect.Value {
	for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	return v
}

// made is indirect, but first fills in a nil pointer or map.
func made(v reflect.Value) reflect.Value {
	if v.Kind() == reflect.Pointer && v.IsNil() {
		v.Set(reflect.New(v.Type().Elem()))
	}
	if v = indirect(v); v.Kind() == reflect.Map && v.IsNil() {
		v.Set(reflect.MakeMap(v.Type()))
	}
	return v
}

// An entry is a value that a path with wildcards stands for.
type entry struct {
	path Path
	// key is that of the last map on the way.
	key   string
	value reflect.Value
}

// entries returns what p stands for in o: a list's entries in their order, and a map's by key.
func (o *Object) entries(p Path) []entry {
	all := []entry{{value: reflect.ValueOf(o).Elem()}}
	for _, step := range p.steps() {
		var next []entry
		for _, e := range all {
			next = append(next, e.below(step)...)
		}
		all = slices.DeleteFunc(next, func(e entry) bool { return !e.value.IsValid() })
	}
	return all
}

func (e entry) below(step string) (all []entry) {
	switch step {
	case eachOfList:
		for i := range e.value.Len() {
			all = append(all, entry{Path(fmt.Sprintf("%s[%d]", e.path, i)), e.key, indirect(e.value.Index(i))})
		}
	case eachOfMap:
		byKey := map[string]reflect.Value{}
		for key, value := range e.value.Seq2() {
			byKey[key.String()] = value
		}
		for _, key := range slices.Sorted(maps.Keys(byKey)) {
			path := e.path + Path("."+key)
			if !plainName.MatchString(key) {
				path = e.path + Path("["+strconv.Quote(key)+"]")
			}
			all = append(all, entry{path, key, indirect(byKey[key])})
		}
	default:
		path := Path(strings.TrimPrefix(string(e.path)+"."+step, "."))
		all = append(all, entry{path, e.key, indirect(follow(e.value, []string{step}, false))})
	}
	return all
}

// at returns what a path leads to from e, or the invalid value.
func (e entry) at(p Path) reflect.Value {
	if p == "" {
		return reflect.Value{}
	}
	return indirect(follow(e.value, p.steps(), false))
}
