package intake_test

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/intake"
)

func TestUnreadableValueIsLeftOutAndNamed(t *testing.T) {
	for _, bad := range []string{"1e-999999999", "1e999999999", " -1.5E+400 ", "e-999999999", "1e1.5", "lots", "", strings.Repeat("9", 1e6)} {
		var group vcscheduling.PodGroup
		data := fmt.Sprintf(`{"metadata": {"name": "1e999"}, "spec": {"minMember": 2, "minResources": {"cpu": %q, "memory": "1Gi"}}}`, bad)
		if err := intake.JSON([]byte(data), &group); err != nil {
			t.Fatal(err)
		}
		if got, want := intake.Fault(&group), fmt.Sprintf("spec.minResources.cpu: %.40q", bad); got != want {
			t.Errorf("the fault is %s, want %s", got, want)
		}
		if rest := fmt.Sprint(group.Name, " ", group.Spec.MinMember, " ", cluster.ResourcesOf(*group.Spec.MinResources)); rest != "1e999 2 1Gi memory" {
			t.Errorf("%.40s: the rest is %s", bad, rest)
		}
	}
}

func TestFaultsAreFoundInAnyField(t *testing.T) {
	const task = `{"spec": {"tasks": [{}, {"template": {"spec": %s}}]}}`
	for _, c := range []struct {
		into        cluster.Object
		data, fault string
	}{
		{&vcscheduling.Queue{}, `{"spec": {"guarantee": {"resource": {"cpu": "1e999"}}}}`, `spec.guarantee.resource.cpu: "1e999"`},
		{&vcscheduling.Queue{}, `{"spec": {"capability": {"cpu": "1e99"}}, "status": {"allocated": {"cpu": "1e-999999999"}}}`, ""},
		{&vcbatch.Job{}, `{"spec": {"policies": [{"timeout": "soon"}]}}`, `spec.policies[0].timeout: "soon"`},
		{
			&vcbatch.Job{}, fmt.Sprintf(task, `{"volumes": [{"emptyDir": {"sizeLimit": "1e-999999999"}}]}`),
			`spec.tasks[1].template.spec.volumes[0].emptyDir.sizeLimit: "1e-999999999"`,
		},
		{&vcbatch.Job{}, fmt.Sprintf(task, `{"containers": [{"args": ["--rate", "1e-300"]}]}`), ""},
		{&cluster.NodeMetrics{}, `{"usage": {"cpu": "1e-999999999"}}`, ""},
	} {
		if err := intake.JSON([]byte(c.data), c.into); err != nil || intake.Fault(c.into) != c.fault {
			t.Errorf("%s: the fault is %q (%v), want %q", c.data, intake.Fault(c.into), err, c.fault)
		}
	}
}

// fill gives v one of everything, with q for each quantity.
func fill(v reflect.Value, q resource.Quantity) {
	switch t := v.Type(); {
	case t == reflect.TypeOf(q):
		v.Set(reflect.ValueOf(q))
	case t.Kind() == reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
		fill(v.Elem(), q)
	case t.Kind() == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		v.Set(reflect.MakeSlice(t, 1, 1))
		fill(v.Index(0), q)
	case t.Kind() == reflect.Map:
		item := reflect.New(t.Elem()).Elem()
		fill(item, q)
		v.Set(reflect.MakeMap(t))
		v.SetMapIndex(reflect.Zero(t.Key()), item)
	case t.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				fill(value, q)
			}
		}
	}
}

func TestNoQuantityOfAnyKindIsMissed(t *testing.T) {
	encode := func(o cluster.Object) string {
		data, err := json.Marshal(o)
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	const absurd = "1e999999999"
	quantities := 0
	for _, info := range cluster.KnownKinds() {
		typed, decoded := info.New(), info.New()
		fill(reflect.ValueOf(typed).Elem(), resource.MustParse(absurd))
		data := encode(typed)
		quantities += strings.Count(data, absurd)
		intake.Cap(typed)
		if got, want := encode(typed), strings.ReplaceAll(data, absurd, fmt.Sprint(math.MaxInt64)); got != want {
			t.Errorf("a %s is not capped throughout: %s", info.Kind, got)
		}
		// Parsing this one would not end.
		if err := intake.JSON([]byte(strings.ReplaceAll(data, absurd, "1e-999999999")), decoded); err != nil {
			t.Errorf("%s: %v", info.Kind, err)
		}
	}
	if quantities < 100 {
		t.Errorf("only %d quantities were tried", quantities)
	}
}

func BenchmarkCap(b *testing.B) {
	amounts := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("2"), corev1.ResourceMemory: resource.MustParse("4Gi")}
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: amounts, Limits: amounts}}}}}
	for b.Loop() {
		intake.Cap(pod)
	}
}
