package redact

import (
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/types"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
)

// object returns a redacted copy of o. Every string in it counts as a name
// unless a rule here says otherwise, so a field that is added to the API or to
// what is trimmed cannot leak.
func (r *redactor) object(o cluster.Object) cluster.Object {
	if pod, ok := o.(*cluster.Pod); ok {
		return cluster.NewPod(r.object(pod.API()).(*corev1.Pod))
	}
	if described, ok := o.(*custom.Object); ok && described.DescribedAs != nil {
		o = ownKind(described)
	}
	copied := reflect.New(reflect.TypeOf(o).Elem())
	copied.Elem().Set(reflect.ValueOf(o).Elem())
	r.walk(copied.Elem(), r.names.of)
	redacted := copied.Interface().(cluster.Object)
	switch redacted := redacted.(type) {
	case *corev1.Node, *storagev1.CSINode, *cluster.NodeMetrics:
		redacted.SetName(r.node(o.GetName()))
	case *vcbatch.Job:
		clear(redacted.Spec.Plugins)
		for name, args := range o.(*vcbatch.Job).Spec.Plugins {
			if !slices.Contains(cluster.JobPlugins, name) {
				name = r.key(name)
			}
			redacted.Spec.Plugins[name] = cluster.RenamePluginArguments(name, args, r.names.of)
		}
	case *custom.Object:
		if redacted.DescribedAs != nil && r.names.settled {
			r.relayOut(redacted)
		}
	case *cluster.Owner:
		if redacted.Fault != "" {
			redacted.Fault = masked
		}
	case *corev1.ConfigMap:
		redacted.Data = map[string]string{cluster.ConfigKey: r.config(o.(*corev1.ConfigMap).Data[cluster.ConfigKey])}
	}
	return redacted
}

// walk redacts v, a shallow copy, and copies whatever it shares on the way.
func (r *redactor) walk(v reflect.Value, replace func(string) string) {
	if v.IsZero() {
		return
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(r.forType(v.Type(), replace)(v.String()))
	case reflect.Pointer:
		copied := reflect.New(v.Type().Elem())
		copied.Elem().Set(v.Elem())
		r.walk(copied.Elem(), replace)
		v.Set(copied)
	case reflect.Interface:
		held := reflect.New(v.Elem().Type()).Elem()
		held.Set(v.Elem())
		r.walk(held, replace)
		v.Set(held)
	case reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			r.walk(v.Index(i), replace)
		}
	case reflect.Map:
		r.walkMap(v)
	case reflect.Struct:
		r.walkStruct(v)
	}
}

func (r *redactor) walkMap(v reflect.Value) {
	if conf, ok := v.Interface().(custom.SparkConf); ok {
		v.Set(reflect.ValueOf(r.sparkConf(conf)))
		return
	}
	copied := reflect.MakeMapWithSize(v.Type(), v.Len())
	key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
	for entries := v.MapRange(); entries.Next(); {
		key.SetIterKey(entries)
		value.SetIterValue(entries)
		r.walk(value, r.valueOf(key.String()))
		if value.Kind() == reflect.Pointer { // A described kind's roles.
			r.walk(key, r.role)
		} else {
			r.walk(key, r.key)
		}
		copied.SetMapIndex(key, value)
	}
	v.Set(copied)
}

func (r *redactor) walkStruct(v reflect.Value) {
	// A selector's or a taint's values are those of the label that it names.
	label := textOf(v, "Key")
	group, _, _ := strings.Cut(textOf(v, "APIVersion")+textOf(v, "APIGroup")+textOf(v, "Group"), "/")
	for i := range v.NumField() {
		if field := v.Field(i); field.CanSet() && !field.IsZero() {
			r.walk(field, r.forField(v, v.Type().Field(i).Name, label, group))
		}
	}
}

// textOf returns a struct's string field of that name, or "".
func textOf(v reflect.Value, name string) string {
	if field := reflect.Indirect(v.FieldByName(name)); field.Kind() == reflect.String {
		return field.String()
	}
	return ""
}

func (r *redactor) forField(in reflect.Value, field, label, group string) func(string) string {
	switch field {
	case "ResourceVersion", "StrVal":
		return r.unlessSetting
	case "Reason", "Type":
		return r.reason
	case "APIVersion", "APIGroup", "Group":
		return r.group
	case "Kind":
		if isPublicGroup(group) {
			return unchanged
		}
		return r.kind
	case "Condition", "In":
		return r.state
	case "Driver", "Provisioner", "Attacher":
		return r.driver
	case "HostIP":
		return r.hostIP
	case "Message":
		return r.message
	case "Key", "TopologyKey", "TopologyKeys", "MatchLabelKeys", "MismatchLabelKeys", "Finalizers", "RoleLabel", "ManagedBy":
		return r.key
	case "NodeName", "NominatedNodeName":
		return r.node
	case "Value", "Values":
		return r.valueOf(label)
	case "Name":
		switch {
		case in.Type() == reflect.TypeFor[storagev1.CSINodeDriver]():
			return r.driver
		case textOf(in, "Kind") == cluster.KindNode.Name(): // A workload may have a node's name.
			return r.node
		}
	}
	return r.names.of
}

// forType lets the API's enumerations, which have types of their own, through.
func (r *redactor) forType(t reflect.Type, replace func(string) string) func(string) string {
	switch t {
	case reflect.TypeFor[string]():
		return replace
	case reflect.TypeFor[types.UID]():
		return r.names.of
	case reflect.TypeFor[corev1.ResourceName]():
		return r.resourceName
	case reflect.TypeFor[corev1.NodeConditionType]():
		return r.nodeCondition
	case reflect.TypeFor[custom.Manager]():
		return r.key
	case reflect.TypeFor[custom.SparkAmount]():
		return r.unlessAmount
	case reflect.TypeFor[custom.Path]():
		return r.path
	case reflect.TypeFor[custom.State](), reflect.TypeFor[custom.ConditionType]():
		return r.state
	}
	// Operators add conditions of their own.
	if strings.HasSuffix(t.Name(), "ConditionType") {
		return r.reason
	}
	return r.enumerated
}

func unchanged(text string) string { return text }
