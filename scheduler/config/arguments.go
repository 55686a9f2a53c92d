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
// reads as absent, as it does in Volcano (framework/arguments.go, GetInt).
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
	if !a.Is(key, Number) {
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

// Is reports whether the argument is given, and of this type.
func (a Arguments) Is(key string, t Type) bool { return t.accepts(a.values[key]) }

// Keys returns the keys that are written, in order.
func (a Arguments) Keys() []string { return slices.Sorted(maps.Keys(a.values)) }

// Section returns the arguments nested under key.
func (a Arguments) Section(key string) Arguments {
	nested, _ := a.values[key].(map[any]any)
	section := Arguments{make(map[string]any, len(nested))}
	for name, value := range nested {
		section.values[fmt.Sprint(name)] = value
	}
	return section
}

// Type names the YAML that an argument takes, in the words of a warning.
type Type string

// The types.
const (
	Int     Type = "a whole number without quotes"
	Number  Type = "a number without quotes"
	Bool    Type = "true or false"
	String  Type = "a string"
	Mapping Type = "a mapping"
)

func (t Type) accepts(value any) bool {
	switch value := value.(type) {
	case int:
		return t == Int || t == Number
	case float64:
		return t == Number && !math.IsNaN(value) && !math.IsInf(value, 0)
	case bool:
		return t == Bool
	case string:
		_, err := strconv.ParseBool(value)
		return t == String || t == Bool && err == nil
	case map[any]any:
		return t == Mapping
	}
	return false
}

// A Signature gives the type of each argument. A key that ends in a dot
// stands for every key with that prefix.
type Signature map[string]Type

func (s Signature) typeOf(key string) (Type, bool) {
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
	// A key that this release does not know is left out, as a plugin may read it for another.
	arguments := Arguments{map[string]any{}}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		wanted, known := feature.Arguments.typeOf(key)
		if c.dialect.lacksKey(feature.Name, key) {
			c.warnOfLack(key, key+" for "+place)
			continue
		}
		if !known {
			c.warnOfKey(place, key, slices.Sorted(maps.Keys(feature.Arguments)))
			continue
		}
		arguments.values[key] = values[key]
		if !arguments.Is(key, wanted) {
			c.warn(trace.CodeConfiguration, key, "%s ignores its argument %s, which must be %s", place, key, wanted)
		}
	}
	if feature.Check != nil {
		c.Warnings = append(c.Warnings, feature.Check(arguments)...)
	}
	return arguments
}
