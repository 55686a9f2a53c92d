package trace_test

import (
	"fmt"
	"log"

	"github.com/vcdebug/vcdebug/trace"
)

// This lists the evictions of a trace, reading only the sessions that have any.
func ExampleOpenLog() {
	history, err := trace.OpenLog("../fixtures/golden/trace-v1")
	if err != nil {
		log.Fatal(err)
	}
	for _, summary := range history.Summaries() {
		if summary.Evictions == 0 {
			continue
		}
		session, err := history.Events(summary.ID)
		if err != nil {
			log.Fatal(err)
		}
		for d := range session.Decisions() {
			if d.Kind == trace.KindEvict {
				fmt.Printf("session %d evicts %s for %s\n", session.ID, d.Pod, session.Events[d.Commit].Job)
			}
		}
	}
	// Output:
	// session 6 evicts default/train-worker-1 for default/hotfix
	// session 6 evicts default/train-worker-0 for default/hotfix
}
