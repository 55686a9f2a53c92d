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
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/utils/ptr"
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

func (p patch) empty() bool { return p.body == "{}" || p.body == "null" }

func (p patch) flags() []string {
	if p.kind == "" {
		return []string{"-p", p.body}
	}
	return []string{"--type", p.kind, "-p", p.body}
}

func patchOf(e *edit) (patch, error) {
	before := e.before
	if job, ok := before.(*batchv1.Job); ok && e.anew {
		before = asServed(job)
	}
	if pod, ok := before.(*corev1.Pod); ok && e.verb() == resubmitting && pod.Spec.SchedulerName != corev1.DefaultSchedulerName &&
		pod.Annotations[cluster.GroupAnnotation] == "" {
		// In the cluster it names the PodGroup that was made for it, which goes when it does.
		pod = pod.DeepCopy()
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, cluster.GroupAnnotation, "")
		before = pod
	}
	was, errWas := decoded(before)
	is, errIs := decoded(e.after)
	if err := errors.Join(errWas, errIs); err != nil {
		return patch{}, err
	}
	switch before.(type) {
	case *vcbatch.Job:
		return encodedPatch("json", operations("", was, is))
	case *corev1.Pod, *appsv1.Deployment, *appsv1.StatefulSet, *appsv1.ReplicaSet, *batchv1.Job:
		if err := errors.Join(markUnread(was), markUnread(is)); err != nil {
			return patch{}, err
		}
		body, err := strategicpatch.CreateTwoWayMergeMapPatch(was, is, before)
		if err != nil {
			return patch{}, err
		}
		return encodedPatch("", withoutOrder(object(body)))
	}
	from, errWas := json.Marshal(was)
	to, errIs := json.Marshal(is)
	body, err := jsonpatch.CreateMergePatch(from, to)
	return patch{"merge", string(body)}, errors.Join(errWas, errIs, err)
}

// markUnread stands for the entries that the cluster's object may have and ours
// lacks, so that removing our last one does not remove the whole map.
func markUnread(fields object) error {
	if _, isWorkload, _ := unstructured.NestedFieldNoCopy(fields, "spec", "template"); isWorkload {
		return unstructured.SetNestedField(fields, "", "spec", "template", "metadata", "labels", "unread")
	}
	return unstructured.SetNestedField(fields, "", "metadata", "annotations", "unread")
}

// asServed gives a Job what the API server adds to it, which a file may lack
// and the patch must still remove.
func asServed(job *batchv1.Job) *batchv1.Job {
	if ptr.Deref(job.Spec.ManualSelector, false) {
		return job
	}
	job = job.DeepCopy()
	job.Spec.Selector = &metav1.LabelSelector{}
	for _, label := range generatedLabels {
		metav1.SetMetaDataLabel(&job.Spec.Template.ObjectMeta, label, "")
	}
	return job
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
	return patch{kind, strings.TrimSpace(out.String())}, err
}

// An operation is one step of a JSON patch.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitempty"`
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
		return []operation{{Op: "remove", Path: path}}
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
		if was, ok := was.([]any); ok && len(was) == len(is) && isObject(is[0]) {
			for i := range is {
				all = append(all, operations(path+"/"+strconv.Itoa(i), was[i], is[i])...)
			}
			return all
		}
	}
	return []operation{{Op: "add", Path: path, Value: is}}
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
