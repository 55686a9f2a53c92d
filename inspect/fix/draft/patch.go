package draft

import (
	"encoding/json"
	"maps"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// object is a JSON object of any shape.
type object = map[string]any

// A patch is what kubectl patch takes. It must suit the cluster's whole object,
// of which only a part was read, so it never replaces a list of containers.
type patch struct {
	// kind is kubectl's --type, or empty for its default.
	kind, body string
}

func (p patch) empty() bool { return p.body == "" || p.body == "{}" }

func (p patch) flags() []string {
	if p.kind == "" {
		return []string{"-p", p.body}
	}
	return []string{"--type", p.kind, "-p", p.body}
}

// A diff is an object before and after an edit, less its status, which no patch may touch.
type diff struct {
	*script
	// schema is the object before, whose type says how its lists merge.
	schema  cluster.Object
	was, is object
	edits   []operation
}

func (s *script) diff(before, after cluster.Object) diff {
	was, is := s.decoded(json.Marshal(before)), s.decoded(json.Marshal(after))
	_, described := before.(*custom.Object)
	return diff{s, before, was, is, differ{described}.operations("", was, is)}
}

// patchInPlace returns a JSON patch, which alone can test what it overwrites,
// wherever there is something to test and the paths are sure to exist.
func (s *script) patchInPlace(e *edit) patch {
	before, after := e.before, e.after
	if pod, ok := before.(*corev1.Pod); ok && !simulation.Served(pod) {
		before, after = withDefaultToleration(pod), withDefaultToleration(after.(*corev1.Pod))
	}
	d := s.diff(before, after)
	switch was := before.(type) {
	case *corev1.Pod:
		if maps.Equal(was.Annotations, after.GetAnnotations()) {
			return d.jsonPatch(nil, true) // Without a UID, pods can share a command.
		}
	case *corev1.ConfigMap:
		if !simulation.Served(was) {
			return d.jsonPatch(nil, true)
		}
	case *vcbatch.Job:
		return d.jsonPatch(unedited(was), false)
	case *custom.Object: // Its generation does not move with its labels.
		return d.jsonPatch(unedited(was), !maps.Equal(was.Labels, after.GetLabels()))
	}
	if simulation.Served(before) && !slices.ContainsFunc(d.edits, operation.overwritesUnread) {
		return d.jsonPatch(unedited(before), !versioned(before))
	}
	switch before.(type) {
	case *corev1.Pod, *appsv1.Deployment, *appsv1.StatefulSet, *appsv1.ReplicaSet:
		return d.strategicPatch()
	}
	s.merged[e.key] = d.edits
	body, err := jsonpatch.CreateMergePatch([]byte(s.encoded(d.was)), []byte(s.encoded(d.is)))
	s.fail(err)
	return patch{"merge", string(body)}
}

// withDefaultToleration stands for those that the API server gives every pod,
// and does not let a patch take away.
func withDefaultToleration(pod *corev1.Pod) *corev1.Pod {
	pod = pod.DeepCopy()
	pod.Spec.Tolerations = slices.Insert(pod.Spec.Tolerations, 0, corev1.Toleration{Key: corev1.TaintNodeNotReady})
	return pod
}

// jsonPatch begins with tests and, if testOld is set, tests each value that it replaces.
func (d diff) jsonPatch(tests []operation, testOld bool) patch {
	if len(d.edits) == 0 {
		return patch{}
	}
	for _, edit := range d.edits {
		if testOld && !strings.HasSuffix(edit.Path, "/-") {
			tests = append(tests, test(edit.Path, edit.old))
		}
	}
	return patch{"json", d.encoded(append(tests, d.edits...))}
}

func (d diff) strategicPatch() patch {
	// This stands for the entries that the cluster's object may have and ours lacks,
	// so that removing our last one does not remove the whole map.
	unread, spec := []string{"metadata", "annotations", "unread"}, []string{"spec"}
	if _, isWorkload, _ := unstructured.NestedFieldNoCopy(d.was, "spec", "template"); isWorkload {
		unread, spec = []string{"spec", "template", "metadata", "labels", "unread"}, []string{"spec", "template", "spec"}
	}
	d.fail(unstructured.SetNestedField(d.was, "", unread...), unstructured.SetNestedField(d.is, "", unread...))
	body, err := strategicpatch.CreateTwoWayMergeMapPatch(d.was, d.is, d.schema)
	d.fail(err)
	// Spread constraints merge by their topology key, which a hard and a soft one can share.
	spreading := slices.Concat(spec, []string{"topologySpreadConstraints"})
	if _, edited, _ := unstructured.NestedFieldNoCopy(body, spreading...); edited {
		all, _, err := unstructured.NestedSlice(d.is, spreading...)
		d.fail(err, unstructured.SetNestedSlice(body, append(all, object{"$patch": "replace"}), spreading...))
	}
	return patch{body: d.encoded(withoutOrder(object(body)))}
}

// decoded returns the fields of an encoded object, but for its status.
func (s *script) decoded(encoded []byte, err error) (fields object) {
	s.fail(err, json.Unmarshal(encoded, &fields))
	delete(fields, "status")
	return fields
}

func (s *script) encoded(body any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	s.fail(encoder.Encode(body))
	return strings.TrimSpace(out.String())
}

// An operation is one step of a JSON patch.
type operation struct {
	Op    string `json:"op"`
	From  string `json:"from,omitempty"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
	// old is the value that it replaces, if any.
	old any
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// A differ compares the JSON of two objects of one kind.
type differ struct {
	// described is set if most of the kind's fields were not read.
	described bool
}

// exists reports whether an object is in the cluster too, so that a patch can add to it. An empty one may be an
// artefact of Go's encoding. A described kind has those only in Kubernetes' own types, and any other holds unread fields.
func (d differ) exists(pointer string, o object) bool {
	return len(o) > 0 || d.described && path.Base(pointer) != "metadata" && path.Base(pointer) != "resources"
}

// operations returns the JSON patch that makes is of was.
func (d differ) operations(pointer string, was, is any) []operation {
	if reflect.DeepEqual(was, is) {
		return nil
	}
	if is == nil && d.described && (isStringMap(was) || path.Base(pointer) == "template" || path.Base(pointer) == "spec") {
		is = object{} // Of annotations, a configuration or a TrainJob's patch, what was not read stays.
	}
	var all []operation
	switch is := is.(type) {
	case nil:
		return []operation{{Op: "remove", Path: pointer, old: was}}
	case object:
		if was, ok := was.(object); ok && d.exists(pointer, was) {
			for _, key := range sets.List(sets.KeySet(was).Union(sets.KeySet(is))) {
				all = append(all, d.operations(pointer+"/"+pointerEscapes.Replace(key), was[key], is[key])...)
			}
			return all
		}
	case []any:
		if was, ok := was.([]any); ok && len(was) > 0 && len(was) <= len(is) && isObject(is[0]) {
			for i := range was {
				all = append(all, d.operations(pointer+"/"+strconv.Itoa(i), was[i], is[i])...)
			}
			for _, added := range is[len(was):] {
				all = append(all, operation{Op: "add", Path: pointer + "/-", Value: added})
			}
			return all
		}
	}
	return []operation{{Op: "add", Path: pointer, Value: is, old: was}}
}

func isStringMap(value any) bool {
	entries, is := value.(object)
	for _, entry := range entries {
		if _, isString := entry.(string); !isString {
			return false
		}
	}
	return is
}

func isObject(value any) bool {
	_, ok := value.(object)
	return ok
}

// withoutOrder drops a strategic patch's directives on the order of lists,
// which no edit here changes.
func withoutOrder(fields object) object {
	for key, value := range fields {
		if strings.HasPrefix(key, "$setElementOrder/") {
			delete(fields, key)
		} else if inner, ok := value.(object); ok {
			withoutOrder(inner)
		}
	}
	return fields
}

func withoutEmpty(fields object) object {
	for key, value := range fields {
		if inner, ok := value.(object); value == nil || ok && len(withoutEmpty(inner)) == 0 {
			delete(fields, key)
		}
	}
	return fields
}
