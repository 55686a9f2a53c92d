package cluster_test

import (
	"maps"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/vcdebug/vcdebug/cluster"
)

func drawObject(t *rapid.T) cluster.Object {
	name := rapid.SampledFrom([]string{"a", "a-b", "b"})
	meta := metav1.ObjectMeta{Namespace: name.Draw(t, "namespace"), Name: name.Draw(t, "name")}
	if rapid.Bool().Draw(t, "pod") {
		return &cluster.Pod{ObjectMeta: meta}
	}
	return &corev1.Service{ObjectMeta: meta}
}

func contents(c *cluster.Cluster) map[cluster.Key]cluster.Object {
	all := map[cluster.Key]cluster.Object{}
	for o := range c.All() {
		all[cluster.KeyOf(o)] = c.Get(cluster.KeyOf(o))
	}
	return all
}

func TestApplyAndDiffAgreeWithAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var c *cluster.Cluster
		model := map[cluster.Key]cluster.Object{}
		for range 5 {
			before := maps.Clone(model)
			delta := cluster.Delta{Put: rapid.SliceOf(rapid.Custom(drawObject)).Draw(t, "put")}
			for _, o := range rapid.SliceOf(rapid.Custom(drawObject)).Draw(t, "remove") {
				delta.Remove = append(delta.Remove, cluster.KeyOf(o))
				delete(model, cluster.KeyOf(o))
			}
			for _, o := range delta.Put {
				model[cluster.KeyOf(o)] = o
			}
			next := c.Apply(delta)
			switch {
			case !maps.Equal(contents(next), model) || len(slices.Collect(next.All())) != len(model):
				t.Fatalf("Apply gave %v, want %v", contents(next), model)
			case !maps.Equal(contents(c), before):
				t.Fatal("Apply changed the earlier cluster")
			case !maps.Equal(contents(c.Apply(c.Diff(next))), model):
				t.Fatalf("Diff gave %v", c.Diff(next))
			}
			c = next
		}
	})
}
