package shadow

import (
	"fmt"
	"testing"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/scale"
	"github.com/vcdebug/vcdebug/scheduler"
)

// BenchmarkReview sets the review of a whole burst, bound between two sessions
// and in another tie order, beside a session on it.
func BenchmarkReview(b *testing.B) {
	for _, nodes := range []int{1000, 5000} {
		in := scale.Build(scale.Burst, nodes)
		in.Seed = 1
		before, err := scheduler.Prepare(in)
		if err != nil {
			b.Fatal(err)
		}
		var delta cluster.Delta
		for _, bind := range before.Run(scheduler.Options{Untraced: true}).Binds {
			bound := *bind.Pod
			bound.Node = bind.Node
			delta.Put = append(delta.Put, &bound)
		}
		in.Cluster, in.Now = in.Cluster.Apply(delta), in.Now.Add(time.Second)
		after, err := before.Fork(in)
		if err != nil {
			b.Fatal(err)
		}
		b.Run(fmt.Sprint("session/", nodes), func(b *testing.B) {
			for b.Loop() {
				before.Run(scheduler.Options{})
			}
		})
		b.Run(fmt.Sprint("review/", nodes), func(b *testing.B) {
			for b.Loop() {
				judge := NewJudge(Options{Grace: time.Minute, ScoresAll: func(int) bool { return false }})
				judge.previous = before.Input().Cluster
				evidence, err := judge.Review(after)
				if err != nil || len(evidence) != 1 || evidence[0].Summary().Binds != len(delta.Put) {
					b.Fatalf("%d sessions, %v", len(evidence), err)
				}
			}
			b.ReportMetric(float64(len(delta.Put)), "binds")
		})
	}
}
