package simulation_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/scheduler/simulation/operators"
)

// inHouse has two pods of one core and one of two, in roles with these fields.
func inHouse(first, second, description string) string {
	return fmt.Sprintf(`{apiVersion: example.com/v1, kind: Sim, metadata: {name: j, namespace: lab},
  describedAs: {roles: [{at: "spec.parts[*]", nameFrom: name, replicas: count, template: template}], %s},
  spec: {parts: [null, {%s count: 2, %s}, {%s %s}]}}`, description, first, template(1), second, template(2))
}

func TestEachRoleOfAnInHouseKindGetsItsPodsOnce(t *testing.T) {
	for _, description := range []string{"", "podGroup: '{name}'", "roleLabel: role", "podGroup: '{name}', roleLabel: role"} {
		for _, names := range [][2]string{{"name: a,", "name: b,"}, {"name: a,", "name: a-b,"}, {"name: a,", "name: A,"}, {"", ""}} {
			sim := start(t, node("a", 64), inHouse(names[0], names[1], description))
			settle(t, sim)
			want(t, fmt.Sprint(description, names), census(sim), "Running 1:2 Running 2:1")
		}
	}
}

func TestPodsThatShowNoRoleAreNotMadeAgain(t *testing.T) {
	objects := []string{inHouse("name: a,", "name: b,", "")}
	for _, name := range []string{"x", "y", "z"} {
		objects = append(objects, withMeta(object("v1", "Pod", name, podSpec(1)), "ownerReferences: [{apiVersion: example.com/v1, kind: Sim, name: j, controller: true}]"))
	}
	want(t, "pods", simulation.Reconcile(read(t, objects...)).Cluster.Pods().Len(), 3)
}

func TestOnlyARoleWithItsOwnNameIsEdited(t *testing.T) {
	for second, wanted := range map[string]string{"name: b,": "spec.parts[1] spec.parts[1] spec.parts[2]", "name: a,": "  "} {
		c := simulation.Reconcile(read(t, inHouse("name: a,", second, ""))).Cluster
		var found []string
		for pod := range c.Pods().All() {
			role, _ := operators.RoleOf(c.Get(cluster.KindFor("example.com/v1", "Sim").Named("lab/j")).(*custom.Object), pod)
			found = append(found, string(role.At))
		}
		want(t, second, strings.Join(found, " "), wanted)
	}
}

func TestANegativeCountInAManifestIsRefused(t *testing.T) {
	_, _, err := cluster.Parse("test", []byte("---\n"+inHouse("", "count: -3,", "")))
	want(t, fmt.Sprint(err), strings.Contains(fmt.Sprint(err), "spec.parts[2].count: -3 is negative"), true)
}
