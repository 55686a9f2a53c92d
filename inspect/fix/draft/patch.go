package draft

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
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

// patchInPlace returns a JSON patch, which alone can test what it overwrites,
// wherever there is something to test and the paths are sure to exist.
func patchInPlace(before, after cluster.Object) (patch, error) {
	switch was := before.(type) {
	case *corev1.Pod:
		if !served(was) {
			before, after = withDefaultToleration(was), withDefaultToleration(after.(*corev1.Pod))
		}
		if equality.Semantic.DeepEqual(was.Annotations, after.GetAnnotations()) {
			return jsonPatch(before, after, nil, true) // Without a UID, pods can share a command.
		}
	case *corev1.ConfigMap:
		if !served(was) {
			return jsonPatch(before, after, nil, true)
		}
	case *vcbatch.Job:
		return jsonPatch(before, after, unedited(was), false)
	}
	if served(before) {
		// Of annotations only some were read, so they may or may not exist.
		p, err := jsonPatch(before, after, unedited(before), !versioned(before))
		if !strings.Contains(p.body, `/annotations"`) && !strings.Contains(p.body, `/metadata"`) {
			return p, err
		}
	}
	switch before.(type) {
	case *corev1.Pod, *appsv1.Deployment, *appsv1.StatefulSet, *appsv1.ReplicaSet:
		return strategicPatch(before, after)
	}
	return mergePatch(before, after)
}

// withDefaultToleration stands for those that the API server gives every pod,
// and does not let a patch take away.
func withDefaultToleration(pod *corev1.Pod) *corev1.Pod {
	pod = pod.DeepCopy()
	pod.Spec.Tolerations = slices.Insert(pod.Spec.Tolerations, 0, corev1.Toleration{Key: corev1.TaintNodeNotReady})
	return pod
}

// jsonPatch begins with tests and, if testOld is set, tests each value that it replaces.
func jsonPatch(before, after cluster.Object, tests []operation, testOld bool) (patch, error) {
	was, errWas := decoded(before)
	is, errIs := decoded(after)
	edits := operations("", was, is)
	if err := errors.Join(errWas, errIs); err != nil || len(edits) == 0 {
		return patch{}, err
	}
	if testOld {
		for _, edit := range edits {
			if !strings.HasSuffix(edit.Path, "/-") {
				tests = append(tests, test(edit.Path, edit.old))
			}
		}
	}
	return encodedPatch("json", append(tests, edits...))
}

func strategicPatch(before, after cluster.Object) (patch, error) {
	was, errWas := decoded(before)
	is, errIs := decoded(after)
	if err := errors.Join(errWas, errIs, markUnread(was), markUnread(is)); err != nil {
		return patch{}, err
	}
	body, err := strategicpatch.CreateTwoWayMergeMapPatch(was, is, before)
	if err != nil {
		return patch{}, err
	}
	for _, spec := range [][]string{{"spec"}, {"spec", "template", "spec"}} {
		if err := replaceSpreading(body, is, append(spec, "topologySpreadConstraints")); err != nil {
			return patch{}, err
		}
	}
	return encodedPatch("", withoutOrder(object(body)))
}

// replaceSpreading has a patch that edits spread constraints give them all. They
// merge by their topology key, which a hard and a soft one can share.
func replaceSpreading(body, is object, path []string) error {
	if _, edited, _ := unstructured.NestedFieldNoCopy(body, path...); !edited {
		return nil
	}
	constraints, _, err := unstructured.NestedSlice(is, path...)
	return errors.Join(err, unstructured.SetNestedSlice(body, append(constraints, object{"$patch": "replace"}), path...))
}

func mergePatch(before, after cluster.Object) (patch, error) {
	was, errWas := decoded(before)
	is, errIs := decoded(after)
	from, errFrom := json.Marshal(was)
	to, errTo := json.Marshal(is)
	body, err := jsonpatch.CreateMergePatch(from, to)
	return patch{kind: "merge", body: string(body)}, errors.Join(errWas, errIs, errFrom, errTo, err)
}

// markUnread stands for the entries that the cluster's object may have and ours
// lacks, so that removing our last one does not remove the whole map.
func markUnread(fields object) error {
	if _, isWorkload, _ := unstructured.NestedFieldNoCopy(fields, "spec", "template"); isWorkload {
		return unstructured.SetNestedField(fields, "", "spec", "template", "metadata", "labels", "unread")
	}
	return unstructured.SetNestedField(fields, "", "metadata", "annotations", "unread")
}

// decoded returns what a patch may touch of o: all but its status.
func decoded(o metav1.Object) (object, error) {
	encoded, err := json.Marshal(o)
	if err != nil {
		return nil, err
	}
	var fields object
	err = json.Unmarshal(encoded, &fields)
	delete(fields, "status")
	return fields, err
}

func encodedPatch(kind string, body any) (patch, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(body)
	return patch{kind: kind, body: strings.TrimSpace(out.String())}, err
}

// An operation is one step of a JSON patch.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
	// old is the value that it replaces, if any.
	old any
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// operations returns the JSON patch that makes is of was. An empty object may
// be an artefact of Go's encoding, so nothing is added below one.
func operations(path string, was, is any) []operation {
	if reflect.DeepEqual(was, is) {
		return nil
	}
	var all []operation
	switch is := is.(type) {
	case nil:
		return []operation{{Op: "remove", Path: path, old: was}}
	case object:
		if was, ok := was.(object); ok && len(was) > 0 {
			keys := slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(is))
			slices.Sort(keys)
			for _, key := range slices.Compact(keys) {
				all = append(all, operations(path+"/"+pointerEscapes.Replace(key), was[key], is[key])...)
			}
			return all
		}
	case []any:
		if was, ok := was.([]any); ok && len(was) > 0 && len(was) <= len(is) && isObject(is[0]) {
			for i := range was {
				all = append(all, operations(path+"/"+strconv.Itoa(i), was[i], is[i])...)
			}
			for _, added := range is[len(was):] {
				all = append(all, operation{Op: "add", Path: path + "/-", Value: added})
			}
			return all
		}
	}
	return []operation{{Op: "add", Path: path, Value: is, old: was}}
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
