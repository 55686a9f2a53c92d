package redact

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/internal/fields"
)

// operatorWords are those that operators put into names and labels or look for in them,
// besides the words of the built-in descriptions.
var operatorWords = strings.Fields(`name role index master worker chief ps evaluator launcher head leader driver executor exec
	pytorch tensorflow xgboost paddle jax mpi ray spark kubernetes trainer submitter autoscaler next run yes`)

// keepOperatorsWords lets the simulated operators find what the real ones made.
func (r *redactor) keepOperatorsWords(c *cluster.Cluster) {
	if !slices.ContainsFunc(c.CustomKinds(), func(kind cluster.Kind) bool {
		return slices.ContainsFunc(slices.Collect(c.Of(kind).All()), isDescribed)
	}) {
		return
	}
	builtIn, _ := json.Marshal(custom.Descriptions(nil).All()) // They were decoded from text.
	r.names.kept.Insert(wordsOf(string(builtIn))...).Insert(operatorWords...)
	for _, kind := range [...]cluster.Kind{cluster.KindBatchJob, cluster.KindStatefulSet, cluster.KindPodGroup} {
		for o := range c.Of(kind).All() {
			if isDescribed(c.Get(c.TopOwner(o))) {
				r.keepIndex(o.GetName())
			}
		}
	}
}

func isDescribed(o cluster.Object) bool {
	_, described := o.(*custom.Object)
	return described
}

// role redacts a role's name, which pods have in lower case.
func (r *redactor) role(name string) string {
	lower := strings.ToLower(name)
	if r.names.kept.Has(lower) {
		return name
	}
	return r.names.of(lower)
}

// ownKind returns a copy of an object of a user's kind with its roles named as its pods have them.
func ownKind(o *custom.Object) *custom.Object {
	o = o.DeepCopy()
	for _, role := range o.Roles() {
		path := role.At.Below(role.Fields.NameFrom)
		if name, named := custom.Get[string](o, path); named {
			custom.Set(o, path, strings.ToLower(name))
		}
	}
	o.DescribedAs.Roles = slices.Clone(o.DescribedAs.Roles)
	for i := range o.DescribedAs.Roles {
		o.DescribedAs.Roles[i].Name = strings.ToLower(o.DescribedAs.Roles[i].Name)
	}
	return o
}

var pathStep = regexp.MustCompile(`\[[^\]]*\]|[A-Za-z][\w-]*`)

// path redacts the fields, labels and annotations that a user's description names.
func (r *redactor) path(path string) string {
	return pathStep.ReplaceAllStringFunc(path, func(step string) string {
		if key, bracketed := strings.CutPrefix(step, "["); bracketed {
			return "[" + r.key(strings.TrimSuffix(key, "]")) + "]"
		}
		return r.fieldName(step)
	})
}

func (r *redactor) fieldName(name string) string {
	if slices.Contains([]string{"metadata", "labels", "annotations", "spec", "status", "conditions"}, name) {
		return name
	}
	return "field" + r.names.of(name) // An alias may begin with a digit.
}

// relayOut gives a redacted object of a user's kind the layout that its redacted description says.
func (r *redactor) relayOut(o *custom.Object) {
	renamed := o.DescribedAs.New()
	r.move(reflect.ValueOf(o.Spec).Elem(), reflect.ValueOf(renamed.Spec).Elem())
	if o.Spec = renamed.Spec; o.Status != nil {
		r.move(reflect.ValueOf(o.Status).Elem(), reflect.ValueOf(renamed.Status).Elem())
		o.Status = renamed.Status
	}
}

// move copies between types that differ only in the names of their fields.
func (r *redactor) move(from, to reflect.Value) {
	switch {
	case from.IsZero():
	case from.Type() == to.Type():
		to.Set(from)
	case from.Kind() == reflect.Pointer:
		to.Set(reflect.New(to.Type().Elem()))
		r.move(from.Elem(), to.Elem())
	case from.Kind() == reflect.Slice:
		to.Set(reflect.MakeSlice(to.Type(), from.Len(), from.Len()))
		for i := range from.Len() {
			r.move(from.Index(i), to.Index(i))
		}
	case from.Kind() == reflect.Map:
		to.Set(reflect.MakeMap(to.Type()))
		for key, entry := range from.Seq2() {
			moved := reflect.New(to.Type().Elem()).Elem()
			r.move(entry, moved)
			to.SetMapIndex(key, moved)
		}
	default:
		for _, field := range fields.Of(from.Type()).All {
			r.move(from.FieldByIndex(field.Index), to.FieldByIndex(fields.Of(to.Type()).ByName[r.fieldName(field.Name)].Index))
		}
	}
}

// kind redacts the name of a kind that is in no known project's group.
func (r *redactor) kind(name string) string { return "Kind" + r.names.of(name) }

// qualifiedKind does the same for one with its group.
func (r *redactor) qualifiedKind(kind cluster.Kind) cluster.Kind {
	if group := kind.GroupKind().Group; !isPublicGroup(group) {
		return cluster.Kind(r.kind(kind.Name()) + "." + r.group(group))
	}
	return kind
}

// state keeps the words by which the built-in descriptions know how far a workload has come.
func (r *redactor) state(word string) string {
	if r.names.kept.Has(word) {
		return word
	}
	return r.reason(word)
}
