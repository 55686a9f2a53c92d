package cluster_test

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	"github.com/vcdebug/vcdebug/cluster"
)

// fill sets every field below value, each string to its own path.
func fill(value reflect.Value, path string) {
	switch value.Interface().(type) {
	case metav1.Time:
		value.Set(reflect.ValueOf(metav1.Unix(1, 0)))
		return
	case metav1.TypeMeta, metav1.MicroTime, resource.Quantity, intstr.IntOrString, *metav1.FieldsV1:
		return
	}
	switch value.Kind() {
	case reflect.String:
		value.SetString(path)
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fill(value.Elem(), path)
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fill(value.Index(0), path)
	case reflect.Map:
		key, item := reflect.New(value.Type().Key()).Elem(), reflect.New(value.Type().Elem()).Elem()
		key.SetString("key")
		fill(item, path)
		value.Set(reflect.MakeMap(value.Type()))
		value.SetMapIndex(key, item)
	case reflect.Struct:
		for field, inner := range value.Fields() {
			if field.IsExported() {
				fill(inner, path+"."+field.Name)
			}
		}
	}
}

func TestTrimLeavesNothingPrivate(t *testing.T) {
	private := regexp.MustCompile(`"[\w.]*(Secret|\.Env|\.Command|\.Args|\.Data"|\.Annotations|\.ManagedFields|Probe\.|\.Lifecycle|` +
		`\.Parameters|\.VolumeAttributes"|\.MountOptions|\.Plugins|Terminated\.Message|IP"|\.Addresses|\.ServiceAccount)[\w.]*`)
	for _, info := range cluster.KnownKinds() {
		t.Run(info.Kind.Name(), func(t *testing.T) {
			whole, untouched := info.New(), info.New()
			fill(reflect.ValueOf(whole).Elem(), "")
			fill(reflect.ValueOf(untouched).Elem(), "")
			trimmed := cluster.Trim(whole)
			expect(t, "kind", cluster.KindOf(trimmed), info.Kind)
			expect(t, "private fields", private.FindAllString(marshal(t, trimmed), -1), nil)
			expect(t, "the argument is unchanged", reflect.DeepEqual(whole, untouched), true)
			expect(t, "trimmed again", marshal(t, must(cluster.Unmarshal([]byte(marshal(t, trimmed))))), marshal(t, trimmed))
		})
	}
}

func apiPod(manifest string) *corev1.Pod {
	pod := &corev1.Pod{}
	must(0, yaml.UnmarshalStrict([]byte(manifest), pod))
	return pod
}

func TestReplicasShareASpec(t *testing.T) {
	const replica = `
metadata: {annotations: {volcano.sh/task-spec: worker, vault.example.com/token: secret}}
spec:
  hostname: worker-%d
  nodeName: node-%[1]d
  volumes:
  - {name: kube-api-access-%[1]d, projected: {}}
  - {name: data, persistentVolumeClaim: {claimName: shared}}
  containers:
  - {name: main, image: app, env: [{name: RANK, value: "%[1]d"}], ports: [{containerPort: 80}, {containerPort: 81, hostPort: 81}]}`
	first, second := cluster.NewPod(apiPod(fmt.Sprintf(replica, 0))), cluster.NewPod(apiPod(fmt.Sprintf(replica, 1)))
	if first.Spec != second.Spec {
		t.Errorf("specs differ:\n%v\n%v", first.Spec, second.Spec)
	}
	expect(t, "annotations", first.Annotations, map[string]string{"volcano.sh/task-spec": "worker"})
	expect(t, "volumes and ports", []int{len(first.Spec.Volumes), len(first.Spec.Containers[0].Ports)}, []int{1, 1})
}

func TestOnlyAResizeKeepsStatusResources(t *testing.T) {
	const pod = `
spec: {containers: [{name: main, resources: {requests: {cpu: "1"}}}]}
status: {containerStatuses: [{name: main, allocatedResources: {cpu: %s}, resources: {requests: {cpu: %s}}}]}`
	for _, test := range []struct {
		allocated, actual, want string
		resized                 bool
	}{{"1000m", "1", "1 cpu", false}, {"1", "3", "3 cpu", true}, {"2", "1", "2 cpu", true}} {
		got := cluster.NewPod(apiPod(fmt.Sprintf(pod, test.allocated, test.actual)))
		expect(t, "resized", got.Resized(), test.resized)
		expect(t, "requests", cluster.ResourcesOf(got.Requests()).String(), test.want)
	}
}

func TestAHeartbeatIsNoChange(t *testing.T) {
	const node = `{"apiVersion":"v1","kind":"Node",
		"metadata":{"name":"a","resourceVersion":"N","annotations":{"volcano.sh/node-vgpu-handshake":"N"}},
		"status":{"conditions":[{"type":"Ready","status":"True","lastHeartbeatTime":"2026-01-0NT00:00:00Z"}]}}`
	at := func(n, ready string) cluster.Object {
		return must(cluster.Unmarshal([]byte(strings.NewReplacer(`"N"`, `"`+n+`"`, "0NT", "0"+n+"T", "True", ready).Replace(node))))
	}
	expect(t, "after a heartbeat", cluster.Same(at("1", "True"), at("2", "True")), true)
	expect(t, "after a failure", cluster.Same(at("1", "True"), at("2", "False")), false)
}
