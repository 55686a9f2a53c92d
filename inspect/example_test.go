package inspect_test

import (
	"fmt"
	"log"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

func Example() {
	input, origin, err := cluster.Parse("cluster.yaml", []byte(`
apiVersion: v1
kind: Node
metadata: {name: node-a}
status: {allocatable: {cpu: 8}}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: train, namespace: lab}
spec:
  tasks:
  - name: worker
    replicas: 1
    template: {spec: {containers: [{name: main, image: trainer, resources: {requests: {cpu: 9}}}]}}
`))
	if err != nil {
		log.Fatal(err)
	}
	// Reconcile gives a job that is written by hand its PodGroup.
	inspector, err := inspect.Run(simulation.Reconcile(input), origin)
	if err != nil {
		log.Fatal(err)
	}
	answer, err := inspector.ExplainJob("lab", "train")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer.State, answer.Root().Code)
	fmt.Println(answer.Verdict)
	// Output:
	// Pending PodTooLarge
	// pod train-worker-0 needs 9 cpu on one node, and the largest node has 8
}
