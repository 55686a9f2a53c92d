package custom

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster/intake"
	"github.com/vcdebug/vcdebug/internal/fields"
)

const (
	simKind = `
- apiVersion: example.com/v1
  kind: Sim
  roles:
  - {at: spec.lead, name: lead, template: pod}
  - {at: "spec.parts[*]", nameFrom: id, replicas: size.count, template: pod}
  - {at: spec.extras.*, replicas: count, template: pod}
  queue: metadata.labels[example.com/queue]
  suspend: spec.policy.hold
  minMember: spec.policy.gang
  completed: {field: status.phase, in: [Done]}
  failed: {condition: Broken}
  podName: "{name}-{role}-{index}"
`
	sim = `{"metadata": {"name": "wind", "labels": {"example.com/queue": "night"}}, "spec": {"password": "CANARY",
  "lead": {"pod": {"spec": {"nodeName": "a"}}},
  "parts": [{"id": "solver", "size": {"count": 3}, "pod": {}}, null, {"id": "idle", "size": {"count": 0}}],
  "extras": {"zeta": {"count": 2, "pod": {}}, "odd].\"key": {"pod": {}}, "": {"pod": {}}, "none": null}}}`
)

func object(t *testing.T, kind, content string) *Object {
	t.Helper()
	kinds, err := Parse([]byte(kind))
	if err != nil {
		t.Fatal(err)
	}
	o := kinds[0].New()
	if err := json.Unmarshal([]byte(content), o); err != nil {
		t.Fatal(err)
	}
	return o
}

func encoded(t *testing.T, value any) string {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestRoles(t *testing.T) {
	o := object(t, simKind, sim)
	var roles []string
	for _, role := range o.Roles() {
		roles = append(roles, fmt.Sprintf("%s %d %t at %s", role.Name, role.Replicas, role.Template != nil, role.At))
	}
	expect(t, "roles", strings.Join(roles, "\n"), `lead 1 true at spec.lead
solver 3 true at spec.parts[0]
idle 0 false at spec.parts[2]
 1 true at spec.extras[""]
odd]."key 1 true at spec.extras["odd].\"key"]
zeta 2 true at spec.extras.zeta`)
	expect(t, "an undescribed field is kept", strings.Contains(encoded(t, o), "CANARY"), false)
}

func TestGetAndSet(t *testing.T) {
	o := object(t, simKind, sim)
	expect(t, "queue", o.Queue(), "night")
	for _, absent := range []Path{"", "spec.policy.gang", "spec.parts[1].size.count", "spec.parts[9].size.count", "spec.extras.other.count"} {
		_, found := Get[int32](o, absent)
		expect(t, string(absent)+" is found", found, false)
	}
	expect(t, "getting makes a field", strings.Contains(encoded(t, o.Spec), "policy"), false)

	o = object(t, simKind, `{"spec": {"parts": [{"id": "a"}]}}`)
	Set(o, "spec.policy.hold", false)
	Set(o, "spec.parts[0].size.count", int32(0))
	Set(o, o.Description().Queue, "day")
	expect(t, "spec", encoded(t, o.Spec), `{"parts":[{"id":"a","size":{"count":0}}],"policy":{"hold":false}}`)
	expect(t, "labels", encoded(t, o.Labels), `{"example.com/queue":"day"}`)
}

func TestACopySharesNothing(t *testing.T) {
	o := object(t, simKind, sim)
	before, copied := encoded(t, o.DeepCopy()), o.DeepCopy()
	Set(copied, copied.Description().Queue, "day")
	Set(copied, "spec.extras.zeta.count", int32(9))
	templates := 0
	Each(copied, func(template *corev1.PodTemplateSpec) { template.Spec.NodeName, templates = "b", templates+1 })
	expect(t, "templates", templates, 5)
	expect(t, "the original", encoded(t, o.DeepCopy()), before)
	expect(t, "the copy's node", copied.Roles()[0].Template.Spec.NodeName, "b")
}

func TestEnded(t *testing.T) {
	for status, want := range map[string]bool{
		`{}`: false, `{"phase": "Going"}`: false, `{"phase": "Done"}`: true,
		`{"conditions": [{"type": "Broken", "status": "False"}, {"status": "True"}]}`: false,
		`{"conditions": [{"type": "Broken", "status": "True"}]}`:                      true,
	} {
		expect(t, status, object(t, simKind, `{"status": `+status+`}`).Ended(), want)
	}
}

func TestAKindWithItsStateInAFieldMayHaveAnyConditions(t *testing.T) {
	kind := strings.Replace(simKind, "{condition: Broken}", "{}", 1)
	o := object(t, kind, `{"status": {"phase": "Done", "conditions": {"solver": "stopped"}}}`)
	expect(t, "status", encoded(t, o.Status), `{"phase":"Done"}`)
	expect(t, "ended", o.Ended(), true)
}

func TestFaultsInADescription(t *testing.T) {
	for _, test := range []struct{ old, new, want string }{
		{simKind, "", "it describes no kind"},
		{simKind, "roles: []", "line 1: a description needs an apiVersion and a kind"},
		{simKind, simKind + simKind, "line 15: Sim: it is described twice"},
		{"roles:", "spec:", "line 2: Sim: this is an object"},
		{"replicas: count", "replica: count", `line 7: Sim: roles[2].replica: no such field; did you mean "replicas"?`},
		{"failed:", "colour:", "line 12: Sim: colour: no such field"},
		{"example.com/v1", "v1", `apiVersion "v1" is not a custom resource's`},
		{"name: lead, template: pod", "name: lead", "a role needs both at and template"},
		{"name: lead, ", "", "the role at spec.lead needs a name"},
		{"nameFrom: id, ", "", "the roles at spec.parts[*] need nameFrom"},
		{"at: spec.lead", "at: status.lead", "the role at status.lead is not in spec"},
		{"spec.policy.hold", ".spec.hold", `".spec.hold" is not a path`},
		{"spec.policy.hold", "spec.policy", "does not agree with another path"},
		{"spec.policy.hold", "spec.policy.gang", "spec.policy.gang does not agree with another path"},
		{"spec.policy.hold", "spec.extras.*.hold", "must lead to one field"},
		{"spec.policy.hold", "spec.holds[0]", "picks one entry"},
		{"spec.policy.hold", "metadata.labels[hold]", "is neither a field of spec or status, nor text in a label"},
		{"spec.policy.hold", "status.hold", "status.hold is in the status"},
		{"kind: Sim", "kind: Sim\n  part: true", "are for built-in kinds"},
		{"kind: Sim", "kind: Sim\n  clusterWide: true", "are for built-in kinds"},
		{"kind: Sim", "kind: Sim\n  managedBy: {field: spec.by}", "lists its values under in"},
		{", in: [Done]", "", "lists its values under in"},
		{"-{role}", "", "podName needs {role}"},
		{"{index}", "{rank}", "podName has {rank}, which stands for nothing"},
	} {
		if _, err := Parse([]byte(strings.Replace(simKind, test.old, test.new, 1))); !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("with %q: %v, want %q", test.new, err, test.want)
		}
	}
}

