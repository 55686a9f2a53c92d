package rerun

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/scheduler"
)

// Shares compares the queues' accounts in the last session of either side.
type Shares struct {
	Queues []QueueDiff `json:"queues"`
	// Asked is set if a queue or the configuration was changed, so that it is
	// worth saying even that no share differs.
	Asked bool `json:"-"`
}

// QueueDiff is a queue's two accounts. One is nil where the queue does not exist.
type QueueDiff struct {
	Queue  string `json:"queue"`
	Before *Share `json:"before,omitempty"`
	After  *Share `json:"after,omitempty"`
	// Notable holds the resources of which it deserves another amount, unless that only
	// follows what its jobs ask for. If it or its plugin was changed, it holds its CPU, memory and devices too.
	Notable []corev1.ResourceName `json:"-"`
}

// Share is a queue's account, in cores, bytes and devices.
type Share struct {
	// Plugin is proportion or capacity; without either, nothing is deserved or limited.
	Plugin   string  `json:"plugin,omitempty"`
	Deserved amounts `json:"deserved"`
	// Limit leaves out the resources that have none.
	Limit     amounts `json:"limit"`
	Allocated amounts `json:"allocated"`

	request amounts
}

type amounts map[corev1.ResourceName]float64

// amountsOf leaves out infinity, which JSON lacks.
func amountsOf(resources cluster.Resources) amounts {
	all := amounts{}
	for _, amount := range resources {
		if !math.IsInf(amount.Value, 0) {
			all[amount.Name] = amount.Value
		}
	}
	return all
}

func sharesOf(result *scheduler.Result) map[string]*Share {
	shares := map[string]*Share{}
	for i := range result.Queues {
		q := &result.Queues[i]
		shares[q.Name] = &Share{
			Plugin: q.Plugin, Deserved: amountsOf(q.Deserved), Limit: amountsOf(q.Limit),
			Allocated: amountsOf(q.Status), request: amountsOf(q.Request),
		}
	}
	return shares
}

func (s *staging) shares(before, after *scheduler.Result) Shares {
	was, is := sharesOf(before), sharesOf(after)
	either := maps.Clone(was)
	maps.Copy(either, is)
	shares := Shares{Queues: []QueueDiff{}, Asked: before.Session.Input.Setup.Config != after.Session.Input.Setup.Config}
	for _, name := range slices.Sorted(maps.Keys(either)) {
		edited := slices.Contains(s.edited, cluster.Key{Kind: cluster.KindQueue, Name: name})
		shares.Asked = shares.Asked || edited
		queue := QueueDiff{Queue: name, Before: was[name], After: is[name]}
		queue.Notable = queue.notable(edited)
		shares.Queues = append(shares.Queues, queue)
	}
	return shares
}

func (q *QueueDiff) notable(edited bool) (names []corev1.ResourceName) {
	before, after := cmp.Or(q.Before, new(Share)), cmp.Or(q.After, new(Share))
	for _, listed := range []amounts{before.Deserved, after.Deserved, before.request, after.request} {
		for name := range listed {
			wanted := before.request[name]+after.request[name] > 0
			differs := math.Abs(before.Deserved[name]-after.Deserved[name]) >= 0.001
			short := before.Deserved[name] < before.request[name] || after.Deserved[name] < after.request[name]
			usual := name == corev1.ResourceCPU || name == corev1.ResourceMemory || inspect.IsDevice(name)
			shown := wanted && (differs && short || usual && (edited || before.Plugin != after.Plugin)) || edited && differs
			if shown && name != corev1.ResourcePods && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return names
}

// hints says why the change of a queue's weight or deserved amounts has no effect.
func (s *staging) hints(result *scheduler.Result) (hints []string) {
	for name, share := range sharesOf(result) {
		was, is := s.unchanged.Cluster().Queues().Get("", name), s.sim.Cluster().Queues().Get("", name)
		if was == nil || is == nil {
			continue
		}
		weighed, given := was.Spec.Weight != is.Spec.Weight, !equality.Semantic.DeepEqual(was.Spec.Deserved, is.Spec.Deserved)
		switch config := s.sim.Scheduler().Config(); {
		case !weighed && !given:
		case config.Plugin("capacity") == nil && config.Plugin("proportion") == nil:
			hints = append(hints, "Neither proportion nor capacity is configured, so no queue has a share.")
		case weighed && config.Plugin("proportion") == nil:
			hints = append(hints, "The plugin capacity ignores weights: a queue's share is its spec.deserved.")
		case given && config.Plugin("capacity") == nil:
			hints = append(hints, "The plugin proportion ignores spec.deserved: it divides the cluster by spec.weight.")
		case weighed && is.Spec.Weight > was.Spec.Weight && share.isContent():
			hints = append(hints, fmt.Sprintf("Queue %s then deserves all that its jobs ask for, so no weight gives it more.", name))
		}
	}
	slices.Sort(hints)
	return hints
}

func (s *Share) isContent() bool {
	for name, wanted := range s.request {
		if s.Deserved[name] < wanted {
			return false
		}
	}
	return true
}
