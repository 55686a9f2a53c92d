package nodes

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/vector"
	"github.com/vcdebug/vcdebug/trace"
)

// A deviceReserve is the cpu and memory to keep for each thousandth of an idle device.
type deviceReserve struct {
	dim               int
	millicores, bytes float64
}

// proportionalRule keeps a pod that asks for none of some devices from using up
// the cores and gigabytes that go with a node's idle ones.
func (v *view) proportionalRule(arguments config.Arguments) ruleMaker {
	var reserves []deviceReserve
	for _, name := range arguments.List("predicate.resources") {
		rate := func(of string) float64 {
			if rate := arguments.Float("predicate.resources."+name+"."+of, 1); rate >= 0 {
				return rate
			}
			return 1
		}
		if d, ok := v.s.Space.Dim(corev1.ResourceName(name)); ok && d > vector.Memory {
			reserves = append(reserves, deviceReserve{d, rate("cpu"), rate("memory") * 1e6})
		}
	}
	return func(t *session.Task) (session.Rule, *trace.Verdict) {
		request := t.Pod.Request
		if slices.ContainsFunc(reserves, func(r deviceReserve) bool { return request[r.dim] > 0 }) {
			return nil, nil
		}
		return nodeRule(func(n *session.Node, reasons trace.Refusal) trace.Refusal {
			for _, r := range reserves {
				idle := n.Idle[r.dim]
				starves := n.Idle[vector.CPU]-request[vector.CPU] < idle*r.millicores || n.Idle[vector.Memory]-request[vector.Memory] < idle*r.bytes
				if starves && n.Allocatable[r.dim] > 0 {
					reasons = append(reasons, trace.Reason{Code: trace.CodeKeptForDevices, Subject: string(v.s.Space.Name(r.dim))})
				}
			}
			return reasons
		}), nil
	}
}