// A hand-written spec type must have every field that its description names.
func TestBuiltInDescriptionsFitTheirTypes(t *testing.T) {
	var within func(named, written reflect.Type, path string)
	within = func(named, written reflect.Type, path string) {
		for written.Kind() == reflect.Pointer {
			written = written.Elem()
		}
		switch {
		case named.Kind() == reflect.Pointer:
			within(named.Elem(), written, path)
		case named.Kind() != written.Kind():
			t.Errorf("%s is a %s, want a %s", path, written, named)
		case named.Kind() == reflect.Slice || named.Kind() == reflect.Map:
			within(named.Elem(), written.Elem(), path+"[*]")
		case named.Kind() == reflect.Struct && named != written:
			for _, field := range fields.Of(named).All {
				if other, found := fields.Of(written).ByName[field.Name]; found {
					within(field.Type, other.Type, path+"."+field.Name)
				} else {
					t.Errorf("%s has no field %s", path, field.Name)
				}
			}
		}
	}
	for _, d := range builtIn() {
		named, _, err := d.layout()
		if err != nil || d.Resource == "" {
			t.Fatalf("%s, with the resource %q: %v", d.Kind, d.Resource, err)
		}
		within(named, reflect.TypeOf(d.New().Spec), d.Kind+".spec")
	}
}

func FuzzDescription(f *testing.F) {
	f.Add(simKind, sim)
	f.Add(`{apiVersion: a.b/v1, kind: K, roles: [{at: "spec.a.*.b[*]", nameFrom: n, template: t}], queue: metadata.annotations.q}`,
		`{"spec": {"a": {"*": {"b": [{"t": {}}]}}}, "status": {"conditions": []}}`)
	f.Fuzz(func(t *testing.T, kind, content string) {
		kinds, err := Parse([]byte(kind))
		if err != nil || intake.MayBeOutOfRange([]byte(content)) {
			return
		}
		o, d := kinds[0].New(), kinds[0]
		if json.Unmarshal([]byte(content), &struct{ Metadata, Spec, Status any }{&o.ObjectMeta, o.Spec, o.Status}) != nil {
			return
		}
		copied := o.DeepCopy()
		expect(t, "the copy", encoded(t, copied.Spec), encoded(t, o.Spec))
		expect(t, "its state", fmt.Sprint(copied.Ended(), copied.Suspended(), copied.Queue()), fmt.Sprint(o.Ended(), o.Suspended(), o.Queue()))
		for i, role := range copied.Roles() {
			if path := role.At.Below(role.Fields.Replicas); path != "" {
				Set(copied, path, int32(7))
				expect(t, string(path), copied.Roles()[i].Replicas, 7)
			}
		}
		if d.Queue != "" {
			Set(copied, d.Queue, "other")
			expect(t, "the queue", copied.Queue(), "other")
		}
	})
}
