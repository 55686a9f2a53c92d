package query_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures"
	"github.com/vcdebug/vcdebug/inspect/query"
	"github.com/vcdebug/vcdebug/inspect/source"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

func eval(t *testing.T, scope *query.Scope, at int, typed string) query.Value {
	t.Helper()
	e, err := query.Compile(typed)
	if err != nil {
		t.Fatal(err)
	}
	value, err := e.Eval(t.Context(), scope, at)
	if err != nil {
		t.Fatalf("%s: %v", typed, err)
	}
	return value
}

// decoded returns a value as JSON has it, having checked that its YAML says the same.
func decoded(t *testing.T, value query.Value) (fromJSON map[string]any) {
	t.Helper()
	var fromYAML map[string]any
	encoded, err := json.Marshal(value)
	if err = errors.Join(err, json.Unmarshal(encoded, &fromJSON), yaml.Unmarshal([]byte(value.YAML()), &fromYAML)); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(fromJSON, fromYAML); diff != "" {
		t.Errorf("JSON and YAML differ: %s", diff)
	}
	return fromJSON
}

func TestObjectsPrintAsASnapshotHoldsThem(t *testing.T) {
	sessions := gangOfSix(t, awkward)[1:2]
	for _, path := range []string{fixtures.Dump, fixtures.GPUDump} {
		in, _, err := cluster.ReadFS(fixtures.FS, path)
		if err != nil {
			t.Fatal(err)
		}
		sessions = append(sessions, simulate(t, in, scheduler.Options{}, 1)...)
	}
	for _, s := range sessions {
		scope, printed := scopeOf(s), map[cluster.Kind]int{}
		for o := range s.Input.Cluster.All() {
			if printed[cluster.KindOf(o)]++; printed[cluster.KindOf(o)] > 10 {
				continue
			}
			value := eval(t, scope, scope.End(), query.ReferenceTo(cluster.KeyOf(o)))
			got, want := decoded(t, value), map[string]any{}
			stored, err := cluster.Marshal(cluster.Shareable(o))
			if err = errors.Join(err, json.Unmarshal(stored, &want)); err != nil {
				t.Fatal(err)
			}
			// The API's types write a field that was trimmed as empty, which would claim too much.
			delete(got, "figures")
			if diff := cmp.Diff(withoutEmpty(want), withoutEmpty(got)); diff != "" {
				t.Errorf("%s: %s", cluster.KeyOf(o), diff)
			}
			if text := value.YAML(); strings.ContainsAny(text, "\x1b\u202e") || o.GetNamespace() == "lab" && strings.Contains(text, "secret") {
				t.Errorf("%s prints %q", cluster.KeyOf(o), text)
			}
		}
	}
}

func withoutEmpty(value any) any {
	switch v := value.(type) {
	case map[string]any:
		for key, item := range v {
			if item = withoutEmpty(item); item == nil || item == "" || item == 0.0 {
				delete(v, key)
			}
		}
		if len(v) == 0 {
			return nil
		}
	case []any:
		for i := range v {
			v[i] = withoutEmpty(v[i])
		}
	}
	return value
}

// It also holds the list of details' types to the kinds of step that the scheduler records.
func TestEveryStepPrintsAndItsFieldsCanBeNamed(t *testing.T) {
	met := map[trace.Kind]bool{}
	for _, c := range fixtures.Cases() {
		in, origin, err := cluster.ReadFS(fixtures.FS, c.Path)
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range simulate(t, source.FromInput(in, origin).Input(), scheduler.Options{}, 2) {
			for i, e := range s.Events {
				if met[e.Kind] {
					continue
				}
				met[e.Kind] = true
				detail, _ := decoded(t, eval(t, scopeOf(s), i, "step"))["detail"].(map[string]any)
				for field := range detail {
					eval(t, scopeOf(s), i, "step.detail['"+field+"']")
				}
			}
		}
	}
	if len(met) < 22 {
		t.Errorf("only these kinds of step were met: %v", met)
	}
}
