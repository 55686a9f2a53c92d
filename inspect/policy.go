package inspect

import (
	"fmt"
	"strings"

	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// ReactionWords says, in a clause, what a Job's policy does about an eviction.
func ReactionWords(r simulation.Reaction) string {
	var effects []string
	if running := len(lists.Filter(r.Stopped, (*cluster.Pod).Placed)); running > 0 {
		effects = append(effects, "stops "+text.Count(running, "more pod"))
	}
	switch {
	case r.Phase == vcbatch.Failed:
		effects = append(effects, "fails the job, which has reached its maxRetry")
	case r.Ends():
		effects = append(effects, "leaves the job "+string(r.Phase))
	case len(effects) == 0:
		effects = append(effects, "counts towards its maxRetry")
	}
	words := fmt.Sprintf("its policy %s %s", r.Action, strings.Join(effects, " and "))
	if r.After > 0 {
		words += ", unless the pod runs again within " + text.Age(r.After)
	}
	return words
}
