package cluster

import (
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Shareable returns an object as it may be stored or printed. Beyond [Trim], it
// cuts the texts that a running program needs whole but no decision depends on:
// see [TrimConfig] and [TrimMessage]. A script loses its comments. It trims anew,
// since a caller or an older trace may have put in a whole object. Shareable
// leaves o unchanged, and the result shares memory with it.
func Shareable(o Object) Object {
	switch o := Trim(o).(type) {
	case *Pod:
		return shareablePod(o)
	case *corev1.ConfigMap:
		for key, config := range o.Data {
			o.Data[key] = TrimConfig(config)
		}
		return o
	case *Score:
		o.Spec.Logic = withoutComments(o.Spec.Logic)
		return o
	case *corev1.Event:
		o.Message = TrimMessage(o.Message)
		return o
	default:
		if status := reflect.ValueOf(o).Elem().FieldByName("Status"); status.IsValid() {
			trimMessages(status)
		}
		return o
	}
}

// shareablePod spares the many pods that have no message the walk through their status.
func shareablePod(pod *Pod) *Pod {
	shared, status := *pod, &pod.Status
	shared.Annotations = trimAnnotations(pod.Annotations)
	waits := func(s corev1.ContainerStatus) bool {
		return s.State.Waiting != nil || s.LastTerminationState.Waiting != nil
	}
	if status.Message != "" || slices.ContainsFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Message != "" }) ||
		slices.ContainsFunc(status.ContainerStatuses, waits) || slices.ContainsFunc(status.InitContainerStatuses, waits) {
		trimMessages(reflect.ValueOf(&shared.Status).Elem())
	}
	return &shared
}

// trimMessages trims every field named Message below v, so that one which the
// API gains is not forgotten. It copies whatever v shares on the way.
func trimMessages(v reflect.Value) {
	switch {
	case !v.CanSet() || v.IsZero():
	case v.Kind() == reflect.Interface: // Trim has copied what it points to.
		trimMessages(v.Elem().Elem())
	case v.Kind() == reflect.Pointer:
		copied := reflect.New(v.Type().Elem())
		copied.Elem().Set(v.Elem())
		v.Set(copied)
		trimMessages(copied.Elem())
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Struct:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			trimMessages(v.Index(i))
		}
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.Kind() != reflect.String {
				trimMessages(field)
			} else if field.Len() > 0 && v.Type().Field(i).Name == "Message" {
				field.SetString(TrimMessage(field.String()))
			}
		}
	}
}
