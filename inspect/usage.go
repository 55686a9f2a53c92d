package inspect

import (
	"cmp"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/outline"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
)

// Usage is what one job has of a queue or a node as the session opens.
type Usage struct {
	// Job is a PodGroup or, for pods outside any, their top owner.
	Job   Object `json:"job"`
	Queue string `json:"queue,omitempty"`
	// Pods counts those on nodes, of which Terminating are leaving.
	Pods        int               `json:"pods"`
	Terminating int               `json:"terminating,omitempty"`
	Held        cluster.Resources `json:"held,omitempty"`
	// Reserved is what the queue has promised the job and not yet given.
	Reserved cluster.Resources `json:"reserved,omitempty"`
}

func (in *Inspector) addPod(u *Usage, pod *cluster.Pod) {
	u.Pods++
	u.Terminating += lists.OneIf(pod.DeletionTimestamp != nil)
	u.Held = plus(u.Held, in.scheduler.Request(pod), 1)
}

// plus adds a multiple of more to sum, which it may change.
func plus(sum, more cluster.Resources, times int) cluster.Resources {
	for _, amount := range more {
		at, found := slices.BinarySearchFunc(sum, amount, func(a, b cluster.Amount) int { return cmp.Compare(a.Name, b.Name) })
		if !found {
			sum = slices.Insert(sum, at, cluster.Amount{Name: amount.Name})
		}
		sum[at].Value += amount.Value * float64(times)
	}
	return sum
}

// sortUsage puts first the jobs that take the largest part of any resource.
func sortUsage(all []Usage, whole cluster.Resources) {
	largest := func(u Usage) (part float64) {
		for _, total := range whole {
			if total.Value > 0 {
				part = max(part, (u.Held.Of(total.Name)+u.Reserved.Of(total.Name))/total.Value)
			}
		}
		return part
	}
	slices.SortStableFunc(all, func(a, b Usage) int { return cmp.Compare(largest(b), largest(a)) })
}

// Move is a pod that the session binds, evicts or promises room.
type Move struct {
	Pod string `json:"pod"`
	// Step is allocate, evict or pipeline.
	Step string `json:"step"`
	Node string `json:"node"`
	// For is the pod that an eviction makes room for.
	For string `json:"for,omitempty"`
}

// moves returns the session's decisions whose step is of concern.
func (in *Inspector) moves(concerns func(step *trace.Event) bool) (all []Move) {
	for i := range outline.Steps(in.session) {
		if e := &in.session.Events[i]; concerns(e) {
			move := Move{Pod: e.Pod, Step: e.Kind.String(), Node: e.Node}
			if step, ok := e.Detail.(*trace.Step); ok {
				move.For = step.For
			}
			all = append(all, move)
		}
	}
	return all
}
