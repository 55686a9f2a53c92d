package cluster

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster/manifest"
	"github.com/vcdebug/vcdebug/internal/fields"
	"github.com/vcdebug/vcdebug/internal/text"
)

// choices are the values of the fields where a misspelt one would silently
// match nothing.
var choices = map[reflect.Type][]string{
	reflect.TypeFor[corev1.PodPhase]():                      {"Pending", "Running", "Succeeded", "Failed", "Unknown"},
	reflect.TypeFor[corev1.ConditionStatus]():               {"True", "False", "Unknown"},
	reflect.TypeFor[corev1.TaintEffect]():                   {"NoSchedule", "PreferNoSchedule", "NoExecute"},
	reflect.TypeFor[corev1.TolerationOperator]():            {"Equal", "Exists", "Lt", "Gt"},
	reflect.TypeFor[corev1.NodeSelectorOperator]():          {"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"},
	reflect.TypeFor[metav1.LabelSelectorOperator]():         {"In", "NotIn", "Exists", "DoesNotExist"},
	reflect.TypeFor[corev1.UnsatisfiableConstraintAction](): {"DoNotSchedule", "ScheduleAnyway"},
	reflect.TypeFor[corev1.PreemptionPolicy]():              {"PreemptLowerPriority", "Never"},
	reflect.TypeFor[corev1.Protocol]():                      {"TCP", "UDP", "SCTP"},
	reflect.TypeFor[storagev1.VolumeBindingMode]():          {"Immediate", "WaitForFirstConsumer"},
	reflect.TypeFor[vcscheduling.QueueState]():              {"Open", "Closed", "Closing", "Unknown"},
	reflect.TypeFor[vcscheduling.PodGroupPhase]():           {"Pending", "Inqueue", "Running", "Unknown", "Completed"},
}

// counts are the fields that cannot be negative.
var counts = []string{"replicas", "minAvailable", "minMember", "parallelism", "completions", "weight"}

// references are the fields that hold a name or a label, or maps or lists of them.
var references = []string{
	"name", "namespace", "queue", "parent", "schedulerName", "priorityClassName", "nodeName", "claimName", "storageClassName",
	"labels", "matchLabels", "nodeSelector", "key", "value", "values", "topologyKey",
}

// validator looks in a hand-written object for what no API server would hold
// and scheduling would misread.
type validator struct {
	document *manifest.Document
	path     manifest.Path
	// problem is the first by line.
	problem *manifest.Error
	doubts  []doubt
}

func (r *objectDecoder) validate(d *manifest.Document, f found) (found, error) {
	if !HandWritten(f.object) || KindOf(f.object).addOn() {
		return f, nil
	}
	v := validator{document: d, doubts: f.doubts}
	if pod, ok := f.object.(*Pod); ok {
		v.checkAt("name", reflect.ValueOf(pod.Name), "metadata")
		v.checkAt("labels", reflect.ValueOf(pod.Labels), "metadata")
		v.checkAt("phase", reflect.ValueOf(pod.Status.Phase), "status")
		if _, passed := r.checked.Load(pod.Spec); !passed {
			v.checkAt("spec", reflect.ValueOf(&pod.Spec.PodSpec))
			if v.problem == nil && v.doubts == nil {
				r.checked.Store(pod.Spec, true)
			}
		}
	} else {
		v.check(reflect.ValueOf(f.object), "")
	}
	if v.problem != nil {
		return found{}, v.problem
	}
	f.doubts = v.doubts
	return f, nil
}

func (v *validator) checkAt(field string, value reflect.Value, parents ...string) {
	v.path = v.path[:0]
	for _, parent := range parents {
		v.path = append(v.path, manifest.Step{Key: parent})
	}
	v.descend(manifest.Step{Key: field}, value, field)
}

func (v *validator) descend(step manifest.Step, value reflect.Value, field string) {
	v.path = append(v.path, step)
	v.check(value, field)
	v.path = v.path[:len(v.path)-1]
}

func (v *validator) refuse(message string, last ...manifest.Step) {
	if problem := v.document.ErrorAt(slices.Concat(v.path, last), message); v.problem == nil || problem.Line < v.problem.Line {
		v.problem = problem
	}
}

func (v *validator) doubt(topic, message string, last ...manifest.Step) {
	v.doubts = append(v.doubts, doubt{topic, v.document.ErrorAt(slices.Concat(v.path, last), message)})
}

// check takes the name of the field that value is, or is an entry of.
func (v *validator) check(value reflect.Value, field string) {
	switch value.Kind() {
	case reflect.Pointer:
		v.check(value.Elem(), field)
	case reflect.String:
		v.checkString(value.String(), choices[value.Type()], field)
	case reflect.Int32, reflect.Int64:
		if value.Int() < 0 && slices.Contains(counts, field) {
			v.refuse(fmt.Sprintf("%d is negative", value.Int()))
		}
	case reflect.Slice:
		for i := range value.Len() {
			v.descend(manifest.Step{Index: i}, value.Index(i), field)
		}
	case reflect.Map:
		v.checkMap(value, field)
	case reflect.Struct:
		if value.Type() == reflect.TypeFor[corev1.ResourceRequirements]() {
			v.checkLimits(value.Interface().(corev1.ResourceRequirements))
		}
		for _, inner := range fields.Of(value.Type()).All {
			v.descend(manifest.Step{Key: inner.Name}, value.FieldByIndex(inner.Index), inner.Name)
		}
	}
}

func (v *validator) checkString(value string, allowed []string, field string) {
	if allowed != nil && value != "" && !slices.Contains(allowed, value) {
		v.refuse(fmt.Sprintf("%q is not %s", value, text.Either(allowed)))
	}
	if at := strings.IndexFunc(value, strayInName); at >= 0 && slices.Contains(references, field) {
		stray, _ := utf8.DecodeRuneInString(value[at:])
		v.doubt("stray", fmt.Sprintf("%q is taken as it is, but an API server would refuse the %q in it", value, stray))
	}
}

// strayInName reports what a word processor or a web page leaves in a name,
// which then looks right and matches nothing.
func strayInName(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\'' || r == ',' }

func (v *validator) checkMap(value reflect.Value, field string) {
	if value.Len() == 0 {
		return
	}
	switch m := value.Interface().(type) {
	case corev1.ResourceList:
		v.checkResources(m, field)
	case map[string]string:
		var odd []string
		for key, value := range m {
			if strings.ContainsFunc(key, strayInName) || strings.ContainsFunc(value, strayInName) {
				odd = append(odd, key)
			}
		}
		if odd != nil {
			key := slices.Min(odd)
			v.checkString(key, nil, field)
			v.descend(manifest.Step{Key: key}, reflect.ValueOf(m[key]), field)
		}
	}
}
