package cli

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/tui/report"
)

// jobOrders are by the keys of --sort-by. Figures go largest first.
var jobOrders = map[string]func(a, b *inspect.JobAnswer) int{
	"age":   inspect.LongestWait,
	"name":  func(a, b *inspect.JobAnswer) int { return cmp.Compare(a.Job, b.Job) },
	"queue": func(a, b *inspect.JobAnswer) int { return cmp.Compare(a.Queue, b.Queue) },
	"cause": func(a, b *inspect.JobAnswer) int { return cmp.Compare(report.CauseOf(a), report.CauseOf(b)) },
	"priority": func(a, b *inspect.JobAnswer) int {
		return cmp.Compare(ptr.Deref(b.Priority, math.MinInt32), ptr.Deref(a.Priority, math.MinInt32))
	},
}

func sortKeys() []string { return slices.Sorted(maps.Keys(jobOrders)) }

// sortList sorts by one of [jobOrders] or by a resource, whose domain may be left out. Ties keep their order.
func sortList(list *report.List, key string, c *cluster.Cluster) error {
	order := jobOrders[key]
	if order == nil {
		known := append(lists.Map(list.Request, func(a cluster.Amount) string { return string(a.Name) }), "cpu", "memory")
		known = append(known, offeredIn(c)...)
		if known = append(known, lists.Map(known, path.Base)...); !slices.Contains(known, key) {
			hint := text.DidYouMean(key, append(known, sortKeys()...))
			return fmt.Errorf("--sort-by: %q is no key, and no resource that a node offers or a job asks for%s",
				key, cmp.Or(hint, "; the keys are "+text.List(sortKeys(), 0)))
		}
		asked := func(a *inspect.JobAnswer) (sum float64) {
			for _, amount := range a.Request {
				if isCalled(amount.Name, key) {
					sum += amount.Value
				}
			}
			return sum
		}
		order = func(a, b *inspect.JobAnswer) int { return cmp.Compare(asked(b), asked(a)) }
	}
	slices.SortStableFunc(list.Items, order)
	return nil
}

// offeredIn names the resources that the nodes list.
func offeredIn(c *cluster.Cluster) []string {
	offered := map[string]bool{}
	for node := range c.Nodes().All() {
		for name := range node.Status.Allocatable {
			offered[string(name)] = true
		}
	}
	delete(offered, "pods")
	return slices.Sorted(maps.Keys(offered))
}
