package cluster_test

import (
	"fmt"
	"log"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures"
)

func ExampleParse() {
	in, _, err := cluster.Parse("pod.yaml", []byte(`
apiVersion: v1
kind: Pod
metadata: {name: eval, namespace: lab}
spec:
  containers:
  - name: main
    resources:
      requests: {cpu: 0.5}
      limits: {nvidia.com/gpu: 1}
`))
	if err != nil {
		log.Fatal(err)
	}
	for pod := range in.Cluster.Pods().All() {
		fmt.Println(cluster.NameOf(pod), "is", pod.Status.Phase, "and requests", cluster.ResourcesOf(pod.Requests()))
	}
	// Output: lab/eval is Pending and requests 500m cpu, 1 nvidia.com/gpu
}

// A cluster never changes: put a changed copy of an object to get another.
func ExampleCluster_Apply() {
	in, _, err := cluster.ReadFS(fixtures.FS, fixtures.Dump)
	if err != nil {
		log.Fatal(err)
	}
	node := in.Cluster.Nodes().Get("", "a100-1").DeepCopy()
	node.Spec.Unschedulable = true
	cordoned := in.Cluster.Apply(cluster.Delta{Put: []cluster.Object{node}})

	for _, changed := range in.Cluster.Diff(cordoned).Put {
		fmt.Println(cluster.KeyOf(changed))
	}
	// Output: Node a100-1
}
