package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/vcdebug/vcdebug/cluster/intake"
)

var quantityType = reflect.TypeFor[resource.Quantity]()

func (d *decoder) decodeScalar(node *yaml.Node, value reflect.Value) *Error {
	if node.Kind != yaml.ScalarNode {
		if _, err := d.source.entries(node, 0); err != nil {
			return d.within(err)
		}
		return d.fail(node, "expected a single value, found %s", describe(node))
	}
	if err := setScalar(node, value); err != nil {
		return d.fail(node, "%s %w", describe(node), err)
	}
	return nil
}

// setScalar's errors continue a sentence that starts with the value.
func setScalar(node *yaml.Node, value reflect.Value) (err error) {
	switch target := value.Addr().Interface().(type) {
	case *resource.Quantity:
		*target, err = parseQuantity(node.Value)
	case *metav1.Time:
		target.Time, err = parseTime(node.Value)
	case *metav1.MicroTime:
		target.Time, err = parseTime(node.Value)
	case *time.Time:
		*target, err = parseTime(node.Value)
		*target = target.UTC()
	case *intstr.IntOrString:
		*target = intstr.Parse(node.Value)
	case json.Unmarshaler:
		quoted, _ := json.Marshal(node.Value) // A string always encodes.
		if err := target.UnmarshalJSON(quoted); err != nil {
			return fmt.Errorf("is not valid here (%w)", err)
		}
	default:
		return setPlain(node.Value, value)
	}
	return err
}

// booleans are those of YAML 1.1, which kubectl follows.
var booleans = map[string]bool{"true": true, "yes": true, "y": true, "on": true, "false": false, "no": false, "n": false, "off": false}

func setPlain(s string, value reflect.Value) error {
	switch {
	case value.Kind() == reflect.String:
		value.SetString(s)
	case value.Kind() == reflect.Bool:
		on, known := booleans[strings.ToLower(s)]
		if !known {
			return errors.New("is neither true nor false")
		}
		value.SetBool(on)
	case value.CanUint():
		n, err := strconv.ParseUint(s, 10, value.Type().Bits())
		if err != nil {
			return errors.New("is not a whole number of 0 or more")
		}
		value.SetUint(n)
	case value.CanInt():
		return setInt(s, value)
	}
	return nil
}

func setInt(s string, value reflect.Value) error {
	n, err := strconv.ParseInt(strings.TrimSpace(s), 0, 64)
	if err != nil {
		// Some tools write 3 as 3.0, and a million as 1e+06. "1.000" could be a thousand.
		f, err := strconv.ParseFloat(s, 64)
		if err != nil || f != math.Trunc(f) || math.Abs(f) >= math.MaxInt64 || strings.HasSuffix(s, ".000") {
			return errors.New("is not a whole number")
		}
		n = int64(f)
	}
	if value.OverflowInt(n) {
		return errors.New("is too large")
	}
	value.SetInt(n)
	return nil
}

func parseTime(value string) (time.Time, error) {
	// PyYAML writes a space for the T.
	value = strings.Replace(value, " ", "T", 1)
	for _, layout := range [...]string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
		if t, err := time.Parse(layout, value); err == nil {
			return t.Local(), nil // As the API types decode it.
		}
	}
	return time.Time{}, errors.New("is not a time such as 2026-01-05T09:00:00Z")
}

var (
	decimalComma = regexp.MustCompile(`^\d+,\d{1,2}[a-zA-Z]*$`)
	byteUnit     = regexp.MustCompile(`(?i)^([\d.]+) *([kmgtp])i?b?$`)
)

func parseQuantity(s string) (resource.Quantity, error) {
	quantity, err := intake.ParseQuantity(s)
	if err == nil || errors.Is(err, intake.ErrOutOfRange) {
		return quantity, err
	}
	hint := "write a number with an optional suffix, such as 2, 500m or 4Gi"
	if unit := byteUnit.FindStringSubmatch(s); unit != nil {
		binary := unit[1] + strings.ToUpper(unit[2])
		hint = fmt.Sprintf("write %si (powers of 1024) or %s (powers of 1000)", binary, strings.Replace(binary, "K", "k", 1))
	} else if decimalComma.MatchString(s) {
		hint = "write " + strings.Replace(s, ",", ".", 1) + ", with a point"
	}
	return quantity, errors.New("is not a quantity; " + hint)
}
