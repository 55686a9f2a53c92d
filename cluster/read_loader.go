package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/cluster/manifest"
)

// loader gathers the objects of several files into one input.
type loader struct {
	decoder   objectDecoder
	name      string
	namespace string
	// manifestNamespace may be nil.
	manifestNamespace func() string

	objects []loaded
	// index finds objects by a hash of their key. Unlike a key, that costs the collector nothing.
	index map[uint64]int
	seed  maphash.Seed
	// seen holds the kinds that an object, or a typed list without any, stood for.
	seen map[Kind]bool
	// listed holds the files in which a kind has a typed list.
	listed     map[Kind][]string
	schedulers []*installation
	configs    []candidate
	// gaps holds what the files say that they lack.
	gaps      []gap
	warnings  warnings
	lastPod   *Pod
	generated int

	snapshot     *snapshotHeader
	snapshotFile string
}

type loaded struct {
	object Object
	file   string
	line   int
	// replaces is the API server's object that a hand-written one is applied over.
	replaces Object
	// homeless is set if it was given the reader's namespace.
	homeless bool
	pods     podMaking
}

func newLoader(name, namespace string) *loader {
	return &loader{
		name: name, namespace: namespace, warnings: warnings{topics: map[string]*warning{}},
		index: map[uint64]int{}, seed: maphash.MakeSeed(), seen: map[Kind]bool{}, listed: map[Kind][]string{},
	}
}

func (l *loader) load(file string, r io.Reader) error {
	err := manifest.Scan(r, manifest.Handler{
		Object: func(d *manifest.Document) (func(), error) {
			f, err := l.decoder.decode(d, l.isSnapshot(file))
			line := d.Line // The document itself can be freed.
			return func() { l.add(file, line, f) }, err
		},
		List:    func(list *manifest.Document) error { return l.addList(file, list) },
		Skipped: func(why *manifest.Error) { l.skip(file, why) },
	})
	if err != nil {
		return locate(file, err)
	}
	return nil
}

func locate(file string, err error) error {
	if problem, ok := errors.AsType[*manifest.Error](err); ok {
		return fmt.Errorf("%s:%d: %w", file, problem.Line, problem.Err)
	}
	return fmt.Errorf("%s: %w", file, err)
}

func (l *loader) addList(file string, list *manifest.Document) error {
	if list.Type.Kind == snapshotKind && strings.HasPrefix(list.Type.APIVersion, snapshotGroup+"/") {
		return l.addSnapshot(file, list)
	}
	itemKind, isList := strings.CutSuffix(list.Type.Kind, "List")
	if !isList {
		return nil
	}
	kind := heldAs(metav1.TypeMeta{APIVersion: list.Type.APIVersion, Kind: itemKind})
	l.seen[kind], l.listed[kind] = true, append(l.listed[kind], file)
	if list.String("metadata", "continue") != "" {
		l.notePage(file, kind)
		l.warnings.add(WarnPaged, "", locate(file, list.Errorf("this is one page of a longer list, so objects are missing")).Error())
	}
	return nil
}

func (l *loader) addSnapshot(file string, list *manifest.Document) error {
	if list.Type.APIVersion != snapshotAPIVersion {
		return fmt.Errorf("this snapshot is %s, and this vcdebug reads %s: upgrade it", list.Type.APIVersion, snapshotAPIVersion)
	}
	if l.snapshot != nil && l.snapshotFile != file {
		return fmt.Errorf("only one snapshot can be read at a time, and %s is another", l.snapshotFile)
	}
	l.snapshot, l.snapshotFile = &snapshotHeader{}, file
	_, err := list.Decode(l.snapshot)
	return err
}

func (l *loader) add(file string, line int, f found) {
	for _, r := range f.remarks {
		l.warnings.add(r.code, r.topic, locate(file, r.problem).Error())
	}
	if f.object == nil {
		return
	}
	named := f.object.GetNamespace()
	l.identify(f)
	// A snapshot was trimmed by its writer, whose scripts may have read more annotations.
	if l.isSnapshot(file) && len(f.annotations) > 0 {
		f.object.SetAnnotations(f.annotations)
	}
	if f.scheduler != nil {
		f.scheduler.object, f.scheduler.file = f.object, file
		l.schedulers = append(l.schedulers, f.scheduler)
	}
	if len(f.configs) > 0 {
		for _, key := range slices.Sorted(maps.Keys(f.configs)) {
			l.configs = append(l.configs, candidate{KeyOf(f.object), key, f.configs[key], file})
		}
		if _, usual := f.configs[ConfigKey]; !usual {
			l.seen[KindConfigMap] = true
			return
		}
	}
	if pod, ok := f.object.(*Pod); ok {
		l.shareWithLast(pod)
	}
	next, key := loaded{object: f.object, file: file, line: line}, KeyOf(f.object)
	next.homeless, next.pods = named == "" && key.Namespace != "", f.pods
	l.seen[key.Kind] = true
	at, slot, repeated := l.find(key)
	if repeated {
		l.objects[at] = l.choose(l.objects[at], next)
		return
	}
	if len(l.objects) == cap(l.objects) { // append alone would copy a long list five times over.
		l.objects = slices.Grow(l.objects, len(l.objects))
	}
	l.index[slot], l.objects = len(l.objects), append(l.objects, next)
}

