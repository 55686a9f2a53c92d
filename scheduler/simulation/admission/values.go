package admission

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/vcdebug/vcdebug/internal/text"
)

const (
	aLabel = "may have only lower-case letters, digits and inner hyphens, up to 63"
	aName  = "may have only lower-case letters, digits, and inner hyphens and dots"
)

func isLabel(name string) bool { return len(validation.IsDNS1123Label(name)) == 0 }

func isName(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }

// name reviews a field that names an object, if it is set.
func (r review) name(field, value string) {
	if value != "" && !isName(value) {
		r.in(field).refuse(FieldValue, value, "its %s %q %s", field, value, aName)
	}
}

// oneOf reviews a field that may be left out, and exactlyOneOf one that may not.
func (r review) oneOf(field, value string, allowed ...string) {
	if value != "" {
		r.exactlyOneOf(field, value, allowed...)
	}
}

func (r review) exactlyOneOf(field, value string, allowed ...string) {
	if !slices.Contains(allowed, value) {
		r.in(field).refuse(FieldValue, value, "%s is %q, not %s", r.whose(field), value, text.Either(allowed)).Allowed = allowed
	}
}

func (r review) atLeast(field string, value, least int32) {
	if value < least {
		r.in(field).refuseCount(FieldValue, "", value, least, "%[3]s is %[1]d, below %[2]d", r.whose(field))
	}
}

func (r review) between(field string, value, least, most int32) {
	r.atLeast(field, value, least)
	if value > most {
		r.in(field).refuseCount(FieldValue, "", value, most, "%[3]s is %[1]d, above %[2]d", r.whose(field))
	}
}

// whose words a field by the entry of a list that it is in, as in "the effect of tolerations[0]".
func (r review) whose(field string) string {
	if !strings.HasSuffix(r.path, "]") {
		return "its " + field
	}
	return "the " + field + " of " + r.path[strings.LastIndex(r.path, ".")+1:]
}

func (r review) labels(labels map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		switch value := labels[key]; {
		case len(validation.IsQualifiedName(key)) > 0:
			r.refuse(Label, key, "no label can have the key %q", key)
		case len(validation.IsValidLabelValue(value)) > 0:
			r.refuse(Label, key, "the value %q of the label %s may have only letters, digits and inner '-', '_' and '.', up to 63", value, key)
		}
	}
}
