package custom

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// A layout is a tree of the fields that a description names. The Go type made of
// it holds those and no others, so decoding into it is also trimming.
type layout struct {
	// leaf is nil for a struct, a list or a map.
	leaf  reflect.Type
	below map[string]*layout
}

// layout returns the types of a spec and a status that hold what d names.
func (d *Description) layout() (spec, status reflect.Type, err error) {
	root := &layout{below: map[string]*layout{"spec": {}, "status": {}}}
	name := func(p Path, leaf reflect.Type) { err = cmp.Or(err, root.add(p, leaf)) }
	single := func(p Path, leaf reflect.Type) {
		if strings.Contains(string(p), "*") {
			err = cmp.Or(err, fmt.Errorf("%s must lead to one field", p))
		}
		name(p, leaf)
	}
	text, count := reflect.TypeFor[*string](), reflect.TypeFor[*int32]()
	for _, role := range d.Roles {
		if strings.Contains(string(role.NameFrom+role.Replicas+role.Template), "*") {
			err = cmp.Or(err, fmt.Errorf("of the role at %s, only at may have a *", role.At))
		}
		name(role.At.Below(role.NameFrom), text)
		name(role.At.Below(role.Replicas), count)
		name(role.At.Below(role.Template), reflect.TypeFor[*corev1.PodTemplateSpec]())
	}
	single(d.Queue, text)
	single(d.PriorityClass, text)
	single(d.MinMember, count)
	single(d.MinResources, reflect.TypeFor[*corev1.ResourceList]())
	single(d.Suspend, reflect.TypeFor[*bool]())
	if d.HasConditions() {
		single(conditionsPath, reflect.TypeFor[[]Condition]())
	}
	single(d.StopsPods, reflect.TypeFor[*bool]())
	single(d.AsksForVolcano.Field, text)
	single(d.ManagedBy.Field, reflect.TypeFor[*Manager]())
	single(d.Held.Field, reflect.TypeFor[State]())
	single(d.Completed.Field, reflect.TypeFor[State]())
	single(d.Failed.Field, reflect.TypeFor[State]())
	if err != nil {
		return nil, nil, err
	}
	return root.below["spec"].goType().Elem(), root.below["status"].goType().Elem(), nil
}

func (l *layout) add(p Path, leaf reflect.Type) error {
	const longest = 300
	steps := p.steps()
	switch {
	case p == "":
		return nil
	case len(p) > longest || !wellMade.MatchString(string(p)):
		return fmt.Errorf("%q is not a path such as spec.workers[*].template", p)
	case len(steps) == 3 && steps[0] == "metadata" && (steps[1] == "labels" || steps[1] == "annotations") && leaf == reflect.TypeFor[*string]():
		return nil
	case len(steps) < 2 || l.below[steps[0]] == nil || !plainName.MatchString(steps[1]):
		return fmt.Errorf("%s is neither a field of spec or status, nor text in a label or an annotation", p)
	}
	for _, step := range steps {
		each := step == eachOfList || step == eachOfMap
		if !each && !plainName.MatchString(step) {
			return fmt.Errorf("%s picks one entry, which only a label or an annotation may", p)
		}
		if l.below[step] == nil {
			if l.leaf != nil || each && len(l.below) > 0 || l.below[eachOfList] != nil || l.below[eachOfMap] != nil {
				return fmt.Errorf("%s does not agree with another path", p)
			}
			if l.below == nil {
				l.below = map[string]*layout{}
			}
			l.below[step] = &layout{}
		}
		l = l.below[step]
	}
	if len(l.below) > 0 || l.leaf != nil && l.leaf != leaf {
		return fmt.Errorf("%s does not agree with another path", p)
	}
	l.leaf = leaf
	return nil
}

// goType uses pointers throughout, so that a patch knows which fields the object has.
func (l *layout) goType() reflect.Type {
	switch {
	case l.leaf != nil:
		return l.leaf
	case l.below[eachOfList] != nil:
		return reflect.SliceOf(l.below[eachOfList].goType())
	case l.below[eachOfMap] != nil:
		return reflect.MapOf(reflect.TypeFor[string](), l.below[eachOfMap].goType())
	}
	var all []reflect.StructField
	for i, name := range slices.Sorted(maps.Keys(l.below)) {
		all = append(all, reflect.StructField{
			Name: "Field" + strconv.Itoa(i), Type: l.below[name].goType(), Tag: reflect.StructTag(`json:"` + name + `,omitzero"`),
		})
	}
	return reflect.PointerTo(reflect.StructOf(all))
}
