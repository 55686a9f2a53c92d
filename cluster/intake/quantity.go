package intake

import (
	"errors"
	"math"
	"reflect"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// The longest quantity that is parsed.
const (
	maxDigits         = 100
	maxExponentDigits = 2
)

// ErrOutOfRange reports a quantity that is past those limits.
var ErrOutOfRange = errors.New("is out of range")

// ParseQuantity is [resource.ParseQuantity] for text that anyone may have written.
func ParseQuantity(s string) (resource.Quantity, error) {
	if outOfRange(s) {
		return resource.Quantity{}, ErrOutOfRange
	}
	return resource.ParseQuantity(strings.TrimSpace(s))
}

// outOfRange reports whether s is written as a quantity, and is past the limits.
func outOfRange(s string) bool {
	const digits = "0123456789"
	s = strings.TrimSpace(s)
	beforeExponent := strings.TrimRight(s, digits)
	long := len(s) > maxDigits || len(s)-len(beforeExponent) > maxExponentDigits && strings.ContainsAny(s, "eE")
	return long && strings.Trim(s, digits+"+-.eEinumkKMGTP") == ""
}

// Cap sets each quantity of 1e100 or more in what o points at to 2^63-1, the
// most that Kubernetes promises to represent. The API server has parsed those
// of a built-in kind, but lets through some that overflow a float.
func Cap(o any) { capIn(reflect.ValueOf(o)) }

func capIn(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			capIn(v.Elem())
		}
	case reflect.Slice:
		for i := range v.Len() {
			capIn(v.Index(i))
		}
	case reflect.Map:
		list, _ := v.Interface().(corev1.ResourceList)
		for name, quantity := range list {
			if capOne(&quantity) {
				list[name] = quantity
			}
		}
	case reflect.Struct:
		if quantity, is := v.Addr().Interface().(*resource.Quantity); is {
			capOne(quantity)
		}
		for _, i := range quantityFieldsOf(v.Type()) {
			capIn(v.Field(i))
		}
	}
}

func capOne(q *resource.Quantity) (changed bool) {
	if math.Abs(q.AsApproximateFloat64()) < 1e100 {
		return false
	}
	*q = *resource.NewQuantity(int64(q.Sign())*math.MaxInt64, resource.DecimalSI)
	return true
}

var quantityFields sync.Map // reflect.Type to []int

// quantityFieldsOf returns the fields of a struct that may lead to a quantity.
func quantityFieldsOf(t reflect.Type) (found []int) {
	if cached, known := quantityFields.Load(t); known {
		return cached.([]int)
	}
	for field := range t.Fields() {
		if field.IsExported() && holdsQuantity(field.Type) {
			found = append(found, field.Index[0])
		}
	}
	quantityFields.Store(t, found)
	return found
}

func holdsQuantity(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return holdsQuantity(t.Elem())
	case reflect.Struct:
		return t == reflect.TypeFor[resource.Quantity]() || len(quantityFieldsOf(t)) > 0
	}
	return false
}
