package query

import (
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// keyed is a map from names. itemType must work on the zero value.
type keyed interface {
	itemType() reflect.Type
	// keys returns those that are known, in the order to print, and an error if there may be more.
	keys(*frame) ([]string, error)
	find(f *frame, key string) (reflect.Value, error)
}

var resourcesType = reflect.TypeFor[cluster.Resources]()

func keyedOf(v reflect.Value, name string) keyed {
	switch v := v.Interface().(type) {
	case keyed:
		return v
	case cluster.Resources:
		return amounts(v)
	}
	return goMap{v, name}
}

// goMap is a map of an API object, with the name of its field.
type goMap struct {
	reflect.Value
	name string
}

func (m goMap) itemType() reflect.Type { return m.Type().Elem() }

func (m goMap) keys(*frame) ([]string, error) {
	return lists.SortedSet(lists.Map(m.MapKeys(), reflect.Value.String)), nil
}

func (m goMap) find(f *frame, key string) (reflect.Value, error) {
	if v := m.MapIndex(reflect.ValueOf(key).Convert(m.Type().Key())); v.IsValid() {
		if v.Type() == quantityType {
			f.lastResource = corev1.ResourceName(key)
		}
		return v, nil
	}
	if !keepsKey(m.name, key) {
		return reflect.Value{}, shape{name: m.name}.notKept(key)
	}
	return reflect.Value{}, absent("%s has no %q%s", m.name, key, nearKeys(f, m, key))
}

func nearKeys(f *frame, m keyed, key string) lazily {
	return func() string {
		keys, _ := m.keys(f)
		return text.DidYouMean(key, keys)
	}
}

// amounts are a session's figures, in cores, bytes or devices. Their lists leave zeros out.
type amounts cluster.Resources

func (amounts) itemType() reflect.Type { return reflect.TypeFor[float64]() }

func (a amounts) keys(*frame) ([]string, error) {
	names := lists.Map(a, func(amount cluster.Amount) string { return string(amount.Name) })
	return lists.SortedSet(append(names, string(corev1.ResourceCPU), string(corev1.ResourceMemory))), nil
}

// find gives 0 only for a resource that the session knows, so that a typo is not taken for one.
func (a amounts) find(f *frame, key string) (reflect.Value, error) {
	name := corev1.ResourceName(key)
	if _, listed := cluster.Resources(a).Lookup(name); !listed && !slices.Contains(f.survey().resources, key) {
		// The panes leave out a device's vendor.
		known := f.survey().resources
		devices := lists.Filter(known, func(known string) bool { return strings.HasSuffix(known, "/"+key) })
		if len(devices) != 1 {
			return reflect.Value{}, absent("no node offers %q, and no pod waits for it%s", key, lazily(func() string { return text.DidYouMean(key, known) }))
		}
		name = corev1.ResourceName(devices[0])
	}
	f.lastResource = name
	return reflect.ValueOf(cluster.Resources(a).Of(name)), nil
}

// collection holds the objects of one kind by name.
type collection[View view] struct{}

func (collection[View]) itemType() reflect.Type { return reflect.TypeFor[View]() }

func (collection[View]) keys(f *frame) ([]string, error) {
	var names []string
	for o := range f.session.Input.Cluster.Of(View("").kind()).All() {
		names = append(names, cluster.NameOf(o))
	}
	return names, f.unread(View("").kind())
}

func (c collection[View]) find(f *frame, name string) (reflect.Value, error) {
	key, err := f.resolve(View("").kind(), name)
	if err != nil {
		return reflect.Value{}, f.orMisspeltField(err, c, name)
	}
	return reflect.ValueOf(View(key)), nil
}

// orMisspeltField mends the error for queue/test.desrved, which was read as one name.
func (f *frame) orMisspeltField(err error, in keyed, name string) error {
	dot := strings.LastIndexByte(name, '.')
	if dot <= 0 {
		return err
	}
	switch object, shorter := in.find(f, name[:dot]); {
	case shorter == nil:
		return shapeOf(object.Type(), name[:dot]).noField(name[dot+1:])
	case IsMistake(shorter):
		return shorter
	}
	return err
}

// everything holds the objects of all kinds, as KIND/NAME or KIND/NAMESPACE/NAME.
type everything struct{}

func (everything) itemType() reflect.Type { return reflect.TypeFor[any]() }

func (everything) keys(f *frame) (keys []string, _ error) {
	for o := range f.session.Input.Cluster.All() {
		keys = append(keys, strings.ToLower(string(cluster.KindOf(o)))+"/"+cluster.NameOf(o))
	}
	return keys, nil
}

func (e everything) find(f *frame, name string) (reflect.Value, error) {
	kind, qualified, _ := strings.Cut(name, "/")
	key, err := f.Find(kind, "", qualified)
	if err != nil {
		return reflect.Value{}, f.orMisspeltField(err, e, name)
	}
	return viewOf(key), nil
}
