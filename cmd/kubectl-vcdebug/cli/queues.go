package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/tui/report"
)

func newQueuesCommand() *cobra.Command {
	var resources []string
	cmd := answering(&cobra.Command{
		Use:   "queues",
		Short: "Show what each queue holds, deserves and may have",
		Long: `Show the queues, as a tree if the scheduler treats them as one, below the cluster's
total. A queue has a bar for its devices or, if it uses none, for CPU and memory;
for what it is short of; and for what sets its share. JSON has every resource.`,
		Example: `  kubectl vcdebug queues
  kubectl vcdebug queues --resource gpu`,
		Args: cobra.NoArgs,
	}, question[*inspect.QueuesAnswer]{
		ask: func(r request) (*inspect.QueuesAnswer, error) {
			answer := r.Queues()
			return answer, keepResources(answer, resources)
		},
		write: report.Queues, verbose: "Show every resource that a queue holds, wants or is promised",
	})
	cmd.Flags().StringSliceVar(&resources, "resource", nil, "Show only the resources with these `names`")
	return cmd
}

// keepResources drops all but the named resources, if any are named.
func keepResources(answer *inspect.QueuesAnswer, wanted []string) error {
	if len(wanted) == 0 {
		return nil
	}
	var used []corev1.ResourceName
	dropped := func(name corev1.ResourceName) bool {
		return !slices.ContainsFunc(wanted, func(word string) bool { return isCalled(name, word) })
	}
	answer.Total = slices.DeleteFunc(answer.Total, func(a cluster.Amount) bool { return dropped(a.Name) })
	for i := range answer.Items {
		q := &answer.Items[i]
		q.Resources = slices.DeleteFunc(q.Resources, func(r inspect.QueueResource) bool {
			used = append(used, r.Resource)
			return dropped(r.Resource)
		})
		for i := range q.Resources {
			q.Resources[i].Matters = true
		}
	}
	for _, word := range wanted {
		if !slices.ContainsFunc(used, func(name corev1.ResourceName) bool { return isCalled(name, word) }) {
			return fmt.Errorf("no queue holds or wants %q%s", word, text.DidYouMean(word, lists.Map(used, corev1.ResourceName.String)))
		}
	}
	return nil
}

// isCalled reports whether a word names a resource, whose domain may be left out as in the tables.
func isCalled(name corev1.ResourceName, word string) bool {
	return string(name) == word || strings.HasSuffix(string(name), "/"+word)
}
