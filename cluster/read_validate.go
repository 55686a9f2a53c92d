package cluster

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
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
var counts = []string{"replicas", "minAvailable", "minMember", "parallelism", "completions", "weight", "numNodes", "numOfHosts"}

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
	remarks []remark
}

func (r *objectDecoder) validate(d *manifest.Document, f found) (found, error) {
	if !HandWritten(f.object) || KindOf(f.object).addOn() {
		return f, nil
	}
	if excess := Excess(f.object); excess != "" {
		return found{}, d.Errorf("it %s", excess)
	}
	v := validator{document: d, remarks: f.remarks}
	if pod, ok := f.object.(*Pod); ok {
		v.checkAt("metadata", "name", pod.Name)
		v.checkAt("metadata", "labels", pod.Labels)
		v.checkAt("status", "phase", pod.Status.Phase)
		if _, passed := r.checked.Load(pod.Spec); !passed {
			v.descend(manifest.Step{Key: "spec"}, reflect.ValueOf(&pod.Spec.PodSpec), "spec")
			if v.problem == nil && v.remarks == nil {
				r.checked.Store(pod.Spec, true)
			}
		}
	} else {
		v.check(reflect.ValueOf(f.object), "")
	}
	if v.problem != nil {
		return found{}, v.problem
	}
	f.remarks = v.remarks
	return f, nil
}

func (v *validator) checkAt(parent, field string, value any) {
	v.path = append(v.path, manifest.Step{Key: parent}, manifest.Step{Key: field})
	v.check(reflect.ValueOf(value), field)
	v.path = v.path[:0]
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

func (v *validator) remark(topic, message string, last ...manifest.Step) {
	v.remarks = append(v.remarks, remark{WarnOddValue, topic, v.document.ErrorAt(slices.Concat(v.path, last), message)})
}

// check takes the name of the field that value is, or is an entry of.
func (v *validator) check(value reflect.Value, field string) {
	switch value.Kind() {
	case reflect.Pointer, reflect.Interface:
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
		v.remark("stray", fmt.Sprintf("%q is taken as it is, but an API server would refuse the %q in it", value, stray))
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
	default:
		if value.Type().Elem().Kind() == reflect.Pointer { // A described kind's roles.
			for key, role := range value.Seq2() {
				v.descend(manifest.Step{Key: key.String()}, role, field)
			}
		}
	}
}

func (v *validator) checkResources(list corev1.ResourceList, field string) {
	// Quotas, and the minimums that are checked against them, have names of their own.
	quota := field == "hard" || field == "used" || field == "minResources"
	for _, name := range slices.Sorted(maps.Keys(list)) {
		amount, step := list[name], manifest.Step{Key: string(name)}
		switch message := resourceFault(string(name), amount); {
		case message != "":
			v.refuse(message, step)
		case name == corev1.ResourceMemory && amount.Format == resource.DecimalSI && amount.Sign() > 0 && amount.Value() < 1e6:
			v.remark("bytes", fmt.Sprintf("taken as %d bytes; is a unit such as Mi or Gi missing?", amount.Value()), step)
		case !quota && !qualifiedResource(string(name)):
			v.remark("resource "+string(name), "Volcano ignores a resource of this name; a device has a domain, as in nvidia.com/gpu", step)
		}
	}
}

func qualifiedResource(name string) bool {
	return strings.Contains(name, "/") || slices.Contains([]string{"cpu", "memory", "pods", "storage", "ephemeral-storage"}, name) ||
		strings.HasPrefix(name, corev1.ResourceHugePagesPrefix) || strings.HasPrefix(name, corev1.ResourceAttachableVolumesPrefix)
}

func (v *validator) checkLimits(resources corev1.ResourceRequirements) {
	for _, name := range slices.Sorted(maps.Keys(resources.Limits)) {
		if request, limit := resources.Requests[name], resources.Limits[name]; request.Cmp(limit) > 0 {
			v.remark("limit", fmt.Sprintf("%s is above the limit of %s, so an API server would refuse the pod", &request, &limit),
				manifest.Step{Key: "requests"}, manifest.Step{Key: string(name)})
		}
	}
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
	case strings.ContainsFunc(name, strayInName):
		return "no resource can have this name"
	}
	return ""
}
