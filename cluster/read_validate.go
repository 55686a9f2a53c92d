package cluster

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster/internal/manifest"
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

// fault is a value that an API server would refuse.
type fault struct{ path, message string }

func (f *fault) under(step string) *fault {
	if f != nil {
		f.path = step + f.path
	}
	return f
}

// validate refuses a hand-written object that no API server would hold and
// that scheduling would misread.
func (r *objectDecoder) validate(d *manifest.Document, o Object) error {
	if !HandWritten(o) || KindOf(o).addOn() {
		return nil
	}
	var f *fault
	if pod, ok := o.(*Pod); !ok {
		f = check(reflect.ValueOf(o))
	} else if f = check(reflect.ValueOf(pod.Status.Phase)).under(".status.phase"); f == nil {
		if _, passed := r.checked.Load(pod.Spec); !passed {
			if f = check(reflect.ValueOf(&pod.Spec.PodSpec)).under(".spec"); f == nil {
				r.checked.Store(pod.Spec, true)
			}
		}
	}
	if f != nil {
		return d.Errorf("%s: %s", strings.TrimPrefix(f.path, "."), f.message)
	}
	return nil
}

func check(value reflect.Value) *fault {
	switch value.Kind() {
	case reflect.Pointer:
		return check(value.Elem())
	case reflect.String:
		if allowed := choices[value.Type()]; allowed != nil && value.Len() > 0 && !slices.Contains(allowed, value.String()) {
			return &fault{message: fmt.Sprintf("%q is not %s", value.String(), text.Either(allowed))}
		}
	case reflect.Slice:
		for i := range value.Len() {
			if f := check(value.Index(i)); f != nil {
				return f.under(fmt.Sprintf("[%d]", i))
			}
		}
	case reflect.Map:
		if list, ok := value.Interface().(corev1.ResourceList); ok {
			return checkResources(list)
		}
	case reflect.Struct:
		return checkFields(value)
	}
	return nil
}

// checkFields returns the fault of the first field by name.
func checkFields(value reflect.Value) *fault {
	var first *fault
	for name, index := range manifest.FieldsOf(value.Type()) {
		field := reflect.Indirect(value.FieldByIndex(index))
		f := check(field)
		if field.IsValid() && field.CanInt() && field.Int() < 0 && slices.Contains(counts, name) {
			f = &fault{message: fmt.Sprintf("%d is negative", field.Int())}
		}
		if f != nil && (first == nil || "."+name+f.path < first.path) {
			first = f.under("." + name)
		}
	}
	return first
}

func checkResources(list corev1.ResourceList) *fault {
	for _, name := range slices.Sorted(maps.Keys(list)) {
		if message := resourceFault(string(name), list[name]); message != "" {
			return &fault{"." + string(name), message}
		}
	}
	return nil
}

func resourceFault(name string, amount resource.Quantity) string {
	const mebibyte = 1 << 20
	switch lower := strings.ToLower(name); {
	case amount.Sign() < 0:
		return amount.String() + " is negative"
	case name == "memory" && amount.Value() < mebibyte && amount.MilliValue()%1000 != 0:
		return amount.String() + ` is a fraction of a byte: "m" means thousandths, and "Mi" mebibytes`
	case name != "cpu" && (lower == "cpu" || lower == "cpus"):
		return `no such resource; did you mean "cpu"?`
	case name != "memory" && (lower == "mem" || text.Distance(lower, "memory", 1) <= 1):
		return `no such resource; did you mean "memory"?`
	}
	return ""
}
