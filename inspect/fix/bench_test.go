package fix_test

import (
	"fmt"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/scale"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix"
)

// BenchmarkStuck sets the search beside the answer that it follows.
func BenchmarkStuck(b *testing.B) {
	for _, nodes := range []int{1000, 5000} {
		input := scale.Build(scale.Stuck, nodes)
		explain := func(b *testing.B) (*inspect.Inspector, *inspect.JobAnswer) {
			in, err := inspect.Run(input, cluster.Origin{})
			if err != nil {
				b.Fatal(err)
			}
			answer, err := in.ExplainJob(scale.LastJob(input))
			if err != nil {
				b.Fatal(err)
			}
			return in, answer
		}
		b.Run(fmt.Sprint(nodes, "/explain"), func(b *testing.B) {
			for b.Loop() {
				explain(b)
			}
		})
		b.Run(fmt.Sprint(nodes, "/search"), func(b *testing.B) {
			in, answer := explain(b)
			for b.Loop() {
				if err := fix.Search(b.Context(), in, answer, fix.Options{}); err != nil || len(answer.Fixes) == 0 {
					b.Fatalf("no fix: %s %v", answer.FixNote, err)
				}
			}
		})
	}
}
