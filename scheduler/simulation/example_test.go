package simulation_test

import (
	"fmt"
	"log"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// A Job gets its pods once a session has admitted it, so they are bound in the second.
func Example() {
	input, _, err := cluster.Read("../../fixtures/demo/gang-of-six.yaml")
	if err != nil {
		log.Fatal(err)
	}
	s, err := scheduler.Prepare(input)
	if err != nil {
		log.Fatal(err)
	}
	sim := simulation.Start(s)
	for session := 1; session <= simulation.MaxSessions && !sim.Settled(); session++ {
		result := sim.Step(scheduler.Options{Untraced: true})
		fmt.Println(session, result.Jobs[0].Phase, len(result.Binds))
	}
	// Output:
	// 1 Inqueue 0
	// 2 Inqueue 6
	// 3 Running 0
	// 4 Running 0
}
