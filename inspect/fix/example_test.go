package fix_test

import (
	"context"
	"fmt"
	"log"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix"
)

func ExampleSearch() {
	input, origin, err := cluster.Read("../../fixtures/cases/quota-counted-twice.yaml")
	if err != nil {
		log.Fatal(err)
	}
	in, err := inspect.Run(input, origin)
	if err != nil {
		log.Fatal(err)
	}
	answer, err := in.ExplainJob("sandbox", "notebook")
	if err != nil {
		log.Fatal(err)
	}
	if err := fix.Search(context.Background(), in, answer, fix.Options{}); err != nil {
		log.Fatal(err)
	}
	// Advice, which no simulation has proved, may come first.
	if at := slices.IndexFunc(answer.Fixes, func(f inspect.Fix) bool { return f.Verified }); at >= 0 {
		best := answer.Fixes[at]
		fmt.Println(best.Summary, "→", best.Outcome)
		fmt.Println(best.Commands[0])
	}
	// Output:
	// Raise ResourceQuota compute to 10 cpu → runs
	// kubectl wait resourcequota compute -n sandbox --for 'jsonpath={.spec.hard.cpu}=8' --timeout 0 &&
	// kubectl patch resourcequota compute -n sandbox --type merge -p '{"spec":{"hard":{"cpu":"10"}}}'
}
