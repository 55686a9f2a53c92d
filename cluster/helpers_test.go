package cluster_test

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures"
)

const (
	nodeYAML = `apiVersion: v1
kind: Node
metadata:
  name: node-a
status:
  allocatable:
    cpu: "8"
    memory: 32Gi
`
	podYAML = `apiVersion: v1
kind: Pod
metadata:
  name: web
  namespace: lab
  labels:
    gpu: "true"
spec:
  containers:
  - name: main
    resources:
      requests:
        cpu: 1500m
        memory: 4Gi
`
	jobYAML = `apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: train
  namespace: lab
spec:
  minAvailable: 3
  tasks:
  - replicas: 4
    template:
      spec:
        containers:
        - name: main
          resources:
            limits:
              nvidia.com/gpu: "1"
`
)

func documents(texts ...string) string { return strings.Join(texts, "\n---\n") }

func parse(tb testing.TB, text string) (cluster.Input, cluster.Origin) {
	tb.Helper()
	in, origin, err := cluster.Parse("in.yaml", []byte(text))
	if err != nil {
		tb.Fatal(err)
	}
	return in, origin
}

// lines returns each object as JSON, for comparing clusters.
func lines(tb testing.TB, c *cluster.Cluster) []string {
	tb.Helper()
	var all []string
	for o := range c.All() {
		all = append(all, marshal(tb, o))
	}
	return all
}

func marshal(tb testing.TB, o cluster.Object) string {
	tb.Helper()
	data, err := cluster.Marshal(o)
	if err != nil {
		tb.Fatal(err)
	}
	return string(data)
}

func fixture(tb testing.TB, path string) string {
	tb.Helper()
	data, err := fs.ReadFile(fixtures.FS, path)
	if err != nil {
		tb.Fatal(err)
	}
	return string(data)
}
