package config

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/vcdebug/vcdebug/trace"
)

// Arguments holds a plugin's or an action's arguments. One of the wrong type
// reads as absent, as it does in Volcano.
type Arguments struct{ values map[string]any }

// Int returns an argument written as a YAML integer.
func (a Arguments) Int(key string, fallback int) int {
	if value, ok := a.values[key].(int); ok {
		return value
	}
	return fallback
}

// Float returns an argument written as a finite YAML number.
func (a Arguments) Float(key string, fallback float64) float64 {
	if !number.accepts(a.values[key]) {
		return fallback
	}
	if value, ok := a.values[key].(float64); ok {
		return value
	}
	return float64(a.Int(key, 0))
}

// Bool returns an argument written as a boolean, or as a string that spells one.
func (a Arguments) Bool(key string, fallback bool) bool {
	if value, ok := a.values[key].(bool); ok {
		return value
	}
	if value, err := strconv.ParseBool(a.String(key)); err == nil {
		return value
	}
	return fallback
}

// String returns an argument written as a string, or "".
func (a Arguments) String(key string) string {
	value, _ := a.values[key].(string)
	return value
}

// List returns the items of a comma-separated argument.
func (a Arguments) List(key string) []string {
	return strings.FieldsFunc(a.String(key), func(r rune) bool { return r == ',' || r == ' ' || r == '\n' })
}

// Has reports whether the argument is given, whatever its type.
func (a Arguments) Has(key string) bool { return a.values[key] != nil }

// Section returns the arguments nested under key.
func (a Arguments) Section(key string) Arguments {
	nested, _ := a.values[key].(map[any]any)
	section := Arguments{make(map[string]any, len(nested))}
	for name, value := range nested {
		section.values[fmt.Sprint(name)] = value
	}
	return section
}

// valueType names the YAML that an argument takes, in the words of a warning.
type valueType string

const (
	integer valueType = "a whole number without quotes"
	number  valueType = "a number without quotes"
	boolean valueType = "true or false"
	words   valueType = "a string"
	mapping valueType = "a mapping"
)

func (t valueType) accepts(value any) bool {
	switch value := value.(type) {
	case int:
		return t == integer || t == number
	case float64:
		return t == number && !math.IsNaN(value) && !math.IsInf(value, 0)
	case bool:
		return t == boolean
	case string:
		_, err := strconv.ParseBool(value)
		return t == words || t == boolean && err == nil
	case map[any]any:
		return t == mapping
	}
	return false
}

// A signature gives the type of each argument. A key that ends in a dot
// stands for every key with that prefix.
type signature map[string]valueType

func (s signature) typeOf(key string) (valueType, bool) {
	if t, ok := s[key]; ok {
		return t, true
	}
	for prefix, t := range s {
		if strings.HasSuffix(prefix, ".") && strings.HasPrefix(key, prefix) {
			return t, true
		}
	}
	return "", false
}

func (c *Config) readArguments(feature *Feature, values map[string]any) Arguments {
	if !feature.Implemented {
		return Arguments{}
	}
	place := fmt.Sprintf("the %s %s", feature.Kind, feature.Name)
	for _, key := range slices.Sorted(maps.Keys(values)) {
		switch wanted, known := feature.arguments.typeOf(key); {
		case !known:
			c.warnOfKey(place, key, slices.Sorted(maps.Keys(feature.arguments)))
		case !wanted.accepts(values[key]):
			c.warn(trace.CodeConfiguration, key, "%s ignores its argument %s, which must be %s", place, key, wanted)
		}
	}
	arguments := Arguments{values}
	if feature.Name == "kube-policy" {
		c.checkPolicy(arguments)
	}
	return arguments
}