// find returns the place of an object, or else the slot of the index that it would take.
func (l *loader) find(key Key) (at int, slot uint64, found bool) {
	for slot = maphash.Comparable(l.seed, key); ; slot++ {
		if at, found = l.index[slot]; !found || KeyOf(l.objects[at].object) == key {
			return at, slot, found
		}
	}
}

// identify gives an object the name and namespace that it would be stored under.
func (l *loader) identify(f found) {
	o := f.object
	if o.GetName() == "" {
		l.generated++
		o.SetName(f.generateName + strconv.Itoa(l.generated))
	}
	description := KindOf(o).description()
	if described, ok := o.(*custom.Object); ok {
		description = described.Description()
	}
	switch info, known := KindOf(o).Info(); {
	case description != nil && description.ClusterWide:
		o.SetNamespace("")
	case info.Namespaced || f.pods == makesPods:
		o.SetNamespace(cmp.Or(o.GetNamespace(), l.namespace))
	case known:
		o.SetNamespace("")
	}
}

// shareWithLast saves memory, as the pods of a job follow each other.
func (l *loader) shareWithLast(pod *Pod) {
	if last := l.lastPod; last != nil {
		if maps.Equal(last.Labels, pod.Labels) {
			pod.Labels = last.Labels
		}
		if maps.Equal(last.Annotations, pod.Annotations) {
			pod.Annotations = last.Annotations
		}
	}
	l.lastPod = pod
}

// choose settles two objects with one key: the later stays, unless both are
// versions of one stored object and the earlier is the newer.
func (l *loader) choose(earlier, later loaded) loaded {
	if Same(earlier.object, later.object) {
		return earlier
	}
	kept, dropped := later, earlier
	switch {
	case HandWritten(later.object) && HandWritten(earlier.object):
		kept.replaces = earlier.replaces
	case HandWritten(later.object):
		kept.replaces = earlier.object
	case earlier.object.GetUID() == later.object.GetUID() && resourceVersion(earlier.object) > resourceVersion(later.object):
		kept, dropped = earlier, later
	}
	if _, known := KindOf(kept.object).Info(); known && KindOf(kept.object) != KindEvent {
		l.warnings.add(WarnDuplicate, "twice", fmt.Sprintf("%s:%d: %s is used instead of the different one at %s:%d",
			kept.file, kept.line, KeyOf(kept.object), dropped.file, dropped.line))
	}
	return kept
}

func resourceVersion(o Object) uint64 {
	n, _ := strconv.ParseUint(o.GetResourceVersion(), 10, 64) // One that is no number has no order.
	return n
}

// inherit gives a manifest what kubectl apply would leave of the stored
// object: its identity, its owners and, unless it has its own, its status.
func inherit(written, stored Object) {
	written.SetUID(stored.GetUID())
	written.SetCreationTimestamp(stored.GetCreationTimestamp())
	MarkEdited(written, written, stored)
	if written.GetOwnerReferences() == nil {
		written.SetOwnerReferences(stored.GetOwnerReferences())
	}
	if pod, ok := written.(*Pod); ok {
		pod.Node = cmp.Or(pod.Node, stored.(*Pod).Node)
		annotations := map[string]string{}
		maps.Copy(annotations, stored.GetAnnotations())
		maps.Copy(annotations, pod.Annotations)
		pod.Annotations = trimAnnotations(annotations)
	}
	if status := reflect.ValueOf(written).Elem().FieldByName("Status"); status.IsValid() && status.IsZero() && reflect.TypeOf(written) == reflect.TypeOf(stored) {
		status.Set(reflect.ValueOf(stored).Elem().FieldByName("Status"))
	}
}
