package scheduler_test

import (
	"fmt"
	"log"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

func Example() {
	in, _, err := cluster.Parse("cluster.yaml", []byte(`
apiVersion: v1
kind: Node
metadata: {name: node-1}
status: {allocatable: {cpu: 4, memory: 16Gi}}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata: {name: train}
spec: {minMember: 1}
---
apiVersion: v1
kind: Pod
metadata: {name: train-0, annotations: {scheduling.k8s.io/group-name: train}}
spec:
  schedulerName: volcano
  containers: [{name: main, image: train, resources: {requests: {cpu: 1, memory: 4Gi}}}]
`))
	if err != nil {
		log.Fatal(err)
	}
	s, err := scheduler.Prepare(in)
	if err != nil {
		log.Fatal(err)
	}
	result := s.Run(scheduler.Options{})
	for _, bind := range result.Binds {
		fmt.Println(bind.Pod.Name, "goes to", bind.Node)
	}
	for i, event := range result.Session.Events {
		if event.Kind == trace.KindFilter {
			table := result.Session.Table(i)
			for column, scorer := range table.Scorers {
				fmt.Println(scorer, table.Rows[0].Scores[column])
			}
		}
	}
	// Output:
	// train-0 goes to node-1
	// nodeorder/leastrequested 75
	// nodeorder/balancedresource 100
	// nodeorder/tainttoleration 300
	// binpack 25
}
